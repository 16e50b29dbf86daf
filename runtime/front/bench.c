/* cartwright bench: exact against reference speed, as a client of `serve` sees them. */
#include "runtime/front/subcommands.h"
#include "runtime/store/runs.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEP_FRAMES = 24, DEFAULT_STEPS = 1000, BOOT_STEPS = 40 };

typedef struct server {
    GPid pid;
    int in, out;
    GString *last_line;
} server;

typedef struct timing {
    double frames_per_second;
    int64_t resident_mb;
    char *digest; /* the answer to `digest` after the last step */
} timing;

/* Start and A get a game going; after that, a direction or B, as a wandering agent would press. */
static GString *make_requests(int64_t steps, bool booting) {
    static const char *const buttons[] = {"up", "down", "left", "right", "b", "a", "start"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GString *text = g_string_new("");
    for (int64_t i = 0; i < steps; i++)
        g_string_append_printf(text,
                               "{\"jsonrpc\":\"2.0\",\"id\":%" PRId64 ",\"method\":\"press\","
                               "\"params\":{\"buttons\":[\"%s\"],\"hold_frames\":8,"
                               "\"settle_frames\":16}}\n",
                               i, buttons[booting ? 5 + i % 2 : g_rand_int_range(random, 0, 5)]);
    return g_string_append(text, "{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"digest\"}\n");
}

/* Returns how many lines ended in this chunk. */
static int64_t take_answers(server *child, const char *chunk, ssize_t size) {
    int64_t lines = 0;
    for (ssize_t i = 0; i < size; i++) {
        GString *line = child->last_line;
        if (line->len && line->str[line->len - 1] == '\n')
            g_string_truncate(line, 0);
        g_string_append_c(line, chunk[i]);
        lines += chunk[i] == '\n';
    }
    return lines;
}

/* Sends every request without waiting, and reads until each is answered. */
static bool exchange(server *child, int64_t steps, bool booting) {
    g_autoptr(GString) requests = make_requests(steps, booting);
    size_t sent = 0;
    for (int64_t answered = 0; answered <= steps;) {
        struct pollfd ends[] = {{child->out, POLLIN, 0}, {child->in, POLLOUT, 0}};
        poll(ends, sent < requests->len ? 2 : 1, -1);
        ssize_t written =
            ends[1].revents ? write(child->in, requests->str + sent, requests->len - sent) : 0;
        sent += (size_t)MAX(written, 0);
        char chunk[65536];
        ssize_t size = ends[0].revents ? read(child->out, chunk, sizeof chunk) : -1;
        if (size == 0)
            return false;
        answered += take_answers(child, chunk, size);
    }
    return true;
}

static bool time_speed(cw_invocation *call, const char *rom, const char *store, const char *speed,
                       int64_t steps, timing *result) {
    const char *core = call->play.core;
    const char *command[] = {
        "/proc/self/exe",       "serve", rom, "--speed", speed, "--store", store, "--run", "bench",
        core ? "--core" : NULL, core,    NULL};
    g_autoptr(GString) last_line = g_string_new("");
    g_autoptr(GError) failure = NULL;
    server child = {.last_line = last_line};
    if (!g_spawn_async_with_pipes(NULL, (char **)command, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL,
                                  NULL, &child.pid, &child.in, &child.out, NULL, &failure))
        return cw_fail(&call->error, CW_CORE_UNAVAILABLE, "%s.", failure->message);
    fcntl(child.in, F_SETFL, O_NONBLOCK);
    bool done = exchange(&child, BOOT_STEPS, true);
    int64_t start_us = g_get_monotonic_time();
    done = done && exchange(&child, steps, false);
    result->frames_per_second = (double)(steps * STEP_FRAMES * G_USEC_PER_SEC) /
                                (double)(g_get_monotonic_time() - start_us);
    close(child.in);
    close(child.out);
    struct rusage usage;
    wait4(child.pid, NULL, 0, &usage);
    cw_runs_delete(store, "bench", NULL);
    result->resident_mb = usage.ru_maxrss * 1024 / 1000000;
    result->digest = g_strdup(last_line->str);
    return (done && strstr(last_line->str, "\"result\"")) ||
           cw_fail(&call->error, CW_CORE_CRASHED, "The server failed on %s.", rom);
}

static json_t *bench_rom(cw_invocation *call, const char *path, const char *store, int64_t steps) {
    g_autoptr(cw_rom) rom = cw_rom_open(path, &call->error);
    timing slow = {0}, fast = {0};
    const char *speed = cw_speed_name(call->play.speed ?: CW_SPEED_EXACT);
    bool done = rom && time_speed(call, rom->path, store, "reference", steps, &slow) &&
                time_speed(call, rom->path, store, speed, steps, &fast);
    g_autofree char *slow_digest = slow.digest, *fast_digest = fast.digest;
    g_autofree char *name = g_path_get_basename(path);
    return done ? json_pack("{so ss sf sf sf sb sI}", "rom", cw_json_string(name), "system",
                            rom->image.system == CW_SYSTEM_GBC ? "gb" : rom->image.extension,
                            "reference_fps", slow.frames_per_second, "fps", fast.frames_per_second,
                            "ratio", fast.frames_per_second / slow.frames_per_second, "identical",
                            g_strcmp0(slow_digest, fast_digest) == 0, "resident_mb",
                            (json_int_t)MAX(slow.resident_mb, fast.resident_mb))
                : NULL;
}

static void add_folder(GPtrArray *paths, const char *folder) {
    static const char *const extensions[] = {"gb", "gbc", "gba", NULL};
    g_autoptr(GPtrArray) files = cw_folder_list(folder, NULL);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *extension = cw_rom_extension(files->pdata[i]);
        if (g_strv_contains(extensions, extension))
            g_ptr_array_add(paths, g_strdup(files->pdata[i]));
    }
}

static GPtrArray *choose_roms(const cw_invocation *call) {
    static const char *const groups[] = {"games-gb", "libbet", "games-gba"};
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < call->argument_count; i++)
        if (g_file_test(call->arguments[i], G_FILE_TEST_IS_DIR))
            add_folder(paths, call->arguments[i]);
        else
            g_ptr_array_add(paths, g_strdup(call->arguments[i]));
    g_autofree char *cached = g_build_filename(g_get_home_dir(), ".cache/cartwright/roms", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(groups) && !call->argument_count; i++) {
        g_autofree char *folder =
            g_build_filename(g_getenv("CARTWRIGHT_ROMS") ?: cached, groups[i], NULL);
        add_folder(paths, folder);
    }
    g_autofree char *ours = cw_data_path("tests/carts");
    if (!paths->len && !call->argument_count)
        add_folder(paths, ours);
    return paths;
}

static double real(const json_t *row, const char *key) {
    return json_real_value(json_object_get(row, key));
}

static json_t *geometric_means(const json_t *rows) {
    json_t *means = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *system = cw_json_text(json_array_get(rows, i), "system");
        double sum = 0, count = 0;
        for (size_t j = 0; j < json_array_size(rows); j++)
            if (strcmp(cw_json_text(json_array_get(rows, j), "system"), system) == 0) {
                sum += log(real(json_array_get(rows, j), "ratio"));
                count++;
            }
        json_object_set_new(means, system, json_real(exp(sum / count)));
    }
    return means;
}

static bool bench_all(cw_invocation *call, const char *store, int64_t steps, json_t *rows) {
    g_autoptr(GPtrArray) paths = choose_roms(call);
    FILE *out = call->json ? stderr : stdout;
    fprintf(out, "%-32s %-6s %10s %10s %7s %9s %11s\n", "ROM (frames a second)", "system",
            "reference", cw_speed_name(call->play.speed ?: CW_SPEED_EXACT), "ratio", "identical",
            "resident MB");
    for (guint i = 0; i < paths->len; i++) {
        json_t *row = bench_rom(call, paths->pdata[i], store, steps);
        if (json_array_append_new(rows, row) != 0)
            return false;
        fprintf(out, "%-32s %-6s %10.0f %10.0f %6.2fx %9s %11" PRId64 "\n",
                cw_json_text(row, "rom"), cw_json_text(row, "system"), real(row, "reference_fps"),
                real(row, "fps"), real(row, "ratio"), cw_json_flag(row, "identical") ? "yes" : "no",
                cw_json_int(row, "resident_mb", 0));
        fflush(out);
    }
    return paths->len ||
           cw_fail(&call->error, CW_INVALID_ARGUMENT, "There is no ROM to time there.");
}

static int bench(cw_invocation *call) {
    int64_t steps = DEFAULT_STEPS;
    if (!cw_option_int(call, "steps", 1, 1000000, &steps))
        return CW_EXIT_BAD_INPUT;
    g_autofree char *store =
        g_build_filename(call->play.store ?: g_get_tmp_dir(), "cartwright-bench-XXXXXX", NULL);
    json_auto_t *rows = json_array();
    bool done = g_mkdtemp(store)
                    ? bench_all(call, store, steps, rows)
                    : cw_fail(&call->error, CW_STORE_FAILED, "Cannot make the folder %s.", store);
    rmdir(store);
    if (!done)
        return cw_exit_for_error(call);

    json_t *means = geometric_means(rows), *item;
    const char *system;
    json_object_foreach(means, system, item) {
        if (!call->json)
            printf("geometric mean, %s: %.2fx\n", system, json_real_value(item));
    }
    cw_finish(call, json_pack("{sO so}", "roms", rows, "geometric_mean", means), NULL);
    size_t i;
    json_array_foreach(rows, i, item) {
        if (!cw_json_flag(item, "identical") && call->play.speed != CW_SPEED_TURBO)
            return CW_EXIT_FAILED;
    }
    return CW_EXIT_DONE;
}

const cw_subcommand cw_bench_subcommand = {
    .name = "bench",
    .arguments = "[ROM | FOLDER]...",
    .max_arguments = INT_MAX,
    .summary =
        "Time exact speed against reference, through `serve`. A step is 24 frames, pipelined\n"
        "and journaled. Without a ROM it takes the games in $CARTWRIGHT_ROMS, or the bundled one.",
    .example = "cartwright bench game.gb game.gba --steps 2000",
    .takes = CW_TAKES_CORE | CW_TAKES_STORE,
    .options = (const cw_option[]){{"steps", "N", "how many steps to time (1000)"}, {0}},
    .run = bench,
};
