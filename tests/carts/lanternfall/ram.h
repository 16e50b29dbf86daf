// Everything the game remembers, as one struct at a fixed address: $C100 on the Game Boy and
// 0x02000000 on the GBA. Members are bytes (wider numbers are little-endian pairs), so the offsets
// are the same on both systems under any compiler. Strings use the encoding of art/font.txt.
#ifndef LANTERNFALL_RAM_H
#define LANTERNFALL_RAM_H

#include <stdint.h>

typedef uint8_t u8;
typedef int8_t s8;
typedef uint16_t u16;

enum { NAME_SIZE = 12, HERO_NAME_MAX = 7, TEXT_SIZE = 160, MENU_MAX = 8, PEOPLE_MAX = 4 };
enum { BAG_MAX = 8, PARTY_MAX = 2, MOVES_MAX = 4, GRID_STRIDE = 32, GRID_ROWS = 22 };

enum { SCENE_FADE, SCENE_TITLE, SCENE_NAMING, SCENE_WORLD, SCENE_BATTLE, SCENE_ENDING };
enum { DOWN, UP, LEFT, RIGHT };
enum { STILL, TURNING, WALKING, BUMPING, JUMPING, SLIDING };
enum { TEXT_CLOSED, TEXT_PRINTING, TEXT_MORE, TEXT_LAST, TEXT_TIMED, TEXT_PROMPT };
enum {
    MENU_CLOSED,
    MENU_TITLE,
    MENU_YES_NO,
    MENU_START,
    MENU_PARTY,
    MENU_BAG,
    MENU_SHOP,
    MENU_BATTLE,
    MENU_MOVES
};
enum { UNDECIDED, BATTLE_WON, BATTLE_LOST, BATTLE_FLED };
enum { FLAG_PARTNER = 1, FLAG_GATE = 2, FLAG_GUST = 4, FLAG_MOTH = 8, FLAG_KEEPER = 16 };
enum { BADGE_GATE = 1, BADGE_FLAME = 2 };

typedef struct {
    u8 held, pressed;
    u8 accepted; // The game is waiting for buttons.
    u8 slow;     // Buttons are sampled only on frames whose count is a multiple of four.
    u8 repeat_timer;
} Input;

typedef struct {
    u8 map, x, y, facing; // x and y change when a step ends.
    u8 motion;
    u8 step; // Pixels covered of the current step.
    u8 bumps, grass_steps;
} Player;

typedef struct {
    u8 script; // 0 in an empty slot.
    u8 sprite, wanders;
    u8 x, y, facing; // x and y change when a step begins.
    u8 step;         // Pixels left of the current step.
    u8 home_x;
} Person;

// Only `state` is cleared when the box closes.
typedef struct {
    u8 state;
    u8 length, page_start, printed; // Offsets in chars; the box shows page_start to printed.
    u8 serial;                      // Counts messages.
    char chars[TEXT_SIZE];
} Text;

// Only `kind` is cleared when the menu closes.
typedef struct {
    u8 kind, count, columns, rows;
    u8 cursor; // Index in labels, whatever the scroll.
    u8 scroll, cancellable;
    u8 values[MENU_MAX]; // A price, a quantity or hit points, in the menus that show one.
    char labels[MENU_MAX][NAME_SIZE];
} Menu;

typedef struct {
    u8 page, column, row, length;
    char typed[HERO_NAME_MAX + 1];
    char keys[4][9]; // The page on show.
} Keyboard;

typedef struct {
    u8 species, level, hp, max_hp;
    u8 moves[MOVES_MAX]; // 0 in an empty slot.
} Creature;

typedef struct {
    Creature foe;
    u8 foe_grit; // Extra damage, which the screen never shows.
    u8 against_keeper, active, turn, outcome;
} Battle;

typedef struct {
    u8 item;
    u8 quantity; // XOR vault_key[0].
} BagSlot;

typedef struct {
    u8 money[2]; // XOR vault_key.
    u8 badges, bag_count, party_count;
    BagSlot bag[BAG_MAX];
    Creature party[PARTY_MAX];
    char name[HERO_NAME_MAX + 1];
} Vault;

typedef struct {
    u8 valid, year, month, day, hour, minute, second; // Binary; years count from 2000.
} Clock;

typedef struct {
    union {
        Vault *at; // Somewhere in vault_arena.
        u8 bytes[4];
    } vault;
    u8 vault_key[2];
    u8 vault_moving; // Frames until the pointer, the key and the arena agree again.
    u8 busy;         // A frame's logic is under way, so anything here may be half written.
    u8 scene;
    u8 frames[2], random[2];
    u8 flags, won;
    u8 dial, glitched;
    Input input;
    Clock clock;
    Player player;
    u8 map_width, map_height;
    Person people[PEOPLE_MAX];
    Battle battle;
    Menu menu;
    Text text;
    u8 vault_arena[128];
    union {
        // Tile (x, y) is at [y + 1][x + 1]. The rest is filler, or the edge of a connected map.
        u8 grid[GRID_ROWS][GRID_STRIDE];
        Keyboard keyboard;
    } shared;
} Game;

#ifdef __SDCC
extern __at(0xC100) Game game;
#else
extern Game game;
#endif

#endif
