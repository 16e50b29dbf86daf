#include "drivers/mgba/gb/scanline.h"

enum { WIDTH = GB_VIDEO_HORIZONTAL_PIXELS, TILE = 8, TILE_BYTES = 16, MAP_TILES = 32 };
enum { FIRST_SPRITE_PALETTE = 8 };

/* Until a line is finished, a pixel's alpha says what a sprite would have to cover. */
enum { BACKGROUND_INK = 1 << 24, BACKGROUND_IN_FRONT = 1 << 25, SPRITE = 1 << 26 };

#define ON 0xFFFFFFFF
/* Which of four pixels a nibble of a bit plane sets. */
static const cw_quad NIBBLE[16] = {
    {0, 0, 0, 0},   {0, 0, 0, ON},   {0, 0, ON, 0},   {0, 0, ON, ON},
    {0, ON, 0, 0},  {0, ON, 0, ON},  {0, ON, ON, 0},  {0, ON, ON, ON},
    {ON, 0, 0, 0},  {ON, 0, 0, ON},  {ON, 0, ON, 0},  {ON, 0, ON, ON},
    {ON, ON, 0, 0}, {ON, ON, 0, ON}, {ON, ON, ON, 0}, {ON, ON, ON, ON},
};

static inline cw_quad spread(uint32_t value) {
    return (cw_quad){value, value, value, value};
}

/* `marks` goes on every colour but the first. */
static cw_gb_shades shades_of(const color_t palette[4], uint32_t marks) {
    cw_quad colors =
        (*(const cw_quad *)palette & ~CW_GB_OPAQUE) | (cw_quad){0, marks, marks, marks};
    cw_quad c0 = spread(colors[0]), c1 = spread(colors[1]), c2 = spread(colors[2]);
    return (cw_gb_shades){c0, c0 ^ c1, c0 ^ c2, c0 ^ c1 ^ c2 ^ spread(colors[3])};
}

void cw_gb_mix_inks(cw_gb_inks inks, const struct GBVideoSoftwareRenderer *renderer, int palette) {
    const color_t *colors = &renderer->palette[4 * palette];
    inks[palette][0] = shades_of(colors, palette < FIRST_SPRITE_PALETTE ? BACKGROUND_INK : SPRITE);
    inks[palette][1] = shades_of(colors, BACKGROUND_INK | BACKGROUND_IN_FRONT);
}

static inline cw_quad shade(const cw_gb_shades *s, unsigned low, unsigned high) {
    return s->neither ^ (NIBBLE[low] & s->low) ^
           (NIBBLE[high] & (s->high ^ (NIBBLE[low] & s->both)));
}

/* One row of a tile: the low plane in the low byte. */
static inline unsigned tile_row(const uint8_t *row, bool mirrored) {
    unsigned planes = row[0] | row[1] << 8;
    if (!mirrored)
        return planes;
    planes = (planes & 0x0F0F) << 4 | (planes >> 4 & 0x0F0F);
    planes = (planes & 0x3333) << 2 | (planes >> 2 & 0x3333);
    return (planes & 0x5555) << 1 | (planes >> 1 & 0x5555);
}

static inline void put_tile(uint32_t *out, const cw_gb_shades *s, unsigned planes) {
    ((cw_quad *)out)[0] = shade(s, planes >> 4 & 15, planes >> 12);
    ((cw_quad *)out)[1] = shade(s, planes & 15, planes >> 8 & 15);
}

/* Draws line `y` of a tile map from tile `column` on, from `out` until `end` is covered. */
static void draw_map(const struct GBVideoSoftwareRenderer *r, cw_gb_inks inks, bool upper_map,
                     unsigned column, unsigned y, uint32_t *out, const uint32_t *end) {
    const uint8_t *vram = r->d.vram;
    const uint8_t *map = vram + GB_BASE_MAP + upper_map * GB_SIZE_MAP + y / TILE % 32 * MAP_TILES;
    /* Signed tile numbers count from 0x1000: the same as unsigned from 0x800, top bit flipped. */
    unsigned flip = GBRegisterLCDCIsTileData(r->lcdc) ? 0 : 0x80;
    const uint8_t *tiles = vram + flip * TILE_BYTES;
    if (r->model < GB_MODEL_CGB) {
        const cw_gb_shades s = inks[0][0];
        for (tiles += y % TILE * 2; out < end; out += TILE, column++)
            put_tile(out, &s,
                     tile_row(tiles + (map[column % MAP_TILES] ^ flip) * TILE_BYTES, false));
        return;
    }
    bool may_be_in_front = GBRegisterLCDCIsBgEnable(r->lcdc);
    for (; out < end; out += TILE, column++) {
        GBObjAttributes attributes = map[GB_SIZE_VRAM_BANK0 + column % MAP_TILES];
        const uint8_t *row = tiles + GBObjAttributesGetBank(attributes) * GB_SIZE_VRAM_BANK0 +
                             (map[column % MAP_TILES] ^ flip) * TILE_BYTES +
                             (GBObjAttributesIsYFlip(attributes) ? ~y : y) % TILE * 2;
        bool in_front = GBObjAttributesGetPriority(attributes) & may_be_in_front;
        const cw_gb_shades s = inks[GBObjAttributesGetCGBPalette(attributes)][in_front];
        put_tile(out, &s, tile_row(row, GBObjAttributesIsXFlip(attributes)));
    }
}

static void draw_background(const struct GBVideoSoftwareRenderer *r, cw_gb_inks inks,
                            const cw_gb_scanline *line, uint32_t *pixels) {
    if (!GBRegisterLCDCIsBgEnable(r->lcdc) && r->model < GB_MODEL_CGB) {
        for (int i = 0; i < WIDTH / 4; i++)
            ((cw_quad *)pixels)[i] = inks[0][0].neither;
        return;
    }
    if (line->window_x > 0)
        draw_map(r, inks, GBRegisterLCDCIsTileMap(r->lcdc), r->scx / TILE, r->scy + line->y,
                 pixels - r->scx % TILE, pixels + line->window_x);
    if (line->window_x < WIDTH)
        draw_map(r, inks, GBRegisterLCDCIsWindowTileMap(r->lcdc), 0, line->window_y,
                 pixels + line->window_x, pixels + WIDTH);
}

static inline void cover(cw_quad *pixels, const cw_gb_shades *s, unsigned low, unsigned high,
                         uint32_t hidden_by) {
    cw_quad shown = NIBBLE[low | high] & (cw_quad)((*pixels & hidden_by) == 0);
    *pixels ^= shown & (*pixels ^ shade(s, low, high));
}

static void draw_sprite(const struct GBVideoSoftwareRenderer *r, cw_gb_inks inks,
                        struct GBObj sprite, int y, uint32_t *line) {
    unsigned height = GBRegisterLCDCIsObjSize(r->lcdc) ? 2 * TILE : TILE;
    unsigned row = y + CW_GB_SPRITE_Y_OFFSET - sprite.y;
    bool color = r->model >= GB_MODEL_CGB;
    int palette =
        color ? GBObjAttributesGetCGBPalette(sprite.attr) : GBObjAttributesGetPalette(sprite.attr);
    bool behind =
        GBObjAttributesIsPriority(sprite.attr) && (!color || GBRegisterLCDCIsBgEnable(r->lcdc));
    const uint8_t *tile = r->d.vram + (height > TILE ? sprite.tile & ~1 : sprite.tile) * TILE_BYTES;
    if (color && GBObjAttributesIsBank(sprite.attr))
        tile += GB_SIZE_VRAM_BANK0;
    if (GBObjAttributesIsYFlip(sprite.attr))
        row = height - 1 - row;

    unsigned planes = tile_row(tile + 2 * row, GBObjAttributesIsXFlip(sprite.attr));
    uint32_t hidden_by = SPRITE | (behind ? BACKGROUND_INK : BACKGROUND_IN_FRONT);
    const cw_gb_shades s = inks[FIRST_SPRITE_PALETTE + palette][0];
    cw_quad *pixels = (cw_quad *)(line + sprite.x - TILE);
    cover(&pixels[0], &s, planes >> 4 & 15, planes >> 12, hidden_by);
    cover(&pixels[1], &s, planes & 15, planes >> 8 & 15, hidden_by);
}

void cw_gb_draw_scanline(const struct GBVideoSoftwareRenderer *renderer, cw_gb_inks inks,
                         const cw_gb_scanline *line) {
    uint32_t buffer[TILE + WIDTH + TILE], *pixels = buffer + TILE; /* tiles overhang both edges */
    draw_background(renderer, inks, line, pixels);

    /* Only the first ten sprites count, each in front of those after it. */
    uint64_t sprites = GBRegisterLCDCIsObjEnable(renderer->lcdc) ? line->sprites : 0;
    for (int i = 0; sprites && i < GB_VIDEO_MAX_LINE_OBJ; i++, sprites &= sprites - 1) {
        struct GBObj sprite = renderer->d.oam->obj[__builtin_ctzll(sprites)];
        if (sprite.x < WIDTH + TILE)
            draw_sprite(renderer, inks, sprite, line->y, pixels);
    }
    cw_quad *out = (cw_quad *)(renderer->outputBuffer + line->y * WIDTH);
#pragma GCC unroll 8
    for (int i = 0; i < WIDTH / 4; i++)
        out[i] = ((const cw_quad *)pixels)[i] | CW_GB_OPAQUE;
}
