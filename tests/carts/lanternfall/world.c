// The player's walk through the world, and what each tile does to it.
#include "game.h"

enum { TURN_FRAMES = 8, BUMP_FRAMES = 12, SAFE_STEPS = 3, CERTAIN_STEPS = 7 };

void world_wait(u8 frames) {
    while (frames--) {
        people_tick();
        view_update();
        next_frame();
    }
}

void world_enter(void) {
    map_load();
    view_draw();
    fade_in(SCENE_WORLD);
}

void world_warp(u8 map, u8 x, u8 y) {
    game.player.map = map;
    game.player.x = x;
    game.player.y = y;
    vault_move();
    world_enter();
}

static u8 ahead_x(u8 distance) {
    return game.player.x + step_x[game.player.facing] * distance;
}

static u8 ahead_y(u8 distance) {
    return game.player.y + step_y[game.player.facing] * distance;
}

static u8 kind_ahead(u8 distance) {
    return tile_kinds[map_tile(ahead_x(distance), ahead_y(distance))];
}

// Filler has the kind of open ground: only the map's bounds keep the player off it.
static u8 can_step(void) {
    u8 x = ahead_x(1), y = ahead_y(1), tile = map_tile(x, y), kind = tile_kinds[tile];
    if (!map_contains(x, y) && tile == map_shapes[game.player.map].filler)
        return 0;
    if (kind == LEDGE)
        return game.player.facing == DOWN;
    return kind != SOLID && kind != WATER && kind != COUNTER && !person_at(x, y);
}

static void cross_edge(void) {
    const MapInfo *info = &map_infos[game.player.map];
    u8 north = game.player.facing == UP;
    game.player.map = north ? info->north : info->south;
    game.player.x += north ? info->north_x : info->south_x;
    game.player.y = north ? map_shapes[game.player.map].height - 1 : 0;
    map_load();
    view_update();
    vault_move();
}

static void step(u8 motion) {
    u8 speed = motion == WALKING ? 1 : 2;
    game.player.motion = motion;
    view_begin_step();
    for (game.player.step = speed; game.player.step < 16; game.player.step += speed)
        world_wait(1);
    game.player.step = 0;
    game.player.x = ahead_x(1);
    game.player.y = ahead_y(1);
    view_end_step();
    if (!map_contains(game.player.x, game.player.y))
        cross_edge();
}

static void slide(void) {
    for (u8 kind = kind_ahead(0); kind != SPIN_STOP; kind = kind_ahead(0)) {
        if (kind >= SPIN_DOWN)
            game.player.facing = kind - SPIN_DOWN;
        if (!can_step())
            return;
        step(SLIDING);
    }
}

static void run_spot(u8 x, u8 y, u8 underfoot) {
    for (const Spot *spot = spots; spot != spots + SPOT_COUNT; spot++)
        if (spot->map == game.player.map && spot->x == x && spot->y == y &&
            spot->underfoot == underfoot)
            story_run(spot->script, 0);
}

static void take_warp(void) {
    for (const Warp *warp = warps; warp != warps + WARP_COUNT; warp++) {
        if (warp->map == game.player.map && warp->x == game.player.x && warp->y == game.player.y) {
            fade_out();
            world_warp(warp->to_map, warp->to_x, warp->to_y);
            return;
        }
    }
}

static void rustle_grass(void) {
    u8 luck = random_byte();
    if (++game.player.grass_steps <= SAFE_STEPS)
        return;
    if (luck < 64 || game.player.grass_steps >= CERTAIN_STEPS) {
        game.player.grass_steps = 0;
        battle_run(luck & 1 ? PUDDLOP : BURRLING, luck & 2 ? 3 : 2, 0);
    }
}

static void walk(void) {
    u8 kind = kind_ahead(1);
    stir_random();
    if (kind == LEDGE) {
        sound_beep(BEEP_JUMP);
        step(JUMPING);
        step(JUMPING);
    } else {
        step(WALKING);
    }
    if (kind >= SPIN_DOWN)
        slide();
    game.player.motion = STILL;
    view_update();
    kind = kind_ahead(0);
    if (kind == WARP)
        take_warp();
    else if (kind == TALL_GRASS)
        rustle_grass();
    else
        run_spot(game.player.x, game.player.y, 1);
}

static void pause_in(u8 motion, u8 frames) {
    game.player.motion = motion;
    world_wait(frames);
    game.player.motion = STILL;
    view_update();
}

static void steer(u8 held) {
    u8 facing = held & KEY_DOWN ? DOWN : held & KEY_UP ? UP : held & KEY_LEFT ? LEFT : RIGHT;
    if (facing != game.player.facing) {
        game.player.facing = facing;
        pause_in(TURNING, TURN_FRAMES);
    } else if (can_step()) {
        walk();
    } else {
        game.player.bumps++;
        sound_beep(BEEP_BUMP);
        pause_in(BUMPING, BUMP_FRAMES);
    }
}

static void interact(void) {
    u8 distance = kind_ahead(1) == COUNTER ? 2 : 1;
    Person *person = person_at(ahead_x(distance), ahead_y(distance));
    if (!person) {
        run_spot(ahead_x(1), ahead_y(1), 0);
        return;
    }
    world_wait(person->step);
    person->facing = game.player.facing ^ 1;
    view_update();
    story_run(person->script, person);
}

void world_run(void) {
    while (!game.won) {
        u8 pressed = await_input();
        if (pressed & KEY_START) {
            pause_run();
        } else if (pressed & KEY_A) {
            interact();
        } else if (game.input.held & KEY_DIRECTIONS) {
            steer(game.input.held);
        } else {
            people_tick();
            view_update();
        }
    }
}
