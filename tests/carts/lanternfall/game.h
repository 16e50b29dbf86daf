// The game's ROM tables and the functions its files share. Scenes are plain blocking code: time
// passes only in next_frame() and await_input().
#ifndef LANTERNFALL_GAME_H
#define LANTERNFALL_GAME_H

#include "platform.h"

// The build re-encodes the literal. In it, | ends a page, @ is the hero's name, * is text_name and
// # is text_number.
#define T(literal) literal

// A character is CHAR_BASE plus its glyph, or one of these.
enum { CHAR_END, CHAR_LINE, CHAR_PAGE, CHAR_HERO, CHAR_NAME, CHAR_NUMBER, CHAR_BASE = 0x80 };

// tables.c: like RAM, these hold bytes only.
enum {
    GROUND,
    SOLID,
    WATER,
    TALL_GRASS,
    LEDGE, // Jumped over southwards, solid from the other sides.
    COUNTER,
    WARP,
    SPIN_STOP,
    SPIN_DOWN,
    SPIN_UP,
    SPIN_LEFT,
    SPIN_RIGHT
};
enum { NO_MAP = 255, WARP_COUNT = 10, PERSON_COUNT = 6, SPOT_COUNT = 6 };
enum { WICKIT = 1, GLIMMOTH, PUDDLOP, BURRLING, GLOOMOWL };
enum { TACKLE = 1, EMBER, FLARE, GUST, SPLASH, THORN, SHADE };
enum { TONIC = 1, BERRY, TEA, BISCUIT, ELIXIR, LAMP_OIL, HONEY, ITEM_END };
enum {
    SCRIPT_MOTHER = 1,
    SCRIPT_WARDEN,
    SCRIPT_STROLLER,
    SCRIPT_CLERK,
    SCRIPT_MOTH,
    SCRIPT_KEEPER,
    SCRIPT_VILLAGE_SIGN,
    SCRIPT_SHOP_SIGN,
    SCRIPT_MEADOW_SIGN,
    SCRIPT_BOOKS,
    SCRIPT_GUST,
    SCRIPT_LANTERN
};

typedef struct {
    u8 width, height, filler;
    u8 offset[2]; // Of its rows in map_tiles.
} MapShape;

typedef struct {
    char name[NAME_SIZE];
    u8 north, south;     // The maps beyond those edges, or NO_MAP.
    s8 north_x, south_x; // Added to x on crossing.
} MapInfo;

typedef struct {
    u8 map, x, y, to_map, to_x, to_y;
} Warp;

typedef struct {
    u8 map, x, y, script, sprite, wanders;
    u8 aside_flag; // Once set, the person stands one tile to the east.
    u8 gone_flag;
} PersonInfo;

typedef struct {
    u8 map, x, y, script;
    u8 underfoot; // Runs when stepped on; otherwise when faced with A.
} Spot;

typedef struct {
    char name[NAME_SIZE];
    u8 base_hp, moves[MOVES_MAX];
} Species;

typedef struct {
    char name[NAME_SIZE];
    u8 power;
} Move;

typedef struct {
    char name[NAME_SIZE];
    u8 price, healing;
} Item;

extern const u8 tile_kinds[], map_tiles[];
extern const MapShape map_shapes[];
extern const MapInfo map_infos[];
extern const Warp warps[];
extern const PersonInfo person_infos[];
extern const Spot spots[];
extern const Species species_infos[];
extern const Move move_infos[];
extern const Item item_infos[];
extern const s8 step_x[], step_y[];

// frame.c
void next_frame(void);
void wait_frames(u8 count);
// Spends one frame open to input, and returns the buttons newly pressed.
u8 await_input(void);
// The same, with a held direction repeating.
u8 await_repeating_input(void);
u8 random_byte(void);
void stir_random(void);
void fade_out(void);
void fade_in(u8 scene);
void copy_bytes(void *to, const void *from, u8 size);
void fill_bytes(void *to, u8 value, u8 size);

// sound.c
enum { TUNE_TITLE, TUNE_WORLD, TUNE_BATTLE, TUNE_JINGLE };
enum { BEEP_BUMP = 0, BEEP_HIT = 3, BEEP_JUMP = 6, BEEP_SELECT = 7 };
void sound_start(void);
void sound_tick(void);
void sound_play(u8 tune);
void sound_beep(u8 pitch);

// text.c
enum { TEXT_TOP = SCREEN_ROWS - 5 };
extern const char *text_name;
extern u16 text_number;
void draw_box(u8 column, u8 row, u8 width, u8 height);
void erase_box(u8 column, u8 row, u8 width, u8 height);
void draw_glyph(u8 column, u8 row, u8 glyph);
void draw_string(u8 column, u8 row, const char *string);
void draw_number(u8 last_column, u8 row, u16 number);
void say(const char *message);
// Closes by itself when the jingle ends.
void announce(const char *message);
// Stays open until text_close().
void prompt(const char *message);
void text_close(void);

// menu.c
enum { CANCELLED = 255 };
void menu_begin(void);
void menu_add(const char *label, u8 value);
u8 menu_run(u8 kind, u8 cursor);
u8 ask(const char *question);

// vault.c
void vault_create(void);
void vault_move(void);
u16 money(void);
void set_money(u16 amount);
u8 bag_quantity(u8 item);
void bag_set(u8 item, u8 quantity);
void creature_create(Creature *creature, u8 species, u8 level);
void party_add(u8 species, u8 level);
void party_heal(void);
void save_game(void);
u8 save_exists(void);
void load_game(void);

// map.c
void map_load(void);
// Reaches past the edges, into a connected map or the filler.
u8 map_tile(s8 x, s8 y);
u8 map_contains(s8 x, s8 y);
Person *person_at(u8 x, u8 y);
void person_step(Person *person, u8 direction);
void people_tick(void);

// view.c
void view_draw(void);
void view_begin_step(void);
void view_end_step(void);
void view_update(void);

// world.c
void world_enter(void);
void world_warp(u8 map, u8 x, u8 y);
void world_wait(u8 frames);
void world_run(void);

// pause.c
void pause_run(void);
u8 choose_member(void);
// Returns whether an item was used up.
u8 use_bag(Creature *target);

// story.c, battle.c, keyboard.c
void story_run(u8 script, Person *speaker);
u8 battle_run(u8 species, u8 level, u8 against_keeper);
// Does nothing outside a battle.
void battle_redraw(void);
void keyboard_run(void);

#endif
