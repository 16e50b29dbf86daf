// Draws the world around the player, who stays in the middle of the screen.
#include "game.h"

enum { HERO_X = SCREEN_COLUMNS * 4 - 8, HERO_Y = SCREEN_ROWS * 4 - 8 };

// Where the player's tile is in the wrapping layer. It runs on across connected maps.
static u8 ring_x, ring_y;

static const u8 jump_heights[] = {0, 4, 7, 8, 8, 7, 4, 2};
static const u8 spin_facings[] = {DOWN, LEFT, UP, RIGHT};

static void draw_tile(s8 dx, s8 dy) {
    video_tile((ring_x + dx) & 15, (ring_y + dy) & 15,
               map_tile(game.player.x + dx, game.player.y + dy));
}

static void draw_row(s8 dy) {
    for (s8 dx = -VIEW_REACH_X; dx <= VIEW_REACH_X; dx++)
        draw_tile(dx, dy);
}

static void draw_column(s8 dx) {
    for (s8 dy = -VIEW_REACH_Y; dy <= VIEW_REACH_Y; dy++)
        draw_tile(dx, dy);
}

void view_draw(void) {
    video_load_tiles();
    for (s8 dy = -VIEW_REACH_Y; dy <= VIEW_REACH_Y; dy++)
        draw_row(dy);
    view_update();
}

void view_begin_step(void) {
    switch (game.player.facing) {
    case DOWN: draw_row(VIEW_REACH_Y + 1); break;
    case UP: draw_row(-VIEW_REACH_Y - 1); break;
    case LEFT: draw_column(-VIEW_REACH_X - 1); break;
    default: draw_column(VIEW_REACH_X + 1); break;
    }
}

void view_end_step(void) {
    ring_x += step_x[game.player.facing];
    ring_y += step_y[game.player.facing];
}

static s8 along(s8 sign, u8 pixels) {
    return sign > 0 ? pixels : sign < 0 ? -pixels : 0;
}

// A figure's sprites are four facings at rest, then the same in mid-stride.
static u8 pose(u8 facing, u8 step) {
    return (u8)(step - 4) < 8 ? facing + 4 : facing;
}

static void draw_hero(void) {
    u8 y = HERO_Y + 16, sprite = pose(game.player.facing, game.player.step);
    if (game.player.motion == JUMPING) {
        u8 past_ledge = map_tile(game.player.x, game.player.y) == TILE_LEDGE;
        y -= jump_heights[(game.player.step >> 2) + (past_ledge ? 4 : 0)];
    } else if (game.player.motion == SLIDING) {
        sprite = spin_facings[game.player.step >> 2];
    } else if (game.player.motion == BUMPING) {
        sprite += 4;
    }
    video_sprite(0, HERO_X + 16, y, SPRITE_HERO_DOWN + sprite);
}

static void draw_person(u8 slot, s8 shift_x, s8 shift_y) {
    const Person *person = &game.people[slot];
    int x, y;
    if (person->script) {
        x = (s8)(person->x - game.player.x) * 16 + HERO_X + 16 - shift_x;
        y = (s8)(person->y - game.player.y) * 16 + HERO_Y + 16 - shift_y;
        if (person->step) {
            x -= along(step_x[person->facing], person->step);
            y -= along(step_y[person->facing], person->step);
        }
        if ((u16)x < SCREEN_COLUMNS * 8 + 16 && (u16)y < SCREEN_ROWS * 8 + 16) {
            u8 sprite = person->sprite == SPRITE_MOTH ? 0 : pose(person->facing, person->step);
            video_sprite(slot + 1, x, y, person->sprite + sprite);
            return;
        }
    }
    video_sprite(slot + 1, 0, 0, 0);
}

void view_update(void) {
    s8 shift_x = along(step_x[game.player.facing], game.player.step);
    s8 shift_y = along(step_y[game.player.facing], game.player.step);
    video_scroll(ring_x * 16 + shift_x - HERO_X, ring_y * 16 + shift_y - HERO_Y);
    draw_hero();
    for (u8 slot = 0; slot < PEOPLE_MAX; slot++)
        draw_person(slot, shift_x, shift_y);
}
