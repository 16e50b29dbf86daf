/* What the readers and writers of movie files share.
 *
 * A reader's error is the end of a sentence, such as "line 9 is cut short"; cw_movie_decode puts
 * the file's name before it.
 */
#ifndef CW_MOVIE_FORMAT_H
#define CW_MOVIE_FORMAT_H

#include "runtime/console/buttons.h"
#include "runtime/tools/movie.h"

enum { CW_MAX_MOVIE_TEXT_LINES = 100000 }; /* of a header, of comments, of subtitles */

/* ---- movie.c ---- */

typedef struct cw_movie_system {
    const char *name;
    const char *const *extensions; /* of its ROMs */
    int players;
    uint16_t buttons;
    bool has_reset;
    bool drops_opposites; /* its core sees neither of two opposite directions */
} cw_movie_system;

/* By its name or a ROM's extension. One that we do not know has no name, and every button. */
const cw_movie_system *cw_movie_system_named(const char *name);

/* Which formats can hold an obstacle. */
typedef enum cw_reach { CW_ANY_FORMAT, CW_ITS_FORMAT, CW_NO_FORMAT } cw_reach;

typedef struct cw_movie_source {
    const struct cw_movie_format *format;
    GArray *log;     /* of cw_input: the file's own frames */
    uint64_t frames; /* their sum */
    json_t *header;  /* the file's keys, for writing them again */
    char *settings;  /* BizHawk's sync settings */
    struct cw_bk2_layout *layout;
    cw_reach reach;      /* the narrowest of its obstacles, */
    const char *narrows; /* and that obstacle */
} cw_movie_source;

cw_movie *cw_movie_blank(void);
void cw_movie_set_system(cw_movie *movie, const char *name);
/* Takes only a name: a path would let a file choose native code to load. */
bool cw_movie_set_core(cw_movie *movie, const char *name);

/* The buttons less each pair of opposite directions. */
uint16_t cw_without_opposites(uint16_t buttons);

void cw_movie_obstruct(cw_movie *movie, cw_reach reach, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void cw_movie_caution(cw_movie *movie, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets a text of `about`, unless it is NULL or empty. */
void cw_movie_tell(cw_movie *movie, const char *key, const char *text);
void cw_movie_add_comment(cw_movie *movie, const char *text);
/* `style` is BizHawk's "x y duration colour", or NULL. */
void cw_movie_add_subtitle(cw_movie *movie, int64_t frame, const char *text, const char *style);

/* ---- file.c ---- */

/* What a writer is given. */
typedef struct cw_movie_draft {
    const cw_movie *movie;
    const struct cw_movie_format *format;
    const cw_movie_source *source; /* if the movie was read from this same format */
    const GArray *log;             /* the frames, as this format counts them */
    const json_t *comments;
} cw_movie_draft;

typedef struct cw_movie_format {
    const char *name;
    bool dead_frame; /* its emulator spends a frame more than ours on each power-on and reset */
    GBytes *(*write)(const cw_movie_draft *draft, cw_error *error);
} cw_movie_format;

extern const cw_movie_format cw_fm2_format, cw_bk2_format, cw_gbmv_format, cw_vbm_format;

/* Adds a frame to the source's log. */
bool cw_movie_log_frame(cw_movie *movie, cw_input frame, cw_error *error);
/* Sets the battery save that the movie starts from. */
bool cw_movie_take_save(cw_movie *movie, const void *data, size_t size, cw_error *error);

/* Refuses to write more than would be read again. */
bool cw_movie_check_size(size_t size, cw_error *error);

#define cw_movie_refuse(error, ...) cw_fail(error, CW_INVALID_ARGUMENT, __VA_ARGS__)

/* ---- The readers. Each fills a blank movie that has a source. ---- */

bool cw_fm2_read(cw_movie *movie, GBytes *file, cw_error *error);
bool cw_vbm_read(cw_movie *movie, GBytes *file, cw_error *error);
/* `members` is what cw_movie_unzip gave. */
bool cw_bk2_read(cw_movie *movie, GHashTable *members, cw_error *error);
/* For cw_movie_unzip: which member of a .bk2 has this path, or NULL. */
const char *cw_bk2_member(const char *path);

/* ---- bk2_log.c: BizHawk's input log ---- */

/* `usual_key` serves a log that has no key of its own. */
bool cw_bk2_log_read(cw_movie *movie, GBytes *text, const char *usual_key, cw_error *error);
/* `key` serves a draft without a source. */
GString *cw_bk2_log_write(const cw_movie_draft *draft, const char *key);
void cw_bk2_layout_free(struct cw_bk2_layout *self);

/* ---- rom.c ---- */

/* All that a .vbm knows of its ROM: the start of the title, and the header's checksum. */
char *cw_movie_header_digest(const char title[12], uint8_t checksum);

/* ---- text.c ---- */

typedef struct cw_lines {
    const char *next, *stop;
    const char *text, *end; /* the present line, without white space around it */
    size_t number;
} cw_lines;

/* The text as UTF-8, without a byte-order mark. */
GBytes *cw_movie_text(GBytes *file);
cw_lines cw_lines_of(GBytes *text);
/* Moves to the next line that is not blank. Lines end in LF, CRLF or CR. */
bool cw_lines_next(cw_lines *lines);
/* Whether the line begins as comments do in files that people edit. */
bool cw_lines_at_remark(const cw_lines *lines);
/* The line as valid UTF-8, cut after its first word; `*value` is what follows. Free the result. */
char *cw_lines_key(const cw_lines *lines, const char **value);
/* Refuses when `count` lines of a header, comments or subtitles are too many. */
bool cw_lines_check_count(size_t count, cw_error *error);

/* Appends "key value" as one line, or the value alone if `key` is NULL. */
void cw_append_line(GString *out, const char *key, const char *value);
void cw_append_header(GString *out, json_t *header);

/* ---- zip.c ---- */

/* Gives a member's path the key under which to keep it, or NULL to pass it over. */
typedef const char *cw_member_chooser(const char *path);

/* A table from the chooser's keys to GBytes. */
GHashTable *cw_movie_unzip(GBytes *file, cw_member_chooser *choose, cw_error *error);
/* A battery save that may be packed with gzip or zstd. */
GBytes *cw_movie_inflate(GBytes *save, cw_error *error);

typedef struct cw_member {
    const char *name;
    const void *data;
    size_t size;
} cw_member;

GBytes *cw_movie_zip(const cw_member *members, size_t count, cw_error *error);

#endif
