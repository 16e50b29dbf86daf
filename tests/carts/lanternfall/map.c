// The current map in RAM: its grid and its people.
#include "game.h"

static const u8 *map_row(u8 map, u8 y) {
    const MapShape *shape = &map_shapes[map];
    return map_tiles + (shape->offset[0] | (u16)shape->offset[1] << 8) + y * shape->width;
}

// The map that holds a tile north or south of this one, with the tile's place in it.
static u8 beyond_x, beyond_y;
static u8 map_beyond(s8 x, s8 y) {
    const MapInfo *info = &map_infos[game.player.map];
    u8 map = y < 0 ? info->north : info->south;
    if (map == NO_MAP || (u8)y < game.map_height)
        return NO_MAP;
    beyond_x = x + (y < 0 ? info->north_x : info->south_x);
    beyond_y = y < 0 ? y + map_shapes[map].height : y - game.map_height;
    return beyond_x < map_shapes[map].width ? map : NO_MAP;
}

u8 map_contains(s8 x, s8 y) {
    return (u8)x < game.map_width && (u8)y < game.map_height;
}

u8 map_tile(s8 x, s8 y) {
    u8 map;
    if (map_contains(x, y))
        return game.shared.grid[(u8)(y + 1)][(u8)(x + 1)];
    map = map_beyond(x, y);
    if (map == NO_MAP)
        return game.shared.grid[0][GRID_STRIDE - 1];
    return map_row(map, beyond_y)[beyond_x];
}

static void load_people(void) {
    Person *person = game.people;
    fill_bytes(game.people, 0, sizeof game.people);
    for (const PersonInfo *info = person_infos; info != person_infos + PERSON_COUNT; info++) {
        if (info->map != game.player.map || (game.flags & info->gone_flag))
            continue;
        person->script = info->script;
        person->sprite = info->sprite;
        person->wanders = info->wanders;
        person->home_x = info->x;
        person->x = game.flags & info->aside_flag ? info->x + 1 : info->x;
        person->y = info->y;
        if (person->x == game.player.x && person->y == game.player.y)
            person->x++; // The game was saved on the spot where a wanderer starts.
        person++;
    }
}

void map_load(void) {
    const MapShape *shape = &map_shapes[game.player.map];
    game.map_width = shape->width;
    game.map_height = shape->height;
    for (u8 y = 0; y < GRID_ROWS; y++)
        fill_bytes(game.shared.grid[y], shape->filler, GRID_STRIDE);
    for (u8 y = 0; y < game.map_height; y++)
        copy_bytes(&game.shared.grid[y + 1][1], map_row(game.player.map, y), game.map_width);
    for (u8 x = 0; x < game.map_width; x++) {
        game.shared.grid[0][x + 1] = map_tile(x, -1);
        game.shared.grid[game.map_height + 1][x + 1] = map_tile(x, game.map_height);
    }
    load_people();
}

Person *person_at(u8 x, u8 y) {
    for (Person *person = game.people; person != game.people + PEOPLE_MAX; person++)
        if (person->script && person->x == x && person->y == y)
            return person;
    return 0;
}

void person_step(Person *person, u8 direction) {
    person->facing = direction;
    person->x += step_x[direction];
    person->y += step_y[direction];
    person->step = 16;
}

static u8 player_claims(u8 x, u8 y) {
    x -= game.player.x;
    y -= game.player.y;
    if (!x && !y)
        return 1;
    return game.player.motion != STILL && (s8)x == step_x[game.player.facing] &&
           (s8)y == step_y[game.player.facing];
}

// A wanderer keeps to the path, within two columns of home and south of the houses.
static void wander(Person *person) {
    u8 direction = random_byte() & 3;
    u8 x = person->x + step_x[direction], y = person->y + step_y[direction];
    person->facing = direction;
    if ((u8)(x - person->home_x + 2) <= 4 && y >= 9 && map_tile(x, y) == TILE_PATH &&
        !player_claims(x, y) && !person_at(x, y))
        person_step(person, direction);
}

void people_tick(void) {
    for (Person *person = game.people; person != game.people + PEOPLE_MAX; person++) {
        if (person->step)
            person->step--;
        else if (person->wanders && !(game.frames[0] & 63))
            wander(person);
    }
}
