/* How a search stands, for the terminal, its folder and the wall. */
#include "runtime/console/picture.h"
#include "runtime/tools/fuzz/search.h"

double cw_fuzz_seconds(const cw_fuzz *fuzz) {
    return fuzz->earlier_seconds +
           (double)(g_get_monotonic_time() - fuzz->started_us) / G_USEC_PER_SEC;
}

cw_moment cw_fuzz_moment(const cw_fuzz *fuzz) {
    cw_moment now = {cw_fuzz_seconds(fuzz), fuzz->frames, 0, 0};
    cw_cells_count(&fuzz->archive.cells, &now.cells, &now.noisy_bytes);
    return now;
}

static json_t *describe_moment(cw_moment moment) {
    return json_pack("[fII]", moment.seconds, (json_int_t)moment.frames, (json_int_t)moment.cells);
}

json_t *cw_fuzz_describe(const cw_fuzz *fuzz) {
    const cw_archive *archive = &fuzz->archive;
    cw_moment now = cw_fuzz_moment(fuzz);
    json_t *report = json_object(), *history = json_array();
    cw_json_set_text(report, "folder", fuzz->options.folder);
    cw_json_set_flag(report, "resumed", fuzz->resumed);
    cw_json_set_int(report, "seed", fuzz->options.random_seed);
    cw_json_set_int(report, "workers", fuzz->options.workers);
    cw_json_set_int(report, "frames", (int64_t)now.frames);
    json_object_set_new(report, "seconds", json_real(now.seconds));
    cw_json_set_int(report, "cells", (int64_t)now.cells);
    cw_json_set_int(report, "noisy_bytes", (int64_t)now.noisy_bytes);
    if (fuzz->options.count)
        cw_json_set_int(report, "counted", g_hash_table_size(fuzz->counted));
    cw_json_set_int(report, "states", archive->kept->len);
    cw_json_set_int(report, "stage", archive->top_stage);
    cw_json_set_int(report, "evicted", (int64_t)archive->evicted);
    cw_json_set_int(report, "imported", (int64_t)fuzz->imported);
    cw_json_set_int(report, "archive_bytes", (int64_t)cw_archive_bytes(archive));
    cw_json_set_int(report, "memory_bytes", (int64_t)archive->memory);
    cw_json_set_flag(report, "confirming_goal", fuzz->goal_in_hand && !fuzz->goal_found);
    cw_json_set_flag(report, "goal_found", fuzz->goal_found);
    cw_json_set_int(report, "unconfirmed", fuzz->unconfirmed);
    json_object_set_new(report, "findings", json_deep_copy(fuzz->findings));
    for (guint i = 0; i < fuzz->history->len; i++)
        json_array_append_new(history, describe_moment(g_array_index(fuzz->history, cw_moment, i)));
    json_array_append_new(history, describe_moment(now));
    json_object_set_new(report, "history", history);
    return report;
}

json_t *cw_fuzz_report(cw_fuzz *fuzz) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fuzz->lock);
    return cw_fuzz_describe(fuzz);
}

static void set_picture(json_t *object, GBytes *png) {
    g_autoptr(GBytes) taken = png;
    g_autofree char *base64 =
        png ? g_base64_encode(g_bytes_get_data(png, NULL), g_bytes_get_size(png)) : NULL;
    cw_json_set_text(object, "png_base64", base64);
}

/* A worker draws only when asked, so each picture is from just after the last call. */
static json_t *describe_worker(cw_worker *worker) {
    g_mutex_lock(&worker->fuzz->lock);
    json_t *tile =
        json_pack("{ss sI sI}", "deed", worker->deed, "frame", (json_int_t)worker->shown.frames,
                  "stage", (json_int_t)worker->shown.stage);
    cw_screen screen = worker->picture;
    g_autofree uint8_t *pixels = g_memdup2(screen.rgba, cw_screen_bytes(screen));
    g_mutex_unlock(&worker->fuzz->lock);
    worker->picture_wanted = true;
    screen.rgba = pixels;
    set_picture(tile, pixels ? cw_screen_png(screen, 1) : NULL);
    return tile;
}

json_t *cw_fuzz_wall(cw_fuzz *fuzz, size_t known_findings) {
    json_t *wall = cw_fuzz_report(fuzz), *tiles = json_array(), *finding;
    g_autofree char *plot = cw_fuzz_plot(wall);
    cw_json_set_text(wall, "plot_svg", plot);
    cw_json_set_text(wall, "game", fuzz->options.rom->title);
    cw_json_set_text(wall, "goal", fuzz->options.goal);
    json_object_del(wall, "history");
    for (int i = 0; i < fuzz->options.workers; i++)
        json_array_append_new(tiles, describe_worker(&fuzz->workers[i]));
    json_object_set_new(wall, "tiles", tiles);
    size_t index;
    json_array_foreach(json_object_get(wall, "findings"), index, finding) {
        if (index < known_findings)
            continue;
        g_autofree char *name = g_path_get_basename(cw_json_text(finding, "picture") ?: "");
        g_autofree char *path = g_build_filename(fuzz->options.folder, name, NULL);
        set_picture(finding, cw_file_read(path, "picture", CW_MIB, NULL));
    }
    return wall;
}
