#include "runtime/store/journal.h"

/* Inputs are stored as they lie in memory. */
G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN && sizeof(cw_input) == 8);

#define COLUMNS                                                                                    \
    "seq, frame, method, params, result, actor, action_id, side, inputs, blob, digests, chain"

static void add_part(GByteArray *message, const void *data, size_t size) {
    uint32_t length = data ? (uint32_t)size : UINT32_MAX;
    g_byte_array_append(message, (const uint8_t *)&length, sizeof length);
    if (data)
        g_byte_array_append(message, data, length);
}

static void link_hash(const uint8_t previous[CW_SHA256_SIZE], int64_t seq, const cw_entry *entry,
                      uint8_t out[CW_SHA256_SIZE]) {
    g_autoptr(GByteArray) message = g_byte_array_sized_new(512);
    add_part(message, previous, CW_SHA256_SIZE);
    add_part(message, &seq, sizeof seq);
    add_part(message, &entry->frame, sizeof entry->frame);
    const char *texts[] = {entry->method, entry->params,    entry->result,
                           entry->actor,  entry->action_id, entry->side};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        add_part(message, texts[i], texts[i] ? strlen(texts[i]) : 0);
    add_part(message, entry->input_count ? entry->inputs : NULL,
             entry->input_count * sizeof(cw_input));
    add_part(message, entry->blob, CW_SHA256_SIZE);
    add_part(message, entry->digests, sizeof(cw_digests));
    cw_sha256(message->data, message->len, out);
}

bool cw_journal_append(cw_run *run, const cw_entry *entry, cw_error *error) {
    uint8_t chain[CW_SHA256_SIZE];
    link_hash(run->chain, run->head + 1, entry, chain);
    if (!cw_database_run(run->database, error,
                         "INSERT INTO journal(" COLUMNS
                         ") VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                         "iittttttbbbb", run->head + 1, (int64_t)entry->frame, entry->method,
                         entry->params, entry->result, entry->actor, entry->action_id, entry->side,
                         entry->input_count ? entry->inputs : NULL,
                         entry->input_count * sizeof(cw_input), entry->blob, (size_t)CW_SHA256_SIZE,
                         entry->digests, sizeof(cw_digests), chain, sizeof chain))
        return false;
    run->head++;
    memcpy(run->chain, chain, sizeof chain);
    return true;
}

bool cw_chain_follow(cw_chain *chain, const cw_entry *entry, cw_error *error) {
    if (entry->seq != chain->next)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT,
                       "The journal was altered: entry %" PRId64 " is missing.", chain->next);
    link_hash(chain->hash, chain->next++, entry, chain->hash);
    return (entry->chain && memcmp(chain->hash, entry->chain, CW_SHA256_SIZE) == 0) ||
           cw_fail(error, CW_CHECKPOINT_CORRUPT,
                   "The journal was altered: entry %" PRId64 " does not match its hash.",
                   entry->seq);
}

static const void *sized_column(cw_query *query, int column, size_t size) {
    const void *data = sqlite3_column_blob(query, column);
    return (size_t)sqlite3_column_bytes(query, column) == size ? data : NULL;
}

static bool visit_rows(cw_run *run, cw_query *rows, cw_entry_visitor *visit, void *context,
                       cw_error *error) {
    g_autoptr(cw_query) query = rows;
    for (bool has_row; cw_query_step(run->database, query, &has_row, error);) {
        if (!has_row)
            return true;
        const void *stored = sqlite3_column_blob(query, 8);
        size_t inputs_size = (size_t)sqlite3_column_bytes(query, 8);
        g_autofree cw_input *inputs = g_memdup2(stored, inputs_size); /* for their alignment */
        cw_entry entry = {.seq = sqlite3_column_int64(query, 0),
                          .frame = (uint64_t)sqlite3_column_int64(query, 1),
                          .method = cw_query_text(query, 2) ?: "",
                          .params = cw_query_text(query, 3) ?: "",
                          .result = cw_query_text(query, 4) ?: "",
                          .actor = cw_query_text(query, 5),
                          .action_id = cw_query_text(query, 6),
                          .side = cw_query_text(query, 7),
                          .inputs = inputs,
                          .input_count = inputs_size / sizeof(cw_input),
                          .blob = sized_column(query, 9, CW_SHA256_SIZE),
                          .digests = sized_column(query, 10, sizeof(cw_digests)),
                          .chain = sized_column(query, 11, CW_SHA256_SIZE)};
        if (!visit(&entry, context, error))
            return false;
    }
    return false;
}

bool cw_journal_read(cw_run *run, int64_t first, int64_t last, cw_entry_visitor *visit,
                     void *context, cw_error *error) {
    cw_query *query =
        cw_database_query(run->database, error,
                          "SELECT " COLUMNS " FROM journal WHERE seq BETWEEN ? AND ? ORDER BY seq",
                          "ii", first, last);
    return visit_rows(run, query, visit, context, error);
}

bool cw_journal_find(cw_run *run, const char *action_id, cw_entry_visitor *visit, void *context,
                     cw_error *error) {
    cw_query *query =
        cw_database_query(run->database, error,
                          "SELECT " COLUMNS " FROM journal WHERE action_id = ?", "t", action_id);
    return visit_rows(run, query, visit, context, error);
}
