/* Whole runs: listing, moving between stores, forking and deleting. */
#ifndef CW_RUNS_H
#define CW_RUNS_H

#include "runtime/store/run.h"

/* A new list, by name. A file that cannot be read is listed with its `error`. */
json_t *cw_runs_list(const char *store);

/* Writes the run as one file, without this machine's paths. It may be in use. */
bool cw_runs_export(const char *store, const char *name, const char *path, cw_error *error);

/* Checks an exported run whole, then adds it under `name`, or its own name if that is NULL.
 * Returns the name, for the caller to free. */
char *cw_runs_import(const char *store, const char *path, const char *name, cw_error *error);

/* Copies a run, which may be in use: all of it, or up to the checkpoint `at`. */
bool cw_runs_fork(const char *store, const char *name, const char *new_name, const char *at,
                  cw_error *error);

bool cw_runs_delete(const char *store, const char *name, cw_error *error);

#endif
