/* An archive as an SQLite file: a search's own, to go on from, or its best states, to share. */
#include "runtime/store/run.h"
#include "runtime/tools/fuzz/archive.h"

#include <errno.h>
#include <stdio.h>
#include <xxhash.h>

enum { CELLS_PER_ROW = 4096 };

/* Documented in docs/formats.md. */
static const char *const steps[] = {
    "CREATE TABLE search(about TEXT NOT NULL);"
    "CREATE TABLE trails(id INTEGER PRIMARY KEY, before INTEGER NOT NULL, inputs BLOB NOT NULL);"
    "CREATE TABLE states(trail INTEGER, frames INTEGER, stage INTEGER, seed_frame INTEGER,"
    "  on_seed INTEGER, cells BLOB, checksum INTEGER, pages BLOB, taps_picks INTEGER,"
    "  rare_picks INTEGER, far_picks INTEGER, map_picks INTEGER, at_rest INTEGER);"
    "CREATE TABLE cells(entries BLOB);"
    "CREATE TABLE habits(idle_spells INTEGER, bytes BLOB);",
};
static const cw_schema schema = {steps, G_N_ELEMENTS(steps)};

/* ---- Writing ---- */

typedef struct writing {
    cw_database *file;
    GPtrArray *trails; /* those that have a row, in its order */
    GPtrArray *pages;
    bool whole;
    cw_error *error;
} writing;

static int64_t row_of(const cw_trail *trail) {
    return trail ? trail->row : 0;
}

static bool write_trail(writing *job, cw_trail *end) {
    guint first = job->trails->len;
    for (cw_trail *trail = end; trail && !trail->row; trail = trail->before)
        g_ptr_array_add(job->trails, trail);
    for (guint i = job->trails->len, row = first; i-- > first;) {
        cw_trail *trail = job->trails->pdata[i];
        trail->row = ++row;
        if (!cw_database_run(job->file, job->error, "INSERT INTO trails VALUES(?, ?, ?)", "iib",
                             row_of(trail), row_of(trail->before), trail->inputs,
                             trail->count * sizeof(cw_input)))
            return false;
    }
    return true;
}

static bool write_state(writing *job, const cw_kept *kept) {
    const cw_foothold *state = &kept->state;
    g_autoptr(GByteArray) pages = g_byte_array_new();
    cw_pages_write(state->packed, job->pages, pages);
    return write_trail(job, state->trail) &&
           cw_database_run(job->file, job->error,
                           "INSERT INTO states VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                           "iiiiibibiiiii", row_of(state->trail), (int64_t)state->reach.frames,
                           (int64_t)state->reach.stage, (int64_t)state->seed_frame,
                           (int64_t)(kept->on_seed && job->whole), kept->keys + kept->first_key,
                           (kept->key_count - kept->first_key) * sizeof *kept->keys,
                           (int64_t)XXH3_64bits(pages->data, pages->len), pages->data,
                           (size_t)pages->len, (int64_t)kept->picks[CW_QUEUE_TAPS],
                           (int64_t)kept->picks[CW_QUEUE_RARE], (int64_t)kept->picks[CW_QUEUE_FAR],
                           (int64_t)kept->picks[CW_QUEUE_MAP], (int64_t)state->reach.at_rest);
}

static bool write_states(writing *job, cw_archive *archive, guint best) {
    if (!job->whole)
        cw_archive_sort(archive);
    for (guint i = 0; i < archive->kept->len; i++) {
        const cw_kept *kept = archive->kept->pdata[i];
        if ((job->whole || cw_kept_rank(kept) < best) && !write_state(job, kept))
            return false;
    }
    return true;
}

static bool write_cells(writing *job, const cw_cells *cells) {
    g_autofree cw_cell *row = g_new(cw_cell, CELLS_PER_ROW);
    size_t count = 0;
    for (size_t i = 0; i < cells->capacity; i++) {
        if (cells->table[i].key)
            row[count++] = cells->table[i];
        if (count < CELLS_PER_ROW && i + 1 < cells->capacity)
            continue;
        if (!cw_database_run(job->file, job->error, "INSERT INTO cells VALUES(?)", "b", row,
                             count * sizeof *row))
            return false;
        count = 0;
    }
    return cw_database_run(job->file, job->error, "INSERT INTO habits VALUES(?, ?)", "ib",
                           (int64_t)cells->idle_spells, cells->habits,
                           cells->ram_size * sizeof *cells->habits);
}

/* The file is new, and takes its name only when it is whole, so it needs no log. */
static bool fill(const char *path, cw_archive *archive, const json_t *about, guint best,
                 cw_error *error) {
    g_autoptr(cw_database) file = cw_database_open(path, &schema, true, error);
    g_autoptr(GPtrArray) trails = g_ptr_array_new();
    g_autoptr(GString) text = g_string_new("");
    cw_json_append(text, about);
    writing job = {file, trails, g_ptr_array_new(), best == 0, error};
    bool done = file && cw_database_run(file, error, "PRAGMA journal_mode=OFF", "") &&
                cw_database_begin(file, true, error) &&
                cw_database_run(file, error, "INSERT INTO search VALUES(?)", "t", text->str) &&
                write_states(&job, archive, best) &&
                (!job.whole || write_cells(&job, &archive->cells)) &&
                cw_database_commit(file, error);
    for (guint i = 0; i < trails->len; i++)
        ((cw_trail *)trails->pdata[i])->row = 0;
    cw_pages_forget(job.pages, &archive->shared_bytes);
    return done;
}

bool cw_archive_write(cw_archive *archive, const char *path, const json_t *about, guint best,
                      cw_error *error) {
    g_autofree char *partial = g_strconcat(path, ".partial", NULL);
    cw_database_unlink(partial);
    bool done = fill(partial, archive, about, best, error) &&
                (rename(partial, path) == 0 ||
                 cw_fail(error, CW_STORE_FAILED, "Cannot write %s: %s.", path, g_strerror(errno)));
    cw_database_unlink(partial);
    return done;
}

/* ---- Reading ---- */

typedef struct reading {
    cw_archive *archive;
    GPtrArray *trails; /* by row */
    GPtrArray *pages;
} reading;

/* Takes one row, and returns false if it is damaged. */
typedef bool row_reader(reading *job, cw_query *row);

/* A copy, since SQLite aligns no blob. */
static void *copy_column(cw_query *row, int column, size_t each, size_t *count) {
    const void *blob = sqlite3_column_blob(row, column);
    *count = (size_t)sqlite3_column_bytes(row, column) / each;
    return g_memdup2(blob, *count * each);
}

static uint32_t number_at(cw_query *row, int column) {
    return (uint32_t)sqlite3_column_int64(row, column);
}

static bool read_trail(reading *job, cw_query *row) {
    size_t count;
    g_autofree cw_input *inputs = copy_column(row, 2, sizeof *inputs, &count);
    if (number_at(row, 0) != job->trails->len || number_at(row, 1) >= job->trails->len)
        return false;
    g_ptr_array_add(job->trails, cw_trail_new(job->trails->pdata[number_at(row, 1)], inputs, count,
                                              &job->archive->shared_bytes));
    return true;
}

static bool read_state(reading *job, cw_query *row) {
    size_t count;
    g_autofree cw_cell_key *keys = copy_column(row, 5, sizeof *keys, &count);
    const void *data = sqlite3_column_blob(row, 7);
    size_t size = (size_t)sqlite3_column_bytes(row, 7);
    cw_paged packed = {.account = &job->archive->shared_bytes};
    if (number_at(row, 0) >= job->trails->len ||
        (int64_t)XXH3_64bits(data, size) != sqlite3_column_int64(row, 6) ||
        !cw_pages_read(data, size, job->pages, &packed))
        return false;
    cw_foothold state = {packed,
                         job->trails->pdata[number_at(row, 0)],
                         {number_at(row, 1), number_at(row, 2), number_at(row, 12)},
                         number_at(row, 3)};
    cw_kept *kept = cw_archive_keep(job->archive, &state, keys, count, number_at(row, 4));
    for (int queue = 0; kept && queue < CW_QUEUES; queue++)
        kept->picks[queue] = number_at(row, 8 + queue);
    return true;
}

static bool read_cells(reading *job, cw_query *row) {
    size_t count;
    g_autofree cw_cell *entries = copy_column(row, 0, sizeof *entries, &count);
    for (size_t i = 0; i < count; i++) {
        cw_cell *cell = cw_cells_enter(&job->archive->cells, entries[i].key);
        if (cell)
            *cell = entries[i];
    }
    return true;
}

static bool read_habits(reading *job, cw_query *row) {
    cw_cells *cells = &job->archive->cells;
    size_t count;
    g_autofree cw_byte_habits *habits = copy_column(row, 1, sizeof *habits, &count);
    if (count != cells->ram_size)
        return false;
    cells->idle_spells = number_at(row, 0);
    memcpy(cells->habits, habits, count * sizeof *habits);
    return true;
}

static bool refuse_damaged(const char *path, cw_error *error) {
    return cw_fail(error, CW_CHECKPOINT_CORRUPT, "%s is damaged, or holds no search.", path);
}

static bool read_rows(cw_database *file, const char *sql, row_reader *take, reading *job,
                      cw_error *error) {
    g_autoptr(cw_query) query = cw_database_query(file, error, sql, "");
    for (bool has_row; cw_query_step(file, query, &has_row, error);) {
        if (!has_row)
            return true;
        if (!take(job, query))
            return refuse_damaged(file->path, error);
    }
    return false;
}

static void drop_trail(void *trail) {
    cw_trail_drop(trail);
}

bool cw_archive_read(cw_archive *archive, const char *path, cw_error *error) {
    g_autoptr(cw_database) file = cw_database_open(path, &schema, false, error);
    g_autoptr(GPtrArray) trails = g_ptr_array_new_with_free_func(drop_trail);
    g_ptr_array_add(trails, NULL);
    reading job = {archive, trails, g_ptr_array_new()};
    bool done = file &&
                read_rows(file, "SELECT * FROM trails ORDER BY id", read_trail, &job, error) &&
                read_rows(file, "SELECT * FROM states ORDER BY rowid", read_state, &job, error) &&
                read_rows(file, "SELECT * FROM cells", read_cells, &job, error) &&
                read_rows(file, "SELECT * FROM habits", read_habits, &job, error);
    cw_pages_forget(job.pages, &archive->shared_bytes);
    g_ptr_array_set_size(trails, 0);
    cw_archive_trim(archive);
    return done;
}

json_t *cw_archive_read_about(const char *path, cw_error *error) {
    g_autoptr(cw_database) file = cw_database_open(path, &schema, false, error);
    if (!file && error->status != CW_CHECKPOINT_CORRUPT)
        return NULL;
    g_autoptr(cw_query) query =
        file ? cw_database_query(file, error, "SELECT about FROM search", "") : NULL;
    bool has_row = false;
    json_t *about = query && cw_query_step(file, query, &has_row, error) && has_row
                        ? json_loads(cw_query_text(query, 0) ?: "", 0, NULL)
                        : NULL;
    if (!about)
        refuse_damaged(path, error);
    return about;
}
