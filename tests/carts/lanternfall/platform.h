// What each system provides. The screen has a scrolling layer of 16x16 tiles that wraps every 16
// tiles, an overlay of 8x8 cells that is drawn only while that layer is at rest, and sprites.
#ifndef LANTERNFALL_PLATFORM_H
#define LANTERNFALL_PLATFORM_H

#include "assets.h"
#include "ram.h"

#ifdef __SDCC
enum { SCREEN_COLUMNS = 20, SCREEN_ROWS = 18, VIEW_REACH_X = 5, VIEW_REACH_Y = 4 };
#else
enum { SCREEN_COLUMNS = 30, SCREEN_ROWS = 20, VIEW_REACH_X = 7, VIEW_REACH_Y = 5 };
#endif

enum {
    KEY_A = 1,
    KEY_B = 2,
    KEY_SELECT = 4,
    KEY_START = 8,
    KEY_RIGHT = 16,
    KEY_LEFT = 32,
    KEY_UP = 64,
    KEY_DOWN = 128,
    KEY_DIRECTIONS = 240
};
enum { FADE_STEPS = 3, SPRITES_MAX = PEOPLE_MAX + 1, PORTRAIT_SIDE = 6 };

void platform_start(void);
// Clears game.busy, sleeps until vblank, then shows the scroll, fade and sprites that were set.
void platform_wait(void);
u8 platform_keys(void);
void platform_read_clock(void);
void platform_save(const u8 *bytes, u8 size);
void platform_load(u8 *bytes, u8 size);
// `reg` is the low byte of the Game Boy's address of the register.
void platform_sound(u8 reg, u8 value);

void video_fade(u8 step);
void video_scroll(u8 x, u8 y);
// Each of these two also clears the overlay.
void video_load_tiles(void);
void video_load_picture(u8 picture);
void video_tile(u8 x, u8 y, u8 tile);
void video_fill(u8 column, u8 row, u8 count, u8 glyph);
void video_erase(u8 column, u8 row, u8 count);
void video_portrait(u8 slot, u8 portrait, u8 column, u8 row);
// x and y are the screen position plus 16, so that 0, 0 is out of sight.
void video_sprite(u8 slot, u8 x, u8 y, u8 sprite);

#endif
