/* observe overworld: the player's map as text, from the same description that walk_to plans on. */
#include "runtime/actions/world.h"

json_t *cw_position_of(const json_t *player) {
    json_t *position = json_object();
    static const char *const keys[] = {"map", "x", "y"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set(position, keys[i], json_object_get(player, keys[i]));
    return position;
}

static void draw(char *tiles, json_t *legend, cw_spot spot, char symbol, const char *meaning) {
    if (!cw_spot_on_map(spot))
        return;
    tiles[cw_spot_index(spot)] = symbol;
    json_object_setn_new(legend, &symbol, 1, json_string(meaning));
}

static json_t *draw_people(cw_map *map, char *tiles, json_t *legend) {
    json_t *occupants = json_array();
    for (size_t i = 0; i < json_array_size(map->people); i++) {
        json_t *person = json_array_get(map->people, i);
        const char *kind = cw_json_text(person, "kind") ?: "person";
        if (cw_json_flag(person, "unseen"))
            continue;
        json_array_append(occupants, person);
        if (strcmp(kind, "person") == 0)
            draw(tiles, legend, cw_spot_in(map, person), 'P', "person");
        else if (strcmp(kind, "sign") == 0)
            draw(tiles, legend, cw_spot_in(map, person), 'S', "sign");
        else
            draw(tiles, legend, cw_spot_in(map, person), '*', "object");
    }
    return occupants;
}

static void describe_map(const cw_world *world, cw_spot player, json_t *data) {
    cw_map *map = player.map;
    size_t size = (size_t)map->width * map->height;
    g_autofree char *tiles = g_memdup2(map->tiles, size);
    json_t *legend = json_object(), *rows = json_array();
    for (int character = '!'; character <= '~'; character++)
        if (memchr(tiles, character, size))
            json_object_setn_new(legend, &(char){(char)character}, 1,
                                 json_string(world->tiles[character].name));
    json_t *occupants = draw_people(map, tiles, legend);
    draw(tiles, legend, player, '@', "you");
    for (int y = 0; y < map->height; y++)
        json_array_append_new(rows, json_stringn(tiles + y * map->width, map->width));

    json_object_set(data, "map_name", json_object_get(map->described, "name"));
    cw_json_set_int(data, "width", map->width);
    cw_json_set_int(data, "height", map->height);
    json_object_set_new(data, "text_map", rows);
    json_object_set_new(data, "legend", legend);
    if (map->people)
        json_object_set(data, "occupants", occupants);
    json_decref(occupants);
    json_object_set(data, "exits", json_object_get(map->described, "exits"));
    json_object_set(data, "connections", json_object_get(map->described, "connections"));
}

static bool add_map(cw_profile *profile, const cw_memory *memory, const json_t *described,
                    json_t *data, cw_error *error) {
    g_autoptr(cw_world) world = cw_world_new(profile, memory, error);
    cw_player player;
    if (!world || !cw_world_player(world, described, &player, error) ||
        !cw_world_refresh_people(world, player.spot.map, error))
        return false;
    describe_map(world, player.spot, data);
    return true;
}

json_t *cw_overworld_observe(cw_profile *profile, const cw_memory *memory, cw_error *error) {
    json_auto_t *player = cw_profile_ask(profile, memory, CW_HOOK_PLAYER, NULL, error);
    if (!player)
        return NULL;
    json_auto_t *data = json_pack("{so}", "position", cw_position_of(player));
    json_object_set(data, "facing", json_object_get(player, "facing"));
    if (cw_profile_has(profile, CW_HOOK_MAP) && !add_map(profile, memory, player, data, error))
        return NULL;
    if (cw_profile_has(profile, CW_HOOK_OVERWORLD)) {
        json_auto_t *extras = cw_profile_ask(profile, memory, CW_HOOK_OVERWORLD, NULL, error);
        if (!extras)
            return NULL;
        json_object_update_missing(data, extras);
    }
    return json_incref(data);
}
