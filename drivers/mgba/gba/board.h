/* The Game Boy Advance side of the libmgba driver: its machine, and what its files share.
 *
 *     system.c      the table that the driver calls
 *     cartridge.c   the ROM's view, the clock chip, the debug-print window
 *     battery.c     the save chip and its file
 *     state.c       exact savestates
 *     guards.c      bounds on what a damaged ROM can make the core do
 *     picture.c     which lines are drawn
 *     changes.c     which lines a write to video memory reaches
 *     events.c      events that nobody observes, passed by arithmetic
 *     dma.c         transfers between plain memories, in bulk
 *     lane/         our own interpreter for plain instructions
 */
#ifndef CW_MGBA_GBA_BOARD_H
#define CW_MGBA_GBA_BOARD_H

#include "drivers/mgba/machine.h"

#include <mgba-util/vfs.h>
#include <mgba/internal/arm/arm.h>
#include <mgba/internal/gba/gba.h>
#include <mgba/internal/gba/io.h>
#include <mgba/internal/gba/renderers/video-software.h>

#include <setjmp.h>

#define CW_OWNER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
/* An I/O register by its name: CW_IO(gba, DISPSTAT). */
#define CW_IO(gba, name) ((gba)->memory.io[REG_##name >> 1])

typedef void cw_gba_event_handler(struct mTiming *timing, void *context, uint32_t cycles_late);

typedef struct cw_gba_battery {
    struct VFile file;   /* how the core reaches `bytes` */
    uint32_t given_size; /* of the save that came from outside, or zero */
    uint8_t bytes[SIZE_CART_FLASH1M];
} cw_gba_battery;

/* The core's own functions, where ours stand in front of them or must tell them apart. */
typedef struct cw_gba_stock {
    struct ARMMemory memory;
    struct GBAVideoRenderer renderer;
    cw_gba_event_handler *start_hblank, *start_line, *transfer, *mix;
} cw_gba_stock;

enum { CW_TILE_SIZE = 32 };

/* What has been written to video memory. Time is counted in lines looked at. */
typedef struct cw_gba_changes {
    uint64_t lines_seen;
    uint64_t line_seen_at[GBA_VIDEO_VERTICAL_PIXELS];
    uint64_t of_vram, of_tile[SIZE_VRAM / CW_TILE_SIZE]; /* when each last changed */
    bool sprites, sprite_tiles;                          /* since the last line */
    union GBAOAM oam;                                    /* as it was then */
} cw_gba_changes;

typedef struct cw_gba {
    cw_mgba base;
    struct GBA *gba;
    struct ARMCore *cpu;
    struct GBAVideoSoftwareRenderer *renderer;
    cw_gba_stock stock;
    bool fast;    /* above reference speed, on a tested libmgba */
    bool drawing; /* whether the present frame is drawn */

    struct mRTCSource clock; /* also the way from the core's structs back to this one */
    bool clock_latched;
    uint32_t bios_accesses_left, turns_left; /* in this frame */
    struct ARMMemory uncounted;
    jmp_buf bios_escape;
    struct cw_lane *lane;
    cw_gba_changes changes;
    cw_gba_battery battery;
} cw_gba;

static inline cw_gba *cw_gba_of(const struct GBA *gba) {
    return CW_OWNER(gba->rtcSource, cw_gba, clock);
}

static inline cw_gba *cw_gba_of_cpu(const struct ARMCore *cpu) {
    return cw_gba_of((const struct GBA *)cpu->master);
}

/* cartridge.c */
bool cw_gba_insert_cartridge(cw_gba *board, cw_error *error);
void cw_gba_eject_cartridge(cw_gba *board);
/* After a reset or a foreign state: fits the clock chip if the game has code for one. */
void cw_gba_fit_clock(cw_gba *board);
/* The clock chip's seven registers, from year to second, for the present instant. */
void cw_gba_read_clock(const cw_gba *board, uint8_t registers[7]);
bool cw_gba_rom_contains(const cw_gba *board, const char *text);
/* What the game has written into the debug-print window. `cw_gba_load_prints` follows the
 * restoring of the print buffers, and needs a block that `cw_gba_prints_valid` accepts. */
void cw_gba_save_prints(const cw_gba *board, GByteArray *out);
bool cw_gba_prints_valid(const cw_block *block);
void cw_gba_load_prints(cw_gba *board, const cw_block *block);

/* battery.c */
void cw_gba_connect_battery(cw_gba *board);
/* Checks a battery save file against the cartridge, and then puts it into the chip. */
bool cw_gba_battery_fits(const cw_gba *board, const uint8_t *file, size_t size, cw_error *error);
void cw_gba_fill_battery(cw_gba *board, const uint8_t *file, size_t size);
/* How many of the battery's bytes are in use. The rest are erased. */
size_t cw_gba_battery_size(const cw_gba *board);
void cw_gba_list_battery(cw_gba *board);
void cw_gba_export_battery(cw_mgba *machine, GByteArray *out);

/* state.c */
void cw_gba_save(cw_mgba *machine, GByteArray *out);
bool cw_gba_load(cw_mgba *machine, const cw_blocks *blocks, cw_error *error);
bool cw_gba_import(cw_mgba *machine, const cw_mgba_import *file, cw_error *error);

/* guards.c */
void cw_gba_install_guards(cw_gba *board);
void cw_gba_renew_guards(cw_gba *board);
/* The core's loadState. */
bool cw_gba_load_guarded(cw_gba *board, const void *state);
/* To be called at least once in every turn of any loop in which the core runs instructions. */
void cw_gba_keep_time_moving(cw_gba *board);

/* picture.c */
typedef struct cw_gba_picture_state {
    uint16_t registers[REG_SOUND1CNT_LO >> 1];
    int32_t layer_delays[4];
    int32_t next_line;
} cw_gba_picture_state;

void cw_gba_install_picture(cw_gba *board);
void cw_gba_save_picture(const cw_gba *board, cw_gba_picture_state *state);
/* Follows the restoring of video memory, and has every line drawn anew. */
void cw_gba_load_picture(cw_gba *board, const cw_gba_picture_state *state);
/* Whether a background is in the few lines that it takes to appear or disappear. */
bool cw_gba_layers_unsettled(const cw_gba *board);
/* All that a visible line does to the renderer if it is not drawn. */
void cw_gba_skip_line(cw_gba *board, int y);

static inline void cw_gba_redraw_line(cw_gba *board, int y) {
    board->renderer->scanlineDirty[y / 32] |= 1U << y % 32;
}

/* changes.c */
/* Comes before line `y` is drawn, and has the renderer draw it anew if it would look otherwise. */
void cw_gba_find_changes(cw_gba *board, int y);

static inline void cw_gba_note_vram(cw_gba *board, uint32_t offset) {
    cw_gba_changes *changes = &board->changes;
    changes->of_tile[offset / CW_TILE_SIZE] = changes->of_vram = changes->lines_seen + 1;
    changes->sprite_tiles |= offset >= BASE_TILE;
}

/* events.c */
/* What a waiting program looks at, of the things that quiet events change. */
typedef enum cw_gba_watch {
    CW_WATCH_LINE = 1,
    CW_WATCH_HBLANK = 2,
    CW_WATCH_TIMER = 4
} cw_gba_watch;

void cw_gba_install_events(cw_gba *board);
/* Follows a change in whether someone listens. */
void cw_gba_choose_mixer(cw_mgba *machine);
/* Takes back the events that the core sets aside after a reset or a load. */
void cw_gba_resume_events(cw_gba *board);
/* Does the core's work at an instruction boundary where events are due, for as long as they are
 * quiet. Returns false if a loud one is left for the core. */
bool cw_gba_pass_quiet_events(cw_gba *board);
/* When the first event is due that is loud or watched, in the unit of `cpu->cycles`. */
int32_t cw_gba_quiet_until(const cw_gba *board, unsigned watched);
/* Passes all events up to and including `cycles`, which is less than cw_gba_quiet_until. */
void cw_gba_coast(cw_gba *board, int32_t cycles);

/* Brings a timer's register up to `instant`, and says until when it then stays. Fails if that takes
 * more than counting. */
bool cw_gba_count_timer(struct GBA *gba, int index, uint32_t instant, uint32_t *steady_until);

/* lane/run.c */
void cw_gba_open_lane(cw_gba *board);
void cw_gba_close_lane(cw_gba *board);
void cw_gba_run_frame_in_lane(cw_gba *board);
/* lane/cache.c. Whoever writes RAM other than through the processor's stores says so. A range lies
 * within one memory. */
void cw_gba_note_ram(cw_gba *board, uint32_t address, uint32_t size);
void cw_gba_note_all_ram(cw_gba *board);

/* dma.c */
/* Follows a unit of a transfer: does the further ones that come before any other event. */
void cw_gba_hurry_transfer(cw_gba *board, int channel);

#endif
