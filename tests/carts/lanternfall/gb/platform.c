// The Game Boy with an MBC3. The overlay is drawn straight into the background, over a copy that
// restores it. This file is linked first: it must stay in bank 0 to read the art in bank 2.
#include "../platform.h"

#define IO(low) (*(volatile u8 *)(0xFF00 + (low)))
#define BYTE(address) (*(volatile u8 *)(address))
#define ART(offset) ((const u8 *)0x4000 + (offset))
#define BACKGROUND ((u8 *)0x9800)

enum { JOYPAD = 0x00, LCDC = 0x40, SCY = 0x42, SCX = 0x43, BGP = 0x47, OBP0 = 0x48, IE = 0xFF };
enum { RAM_ENABLE = 0x1000, ROM_BANK = 0x2000, RAM_BANK = 0x4000, CLOCK_LATCH = 0x6000 };
enum { CODE_BANK = 1, ART_BANK = 2, CLOCK_SECONDS = 8, PORTRAIT_CELLS = 36 };

void sleep_until_vblank(void);
void copy_sprites(void);
void vram_put(u8 *to, u8 value);
void vram_copy_cell(u8 *to, const u8 *from);

__at(0xC100) Game game;
static __at(0xC000) u8 objects[160];

static u8 beneath[32 * 32];
static u8 covered[32]; // For each row + 2, how many columns the overlay hides from the right edge.
static u8 sprite_rows[SPRITES_MAX];
static u8 scroll_x, scroll_y, fade, portraits[2];

static const u8 background_fades[] = {0xE4, 0x90, 0x40, 0x00};
static const u8 sprite_fades[] = {0xE0, 0x90, 0x40, 0x00};
static const u8 month_lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
static const u16 pictures[][3] = PICTURES;

static void load_art(u8 *to, u16 offset, u8 cells) {
    BYTE(ROM_BANK) = ART_BANK;
    for (const u8 *from = ART(offset); cells; cells--, from += 16) {
        vram_copy_cell(to, from);
        to += 16;
        if (to == BACKGROUND) // Background cells 128 and up lie below cell 0.
            to = (u8 *)0x8800;
    }
    BYTE(ROM_BANK) = CODE_BANK;
}

static void load_cells(u8 first, u16 offset, u8 cells) {
    load_art((u8 *)0x9000 + (s8)first * 16, offset, cells);
}

void platform_start(void) {
    load_art((u8 *)0x8000, ART_SPRITES, SPRITE_COUNT * 4);
    load_cells(0, ART_FONT, GLYPH_COUNT);
    fade = FADE_STEPS;
    IO(BGP) = 0;
    copy_sprites();
    IO(LCDC) = 0x87;
    IO(IE) = 1;
}

// Sprites would show over the overlay, so those that touch it are moved out of sight.
static void hide_covered_sprites(void) {
    u8 *object = objects;
    for (u8 slot = 0; slot < SPRITES_MAX; slot++, object += 8) {
        u8 y = sprite_rows[slot];
        if (y) {
            u8 columns = covered[y >> 3] | covered[(u8)(y + 15) >> 3];
            if (columns && (u8)(object[1] >> 3) + columns >= SCREEN_COLUMNS)
                y = 0;
        }
        object[0] = y;
        object[4] = y;
    }
}

void platform_wait(void) {
    hide_covered_sprites();
    game.busy = 0;
    sleep_until_vblank();
    IO(SCX) = scroll_x;
    IO(SCY) = scroll_y;
    IO(BGP) = background_fades[fade];
    IO(OBP0) = sprite_fades[fade];
    copy_sprites();
}

static u8 read_keys(u8 group) {
    IO(JOYPAD) = group;
    for (u8 settle = 3; settle; settle--)
        group = IO(JOYPAD);
    return ~group & 15;
}

u8 platform_keys(void) {
    u8 keys = read_keys(0x20) << 4;
    keys |= read_keys(0x10);
    IO(JOYPAD) = 0x30;
    return keys;
}

static u8 clock_register(u8 index) {
    BYTE(RAM_BANK) = CLOCK_SECONDS + index;
    return BYTE(0xA000);
}

// The MBC3 counts up to 511 days and knows no date, so day 0 is taken as 2000-01-01.
static void set_date(u16 days) {
    u8 month = 0;
    game.clock.year = days >= 366;
    if (game.clock.year)
        days -= 366;
    for (;; month++) {
        u8 length = month_lengths[month] + (month == 1 && !game.clock.year);
        if (days < length)
            break;
        days -= length;
    }
    game.clock.month = month + 1;
    game.clock.day = days + 1;
}

void platform_read_clock(void) {
    u16 days;
    BYTE(RAM_ENABLE) = 0x0A;
    BYTE(CLOCK_LATCH) = 0;
    BYTE(CLOCK_LATCH) = 1;
    game.clock.second = clock_register(0) & 63;
    game.clock.minute = clock_register(1) & 63;
    game.clock.hour = clock_register(2) & 31;
    days = clock_register(3);
    set_date(clock_register(4) & 1 ? days + 256 : days);
    game.clock.valid = game.clock.hour < 24;
    BYTE(RAM_BANK) = 0;
    BYTE(RAM_ENABLE) = 0;
}

static void copy_with_battery(u8 *to, const u8 *from, u8 size) {
    BYTE(RAM_ENABLE) = 0x0A;
    while (size--)
        *to++ = *from++;
    BYTE(RAM_ENABLE) = 0;
}

void platform_save(const u8 *bytes, u8 size) {
    copy_with_battery((u8 *)0xA000, bytes, size);
}

void platform_load(u8 *bytes, u8 size) {
    copy_with_battery(bytes, (const u8 *)0xA000, size);
}

void platform_sound(u8 reg, u8 value) {
    IO(reg) = value;
}

void video_fade(u8 step) {
    fade = step;
}

void video_scroll(u8 x, u8 y) {
    scroll_x = x;
    scroll_y = y;
}

static void forget_overlay(void) {
    for (u8 row = 0; row < sizeof covered; row++)
        covered[row] = 0;
    portraits[0] = 255;
    portraits[1] = 255;
}

static void put_beneath(u16 index, u8 cell) {
    beneath[index] = cell;
    vram_put(BACKGROUND + index, cell);
}

void video_load_tiles(void) {
    forget_overlay();
    load_cells(GLYPH_COUNT, ART_TILES, TILE_COUNT * 4);
}

void video_load_picture(u8 picture) {
    const u8 *cell = ART(pictures[picture][2]);
    forget_overlay();
    video_scroll(0, 0);
    load_cells(GLYPH_COUNT, pictures[picture][0], pictures[picture][1]);
    BYTE(ROM_BANK) = ART_BANK;
    for (u16 row = 0; row < SCREEN_ROWS * 32; row += 32)
        for (u8 column = 0; column < SCREEN_COLUMNS; column++)
            put_beneath(row + column, *cell++);
    BYTE(ROM_BANK) = CODE_BANK;
}

void video_tile(u8 x, u8 y, u8 tile) {
    u16 index = (u16)y * 64 + (u8)(x * 2);
    u8 cell = GLYPH_COUNT + tile * 4;
    put_beneath(index, cell);
    put_beneath(index + 32, cell + 1);
    put_beneath(index + 1, cell + 2);
    put_beneath(index + 33, cell + 3);
}

static u16 row_start(u8 row) {
    return (u16)((u8)(row * 8 + scroll_y) & 0xF8) * 4;
}

void video_fill(u8 column, u8 row, u8 count, u8 glyph) {
    u8 *line = BACKGROUND + row_start(row);
    u8 hidden = SCREEN_COLUMNS - column;
    if (covered[row + 2] < hidden)
        covered[row + 2] = hidden;
    for (column += scroll_x >> 3; count; count--, column++)
        vram_put(line + (column & 31), glyph);
}

void video_erase(u8 column, u8 row, u8 count) {
    u16 start = row_start(row);
    covered[row + 2] = 0;
    for (column += scroll_x >> 3; count; count--, column++) {
        u16 index = start + (column & 31);
        vram_put(BACKGROUND + index, beneath[index]);
    }
}

void video_portrait(u8 slot, u8 portrait, u8 column, u8 row) {
    u8 cell = slot ? 256 - PORTRAIT_CELLS : 256 - 2 * PORTRAIT_CELLS;
    if (portraits[slot] != portrait)
        load_cells(cell, ART_PORTRAITS + portrait * (PORTRAIT_CELLS * 16), PORTRAIT_CELLS);
    portraits[slot] = portrait;
    for (u8 x = 0; x < PORTRAIT_SIDE; x++)
        for (u8 y = 0; y < PORTRAIT_SIDE; y++)
            video_fill(column + x, row + y, 1, cell++);
}

void video_sprite(u8 slot, u8 x, u8 y, u8 sprite) {
    u8 *object = objects + (u8)(slot * 8);
    sprite_rows[slot] = y;
    object[1] = x - 8;
    object[2] = sprite * 4;
    object[5] = x;
    object[6] = sprite * 4 + 2;
}
