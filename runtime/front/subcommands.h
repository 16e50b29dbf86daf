/* Every subcommand, in the order of the help. Each is defined in the file of its subject. */
#ifndef CW_SUBCOMMANDS_H
#define CW_SUBCOMMANDS_H

#include "runtime/front/cli.h"

/* clang-format off */
#define CW_SUBCOMMANDS(X) \
    X(demo) \
    X(run) \
    X(serve) \
    X(mcp) \
    X(playproof) \
    X(info) \
    X(cores) \
    X(commands) \
    X(manual) \
    X(complete) \
    X(profile_new) \
    X(profile_discover) \
    X(profile_search) \
    X(profile_watch) \
    X(profile_cut) \
    X(profile_glyphs) \
    X(profile_verify) \
    X(runs_list) \
    X(runs_export) \
    X(runs_import) \
    X(runs_verify) \
    X(runs_fork) \
    X(runs_delete) \
    X(checkpoint_list) \
    X(checkpoint_export) \
    X(checkpoint_import) \
    X(checkpoint_pin) \
    X(checkpoint_prune) \
    X(replay) \
    X(fuzz) \
    X(trace) \
    X(diff) \
    X(testrom) \
    X(contract_derive) \
    X(contract_calibrate) \
    X(contract_verify) \
    X(movie_info) \
    X(movie_play) \
    X(movie_export) \
    X(bench)
/* clang-format on */

#define CW_DECLARE_SUBCOMMAND(name) extern const cw_subcommand cw_##name##_subcommand;
CW_SUBCOMMANDS(CW_DECLARE_SUBCOMMAND)

/* Ending in NULL. */
extern const cw_subcommand *const cw_subcommands[];

#endif
