// The GBA with SRAM and an S-3511 clock. Mode 0 at 256 colours: layer 0 is the overlay.
#include "../platform.h"

#define IO(offset) (*(volatile u16 *)(0x04000000 + (offset)))
#define PALETTE ((volatile u16 *)0x05000000)
#define CELLS ((volatile u16 *)0x06000000)
#define OVERLAY ((volatile u16 *)0x0600F000)
#define BACKGROUND ((volatile u16 *)0x0600F800)
#define SPRITE_CELLS ((volatile u16 *)0x06010000)
#define OBJECTS ((volatile u16 *)0x07000000)
#define CLOCK_PORT ((volatile u16 *)0x080000C4)
#define SRAM ((volatile u8 *)0x0E000000)

enum { DISPCNT = 0, DISPSTAT = 4, BG0CNT = 8, BG1CNT = 10, BG1HOFS = 0x14, BG1VOFS = 0x16 };
enum { BLDCNT = 0x50, BLDY = 0x54, SOUNDCNT_H = 0x82, KEYINPUT = 0x130, IE = 0x200, IME = 0x208 };
enum { PINS, PIN_DIRECTIONS, PORT_READABLE };
enum { PIN_CLOCK = 1, PIN_DATA = 2, PIN_SELECT = 4, READ_DATE_AND_TIME = 0x65 };
enum { CELL_WORDS = 32, PORTRAIT_CELLS = 36, FIRST_PORTRAIT = 800, CLEAR_CELL = 900 };
enum { OBJECT_HIDDEN = 0x200 };

void sleep_until_vblank(void);
extern const u16 art[];

__attribute__((section(".bss.game"))) Game game;

static u16 objects[SPRITES_MAX][3];
static u8 scroll_x, scroll_y, fade;

static const uint32_t pictures[][3] = PICTURES;

// Where the Game Boy's sound registers from $FF10 are.
static const u8 sound_registers[] = {0x60, 0x62, 0x63, 0x64, 0x65, 0x66, 0x68, 0x69,
                                     0x6C, 0x6D, 0x70, 0x72, 0x73, 0x74, 0x75, 0x76,
                                     0x78, 0x79, 0x7C, 0x7D, 0x80, 0x81, 0x84};

static void load_art(volatile u16 *to, unsigned offset, unsigned words) {
    for (const u16 *from = art + offset / 2; words; words--)
        *to++ = *from++;
}

static void load_cells(unsigned first, unsigned offset, unsigned cells) {
    load_art(CELLS + first * CELL_WORDS, offset, cells * CELL_WORDS);
}

void platform_start(void) {
    load_art(PALETTE, ART_PALETTE, 256);
    load_art(PALETTE + 256, ART_PALETTE, 256);
    load_art(SPRITE_CELLS, ART_SPRITES, SPRITE_COUNT * 4 * CELL_WORDS);
    load_cells(0, ART_FONT, GLYPH_COUNT);
    for (unsigned i = 0; i < CELL_WORDS; i++)
        CELLS[CLEAR_CELL * CELL_WORDS + i] = 0;
    for (unsigned i = 0; i < 128; i++)
        OBJECTS[i * 4] = OBJECT_HIDDEN;
    for (u8 slot = 0; slot < SPRITES_MAX; slot++)
        video_sprite(slot, 0, 0, 0);
    fade = FADE_STEPS;
    IO(BLDCNT) = 0x00FF;
    IO(BLDY) = 16;
    IO(BG0CNT) = 0x1E80;
    IO(BG1CNT) = 0x1F81;
    IO(DISPCNT) = 0x1340;
    IO(SOUNDCNT_H) = 2;
    IO(DISPSTAT) = 8;
    IO(IE) = 1;
    IO(IME) = 1;
}

void platform_wait(void) {
    game.busy = 0;
    sleep_until_vblank();
    IO(BG1HOFS) = scroll_x;
    IO(BG1VOFS) = scroll_y;
    IO(BLDY) = fade * 5 + (fade != 0);
    for (unsigned slot = 0; slot < SPRITES_MAX; slot++)
        for (unsigned i = 0; i < 3; i++)
            OBJECTS[slot * 4 + i] = objects[slot][i];
}

u8 platform_keys(void) {
    return ~IO(KEYINPUT);
}

static void clock_send(u8 command) {
    CLOCK_PORT[PIN_DIRECTIONS] = PIN_CLOCK | PIN_DATA | PIN_SELECT;
    CLOCK_PORT[PINS] = PIN_CLOCK;
    CLOCK_PORT[PINS] = PIN_CLOCK | PIN_SELECT;
    for (u8 bit = 0x80; bit; bit >>= 1) {
        u16 pins = PIN_SELECT | (command & bit ? PIN_DATA : 0);
        CLOCK_PORT[PINS] = pins;
        CLOCK_PORT[PINS] = pins | PIN_CLOCK;
    }
    CLOCK_PORT[PIN_DIRECTIONS] = PIN_CLOCK | PIN_SELECT;
}

// Reads one decimal-coded byte, without the flags outside `mask`.
static u8 clock_receive(u8 mask) {
    u8 value = 0;
    for (u8 bit = 1; bit; bit <<= 1) {
        CLOCK_PORT[PINS] = PIN_SELECT;
        CLOCK_PORT[PINS] = PIN_SELECT | PIN_CLOCK;
        if (CLOCK_PORT[PINS] & PIN_DATA)
            value |= bit;
    }
    value &= mask;
    return (value >> 4) * 10 + (value & 15);
}

void platform_read_clock(void) {
    CLOCK_PORT[PORT_READABLE] = 1;
    clock_send(READ_DATE_AND_TIME);
    game.clock.year = clock_receive(0xFF);
    game.clock.month = clock_receive(0x1F);
    game.clock.day = clock_receive(0x3F);
    clock_receive(0); // The day of the week.
    game.clock.hour = clock_receive(0x3F);
    game.clock.minute = clock_receive(0x7F);
    game.clock.second = clock_receive(0x7F);
    CLOCK_PORT[PINS] = PIN_CLOCK;
    game.clock.valid = game.clock.month >= 1 && game.clock.month <= 12;
}

void platform_save(const u8 *bytes, u8 size) {
    for (u8 i = 0; i < size; i++)
        SRAM[i] = bytes[i];
}

void platform_load(u8 *bytes, u8 size) {
    for (u8 i = 0; i < size; i++)
        bytes[i] = SRAM[i];
}

void platform_sound(u8 reg, u8 value) {
    unsigned offset = reg >= 0x30 ? reg + 0x60 : sound_registers[reg - 0x10];
    ((volatile u8 *)0x04000000)[offset] = value;
}

void video_fade(u8 step) {
    fade = step;
}

void video_scroll(u8 x, u8 y) {
    scroll_x = x;
    scroll_y = y;
}

static void clear_overlay(void) {
    for (u8 row = 0; row < SCREEN_ROWS; row++)
        video_erase(0, row, SCREEN_COLUMNS);
}

void video_load_tiles(void) {
    clear_overlay();
    load_cells(GLYPH_COUNT, ART_TILES, TILE_COUNT * 4);
}

void video_load_picture(u8 picture) {
    clear_overlay();
    video_scroll(0, 0);
    load_cells(GLYPH_COUNT, pictures[picture][0], pictures[picture][1]);
    for (unsigned row = 0; row < SCREEN_ROWS; row++)
        load_art(BACKGROUND + row * 32, pictures[picture][2] + row * SCREEN_COLUMNS * 2,
                 SCREEN_COLUMNS);
}

void video_tile(u8 x, u8 y, u8 tile) {
    volatile u16 *corner = BACKGROUND + y * 64 + x * 2;
    u16 cell = GLYPH_COUNT + tile * 4;
    corner[0] = cell;
    corner[32] = cell + 1;
    corner[1] = cell + 2;
    corner[33] = cell + 3;
}

static void fill_overlay(u8 column, u8 row, u8 count, u16 cell) {
    while (count--)
        OVERLAY[row * 32 + column++] = cell;
}

void video_fill(u8 column, u8 row, u8 count, u8 glyph) {
    fill_overlay(column, row, count, glyph);
}

void video_erase(u8 column, u8 row, u8 count) {
    fill_overlay(column, row, count, CLEAR_CELL);
}

void video_portrait(u8 slot, u8 portrait, u8 column, u8 row) {
    u16 cell = FIRST_PORTRAIT + slot * PORTRAIT_CELLS;
    load_cells(cell, ART_PORTRAITS + portrait * PORTRAIT_CELLS * CELL_WORDS * 2, PORTRAIT_CELLS);
    for (u8 x = 0; x < PORTRAIT_SIDE; x++)
        for (u8 y = 0; y < PORTRAIT_SIDE; y++)
            fill_overlay(column + x, row + y, 1, cell++);
}

void video_sprite(u8 slot, u8 x, u8 y, u8 sprite) {
    objects[slot][0] = y ? 0x2000 | (u8)(y - 16) : OBJECT_HIDDEN;
    objects[slot][1] = 0x4000 | ((x - 16) & 0x1FF);
    objects[slot][2] = 0x0400 | sprite * 8;
}
