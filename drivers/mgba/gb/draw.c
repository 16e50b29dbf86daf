/* Draws a whole scanline, four pixels at a time, to the pixel as the core's renderer would.
 * That renderer keeps the registers and the window's position, and draws any line that a register
 * write has cut into pieces. */
#include "drivers/mgba/gb/lane.h"

typedef uint32_t quad __attribute__((vector_size(16), aligned(4), may_alias));

enum { WIDTH = GB_VIDEO_HORIZONTAL_PIXELS, TILE = 8, TILE_BYTES = 16, MAP_TILES = 32 };
enum { SPRITE_PALETTES = 32, WINDOW_X_OFFSET = 7, SPRITE_Y_OFFSET = 16 };

/* Until a line is finished, a pixel's alpha says what a sprite would have to cover. */
static const uint32_t OPAQUE = 0xFF000000;
enum { BACKGROUND_INK = 1 << 24, BACKGROUND_IN_FRONT = 1 << 25, SPRITE = 1 << 26 };

#define ON 0xFFFFFFFF
/* Which of four pixels a nibble of a bit plane sets. */
static const quad NIBBLE[16] = {
    {0, 0, 0, 0},   {0, 0, 0, ON},   {0, 0, ON, 0},   {0, 0, ON, ON},
    {0, ON, 0, 0},  {0, ON, 0, ON},  {0, ON, ON, 0},  {0, ON, ON, ON},
    {ON, 0, 0, 0},  {ON, 0, 0, ON},  {ON, 0, ON, 0},  {ON, 0, ON, ON},
    {ON, ON, 0, 0}, {ON, ON, 0, ON}, {ON, ON, ON, 0}, {ON, ON, ON, ON},
};

/* Four colours, arranged so that two bit planes choose among them without a branch. */
typedef struct shades {
    quad neither, low, high, both;
} shades;

static inline quad spread(uint32_t value) {
    return (quad){value, value, value, value};
}

/* `marks` goes on every colour but the first. */
static inline shades shades_of(const color_t palette[4], uint32_t marks) {
    quad colors = (*(const quad *)palette & ~OPAQUE) | (quad){0, marks, marks, marks};
    quad c0 = spread(colors[0]), c1 = spread(colors[1]), c2 = spread(colors[2]);
    return (shades){c0, c0 ^ c1, c0 ^ c2, c0 ^ c1 ^ c2 ^ spread(colors[3])};
}

static inline quad shade(const shades *s, unsigned low, unsigned high) {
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

static inline void put_tile(uint32_t *out, const shades *s, unsigned planes) {
    ((quad *)out)[0] = shade(s, planes >> 4 & 15, planes >> 12);
    ((quad *)out)[1] = shade(s, planes & 15, planes >> 8 & 15);
}

/* Draws line `y` of a tile map from tile `column` on, from `out` until `end` is covered. */
static void draw_map(const struct GBVideoSoftwareRenderer *r, bool upper_map, unsigned column,
                     unsigned y, uint32_t *out, const uint32_t *end) {
    const uint8_t *vram = r->d.vram;
    const uint8_t *map = vram + GB_BASE_MAP + upper_map * GB_SIZE_MAP + y / TILE % 32 * MAP_TILES;
    /* Signed tile numbers count from 0x1000: the same as unsigned from 0x800, top bit flipped. */
    unsigned flip = GBRegisterLCDCIsTileData(r->lcdc) ? 0 : 0x80;
    const uint8_t *tiles = vram + flip * TILE_BYTES;
    shades s = shades_of(r->palette, BACKGROUND_INK);
    if (r->model < GB_MODEL_CGB) {
        for (tiles += y % TILE * 2; out < end; out += TILE, column++)
            put_tile(out, &s,
                     tile_row(tiles + (map[column % MAP_TILES] ^ flip) * TILE_BYTES, false));
        return;
    }
    uint32_t in_front = GBRegisterLCDCIsBgEnable(r->lcdc) ? BACKGROUND_IN_FRONT : 0;
    for (; out < end; out += TILE, column++) {
        GBObjAttributes attributes = map[GB_SIZE_VRAM_BANK0 + column % MAP_TILES];
        const uint8_t *row = tiles + GBObjAttributesGetBank(attributes) * GB_SIZE_VRAM_BANK0 +
                             (map[column % MAP_TILES] ^ flip) * TILE_BYTES +
                             (GBObjAttributesIsYFlip(attributes) ? ~y : y) % TILE * 2;
        s = shades_of(&r->palette[4 * GBObjAttributesGetCGBPalette(attributes)],
                      BACKGROUND_INK | (GBObjAttributesIsPriority(attributes) ? in_front : 0));
        put_tile(out, &s, tile_row(row, GBObjAttributesIsXFlip(attributes)));
    }
}

static void draw_background(struct GBVideoSoftwareRenderer *r, int y, uint32_t *line) {
    if (!GBRegisterLCDCIsBgEnable(r->lcdc) && r->model < GB_MODEL_CGB) {
        for (int x = 0; x < WIDTH; x++)
            line[x] = r->palette[0] & ~OPAQUE;
        return;
    }
    int window_x = r->wx - WINDOW_X_OFFSET, window_y = r->wy + r->currentWy;
    bool window_on = GBRegisterLCDCIsWindow(r->lcdc) && window_x <= WIDTH;
    r->hasWindow |= window_on && window_y == y;
    if (!window_on || !r->hasWindow)
        window_x = WIDTH;
    if (window_x > 0)
        draw_map(r, GBRegisterLCDCIsTileMap(r->lcdc), r->scx / TILE, r->scy + y,
                 line - r->scx % TILE, line + window_x);
    if (window_x < WIDTH)
        draw_map(r, GBRegisterLCDCIsWindowTileMap(r->lcdc), 0, y - window_y, line + window_x,
                 line + WIDTH);
}

static inline void cover(quad *pixels, const shades *s, unsigned low, unsigned high,
                         uint32_t hidden_by) {
    quad shown = NIBBLE[low | high] & (quad)((*pixels & hidden_by) == 0);
    *pixels ^= shown & (*pixels ^ shade(s, low, high));
}

static void draw_sprite(const struct GBVideoSoftwareRenderer *r, struct GBObj sprite, unsigned row,
                        unsigned height, uint32_t *line) {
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
    shades s = shades_of(&r->palette[SPRITE_PALETTES + 4 * palette], SPRITE);
    quad *pixels = (quad *)(line + sprite.x - TILE);
    cover(&pixels[0], &s, planes >> 4 & 15, planes >> 12, hidden_by);
    cover(&pixels[1], &s, planes & 15, planes >> 8 & 15, hidden_by);
}

/* The first ten sprites on the line, each in front of those after it. */
static void draw_sprites(const cw_gb_lane *lane, int y, uint32_t *line) {
    const struct GBVideoSoftwareRenderer *r = &lane->renderer;
    unsigned height = GBRegisterLCDCIsObjSize(r->lcdc) ? 2 * TILE : TILE;
    int left = cw_gb_sprites_on_line(lane->gb, y);
    for (const struct GBObj *sprite = r->d.oam->obj; left; sprite++) {
        unsigned row = y + SPRITE_Y_OFFSET - sprite->y;
        if (row >= height)
            continue;
        if (sprite->x < WIDTH + TILE)
            draw_sprite(r, *sprite, row, height, line);
        left--;
    }
}

static void draw_range(struct GBVideoRenderer *renderer, int start, int end, int y) {
    cw_gb_lane *lane = cw_gb_lane_of_renderer(renderer);
    struct GBVideoSoftwareRenderer *r = &lane->renderer;
    if (start != 0 || end != WIDTH) {
        lane->core_renderer->drawRange(renderer, start, end, y);
        return;
    }
    r->lastY = y;
    r->lastX = end;
    uint32_t *line = lane->line + TILE; /* tiles and sprites overhang either edge */
    draw_background(r, y, line);
    if (GBRegisterLCDCIsObjEnable(r->lcdc))
        draw_sprites(lane, y, line);
    quad *out = (quad *)(r->outputBuffer + y * WIDTH);
    for (int i = 0; i < WIDTH / 4; i++)
        out[i] = ((const quad *)line)[i] | OPAQUE;
}

static void write_palette(struct GBVideoRenderer *renderer, int index, uint16_t value) {
    cw_gb_lane_of_renderer(renderer)->renderer.palette[index] = mColorFrom555(value) | OPAQUE;
}

void cw_gb_draw_install(cw_gb_lane *lane) {
    struct GBVideo *video = &lane->gb->video;
    lane->core_renderer = video->renderer;
    lane->renderer = *cw_gb_renderer(lane->gb);
    lane->renderer.d.drawRange = draw_range;
    lane->renderer.d.writePalette = write_palette;
    for (size_t i = 0; i < G_N_ELEMENTS(video->palette); i++)
        lane->renderer.palette[i] |= OPAQUE;
    video->renderer = &lane->renderer.d;
}
