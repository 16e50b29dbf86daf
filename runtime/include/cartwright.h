/* Cartwright: programs play cartridge games.
 *
 * A cw_play is one console with its profile and its run. Every command is reached through
 * cw_play_call; the hot path (step, read fields, snapshot) also has typed calls with no JSON.
 * One thread uses a cw_play at a time. Different ones are independent.
 *
 * A call that fails returns false or NULL and fills `error`, which may be NULL.
 */
#ifndef CARTWRIGHT_H
#define CARTWRIGHT_H

#include "cartwright_types.h"

#ifdef __cplusplus
extern "C" {
#endif

CW_API const char *cw_version(void);

/* ---- ROMs ---- */

typedef struct cw_rom cw_rom;

/* Reads a plain or zipped ROM. Any number of consoles, on any threads, can share one. */
CW_API cw_rom *cw_rom_open(const char *path, cw_error *error);
/* Gives up the caller's reference; consoles keep their own. Accepts NULL. */
CW_API void cw_rom_close(cw_rom *rom);
/* 64 lower-case hex digits, borrowed from the ROM. */
CW_API const char *cw_rom_sha256(const cw_rom *rom);

/* ---- Opening ---- */

typedef struct cw_play cw_play;

/* Zero means the default or, when a run is resumed, what the run recorded. */
typedef struct cw_play_options {
    const char *core;    /* "mgba", "gambatte", another libretro core's name, or a path */
    const char *profile; /* a folder, or "none"; by default chosen by the ROM's digest */
    bool draft;          /* serve the profile without a receipt; answers say so */
    cw_speed speed;
    const char *clock; /* ISO 8601: the cartridge clock at power-on */
    const char *save;  /* path of a battery save to start from; never written to */
    const char *start; /* a checkpoint file, or the digest of a pinned one, to start from */
    const char *store; /* the folder of runs */
    const char *run;   /* a new name starts a run, a known one resumes it */
    /* Without `run`: start a run under a new name now. Otherwise nothing is written until a
     * command needs a run (checkpoint, notes, an action_id), which then begins at that point. */
    bool record;
    bool durable; /* sync every action to the disk, so that it survives a power cut */
    /* "raw", "state" or "full": what the front ends give an agent. The run records it. */
    const char *assist;
} cw_play_options;

/* `options` may be NULL. */
CW_API cw_play *cw_play_open(cw_rom *rom, const cw_play_options *options, cw_error *error);
/* Accepts NULL. */
CW_API void cw_play_close(cw_play *play);

/* ---- Commands ---- */

/* Runs a command. `params` is a JSON object, or NULL. Returns the result as JSON or, if the
 * command is refused, sets `error` and returns the refusal's fields. The text is borrowed until
 * the next cw_play_call. `error->status` is CW_OK after a result; `error` must not be NULL. */
CW_API const char *cw_play_call(cw_play *play, const char *method, const char *params,
                                cw_error *error);

/* The same with an agent's rights: within the `assist` level, and without the operator's commands.
 */
CW_API const char *cw_play_call_as_agent(cw_play *play, const char *method, const char *params,
                                         cw_error *error);

/* Makes the composite action under way end with the outcome "interrupted". Safe from another
 * thread and from a signal handler. */
CW_API void cw_play_interrupt(cw_play *play);

/* ---- The hot path ---- */

enum { CW_MAX_STEP_FRAMES = 216000 };

/* Runs the inputs in order, as one action, and draws the last frame. */
CW_API bool cw_play_step(cw_play *play, const cw_input *inputs, size_t count, cw_error *error);

/* Frames run so far. */
CW_API uint64_t cw_play_frame(const cw_play *play);
/* The cw_button bits that the system has. */
CW_API uint16_t cw_play_buttons(const cw_play *play);
/* The bits of a chord such as "a", "up+b" or "noop". Refuses a button that the system lacks. */
CW_API bool cw_play_chord(const cw_play *play, const char *chord, uint16_t *buttons,
                          cw_error *error);
/* Refuses with CW_CORE_CRASHED if the core is gone, and the screen and the memory with it. */
CW_API bool cw_play_alive(const cw_play *play, cw_error *error);
/* The screen and the memory regions are borrowed until the console next changes. */
CW_API cw_screen cw_play_screen(const cw_play *play);
CW_API const cw_region *cw_play_regions(const cw_play *play, int *count);

/* A handle for a number that the profile serves, such as "score" or "party[1].hp", or -1. */
CW_API int cw_play_field(cw_play *play, const char *path, cw_error *error);
/* Reads `count` fields. One that is in transition gets `valid` false and the value 0. */
CW_API bool cw_play_read_fields(cw_play *play, const int *fields, size_t count, int64_t *values,
                                bool *valid, cw_error *error);

/* ---- Snapshots ---- */

/* A console's whole state in memory. It loads into any console of the same ROM and core. */
typedef struct cw_snapshot cw_snapshot;

/* An empty snapshot, to be filled any number of times. */
CW_API cw_snapshot *cw_snapshot_new(void);
CW_API void cw_snapshot_free(cw_snapshot *snapshot);

CW_API bool cw_play_snapshot(cw_play *play, cw_snapshot *into, cw_error *error);
/* On failure the console is as it was. In a run, the state is stored and journaled. */
CW_API bool cw_play_restore(cw_play *play, cw_snapshot *snapshot, cw_error *error);

/* The snapshot with a checksum, to send to another process. Borrowed until it is next filled. */
CW_API const uint8_t *cw_snapshot_bytes(cw_snapshot *snapshot, size_t *size);
/* The reverse. Refuses bytes that were cut or altered. */
CW_API cw_snapshot *cw_snapshot_from_bytes(const uint8_t *bytes, size_t size, cw_error *error);

#ifdef __cplusplus
}
#endif

#endif
