#include "runtime/actions/world.h"

enum { MAX_MAP_SIDE = 1024, MAX_COST = 16 };

const int cw_step_x[4] = {0, 0, -1, 1}, cw_step_y[4] = {-1, 1, 0, 0};
static const char *const direction_names[] = {"up", "down", "left", "right"};

cw_direction cw_direction_in(const json_t *object, const char *key) {
    const char *name = cw_json_text(object, key);
    cw_direction direction = CW_UP;
    while (direction < CW_NO_DIRECTION && g_strcmp0(name, direction_names[direction]) != 0)
        direction++;
    return direction;
}

static int coordinate(const json_t *object, const char *key) {
    return (int)CLAMP(cw_json_int(object, key, -1), INT16_MIN, INT16_MAX);
}

cw_spot cw_spot_in(cw_map *map, const json_t *object) {
    return (cw_spot){map, coordinate(object, "x"), coordinate(object, "y")};
}

json_t *cw_spot_to_json(cw_spot spot) {
    return json_pack("{ss si si}", "map", spot.map->id, "x", spot.x, "y", spot.y);
}

#define NONE CW_NO_DIRECTION

static const struct {
    char character;
    cw_tile tile;
} standard_tiles[] = {
    {'.', {"floor", .walk = true, .cost = 1, .jump = NONE, .push = NONE}},
    {',', {"tall grass", .walk = true, .cost = 3, .jump = NONE, .push = NONE}},
    {'D', {"door or stairs", .walk = true, .cost = 1, .jump = NONE, .push = NONE}},
    {'#', {"wall", .cost = 1, .jump = NONE, .push = NONE}},
    {'~', {"water", .cost = 1, .jump = NONE, .push = NONE}},
    {'=', {"counter", .cost = 1, .jump = NONE, .push = NONE, .counter = true}},
    {'^', {"ledge, jumped upwards", .cost = 1, .jump = CW_UP, .push = NONE}},
    {'v', {"ledge, jumped downwards", .cost = 1, .jump = CW_DOWN, .push = NONE}},
    {'<', {"ledge, jumped leftwards", .cost = 1, .jump = CW_LEFT, .push = NONE}},
    {'>', {"ledge, jumped rightwards", .cost = 1, .jump = CW_RIGHT, .push = NONE}},
    {'u', {"slides you up", .walk = true, .cost = 1, .jump = NONE, .push = CW_UP}},
    {'d', {"slides you down", .walk = true, .cost = 1, .jump = NONE, .push = CW_DOWN}},
    {'l', {"slides you left", .walk = true, .cost = 1, .jump = NONE, .push = CW_LEFT}},
    {'r', {"slides you right", .walk = true, .cost = 1, .jump = NONE, .push = CW_RIGHT}},
    {'o', {"stops a slide", .walk = true, .cost = 1, .jump = NONE, .push = NONE, .stop = true}},
};

static cw_tile read_tile(const json_t *described) {
    cw_tile tile = {.name = cw_json_text(described, "name"),
                    .cost = (int)CLAMP(cw_json_int(described, "cost", 1), 1, MAX_COST),
                    .jump = cw_direction_in(described, "jump"),
                    .push = cw_direction_in(described, "push"),
                    .once = cw_json_flag(described, "once"),
                    .slide = cw_json_flag(described, "slide"),
                    .stop = cw_json_flag(described, "stop"),
                    .counter = cw_json_flag(described, "counter"),
                    .needs = cw_json_text(described, "needs")};
    tile.walk =
        cw_json_flag(described, "walk") || tile.push != CW_NO_DIRECTION || tile.slide || tile.stop;
    return tile;
}

static void free_map(void *pointer) {
    cw_map *map = pointer;
    json_decref(map->described);
    json_decref(map->people);
    g_free(map->tiles);
    g_free(map->id);
    g_free(map);
}

cw_world *cw_world_new(cw_profile *profile, const cw_memory *memory, cw_error *error) {
    g_autoptr(cw_world) world = g_new0(cw_world, 1);
    world->profile = profile;
    world->memory = memory;
    world->maps = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_map);
    world->strikes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(standard_tiles); i++)
        world->tiles[(int)standard_tiles[i].character] = standard_tiles[i].tile;
    const char *character;
    json_t *described;
    json_object_foreach(profile->legend, character, described) {
        if (!g_ascii_isgraph(character[0]) || character[1] || !cw_json_text(described, "name")) {
            cw_error_set(error, CW_PROFILE_ERROR,
                         "The profile failed: `legend` must map single ASCII characters to tiles "
                         "with a `name`.");
            return NULL;
        }
        world->tiles[(int)character[0]] = read_tile(described);
    }
    return g_steal_pointer(&world);
}

void cw_world_free(cw_world *world) {
    if (!world)
        return;
    g_hash_table_unref(world->maps);
    g_hash_table_unref(world->strikes);
    g_free(world);
}

static bool rows_fit(const json_t *rows, size_t width, size_t height) {
    for (size_t y = 0; y < height; y++)
        if (json_string_length(json_array_get(rows, y)) != width)
            return false;
    return true;
}

static const char *fault_in_map(const cw_world *world, const json_t *described) {
    const json_t *rows = json_object_get(described, "rows");
    const json_t *levels = json_object_get(described, "levels");
    size_t height = json_array_size(rows), width = json_string_length(json_array_get(rows, 0));
    if (!width || width > MAX_MAP_SIDE || height > MAX_MAP_SIDE || !rows_fit(rows, width, height))
        return "`rows` must be texts of one length, at most 1024 by 1024";
    if (levels && !rows_fit(levels, width, height))
        return "`levels` must have the shape of `rows`";
    for (size_t y = 0; y < height; y++) {
        const char *row = json_string_value(json_array_get(rows, y));
        for (size_t x = 0; x < width; x++)
            if (!g_ascii_isgraph(row[x]) || !world->tiles[(int)row[x]].name)
                return "`rows` holds a character that the legend lacks";
    }
    return NULL;
}

static void flag(cw_spot spot, int flags) {
    if (cw_spot_on_map(spot))
        spot.map->cells[cw_spot_index(spot)] |= (uint8_t)flags;
}

static void flag_people(cw_map *map) {
    for (size_t i = 0; i < json_array_size(map->people); i++) {
        const json_t *person = json_array_get(map->people, i);
        if (!json_is_false(json_object_get(person, "solid")))
            flag(cw_spot_in(map, person), CW_CELL_PERSON);
    }
}

static void fill_map(cw_map *map, json_t *described) {
    const json_t *rows = json_object_get(described, "rows");
    const json_t *levels = json_object_get(described, "levels");
    json_decref(map->described);
    map->described = json_incref(described);
    map->height = (int)json_array_size(rows);
    map->width = (int)json_string_length(json_array_get(rows, 0));
    size_t size = (size_t)map->width * map->height;
    g_free(map->tiles);
    map->tiles = g_malloc0(3 * size);
    map->levels = (uint8_t *)map->tiles + size;
    map->cells = map->levels + size;
    for (int y = 0; y < map->height; y++) {
        const char *level_row = json_string_value(json_array_get(levels, y));
        memcpy(map->tiles + y * map->width, json_string_value(json_array_get(rows, y)), map->width);
        for (int x = 0; level_row && x < map->width; x++)
            map->levels[y * map->width + x] = (uint8_t)MAX(g_ascii_xdigit_value(level_row[x]), 0);
    }

    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(described, "exits"), i, item)
        flag(cw_spot_in(map, item), CW_CELL_EXIT);
    json_array_foreach(json_object_get(described, "barriers"), i, item) {
        cw_direction side = cw_direction_in(item, "direction");
        if (side == CW_NO_DIRECTION)
            continue;
        flag(cw_spot_in(map, item), CW_CELL_BARRIER << side);
        if (!cw_json_flag(item, "one_way"))
            flag(cw_spot_beside(cw_spot_in(map, item), side), CW_CELL_BARRIER << cw_opposite(side));
    }
    flag_people(map);
}

bool cw_world_refresh_map(cw_world *world, cw_map *map, cw_error *error) {
    cw_error failure;
    json_auto_t *described =
        cw_profile_ask(world->profile, world->memory, CW_HOOK_MAP, map->id, &failure);
    if (!described && failure.status == CW_WRONG_SCENE)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The game has no map \"%.80s\". Exits in `observe overworld` name maps.",
                       map->id);
    if (!described)
        return cw_fail(error, failure.status, "%s", failure.message);
    const char *fault = fault_in_map(world, described);
    if (fault)
        return cw_fail(error, CW_PROFILE_ERROR, "The profile failed: in the map %s, %s.", map->id,
                       fault);
    fill_map(map, described);
    return true;
}

cw_map *cw_world_map(cw_world *world, const char *id, cw_error *error) {
    cw_map *map = g_hash_table_lookup(world->maps, id);
    if (map)
        return map;
    map = g_new0(cw_map, 1);
    map->id = g_strdup(id);
    map->number = (int)g_hash_table_size(world->maps);
    if (!cw_world_refresh_map(world, map, error)) {
        free_map(map);
        return NULL;
    }
    g_hash_table_insert(world->maps, map->id, map);
    return map;
}

bool cw_world_refresh_people(cw_world *world, cw_map *map, cw_error *error) {
    if (!cw_profile_has(world->profile, CW_HOOK_PEOPLE))
        return true;
    json_t *people = cw_profile_ask(world->profile, world->memory, CW_HOOK_PEOPLE, NULL, error);
    if (!people)
        return false;
    json_decref(map->people);
    map->people = people;
    for (int i = 0; i < map->width * map->height; i++)
        map->cells[i] &= (uint8_t)~CW_CELL_PERSON;
    flag_people(map);
    return true;
}

bool cw_world_player(cw_world *world, const json_t *described, cw_player *player, cw_error *error) {
    const char *id = cw_json_text(described, "map");
    if (!id)
        return cw_fail(error, CW_PROFILE_ERROR, "The profile failed: `player` must give a `map`.");
    cw_map *map = cw_world_map(world, id, error);
    if (!map)
        return false;
    player->spot = cw_spot_in(map, described);
    player->facing = cw_direction_in(described, "facing");
    if (!cw_spot_on_map(player->spot))
        return cw_fail(error, CW_STATE_IN_TRANSITION,
                       "The player is between two maps. Advance a few frames and ask again.");
    player->level = (int)cw_json_int(described, "level", map->levels[cw_spot_index(player->spot)]);
    return true;
}

int cw_world_strike(cw_world *world, cw_spot from, cw_direction direction, int weight) {
    int64_t key = (int64_t)from.map->number << 32 | cw_spot_index(from) << 2 | direction;
    int total = GPOINTER_TO_INT(g_hash_table_lookup(world->strikes, &key)) + weight;
    if (weight)
        g_hash_table_insert(world->strikes, g_memdup2(&key, sizeof key), GINT_TO_POINTER(total));
    return total;
}

const json_t *cw_spot_person(cw_spot spot) {
    if (!(spot.map->cells[cw_spot_index(spot)] & CW_CELL_PERSON))
        return NULL;
    for (size_t i = 0; i < json_array_size(spot.map->people); i++) {
        const json_t *person = json_array_get(spot.map->people, i);
        if (cw_spot_equal(cw_spot_in(spot.map, person), spot) &&
            !json_is_false(json_object_get(person, "solid")))
            return person;
    }
    return NULL;
}

const json_t *cw_spot_exit(cw_spot spot, cw_direction direction) {
    if (!(spot.map->cells[cw_spot_index(spot)] & CW_CELL_EXIT))
        return NULL;
    const json_t *exits = json_object_get(spot.map->described, "exits");
    for (size_t i = 0; i < json_array_size(exits); i++) {
        const json_t *way = json_array_get(exits, i);
        if (cw_spot_equal(cw_spot_in(spot.map, way), spot) &&
            cw_direction_in(way, "direction") == direction)
            return way;
    }
    return NULL;
}
