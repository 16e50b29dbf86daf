// What stands where, and the names and numbers of creatures, moves and items.
#include "game.h"

// tile_kinds, map_shapes and map_tiles, made from art/maps.txt.
#include "maps.inc"

const s8 step_x[] = {0, 0, -1, 1};
const s8 step_y[] = {1, -1, 0, 0};

const MapInfo map_infos[] = {
    {T("LOFT"), NO_MAP, NO_MAP, 0, 0},
    {T("HOME"), NO_MAP, NO_MAP, 0, 0},
    {T("TALLOW"), MAP_MEADOW, NO_MAP, -2, 0},
    {T("SHOP"), NO_MAP, NO_MAP, 0, 0},
    {T("MOTH MEADOW"), NO_MAP, MAP_VILLAGE, 0, 2},
    {T("TOWER"), NO_MAP, NO_MAP, 0, 0},
    {T("TOWER TOP"), NO_MAP, NO_MAP, 0, 0},
};

const Warp warps[WARP_COUNT] = {
    {MAP_LOFT, 6, 1, MAP_HOME, 7, 2},     {MAP_HOME, 7, 1, MAP_LOFT, 6, 2},
    {MAP_HOME, 3, 6, MAP_VILLAGE, 4, 9},  {MAP_VILLAGE, 4, 8, MAP_HOME, 3, 5},
    {MAP_VILLAGE, 14, 8, MAP_SHOP, 4, 4}, {MAP_SHOP, 4, 5, MAP_VILLAGE, 14, 9},
    {MAP_MEADOW, 7, 2, MAP_TOWER, 5, 9},  {MAP_TOWER, 5, 10, MAP_MEADOW, 7, 3},
    {MAP_TOWER, 9, 1, MAP_SUMMIT, 3, 6},  {MAP_SUMMIT, 3, 7, MAP_TOWER, 9, 2},
};

const PersonInfo person_infos[PERSON_COUNT] = {
    {MAP_HOME, 2, 3, SCRIPT_MOTHER, SPRITE_WOMAN_DOWN, 0, 0, 0},
    {MAP_VILLAGE, 9, 5, SCRIPT_WARDEN, SPRITE_MAN_DOWN, 0, FLAG_GATE, 0},
    {MAP_VILLAGE, 8, 11, SCRIPT_STROLLER, SPRITE_WOMAN_DOWN, 1, 0, 0},
    {MAP_SHOP, 2, 1, SCRIPT_CLERK, SPRITE_MAN_DOWN, 0, 0, 0},
    {MAP_MEADOW, 7, 3, SCRIPT_MOTH, SPRITE_MOTH, 0, 0, FLAG_MOTH},
    {MAP_SUMMIT, 3, 3, SCRIPT_KEEPER, SPRITE_MAN_DOWN, 0, FLAG_KEEPER, 0},
};

const Spot spots[SPOT_COUNT] = {
    {MAP_VILLAGE, 7, 7, SCRIPT_VILLAGE_SIGN, 0}, {MAP_VILLAGE, 12, 8, SCRIPT_SHOP_SIGN, 0},
    {MAP_MEADOW, 6, 16, SCRIPT_MEADOW_SIGN, 0},  {MAP_LOFT, 2, 0, SCRIPT_BOOKS, 0},
    {MAP_MEADOW, 7, 18, SCRIPT_GUST, 1},         {MAP_SUMMIT, 3, 1, SCRIPT_LANTERN, 0},
};

// Entry 0 of the next three tables stands for "none".
const Species species_infos[] = {
    {T("-"), 0, {0, 0, 0, 0}},
    {T("WICKIT"), 16, {EMBER, TACKLE, FLARE, 0}},
    {T("GLIMMOTH"), 14, {GUST, TACKLE, 0, 0}},
    {T("PUDDLOP"), 6, {SPLASH, TACKLE, 0, 0}},
    {T("BURRLING"), 5, {THORN, TACKLE, 0, 0}},
    {T("GLOOMOWL"), 16, {SHADE, GUST, 0, 0}},
};

const Move move_infos[] = {
    {T("-"), 0},    {T("TACKLE"), 2}, {T("EMBER"), 5}, {T("FLARE"), 7},
    {T("GUST"), 4}, {T("SPLASH"), 1}, {T("THORN"), 2}, {T("SHADE"), 5},
};

const Item item_infos[] = {
    {T("-"), 0, 0},         {T("TONIC"), 40, 20},   {T("BERRY"), 10, 5},     {T("TEA"), 20, 10},
    {T("BISCUIT"), 25, 12}, {T("ELIXIR"), 150, 99}, {T("LAMP OIL"), 120, 0}, {T("HONEY"), 60, 30},
};
