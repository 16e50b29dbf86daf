/* The fuzzer: a search for what a game does that its seed movie does not show.
 *
 * Workers load kept states, play mutated inputs, and keep the states that reach a cell for the
 * first time, sooner, or further into the game. docs/adr/fuzzing-by-rare-cells.md has the reasons.
 */
#ifndef CW_FUZZ_H
#define CW_FUZZ_H

#include "runtime/tools/movie.h"

typedef enum cw_finding_kind {
    CW_FINDING_GOAL,
    CW_FINDING_CRASH,
    CW_FINDING_LOCKUP,
    CW_FINDING_SCENE,
    CW_FINDING_KINDS,
} cw_finding_kind;

/* "goal", "crash", "lockup", "scene", and NULL. */
extern const char *const cw_finding_names[];

typedef struct cw_mutation {
    uint16_t buttons; /* those that may be pressed; zero for all that the system has */
    int player;       /* the only controller to press them on, from 1; zero for every one */
    double rate;      /* the share of the seed movie's steps that are changed */
    uint32_t look_ahead_frames;
} cw_mutation;

/* Everything is borrowed until cw_fuzz_free. */
typedef struct cw_fuzz_options {
    cw_rom *rom;
    const cw_movie *seed; /* an empty one starts from power-on */
    cw_play_options play; /* the core, the speed, the profile and the store count */
    const char *folder;   /* for the findings and the archive; a search that is in it goes on */
    const char *goal;     /* Lua, or the path of a .lua file; or NULL */
    char **novelty;       /* paths of fields, "place" and "ram"; or NULL for what suits the game */
    char **count;         /* fields and "place", whose combinations are counted; or NULL */
    char **imports;       /* files that other searches of this game and seed exported; or NULL */
    const char *export;   /* the file for this one's best states, at its end; or NULL */
    bool finds[CW_FINDING_KINDS];
    int max_findings; /* of each kind */
    cw_mutation mutation;
    bool random; /* plays on blindly instead of searching */
    int workers;
    uint32_t random_seed;
    size_t memory;
    uint64_t max_frames; /* or zero */
} cw_fuzz_options;

typedef struct cw_fuzz cw_fuzz;

/* Opens the consoles and the folder. Nothing is played yet. */
cw_fuzz *cw_fuzz_open(const cw_fuzz_options *options, cw_error *error);
void cw_fuzz_free(cw_fuzz *fuzz);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_fuzz, cw_fuzz_free)

void cw_fuzz_start(cw_fuzz *fuzz);
/* Waits a moment, and saves the search if that is due. False once it has ended by itself. */
bool cw_fuzz_tend(cw_fuzz *fuzz);
/* Stops the workers and saves the search. False if it has failed. */
bool cw_fuzz_finish(cw_fuzz *fuzz, cw_error *error);

/* ---- report.c: new JSON, from any thread ---- */

/* {folder, frames, seconds, cells, findings, history, ...}; docs/fuzzing.md lists them. */
json_t *cw_fuzz_report(cw_fuzz *fuzz);
/* The report with `plot_svg`, each worker's picture and deed, and the pictures of the findings
 * after the known ones. */
json_t *cw_fuzz_wall(cw_fuzz *fuzz, size_t known_findings);

#endif
