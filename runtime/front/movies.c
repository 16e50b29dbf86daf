/* cartwright movie info, play and export. */
#include "runtime/console/picture.h"
#include "runtime/front/subcommands.h"
#include "runtime/tools/movie.h"
#include "runtime/tools/video.h"

enum { FRAMES_AT_ONCE = 3600 };

static cw_movie *open_movie(cw_invocation *call) {
    return cw_movie_open(call->play.store, call->arguments[0], &call->error);
}

/* A movie's text is a stranger's, and must not steer the terminal. */
static void print_line(FILE *out, const char *label, const char *text) {
    if (!text)
        return;
    fprintf(out, "%-10s", label);
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        if (!g_unichar_iscntrl(g_utf8_get_char(at)))
            fwrite(at, 1, (size_t)(g_utf8_next_char(at) - at), out);
    fputc('\n', out);
}

static void print_sentences(FILE *out, const cw_movie *movie) {
    for (size_t i = 0; i < json_array_size(movie->obstacles); i++)
        print_line(out, "obstacle", json_string_value(json_array_get(movie->obstacles, i)));
    for (size_t i = 0; i < json_array_size(movie->caveats); i++)
        print_line(out, "caveat", json_string_value(json_array_get(movie->caveats, i)));
}

static void print_info(const cw_movie *movie, const json_t *report) {
    static const char *const texts[] = {"format", "system", "game", "author", "emulator", "clock"};
    static const char *const counts[] = {"frames", "players", "resets"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        print_line(stdout, texts[i], cw_json_text(report, texts[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        printf("%-10s%" PRId64 "\n", counts[i], cw_json_int(report, counts[i], 0));
    printf("%-10s%" PRId64 "\n", "cycles", cw_json_int(report, "power_cycles", 0));
    print_line(stdout, "save", movie->save ? "its own battery save" : "none");
    const char *kind;
    json_t *digest;
    json_object_foreach(movie->digests, kind, digest) {
        print_line(stdout, kind, json_string_value(digest));
    }
    print_sentences(stdout, movie);
}

/* Checks the ROM, and adds what the movie and its console say of each other. */
static bool compare_with_rom(cw_invocation *call, cw_movie *movie, const char *path) {
    g_autoptr(cw_rom) rom = cw_rom_open(path, &call->error);
    if (!rom || !cw_movie_check_rom(movie, rom, &call->error))
        return false;
    cw_console_options options = cw_movie_console_options(movie, (cw_console_options){0});
    g_autoptr(cw_console) console = cw_console_open(rom, &options, &call->error);
    if (!console)
        return false;
    cw_movie_weigh(movie, console);
    cw_movie_note_rom(movie, console);
    return true;
}

static int info(cw_invocation *call) {
    g_autoptr(cw_movie) movie = open_movie(call);
    if (!movie || (call->arguments[1] && !compare_with_rom(call, movie, call->arguments[1])))
        return cw_exit_for_error(call);
    json_t *report = cw_movie_describe(movie);
    if (!call->json)
        print_info(movie, report);
    return cw_finish(call, report, NULL);
}

const cw_subcommand cw_movie_info_subcommand = {
    .name = "movie info",
    .arguments = "MOVIE [ROM]",
    .min_arguments = 1,
    .max_arguments = 2,
    .summary = "Say what a movie or a run holds, and what of it cannot be honoured.",
    .example = "cartwright movie info any-percent.bk2",
    .takes = CW_TAKES_STORE,
    .run = info,
};

static bool play_frames(cw_movie_cursor *cursor, cw_play *play, uint64_t end, cw_video *video,
                        cw_error *error) {
    cw_stop_on_signals(NULL, NULL);
    while (cursor->frame < end && !cw_stop_signal()) {
        uint64_t count = MIN(end - cursor->frame, video ? 1 : FRAMES_AT_ONCE);
        if (!cw_movie_play_on(cursor, play, count, error) ||
            (video && !cw_video_add(video, cw_play_screen(play), error)))
            return false;
    }
    return !video || cw_video_finish(video, error);
}

static bool write_screenshot(const cw_play *play, const char *path, int scale, cw_error *error) {
    g_autoptr(GBytes) png = cw_screen_png(cw_play_screen(play), scale);
    return cw_file_write_bytes(path, png, error);
}

static int report_playing(cw_invocation *call, const cw_movie_cursor *cursor, cw_play *play) {
    static const char *const words[][2] = {
        [CW_SYNC_UNCHECKED] = {"unchecked", "Whether it stayed in sync was not checked."},
        [CW_SYNC_HELD] = {"held", "It stayed in sync: RAM and screen end as they were recorded."},
        [CW_SYNC_LOST] = {"lost", "It lost sync: RAM or screen do not end as they were recorded."}};
    const cw_movie *movie = cursor->movie;
    cw_sync sync =
        cursor->frame == movie->frames ? cw_movie_sync(movie, play->console) : CW_SYNC_UNCHECKED;
    const char *run = play->run ? play->run->name : NULL;
    json_t *report = cw_movie_ending_of(cw_console_digests(play->console));
    json_object_update_new(report,
                           json_pack("{sI ss ss? sO sO}", "frame", (json_int_t)cursor->frame,
                                     "sync", words[sync][0], "run", run, "obstacles",
                                     movie->obstacles, "caveats", movie->caveats));
    cw_finish(call, report, "Played %" PRIu64 " of %" PRIu64 " frames%s%s. %s", cursor->frame,
              movie->frames, run ? " into the run " : "", run ?: "", words[sync][1]);
    return sync == CW_SYNC_LOST || cw_stop_signal() ? CW_EXIT_FAILED : CW_EXIT_DONE;
}

/* With --anyway, a failed check of the movie is only said. Another system is never played. */
static bool passes(cw_invocation *call, bool checked) {
    cw_error *error = &call->error;
    if (checked || error->status == CW_ROM_INVALID)
        return checked;
    if (!cw_option_flag(call, "anyway")) {
        g_strlcat(error->message, " --anyway plays it regardless.", sizeof error->message);
        return false;
    }
    if (error->status == CW_CHECKPOINT_MISMATCH)
        print_line(stderr, "obstacle", error->message);
    error->status = CW_OK;
    return true;
}

/* Nothing is recorded until the movie is known to be playable. */
static cw_play *begin_playing(cw_invocation *call, cw_movie *movie) {
    cw_error *error = &call->error;
    g_autoptr(cw_rom) rom = cw_rom_open(call->arguments[1], error);
    if (!rom || !passes(call, cw_movie_check_rom(movie, rom, error)))
        return NULL;
    cw_play_options trial = call->play;
    trial.run = NULL;
    trial.record = false;
    g_autoptr(cw_play) play = cw_movie_open_play(movie, rom, &trial, error);
    if (!play)
        return NULL;
    cw_movie_weigh(movie, play->console);
    if (!passes(call, cw_movie_check_playable(movie, error)))
        return NULL;
    print_sentences(stderr, movie);
    return call->play.record ? cw_movie_open_play(movie, rom, &call->play, error)
                             : g_steal_pointer(&play);
}

static int play_movie(cw_invocation *call) {
    const char *screenshot = cw_option_text(call, "screenshot"),
               *film = cw_option_text(call, "video");
    int64_t frames = INT64_MAX, skip = 0, scale = film ? 2 : 1;
    if (!cw_option_int(call, "frames", 1, INT64_MAX, &frames) ||
        !cw_option_int(call, "skip", 0, CW_MAX_MOVIE_FRAMES, &skip) ||
        !cw_option_int(call, "scale", 1, 8, &scale) ||
        !cw_option_applies(call, "scale", screenshot || film, "--screenshot or --video") ||
        (screenshot && !cw_check_output(call, screenshot)) ||
        (film && !cw_check_output(call, film)))
        return CW_EXIT_BAD_INPUT;
    g_autoptr(cw_movie) movie = open_movie(call);
    if (movie && skip)
        cw_movie_skip(movie, (uint64_t)skip);
    g_autoptr(cw_play) play = movie ? begin_playing(call, movie) : NULL;
    if (!play)
        return cw_exit_for_error(call);
    g_autoptr(cw_video) video =
        film ? cw_video_new(film, play->console->core->frames_per_second, (int)scale) : NULL;
    cw_movie_cursor cursor = cw_movie_cursor_at(movie, 0);
    if (!play_frames(&cursor, play, MIN((uint64_t)frames, movie->frames), video, &call->error) ||
        (screenshot && !write_screenshot(play, screenshot, (int)scale, &call->error)))
        return cw_exit_for_error(call);
    return report_playing(call, &cursor, play);
}

const cw_subcommand cw_movie_play_subcommand = {
    .name = "movie play",
    .arguments = "MOVIE ROM",
    .min_arguments = 2,
    .max_arguments = 2,
    .summary = "Play a movie from power-on into a new run, from which a program can play on.",
    .example = "cartwright movie play any-percent.fm2 game.nes --run any --screenshot end.png",
    .takes = CW_BOOTS | CW_TAKES_FORCE,
    .options =
        (const cw_option[]){{"frames", "N", "stop after this many frames"},
                            {"skip", "N", "leave out the first frames, such as those of a BIOS"},
                            {"anyway", NULL, "play despite obstacles, or another ROM hash"},
                            {"screenshot", "FILE", "write the last frame as a PNG"},
                            {"video", "FILE", "write a video or a GIF, through ffmpeg"},
                            {"scale", "N", "how much to enlarge them (1, or 2 with a video)"},
                            {0}},
    .run = play_movie,
};

static int export_movie(cw_invocation *call) {
    const char *file = call->arguments[1], *rom = cw_option_text(call, "rom");
    g_autoptr(cw_movie) movie = cw_check_output(call, file) ? open_movie(call) : NULL;
    if (!movie || (rom && !compare_with_rom(call, movie, rom)) ||
        !cw_movie_write(movie, file, &call->error))
        return cw_exit_for_error(call);
    g_autoptr(cw_movie) written = cw_movie_read(file, &call->error);
    if (!written)
        return cw_exit_for_error(call);
    if (!movie->source && !json_object_get(movie->digests, "sha1"))
        print_line(
            stderr, "caveat",
            "The run's ROM has moved. Give --rom, so that other emulators can check theirs.");
    json_t *report = cw_movie_describe(written);
    if (strcmp(cw_json_text(report, "format"), "gbmv") == 0 && !movie->bios)
        print_line(stderr, "caveat",
                   "GBAHawk always runs the BIOS first, and this movie has no frames for it.");
    cw_json_set_text(report, "file", file);
    return cw_finish(call, report, "Wrote %" PRId64 " frames to %s.",
                     cw_json_int(report, "frames", 0), file);
}

const cw_subcommand cw_movie_export_subcommand = {
    .name = "movie export",
    .arguments = "RUN|MOVIE FILE",
    .min_arguments = 2,
    .max_arguments = 2,
    .summary = "Write a run or a movie as .fm2, .bk2 or .gbmv, by the file's extension.",
    .example = "cartwright movie export marathon marathon.bk2",
    .takes = CW_TAKES_STORE | CW_TAKES_FORCE,
    .options = (const cw_option[]){{"rom", "FILE", "the ROM, to give the movie its hash"}, {0}},
    .run = export_movie,
};
