/* The maps of a game as its profile describes them, loaded when first needed. */
#ifndef CW_WORLD_H
#define CW_WORLD_H

#include "runtime/profile/profile.h"

typedef enum cw_direction { CW_UP, CW_DOWN, CW_LEFT, CW_RIGHT, CW_NO_DIRECTION } cw_direction;

extern const int cw_step_x[4], cw_step_y[4];

static inline cw_direction cw_opposite(cw_direction direction) {
    return direction ^ 1;
}

/* What a character of a map's rows means. */
typedef struct cw_tile {
    const char *name; /* NULL if the legend lacks the character */
    bool walk;
    int cost;
    cw_direction jump; /* a ledge: crossed in this direction only, and never stood on */
    cw_direction push; /* sends the player on, until a `stop` tile or an obstacle */
    bool once;         /* ... or for one step only */
    bool slide;        /* carries the player on in the same direction */
    bool stop, counter;
    const char *needs; /* a mechanic that the engine lacks, such as "surf" */
} cw_tile;

/* A walker passes between two levels only if they are equal or one is CW_LEVEL_ANY, and keeps
 * its own on a bridge. */
enum { CW_LEVEL_ANY = 0, CW_LEVEL_BRIDGE = 15 };

enum {
    CW_CELL_BARRIER = 1,   /* shifted by a direction: no step leaves that way */
    CW_CELL_EXIT = 1 << 4, /* one of `exits` is here */
    CW_CELL_PERSON = 1 << 5,
};

typedef struct cw_map {
    char *id;
    int number; /* in the order of loading */
    int width, height;
    char *tiles;
    uint8_t *levels;
    uint8_t *cells;    /* CW_CELL_ flags */
    json_t *described; /* what the profile returned */
    json_t *people;    /* as last seen, or NULL */
} cw_map;

typedef struct cw_spot {
    cw_map *map;
    int x, y;
} cw_spot;

typedef struct cw_player {
    cw_spot spot;
    int level;
    cw_direction facing;
} cw_player;

typedef struct cw_world {
    cw_profile *profile;
    const cw_memory *memory;
    cw_tile tiles[128];
    GHashTable *maps;
    GHashTable *strikes; /* steps that did not go as planned */
} cw_world;

cw_world *cw_world_new(cw_profile *profile, const cw_memory *memory, cw_error *error);
void cw_world_free(cw_world *world);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_world, cw_world_free)

/* Lasts as long as the world. Refuses with invalid_argument if the game has no such map. */
cw_map *cw_world_map(cw_world *world, const char *id, cw_error *error);
/* Reads the player's own map again: its tiles can change. */
bool cw_world_refresh_map(cw_world *world, cw_map *map, cw_error *error);
bool cw_world_refresh_people(cw_world *world, cw_map *map, cw_error *error);
/* From what the profile's `player` returned. */
bool cw_world_player(cw_world *world, const json_t *described, cw_player *player, cw_error *error);

/* Counts a failure against a step, and returns its total. */
int cw_world_strike(cw_world *world, cw_spot from, cw_direction direction, int weight);

static inline bool cw_spot_on_map(cw_spot spot) {
    return spot.x >= 0 && spot.y >= 0 && spot.x < spot.map->width && spot.y < spot.map->height;
}

static inline int cw_spot_index(cw_spot spot) {
    return spot.y * spot.map->width + spot.x;
}

static inline bool cw_spot_equal(cw_spot a, cw_spot b) {
    return a.map == b.map && a.x == b.x && a.y == b.y;
}

static inline cw_spot cw_spot_beside(cw_spot spot, cw_direction direction) {
    return (cw_spot){spot.map, spot.x + cw_step_x[direction], spot.y + cw_step_y[direction]};
}

/* These need a spot that is on its map. */
static inline const cw_tile *cw_world_tile(const cw_world *world, cw_spot spot) {
    return &world->tiles[(int)spot.map->tiles[cw_spot_index(spot)]];
}
/* Whoever or whatever stands in the way there, or NULL. */
const json_t *cw_spot_person(cw_spot spot);
/* The exit that is taken by pressing `direction` there or, with CW_NO_DIRECTION, by entering. */
const json_t *cw_spot_exit(cw_spot spot, cw_direction direction);

/* The direction named under `key`, or CW_NO_DIRECTION. */
cw_direction cw_direction_in(const json_t *object, const char *key);
/* The x and y of a person, an exit or the like, on `map`. */
cw_spot cw_spot_in(cw_map *map, const json_t *object);
/* New {map, x, y}. */
json_t *cw_spot_to_json(cw_spot spot);

/* ---- overworld.c ---- */

/* New {map, x, y} from what the profile's `player` returned. */
json_t *cw_position_of(const json_t *player);
/* The data of `observe overworld`. */
json_t *cw_overworld_observe(cw_profile *profile, const cw_memory *memory, cw_error *error);

#endif
