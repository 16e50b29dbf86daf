/* What the subcommands of `cartwright` share: options, output, exit statuses and signals. */
#ifndef CW_CLI_H
#define CW_CLI_H

#include "runtime/play/play.h"

#include <stdio.h>

enum { CW_EXIT_DONE = 0, CW_EXIT_FAILED = 1, CW_EXIT_BAD_INPUT = 2 };

typedef struct cw_option {
    const char *name;
    const char *value; /* what its value is called in the help, or NULL for a flag */
    const char *help;
} cw_option;

/* Groups of options that several subcommands take. */
enum {
    CW_TAKES_CORE = 1,    /* --core, --speed */
    CW_TAKES_STORE = 2,   /* --store */
    CW_TAKES_PROFILE = 4, /* --profile, --draft */
    CW_TAKES_START = 8,   /* --clock, --save, --start */
    CW_TAKES_RUN = 16,    /* --run, --no-run */
    CW_TAKES_FORCE = 32,  /* --force */
    CW_TAKES_GAME = CW_TAKES_PROFILE | CW_TAKES_START,
    CW_BOOTS = CW_TAKES_CORE | CW_TAKES_STORE | CW_TAKES_GAME | CW_TAKES_RUN,
};

typedef struct cw_invocation {
    const char **arguments;
    int argument_count;
    const char *const *passed_on; /* what follows "--", ending in NULL */
    json_t *options;              /* by name: a text, or true */
    bool json;
    cw_play_options play; /* from the shared options */
    cw_error error;       /* printed if the subcommand ends with it set */
} cw_invocation;

typedef struct cw_subcommand {
    const char *name; /* one or two words */
    const char *arguments;
    int min_arguments, max_arguments;
    const char *summary;
    const char *example;
    int takes;
    bool passes_on;           /* keeps what follows "--" for another program */
    const cw_option *options; /* ending in one without a name, or NULL; they replace shared ones */
    int (*run)(cw_invocation *call);
} cw_subcommand;

/* Its own options and the shared ones, in a new list; and its line of usage, to free. */
GPtrArray *cw_subcommand_options(const cw_subcommand *subcommand);
char *cw_subcommand_usage(const cw_subcommand *subcommand);

/* Parses the words after the subcommand's name, runs it, and returns its exit status. */
int cw_subcommand_run(const cw_subcommand *subcommand, int count, const char **words);

/* NULL or false if the option was not given. */
const char *cw_option_text(const cw_invocation *call, const char *name);
bool cw_option_flag(const cw_invocation *call, const char *name);
/* Leaves `*value` as it is if the option was not given. */
bool cw_option_int(cw_invocation *call, const char *name, int64_t min, int64_t max, int64_t *value);

/* Refuses the option `name` unless it has something to act on, which `needs` then names. */
bool cw_option_applies(cw_invocation *call, const char *name, bool applies, const char *needs);

/* The exit status for `call->error`, which is set. */
int cw_exit_for_error(const cw_invocation *call);
/* Prints the result: as JSON with --json, otherwise the formatted line, if there is one. Takes
 * `result`, and returns CW_EXIT_DONE. */
int cw_finish(const cw_invocation *call, json_t *result, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void cw_print_json(const json_t *value);

/* Refuses to replace a file, which could be a ROM or a save, without --force. */
bool cw_check_output(cw_invocation *call, const char *path);

/* Opens the ROM with the shared options. */
cw_play *cw_open_play(cw_invocation *call, const char *rom_path);
/* The ROM at `path` or, if that is NULL, where the run last found it. */
cw_rom *cw_open_rom_of(cw_invocation *call, cw_run *run, const char *path);

/* ---- runs.c ---- */

/* The run with this name in the store or, failing that, an exported file; to read. */
cw_run *cw_open_run_or_file(cw_invocation *call, const char *name);

/* ---- signals.c ---- */

/* From now on SIGINT and SIGTERM interrupt the play's action, call `notify` (which may be NULL, and
 * must be safe in a signal handler), and make cw_stop_signal nonzero. Call it with NULLs before
 * the play is closed. */
void cw_stop_on_signals(cw_play *play, void (*notify)(void));
int cw_stop_signal(void);
/* Readable once a signal has come. */
int cw_stop_descriptor(void);

#endif
