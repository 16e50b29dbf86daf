#include "drivers/mgba/gb/painter.h"

#include "drivers/mgba/gb/scanline.h"

enum { WIDTH = GB_VIDEO_HORIZONTAL_PIXELS, HEIGHT = GB_VIDEO_VERTICAL_PIXELS };
enum { TILE = 8, MAP_TILES = 32, WINDOW_X_OFFSET = 7 };

typedef struct drawn_line {
    uint64_t settings; /* zero if the line must be drawn again */
    uint64_t drawn_at;
    uint64_t sprites;
} drawn_line;

struct cw_gb_painter {
    struct GBVideoSoftwareRenderer renderer; /* a copy of the core's, with our functions */
    struct GBVideoRenderer *original;
    struct GBVideo *video;

    uint64_t time;                          /* counts changes */
    uint64_t art_changed_at;                /* tiles and palettes, which any line may use */
    uint64_t row_changed_at[2 * MAP_TILES]; /* of both tile maps */
    drawn_line lines[HEIGHT];

    bool sprites_changed;
    int sprite_height; /* the sprites as `lines` has them */
    struct GBObj sprites[GB_VIDEO_MAX_OBJ];

    uint16_t stale_inks; /* a bit for each palette */
    cw_gb_inks inks;
};

static void note_vram(cw_gb_painter *painter, unsigned offset) {
    if (offset < GB_BASE_MAP)
        painter->art_changed_at = ++painter->time;
    else
        painter->row_changed_at[(offset - GB_BASE_MAP) / MAP_TILES] = ++painter->time;
}

void cw_gb_painter_write_vram(cw_gb_painter *painter, unsigned offset, const uint8_t *bytes,
                              size_t count) {
    uint8_t *vram = painter->video->vramBank;
    for (size_t i = 0; i < count; i++) {
        if (vram[offset + i] != bytes[i]) {
            vram[offset + i] = bytes[i];
            note_vram(painter, offset + i);
        }
    }
}

void cw_gb_painter_sprites_changed(cw_gb_painter *painter) {
    painter->sprites_changed = true;
}

void cw_gb_painter_forget(cw_gb_painter *painter) {
    painter->art_changed_at = ++painter->time;
    painter->stale_inks = UINT16_MAX;
    painter->sprites_changed = true;
}

/* Puts a sprite on the lines that it crosses, or takes it off them. */
static void toggle_sprite(cw_gb_painter *painter, int index) {
    int top = painter->sprites[index].y - CW_GB_SPRITE_Y_OFFSET;
    for (int y = MAX(top, 0); y < MIN(top + painter->sprite_height, HEIGHT); y++) {
        painter->lines[y].sprites ^= (uint64_t)1 << index;
        painter->lines[y].settings = 0;
    }
}

static void place_sprites(cw_gb_painter *painter, int height) {
    const struct GBObj *oam = painter->video->oam.obj;
    uint64_t moved = 0;
    for (int i = 0; i < GB_VIDEO_MAX_OBJ; i++) {
        if (height != painter->sprite_height ||
            memcmp(&oam[i], &painter->sprites[i], sizeof *oam) != 0) {
            toggle_sprite(painter, i);
            moved |= (uint64_t)1 << i;
        }
    }
    memcpy(painter->sprites, oam, sizeof painter->sprites);
    painter->sprite_height = height;
    painter->sprites_changed = false;
    for (; moved; moved &= moved - 1)
        toggle_sprite(painter, __builtin_ctzll(moved));
}

/* The window opens on the line that it names, and then stays open for the rest of the frame. */
static cw_gb_scanline plan_line(cw_gb_painter *painter, int y) {
    struct GBVideoSoftwareRenderer *r = &painter->renderer;
    int height = GBRegisterLCDCIsObjSize(r->lcdc) ? 2 * TILE : TILE;
    if (painter->sprites_changed || height != painter->sprite_height)
        place_sprites(painter, height);
    cw_gb_scanline line = {.y = y, .window_x = WIDTH, .sprites = painter->lines[y].sprites};

    int window_x = r->wx - WINDOW_X_OFFSET, window_top = r->wy + r->currentWy;
    bool has_maps = GBRegisterLCDCIsBgEnable(r->lcdc) || r->model >= GB_MODEL_CGB;
    if (has_maps && GBRegisterLCDCIsWindow(r->lcdc) && window_x <= WIDTH) {
        r->hasWindow |= window_top == y;
        if (r->hasWindow) {
            line.window_x = window_x;
            line.window_y = y - window_top;
        }
    }
    return line;
}

static uint64_t last_change(const cw_gb_painter *painter, const cw_gb_scanline *line) {
    const struct GBVideoSoftwareRenderer *r = &painter->renderer;
    int row = GBRegisterLCDCGetTileMap(r->lcdc) * MAP_TILES + (uint8_t)(r->scy + line->y) / TILE;
    int window_row = GBRegisterLCDCGetWindowTileMap(r->lcdc) * MAP_TILES + line->window_y / TILE;
    uint64_t background = line->window_x > 0 ? painter->row_changed_at[row] : 0;
    uint64_t window = line->window_x < WIDTH ? painter->row_changed_at[window_row] : 0;
    return MAX(painter->art_changed_at, MAX(background, window));
}

static void draw_line(cw_gb_painter *painter, int y) {
    const struct GBVideoSoftwareRenderer *r = &painter->renderer;
    cw_gb_scanline line = plan_line(painter, y);
    uint64_t settings = (uint64_t)1 << 40 | (uint64_t)r->lcdc << 32 | (uint64_t)r->scx << 24 |
                        r->scy << 16 | (uint8_t)line.window_x << 8 | line.window_y;
    drawn_line *drawn = &painter->lines[y];
    if (drawn->settings == settings && drawn->drawn_at >= last_change(painter, &line))
        return;
    drawn->settings = settings;
    drawn->drawn_at = painter->time;
    for (; painter->stale_inks; painter->stale_inks &= painter->stale_inks - 1)
        cw_gb_mix_inks(painter->inks, r, __builtin_ctz(painter->stale_inks));
    cw_gb_draw_scanline(r, painter->inks, &line);
}

static void on_draw_range(struct GBVideoRenderer *renderer, int start, int end, int y) {
    cw_gb_painter *painter = (cw_gb_painter *)renderer;
    if (start == 0 && end == WIDTH) {
        painter->renderer.lastY = y;
        painter->renderer.lastX = end;
        draw_line(painter, y);
    } else {
        if (start < end)
            painter->lines[y].settings = 0;
        painter->original->drawRange(renderer, start, end, y);
    }
}

static void on_finish_frame(struct GBVideoRenderer *renderer) {
    cw_gb_painter *painter = (cw_gb_painter *)renderer;
    if (!GBRegisterLCDCIsEnable(painter->renderer.lcdc)) /* the screen is about to be cleared */
        cw_gb_painter_forget(painter);
    painter->original->finishFrame(renderer);
}

static void on_write_palette(struct GBVideoRenderer *renderer, int index, uint16_t value) {
    cw_gb_painter *painter = (cw_gb_painter *)renderer;
    color_t color = mColorFrom555(value) | CW_GB_OPAQUE;
    if (painter->renderer.palette[index] == color)
        return;
    painter->renderer.palette[index] = color;
    painter->stale_inks |= 1 << index / 4;
    painter->art_changed_at = ++painter->time;
}

static void on_write_vram(struct GBVideoRenderer *renderer, uint16_t address) {
    note_vram((cw_gb_painter *)renderer, address % GB_SIZE_VRAM_BANK0);
}

static void on_write_oam(struct GBVideoRenderer *renderer, uint16_t address G_GNUC_UNUSED) {
    cw_gb_painter_sprites_changed((cw_gb_painter *)renderer);
}

/* The core starts its renderer afresh when it loads a state. */
static void on_init(struct GBVideoRenderer *renderer, enum GBModel model, bool borders) {
    cw_gb_painter *painter = (cw_gb_painter *)renderer;
    painter->original->init(renderer, model, borders);
    cw_gb_painter_forget(painter);
}

cw_gb_painter *cw_gb_painter_new(struct GB *gb) {
    cw_gb_painter *painter = g_new0(cw_gb_painter, 1);
    painter->video = &gb->video;
    painter->original = gb->video.renderer;
    painter->renderer = *cw_gb_renderer(gb);
    for (int i = 0; i < 4 * CW_GB_PALETTES; i++)
        painter->renderer.palette[i] |= CW_GB_OPAQUE;
    cw_gb_painter_forget(painter);

    struct GBVideoRenderer *functions = gb->video.renderer = &painter->renderer.d;
    functions->init = on_init;
    functions->drawRange = on_draw_range;
    functions->finishFrame = on_finish_frame;
    functions->writePalette = on_write_palette;
    functions->writeVRAM = on_write_vram;
    functions->writeOAM = on_write_oam;
    return painter;
}

void cw_gb_painter_free(cw_gb_painter *painter) {
    painter->video->renderer = painter->original;
    g_free(painter);
}
