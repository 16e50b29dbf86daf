/* Playing a movie on a console, or into a run. */
#include "runtime/tools/movie/format.h"

#include "runtime/console/clock.h"

#include <unistd.h>

/* Of one journal entry, and so the most that an interrupt waits for. */
enum { ENTRY_FRAMES = 3600 };

bool cw_movie_check_playable(const cw_movie *movie, cw_error *error) {
    g_autoptr(GString) sentences = g_string_new("");
    for (size_t i = 0; i < json_array_size(movie->obstacles); i++)
        g_string_append_printf(sentences, " %s",
                               json_string_value(json_array_get(movie->obstacles, i)));
    return sentences->len == 0 ||
           cw_fail(error, CW_INVALID_ARGUMENT, "The movie cannot be played as it was recorded.%s",
                   sentences->str);
}

cw_console_options cw_movie_console_options(const cw_movie *movie, cw_console_options options) {
    options.core = options.core ?: *movie->core ? movie->core : NULL;
    options.clock_unix = options.clock_unix ?: movie->clock_unix;
    options.save = options.save ?: movie->save;
    return options;
}

/* A play takes its battery save from a file. The caller deletes this one. */
static char *write_save(GBytes *save, cw_error *error) {
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "cartwright-XXXXXX.sav", NULL);
    close(g_mkstemp(path));
    return cw_file_write_bytes(path, save, error) ? g_steal_pointer(&path) : NULL;
}

cw_play *cw_movie_open_play(const cw_movie *movie, cw_rom *rom, const cw_play_options *options,
                            cw_error *error) {
    g_autofree char *stored = options->run ? cw_run_path(options->store, options->run) : NULL;
    if (stored && g_file_test(stored, G_FILE_TEST_EXISTS)) {
        cw_error_set(error, CW_INVALID_ARGUMENT,
                     "There is a run \"%s\" already. A movie begins a new one.", options->run);
        return NULL;
    }
    cw_play_options start = *options;
    g_autofree char *save = NULL;
    if (movie->save && !start.save && !start.start &&
        !(start.save = save = write_save(movie->save, error)))
        return NULL;
    g_autofree char *clock = movie->clock_unix ? cw_clock_format(movie->clock_unix) : NULL;
    start.clock = start.clock ?: start.start ? NULL : clock;
    start.core = cw_movie_console_options(movie, (cw_console_options){.core = start.core}).core;
    cw_play *play = cw_play_open(rom, &start, error);
    if (save)
        unlink(save);
    return play;
}

/* What playing does to a console, or to a play. */
typedef struct player {
    bool (*run)(void *target, const cw_input *inputs, size_t count, cw_error *error);
    bool (*power_cycle)(void *target, cw_error *error);
} player;

static bool run_with(const player *how, void *target, const cw_input *inputs, size_t count,
                     cw_error *error) {
    for (size_t i = 0; i < count; i++) {
        size_t plain = i;
        while (i < count && !(inputs[i].buttons[0] & CW_MOVIE_POWER))
            i++;
        if (i > plain && !how->run(target, inputs + plain, i - plain, error))
            return false;
        for (uint32_t frame = 0; i < count && frame < inputs[i].frames; frame++) {
            cw_input one = {{inputs[i].buttons[0] & ~CW_MOVIE_POWER, inputs[i].buttons[1]}, 1};
            if (!how->power_cycle(target, error) || !how->run(target, &one, 1, error))
                return false;
        }
    }
    return true;
}

static bool run_console(void *console, const cw_input *inputs, size_t count, cw_error *error) {
    return cw_console_run(console, inputs, count, error);
}

static bool cycle_console(void *console, cw_error *error) {
    return cw_console_reset(console, error);
}

bool cw_movie_run(cw_console *console, const cw_input *inputs, size_t count, cw_error *error) {
    return run_with(&(player){run_console, cycle_console}, console, inputs, count, error);
}

static bool run_play(void *play, const cw_input *inputs, size_t count, cw_error *error) {
    return cw_play_run(play, CW_MOVIE_METHOD, inputs, count, error);
}

static bool cycle_play(void *play, cw_error *error) {
    cw_deed deed = {.method = "reset", .params = "{}", .result = "{}"};
    return cw_play_begin(play, error) && cw_play_reset(play, error) &&
           cw_play_record(play, &deed, error);
}

cw_movie_cursor cw_movie_cursor_at(const cw_movie *movie, uint64_t frame) {
    cw_movie_cursor cursor = {.movie = movie, .frame = MIN(frame, movie->frames)};
    for (frame = cursor.frame; frame; cursor.input++) {
        uint32_t length = g_array_index(movie->inputs, cw_input, cursor.input).frames;
        if (frame < length)
            break;
        frame -= length;
    }
    cursor.within = (uint32_t)frame;
    return cursor;
}

bool cw_movie_play_on(cw_movie_cursor *cursor, cw_play *play, uint64_t count, cw_error *error) {
    count = MIN(count, cursor->movie->frames - cursor->frame);
    while (count) {
        cw_input inputs[ENTRY_FRAMES];
        size_t taken = 0;
        for (uint32_t room = (uint32_t)MIN(count, ENTRY_FRAMES); room; taken++) {
            cw_input input = g_array_index(cursor->movie->inputs, cw_input, cursor->input);
            uint32_t left = input.frames - cursor->within;
            input.frames = MIN(left, room);
            inputs[taken] = input;
            cursor->input += input.frames == left;
            cursor->within = input.frames == left ? 0 : cursor->within + input.frames;
            cursor->frame += input.frames;
            room -= input.frames;
            count -= input.frames;
        }
        if (!run_with(&(player){run_play, cycle_play}, play, inputs, taken, error))
            return false;
    }
    return true;
}

bool cw_movie_play(const cw_movie *movie, cw_play *play, uint64_t first, uint64_t count,
                   cw_error *error) {
    cw_movie_cursor cursor = cw_movie_cursor_at(movie, first);
    return cw_movie_play_on(&cursor, play, count, error);
}

json_t *cw_movie_ending_of(const cw_digests *digests) {
    char ram[CW_DIGEST_HEX_SIZE], screen[CW_DIGEST_HEX_SIZE];
    cw_hex(digests->ram, CW_DIGEST_SIZE, ram);
    cw_hex(digests->screen, CW_DIGEST_SIZE, screen);
    return json_pack("{ss ss}", "ram", ram, "screen", screen);
}

void cw_movie_note_ending(cw_movie *movie, cw_console *console) {
    json_decref(movie->ending);
    movie->ending = cw_movie_ending_of(cw_console_digests(console));
}

cw_sync cw_movie_sync(const cw_movie *movie, cw_console *console) {
    if (!movie->ending || strcmp(movie->core, console->core->name) != 0)
        return CW_SYNC_UNCHECKED;
    json_auto_t *ending = cw_movie_ending_of(cw_console_digests(console));
    return json_equal(ending, movie->ending) ? CW_SYNC_HELD : CW_SYNC_LOST;
}
