/* Which lines a write to video memory reaches.
 *
 * The core's renderer draws all lines anew after any write to VRAM or OAM. Here a sprite reaches
 * the lines that it covers or covered, and a background tile the lines whose map row names it. The
 * renderer itself still notices registers and palettes.
 */
#include "drivers/mgba/gba/board.h"

static void redraw_sprite(cw_gba *board, const struct GBAObj *sprite) {
    bool affine = GBAObjAttributesAIsTransformed(sprite->a);
    if (!affine && GBAObjAttributesAIsDisable(sprite->a))
        return;
    int form = GBAObjAttributesAGetShape(sprite->a) * 4 + GBAObjAttributesBGetSize(sprite->b);
    int height = GBAVideoObjSizes[form][1] << (affine && GBAObjAttributesAIsDoubleSize(sprite->a));
    for (int row = 0; row < height; row++) {
        uint8_t y = GBAObjAttributesAGetY(sprite->a) + row;
        if (y < GBA_VIDEO_VERTICAL_PIXELS)
            cw_gba_redraw_line(board, y);
    }
}

static bool matrix_changed(const union GBAOAM *old, const union GBAOAM *now,
                           const struct GBAObj *sprite) {
    int index = GBAObjAttributesBGetMatIndex(sprite->b);
    const struct GBAOAMMatrix *was = &old->mat[index], *is = &now->mat[index];
    return GBAObjAttributesAIsTransformed(sprite->a) &&
           (was->a != is->a || was->b != is->b || was->c != is->c || was->d != is->d);
}

static void find_sprite_changes(cw_gba *board) {
    cw_gba_changes *changes = &board->changes;
    const union GBAOAM *oam = &board->gba->video.oam;
    for (size_t i = 0; i < G_N_ELEMENTS(oam->obj); i++) {
        const struct GBAObj *was = &changes->oam.obj[i], *is = &oam->obj[i];
        bool moved = was->a != is->a || was->b != is->b || was->c != is->c;
        if (moved)
            redraw_sprite(board, was);
        if (moved || changes->sprite_tiles || matrix_changed(&changes->oam, oam, is))
            redraw_sprite(board, is);
    }
    board->renderer->oamDirty |= changes->sprites;
    changes->oam = *oam;
    changes->sprites = changes->sprite_tiles = false;
}

/* Whether the part of a text background's map on line `y`, or a tile in it, changed after `since`.
 */
static bool row_changed(const cw_gba *board, const struct GBAVideoSoftwareBackground *layer, int y,
                        uint64_t since) {
    enum { SIDE = 32, SCREEN = SIDE * SIDE, SEEN_COLUMNS = GBA_VIDEO_HORIZONTAL_PIXELS / 8 + 1 };
    const uint64_t *changed = board->changes.of_tile;
    bool wide = layer->size & 1, tall = layer->size & 2;
    unsigned row = (y + layer->y) / 8 % (SIDE << tall);
    unsigned first = layer->screenBase / 2 + row / SIDE * (SCREEN << wide) + row % SIDE * SIDE;
    for (unsigned i = 0; i < SEEN_COLUMNS; i++) {
        unsigned column = (layer->x / 8 + i) % (SIDE << wide);
        unsigned entry = first + column / SIDE * SCREEN + column % SIDE;
        unsigned tile = layer->charBase / CW_TILE_SIZE +
                        (GBA_TEXT_MAP_TILE(board->gba->video.vram[entry]) << layer->multipalette);
        if (changed[2 * entry / CW_TILE_SIZE] > since ||
            (tile < BASE_TILE / CW_TILE_SIZE &&
             (changed[tile] > since || changed[tile + layer->multipalette] > since)))
            return true;
    }
    return false;
}

static bool backgrounds_changed(const cw_gba *board, int y, uint64_t since) {
    const struct GBAVideoSoftwareRenderer *renderer = board->renderer;
    if (GBARegisterDISPCNTGetMode(renderer->dispcnt) != 0 ||
        memcmp(renderer->nextIo, renderer->cache[y].io, sizeof renderer->nextIo) != 0)
        return true;
    for (const struct GBAVideoSoftwareBackground *layer = renderer->bg; layer < renderer->bg + 4;
         layer++)
        if (layer->enabled &&
            ((layer->mosaic && renderer->mosaic) || row_changed(board, layer, y, since)))
            return true;
    return false;
}

void cw_gba_find_changes(cw_gba *board, int y) {
    cw_gba_changes *changes = &board->changes;
    if (changes->sprites || changes->sprite_tiles)
        find_sprite_changes(board);
    if (changes->of_vram > changes->lines_seen)
        for (int i = 0; i < 4; i++)
            board->renderer->bg[i].yCache = -1; /* the renderer's copy of a map row */
    uint64_t since = changes->line_seen_at[y];
    if (changes->of_vram > since && backgrounds_changed(board, y, since))
        cw_gba_redraw_line(board, y);
    changes->line_seen_at[y] = ++changes->lines_seen;
}
