/* A search's folder: what it needs to go on after a kill, its report and its plot. */
#include "runtime/tools/fuzz/search.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

enum { EXPORTED_PER_QUEUE = 64 };

static void note_digest(json_t *identity, const char *key, const void *data, size_t size) {
    char sha256[CW_SHA256_HEX_SIZE];
    cw_sha256_hex(data, size, sha256);
    cw_json_set_text(identity, key, sha256);
}

/* Its keys complete "another ...". */
static json_t *identify(const cw_fuzz *fuzz) {
    const cw_console *console = fuzz->workers[0].seat.console;
    const cw_movie *seed = fuzz->options.seed;
    g_autofree char *novelty =
        fuzz->options.novelty ? g_strjoinv(",", fuzz->options.novelty) : NULL;
    json_t *identity = json_pack(
        "{ss so so sI sb}", "ROM", console->rom->sha256, "core", cw_settings_core(console->core),
        "--novelty", cw_json_string(novelty), "clock", (json_int_t)cw_console_clock(console),
        "choice of --random", fuzz->options.random);
    note_digest(identity, "seed movie", seed->inputs->data, seed->inputs->len * sizeof(cw_input));
    if (seed->save)
        note_digest(identity, "battery save", g_bytes_get_data(seed->save, NULL),
                    g_bytes_get_size(seed->save));
    else
        cw_json_set_text(identity, "battery save", NULL);
    return identity;
}

/* New JSON: what the file says of its search, if that is one like ours. */
static json_t *read_about(const cw_fuzz *fuzz, const char *path, const char *remedy,
                          cw_error *error) {
    json_auto_t *about = cw_archive_read_about(path, error);
    const char *key;
    json_t *ours;
    json_object_foreach(about ? fuzz->identity : NULL, key, ours) {
        if (json_equal(ours, json_object_get(json_object_get(about, "identity"), key)))
            continue;
        cw_error_set(error, CW_CHECKPOINT_MISMATCH, "%s is of a search with another %s. %s", path,
                     key, remedy);
        return NULL;
    }
    return json_incref(about);
}

static json_t *encode(const void *data, size_t size) {
    g_autofree char *base64 = g_base64_encode(data, size);
    return json_string(base64);
}

static void decode(const json_t *base64, GArray *array) {
    size_t size;
    g_autofree uint8_t *data = g_base64_decode(json_string_value(base64) ?: "", &size);
    g_array_append_vals(array, data, (guint)(size / g_array_get_element_size(array)));
}

/* The goal's own text or, for a file, that file's: an edit makes it another goal. */
static json_t *describe_goal(const cw_fuzz *fuzz) {
    const cw_goal *goal = fuzz->workers[0].seat.goal;
    return cw_json_string(goal ? cw_goal_source(goal) : NULL);
}

static json_t *describe_count(const cw_fuzz *fuzz) {
    g_autofree char *paths = fuzz->options.count ? g_strjoinv(",", fuzz->options.count) : NULL;
    return cw_json_string(paths);
}

static void take_over(cw_fuzz *fuzz, const json_t *about) {
    const json_t *report = json_object_get(about, "report");
    json_auto_t *goal = describe_goal(fuzz), *count = describe_count(fuzz);
    fuzz->frames = (uint64_t)cw_json_int(report, "frames", 0);
    fuzz->earlier_seconds = json_number_value(json_object_get(report, "seconds"));
    fuzz->archive.evicted = (uint64_t)cw_json_int(report, "evicted", 0);
    fuzz->goal_found =
        cw_json_flag(report, "goal_found") && json_equal(goal, json_object_get(about, "goal"));
    json_array_extend(fuzz->findings, json_object_get(report, "findings"));
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(report, "history"), i, item) {
        cw_moment moment = {json_number_value(json_array_get(item, 0)),
                            (uint64_t)json_integer_value(json_array_get(item, 1)),
                            (uint64_t)json_integer_value(json_array_get(item, 2)), 0};
        g_array_append_val(fuzz->history, moment);
    }
    for (int kind = 0; kind < CW_FINDING_KINDS; kind++) {
        const json_t *known = json_object_get(about, cw_finding_names[kind]);
        fuzz->claimed[kind] = (int)CLAMP(cw_json_int(known, "claimed", 0), 0, INT16_MAX);
        decode(json_object_get(known, "known"), fuzz->known[kind]);
    }
    g_autoptr(GArray) counted = g_array_new(false, false, sizeof(cw_cell_key));
    if (json_equal(count, json_object_get(about, "count")))
        decode(json_object_get(about, "counted"), counted);
    for (guint at = 0; at < counted->len; at++)
        g_hash_table_add(fuzz->counted, GUINT_TO_POINTER(g_array_index(counted, cw_cell_key, at)));
}

static bool resume(cw_fuzz *fuzz, cw_error *error) {
    json_auto_t *about = read_about(fuzz, fuzz->archive_path,
                                    "Give the same to go on with it, or another --out.", error);
    if (!about || !cw_archive_read(&fuzz->archive, fuzz->archive_path, error))
        return false;
    const GPtrArray *kept = fuzz->archive.kept;
    if (kept->len == 0 || !((cw_kept *)kept->pdata[0])->on_seed)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "%s is not a whole search.",
                       fuzz->archive_path);
    take_over(fuzz, about);
    return fuzz->resumed = true;
}

bool cw_folder_open(cw_fuzz *fuzz, cw_error *error) {
    const char *folder = fuzz->options.folder;
    fuzz->identity = identify(fuzz);
    for (char **path = fuzz->options.imports; path && *path; path++) {
        json_auto_t *about = read_about(fuzz, *path, "Its states mean nothing here.", error);
        if (!about)
            return false;
    }
    fuzz->archive_path = g_build_filename(folder, "archive.sqlite", NULL);
    if (g_mkdir_with_parents(folder, 0777) != 0 ||
        (fuzz->folder_lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return cw_fail(error, CW_STORE_FAILED, "Cannot use the folder %s: %s.", folder,
                       g_strerror(errno));
    if (flock(fuzz->folder_lock, LOCK_EX | LOCK_NB) != 0)
        return cw_fail(error, CW_RUN_IN_USE, "Another search is running in %s.", folder);
    return !g_file_test(fuzz->archive_path, G_FILE_TEST_EXISTS) || resume(fuzz, error);
}

static json_t *describe_whole(const cw_fuzz *fuzz, json_t *report) {
    g_autoptr(GArray) counted = g_array_new(false, false, sizeof(cw_cell_key));
    GHashTableIter each;
    g_hash_table_iter_init(&each, fuzz->counted);
    for (void *key; g_hash_table_iter_next(&each, &key, NULL);)
        g_array_append_vals(counted, &(cw_cell_key){GPOINTER_TO_UINT(key)}, 1);
    json_t *about = json_pack("{sO sO so so so}", "identity", fuzz->identity, "report", report,
                              "goal", describe_goal(fuzz), "count", describe_count(fuzz), "counted",
                              encode(counted->data, counted->len * sizeof(cw_cell_key)));
    for (int kind = 0; kind < CW_FINDING_KINDS; kind++) {
        const GArray *known = fuzz->known[kind];
        json_object_set_new(about, cw_finding_names[kind],
                            json_pack("{si so}", "claimed", fuzz->claimed[kind], "known",
                                      encode(known->data, known->len * sizeof(cw_scenery))));
    }
    return about;
}

static bool write_text(const cw_fuzz *fuzz, const char *name, const char *text, cw_error *error) {
    g_autofree char *path = g_build_filename(fuzz->options.folder, name, NULL);
    return cw_file_write(path, text, strlen(text), error);
}

/* The workers wait meanwhile, so that saving takes no memory beyond the archive's own. */
bool cw_folder_save(cw_fuzz *fuzz, cw_error *error) {
    g_mutex_lock(&fuzz->lock);
    json_auto_t *report = cw_fuzz_describe(fuzz), *about = describe_whole(fuzz, report);
    fuzz->save_due = false;
    bool saved =
        !fuzz->seeded || cw_archive_write(&fuzz->archive, fuzz->archive_path, about, 0, error);
    g_mutex_unlock(&fuzz->lock);
    g_autoptr(GString) text = g_string_new("");
    cw_json_append(text, report);
    g_autofree char *plot = cw_fuzz_plot(report);
    return saved && write_text(fuzz, "report.json", text->str, error) &&
           write_text(fuzz, "cells.svg", plot, error);
}

bool cw_folder_import(cw_fuzz *fuzz, cw_error *error) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fuzz->lock);
    for (char **path = fuzz->options.imports; path && *path; path++) {
        uint64_t before = fuzz->archive.admitted;
        if (!cw_archive_read(&fuzz->archive, *path, error))
            return false;
        fuzz->imported += fuzz->archive.admitted - before;
    }
    return true;
}

bool cw_folder_export(cw_fuzz *fuzz, cw_error *error) {
    json_auto_t *about = json_pack("{sO}", "identity", fuzz->identity);
    return !fuzz->options.export ||
           cw_archive_write(&fuzz->archive, fuzz->options.export, about, EXPORTED_PER_QUEUE, error);
}
