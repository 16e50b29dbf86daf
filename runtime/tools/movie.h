/* A movie: the buttons of every frame from power-on, with what it was recorded on.
 *
 * In memory its frames are those of our own console. An emulator that spends more frames on a
 * power-on or a reset has them in its files only: reading takes them out, and writing puts them in.
 */
#ifndef CW_MOVIE_H
#define CW_MOVIE_H

#include "runtime/play/play.h"

enum {
    CW_MAX_MOVIE_SIZE = 256 * CW_MIB, /* of the file, and of all that an archive unpacks to */
    CW_MAX_MOVIE_FRAMES = 20 * 1000 * 1000,
};

/* Beside the buttons, the first player's input can hold these, which act before each of its frames.
 * Whoever mutates inputs leaves them alone, and runs them with cw_movie_run. */
enum {
    CW_MOVIE_POWER = 1 << 14,        /* a power cycle, which keeps the battery save */
    CW_MOVIE_RESET = CW_INPUT_RESET, /* the console's reset button, which keeps RAM too */
    CW_MOVIE_SWITCHES = CW_MOVIE_POWER | CW_MOVIE_RESET,
};

typedef struct cw_movie {
    GArray *inputs;     /* of cw_input; added to with cw_movie_append */
    uint64_t frames;    /* their sum */
    int players;        /* controllers plugged in */
    char system[16];    /* as a ROM's: "nes", "gb", "gbc", "gba", "snes", "nds" */
    GBytes *save;       /* the battery save that it starts from, or NULL */
    int64_t clock_unix; /* the cartridge clock at power-on, or 0 for the default */

    bool pal;      /* a 50 Hz console */
    bool bios;     /* its first frames are those of the console's BIOS or boot ROM */
    char core[64]; /* which of our cores it was recorded on, or "" */

    /* Each only if known: the texts `game`, `author` and `emulator`, `rerecords`, and the lists
     * `comments` and `subtitles`. */
    json_t *about;
    json_t *digests;   /* of the ROM, in hex, by kind: sha256, sha1, md5, crc32, header */
    json_t *ending;    /* {ram, screen}: our own console's digests at the end; or NULL */
    json_t *obstacles; /* sentences: what cannot be honoured, so that playing is refused */
    json_t *caveats;   /* sentences: what differs here, and may cost the sync */
    struct cw_movie_source *source; /* the file as it was read, or NULL */
} cw_movie;

/* An empty movie of this console's ROM and core. Set `save` and `clock_unix` if it had them. */
cw_movie *cw_movie_new(const cw_console *console);
void cw_movie_free(cw_movie *movie);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_movie, cw_movie_free)

/* Joins equal neighbours, and leaves out what the console would not see. */
void cw_movie_append(cw_movie *movie, const cw_input *inputs, size_t count);
/* Notes what a console holds that has just played the whole movie, so that a later playing can be
 * checked against it. */
void cw_movie_note_ending(cw_movie *movie, cw_console *console);

/* Takes the first frames off. */
void cw_movie_skip(cw_movie *movie, uint64_t frames);
/* New {format, system, players, frames, ...}, where `frames` are those of the file. */
json_t *cw_movie_describe(const cw_movie *movie);

/* ---- Files ---- */

/* Reads an .fm2, .bk2, .gbmv or .vbm file, or an exported run, told apart by their content. */
cw_movie *cw_movie_read(const char *path, cw_error *error);
/* The same for a file's bytes, runs aside. `name` is for messages. */
cw_movie *cw_movie_decode(GBytes *file, const char *name, cw_error *error);
/* Writes the format that the path's extension names. */
bool cw_movie_write(const cw_movie *movie, const char *path, cw_error *error);
GBytes *cw_movie_encode(const cw_movie *movie, const char *extension, cw_error *error);
/* The usual extension for the movie's system, without a dot: "fm2" or "bk2". */
const char *cw_movie_extension(const cw_movie *movie);

/* The inputs that lead from power-on to where the run now stands, without what a restore undid. */
cw_movie *cw_movie_of_run(cw_run *run, cw_error *error);
/* The run of this name in the store or, failing that, the file. `store` may be NULL. */
cw_movie *cw_movie_open(const char *store, const char *name, cw_error *error);

/* ---- Playing ---- */

/* Refuses a ROM of another system or with another digest. */
bool cw_movie_check_rom(const cw_movie *movie, const cw_rom *rom, cw_error *error);
/* Notes all the ROM's digests, so that each format finds its own kind. */
void cw_movie_note_rom(cw_movie *movie, const cw_console *console);
/* Adds the obstacles and caveats that show only beside the console that is to play it. */
void cw_movie_weigh(cw_movie *movie, const cw_console *console);
/* Refuses a movie that has obstacles, and names them. */
bool cw_movie_check_playable(const cw_movie *movie, cw_error *error);

/* `options` with the movie's save, clock and core wherever they name none. All is borrowed. */
cw_console_options cw_movie_console_options(const cw_movie *movie, cw_console_options options);

/* cw_console_run for inputs that may hold CW_MOVIE_SWITCHES. */
bool cw_movie_run(cw_console *console, const cw_input *inputs, size_t count, cw_error *error);

/* Opens a play at the movie's start. With `options->run` or `record` it begins a new run.
 * It checks neither the ROM nor the obstacles. */
cw_play *cw_movie_open_play(const cw_movie *movie, cw_rom *rom, const cw_play_options *options,
                            cw_error *error);
/* Plays `count` frames of the movie, from its frame `first`, and journals them if there is a run.
 */
bool cw_movie_play(const cw_movie *movie, cw_play *play, uint64_t first, uint64_t count,
                   cw_error *error);

/* The same in parts, without searching for the place each time. */
typedef struct cw_movie_cursor {
    const cw_movie *movie;
    uint64_t frame;
    guint input;
    uint32_t within;
} cw_movie_cursor;

cw_movie_cursor cw_movie_cursor_at(const cw_movie *movie, uint64_t frame);
bool cw_movie_play_on(cw_movie_cursor *cursor, cw_play *play, uint64_t count, cw_error *error);

/* New {ram, screen}. */
json_t *cw_movie_ending_of(const cw_digests *digests);

typedef enum cw_sync { CW_SYNC_UNCHECKED, CW_SYNC_HELD, CW_SYNC_LOST } cw_sync;

/* Compares a console that has played the whole movie with the ending, if its core noted one. */
cw_sync cw_movie_sync(const cw_movie *movie, cw_console *console);

#endif
