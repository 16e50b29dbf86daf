/* Which lines are drawn.
 *
 * The core's renderer keeps a line that it believes unchanged, and on such a line it steps its
 * counters differently. A picture could then depend on earlier frames, and so on restores and on
 * skipped frames. Here the lines on which that matters are always drawn, at every speed.
 */
#include "drivers/mgba/gba/board.h"

enum { LAYER_SHOWN = 4 }; /* the end of the renderer's count of lines, once a layer is enabled */

static cw_gba *board_of(const struct GBAVideoRenderer *renderer) {
    return cw_gba_of(CW_OWNER(renderer->oam, struct GBA, video.oam));
}

bool cw_gba_layers_unsettled(const cw_gba *board) {
    const struct GBAVideoSoftwareBackground *layers = board->renderer->bg;
    int delays = layers[0].enabled | layers[1].enabled | layers[2].enabled | layers[3].enabled;
    return (delays & ~LAYER_SHOWN) != 0;
}

void cw_gba_skip_line(cw_gba *board, int y) {
    board->renderer->nextY = y + 1 < GBA_VIDEO_VERTICAL_PIXELS ? y + 1 : 0;
}

static void draw_line(struct GBAVideoRenderer *renderer, int y) {
    cw_gba *board = board_of(renderer);
    bool unsettled = cw_gba_layers_unsettled(board);
    bool blank = GBARegisterDISPCNTIsForcedBlank(board->renderer->dispcnt);
    if (!board->drawing && (blank || !unsettled)) {
        cw_gba_skip_line(board, y);
        return;
    }
    if (board->fast)
        cw_gba_find_changes(board, y);
    if (unsettled || blank)
        cw_gba_redraw_line(board, y);
    board->stock.renderer.drawScanline(renderer, y);
}

static void note_vram(struct GBAVideoRenderer *renderer, uint32_t offset) {
    cw_gba_note_vram(board_of(renderer), offset);
}

static void note_oam(struct GBAVideoRenderer *renderer, uint32_t index) {
    (void)index;
    board_of(renderer)->changes.sprites = true;
}

/* The core clears video memory behind the renderer's back, and then resets it. */
static void reset_renderer(struct GBAVideoRenderer *renderer) {
    cw_gba *board = board_of(renderer);
    board->stock.renderer.reset(renderer);
    board->changes.sprites = true;
}

static void write_registers(cw_gba *board, const uint16_t *registers) {
    struct GBAVideoRenderer *renderer = &board->renderer->d;
    for (uint32_t address = REG_DISPCNT; address < REG_SOUND1CNT_LO; address += 2)
        if (address != REG_DISPSTAT && address != REG_VCOUNT)
            renderer->writeVideoRegister(renderer, address, registers[address >> 1]);
}

void cw_gba_install_picture(cw_gba *board) {
    board->renderer = (struct GBAVideoSoftwareRenderer *)board->gba->video.renderer;
    board->stock.renderer = board->renderer->d;
    /* A reset leaves the renderer's copy of the registers blank, whatever they hold. */
    write_registers(board, board->gba->memory.io);
    if (board->base.tested_version)
        board->renderer->d.drawScanline = draw_line;
    if (board->fast) {
        board->renderer->d.writeVRAM = note_vram;
        board->renderer->d.writeOAM = note_oam;
        board->renderer->d.reset = reset_renderer;
    }
}

void cw_gba_save_picture(const cw_gba *board, cw_gba_picture_state *state) {
    memcpy(state->registers, board->renderer->nextIo, sizeof state->registers);
    for (int i = 0; i < 4; i++)
        state->layer_delays[i] = board->renderer->bg[i].enabled;
    state->next_line = board->renderer->nextY;
}

void cw_gba_load_picture(cw_gba *board, const cw_gba_picture_state *state) {
    struct GBAVideoSoftwareRenderer *renderer = board->renderer;
    renderer->d.reset(&renderer->d);
    write_registers(board, state->registers);
    for (int i = 0; i < 4; i++)
        renderer->bg[i].enabled = state->layer_delays[i];
    renderer->nextY = state->next_line;
}
