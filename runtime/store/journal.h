/* A run's journal: every action in order, each entry chained to the one before by SHA-256. */
#ifndef CW_JOURNAL_H
#define CW_JOURNAL_H

#include "runtime/console/console.h"
#include "runtime/store/run.h"

/* Everything is borrowed. What may be absent is NULL. */
typedef struct cw_entry {
    int64_t seq;    /* from 0, the start */
    uint64_t frame; /* after the action */
    const char *method;
    const char *params, *result; /* JSON */
    const char *actor, *action_id;
    const char *side; /* the notes and the profile's memo, as JSON, if the action changed them */
    const cw_input *inputs;
    size_t input_count;
    const uint8_t *blob;       /* the digest of the state that it loaded, or of the start's save */
    const cw_digests *digests; /* after the action; absent if the core crashed */
    const uint8_t *chain;
} cw_entry;

/* Gives the entry the next number. It is committed at once unless a transaction is open. */
bool cw_journal_append(cw_run *run, const cw_entry *entry, cw_error *error);

/* Returns false to end the reading as a failure, having set the error. */
typedef bool cw_entry_visitor(const cw_entry *entry, void *context, cw_error *error);

/* Visits the entries from `first` to `last`. */
bool cw_journal_read(cw_run *run, int64_t first, int64_t last, cw_entry_visitor *visit,
                     void *context, cw_error *error);
/* Visits the entry with this action_id, if there is one. */
bool cw_journal_find(cw_run *run, const char *action_id, cw_entry_visitor *visit, void *context,
                     cw_error *error);

/* A place in the chain. Zero is before the first entry. */
typedef struct cw_chain {
    int64_t next;
    uint8_t hash[CW_SHA256_SIZE];
} cw_chain;

/* Moves on by one entry. Refuses with checkpoint_corrupt if it was altered or one is missing. */
bool cw_chain_follow(cw_chain *chain, const cw_entry *entry, cw_error *error);

#endif
