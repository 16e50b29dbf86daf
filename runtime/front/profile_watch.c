/* cartwright profile watch: play in the terminal, beside the live fields of a draft. */
#include "runtime/commands/command.h"
#include "runtime/console/picture.h"
#include "runtime/front/subcommands.h"
#include "runtime/tools/steps.h"
#include "runtime/tools/terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

/* A terminal does not say when a key is released, so each press holds for a while. */
enum { HOLD_FRAMES = 10, FRAMES_PER_DRAWING = 2, RELOAD_US = 200000 };

#define KEYS                                                                                       \
    "arrows move, x A, z B, a L, s R\nenter start, backspace select\n"                             \
    "space pause, . one frame, q quit\np picture, c checkpoint"

typedef struct watching {
    cw_play *play;
    const char *dir;
    cw_profile *profile; /* NULL while it does not load */
    cw_error fault;      /* why */
    char *stamp;         /* of the files that it was loaded from */
    GArray *steps;       /* of cw_step: all that was played */
    int held[CW_BUTTON_COUNT];
    int due_frames; /* while paused */
    bool paused, quit;
    char notice[sizeof(cw_error)];
} watching;

static char *stamp_of(const char *dir) {
    GString *stamp = g_string_new("");
    g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        struct stat status;
        if (stat(path, &status) == 0)
            g_string_append_printf(stamp, "%s %jd %jd.%ld\n", name, (intmax_t)status.st_size,
                                   (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    }
    return g_string_free(stamp, false);
}

static void reload_if_saved(watching *job) {
    g_autofree char *before = job->stamp;
    job->stamp = stamp_of(job->dir);
    if (g_strcmp0(before, job->stamp) == 0)
        return;
    const cw_console *console = job->play->console;
    cw_profile_free(job->profile);
    job->profile = cw_profile_load(job->dir, console->rom, &job->fault);
    if (job->profile && !cw_profile_declare(job->profile, &console->memory, &job->fault))
        g_clear_pointer(&job->profile, cw_profile_free);
}

static void append_values(GString *text, const char *path, json_t *value) {
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member) {
        g_autofree char *inner = g_strconcat(path, *path ? "." : "", key, NULL);
        append_values(text, inner, member);
    }
    if (json_is_object(value))
        return;
    g_string_append_printf(text, "%s = ", path);
    cw_json_append(text, value);
    g_string_append_c(text, '\n');
}

static void describe_profile(GString *text, cw_profile *profile, const cw_memory *memory) {
    json_auto_t *scene = cw_scene_observe(profile, memory);
    json_auto_t *values = json_object();
    json_auto_t *in_transition = json_array();
    g_string_append_printf(text, "%s%s\n",
                           cw_json_text(scene, "profile_error") ?: cw_json_text(scene, "mode"),
                           cw_json_flag(scene, "input_ready") ? ", input ready" : "");
    cw_error error;
    if (!cw_profile_dump_fields(profile, memory, NULL, true, values, in_transition, &error))
        g_string_append_printf(text, "%s\n", error.message);
    append_values(text, "", values);
    g_autofree char *names = cw_json_join(in_transition, NULL);
    if (*names)
        g_string_append_printf(text, "not valid now: %s\n", names);
}

static void draw(const watching *job, GString *shown) {
    const cw_console *console = job->play->console;
    g_autoptr(GString) text = g_string_new(KEYS), drawing = g_string_new("");
    g_string_append_printf(text, "\nframe %" PRIu64 "%s\n%s\n", console->frame,
                           job->paused ? ", paused" : "", job->notice);
    if (job->profile)
        describe_profile(text, job->profile, &console->memory);
    else
        g_string_append(text, job->fault.message);
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    cw_terminal_draw(drawing, console->memory.screen, text->str, size.ws_col ?: 80,
                     size.ws_row ?: 24);
    if (!g_string_equal(drawing, shown))
        fputs(g_string_assign(shown, drawing->str)->str, stderr);
}

static void save_picture(watching *job) {
    g_autofree char *path = NULL;
    for (int number = 1; !path || g_file_test(path, G_FILE_TEST_EXISTS); number++) {
        g_free(path);
        path = g_strdup_printf("frame-%d.png", number);
    }
    g_autoptr(GBytes) png = cw_screen_png(job->play->console->memory.screen, 1);
    cw_error error;
    bool saved = cw_file_write_bytes(path, png, &error);
    g_snprintf(job->notice, sizeof job->notice, "%s%s", saved ? "Wrote " : "",
               saved ? path : error.message);
}

static void save_checkpoint(watching *job) {
    cw_error error;
    json_auto_t *made = cw_command_call(job->play, &(cw_request){.method = "checkpoint"}, &error);
    if (error.status == CW_OK)
        g_snprintf(job->notice, sizeof job->notice, "%s in the run %s", cw_json_text(made, "id"),
                   job->play->run->name);
    else
        g_strlcpy(job->notice, error.message, sizeof job->notice);
}

static void press(watching *job, uint16_t button) {
    enum { PAD = CW_BUTTON_RIGHT | CW_BUTTON_LEFT | CW_BUTTON_UP | CW_BUTTON_DOWN };
    for (int i = 0; i < CW_BUTTON_COUNT; i++)
        if ((button & cw_play_buttons(job->play)) == 1 << i)
            job->held[i] = HOLD_FRAMES;
        else if (button & PAD && PAD & 1 << i)
            job->held[i] = 0;
}

/* Returns how many bytes the key took. */
static size_t take_key(watching *job, const char *keys) {
    static const char letters[] = "xz\177\nas", arrows[] = "ABCD";
    static const uint16_t by_letter[] = {CW_BUTTON_A,     CW_BUTTON_B, CW_BUTTON_SELECT,
                                         CW_BUTTON_START, CW_BUTTON_L, CW_BUTTON_R};
    static const uint16_t by_arrow[] = {CW_BUTTON_UP, CW_BUTTON_DOWN, CW_BUTTON_RIGHT,
                                        CW_BUTTON_LEFT};
    if (keys[0] == '\033' && (keys[1] == '[' || keys[1] == 'O')) {
        size_t last = 2 + strspn(keys + 2, G_CSET_DIGITS ";");
        if (keys[last] && strchr(arrows, keys[last]))
            press(job, by_arrow[keys[last] - 'A']);
        return last + (keys[last] != '\0');
    }
    char key = g_ascii_tolower(*keys);
    if (strchr(letters, key))
        press(job, by_letter[strchr(letters, key) - letters]);
    else if (key == 'p')
        save_picture(job);
    else if (key == 'c')
        save_checkpoint(job);
    job->paused = key == '.' || job->paused != (key == ' ');
    job->due_frames += key == '.';
    job->quit |= key == 'q';
    return 1;
}

static void read_keys_until(watching *job, int64_t deadline_us) {
    struct pollfd terminal = {STDIN_FILENO, POLLIN, 0};
    do {
        if (poll(&terminal, 1, (int)MAX((deadline_us - g_get_monotonic_time() + 999) / 1000, 0)) <=
            0)
            return;
        char keys[256] = "";
        job->quit |= read(STDIN_FILENO, keys, sizeof keys - 1) <= 0;
        for (const char *at = keys; *at;)
            at += take_key(job, at);
    } while (!job->quit && g_get_monotonic_time() < deadline_us);
}

static bool play_frames(watching *job, cw_error *error) {
    cw_input inputs[FRAMES_PER_DRAWING] = {0};
    size_t count = job->paused ? MIN(job->due_frames, FRAMES_PER_DRAWING) : FRAMES_PER_DRAWING;
    job->due_frames = MAX(job->due_frames - (int)count, 0);
    for (cw_input *input = inputs; input < inputs + count; input++) {
        input->frames = 1;
        for (int i = 0; i < CW_BUTTON_COUNT; i++)
            if (job->held[i] && job->held[i]--)
                input->buttons[0] |= 1 << i;
        cw_steps_add_frame(job->steps, input->buttons[0]);
    }
    return !count || cw_play_step(job->play, inputs, count, error);
}

static bool play_on(watching *job, cw_error *error) {
    g_autoptr(GString) shown = g_string_new("");
    int64_t pace_us =
        FRAMES_PER_DRAWING * G_USEC_PER_SEC / job->play->console->core->frames_per_second;
    for (int64_t reload_us = 0; !job->quit && !cw_stop_signal();) {
        int64_t now_us = g_get_monotonic_time();
        if (now_us >= reload_us) {
            reload_if_saved(job);
            reload_us = now_us + RELOAD_US;
        }
        if (!play_frames(job, error))
            return false;
        draw(job, shown);
        read_keys_until(job, now_us + pace_us);
    }
    return true;
}

static bool play_in_terminal(watching *job, cw_error *error) {
    struct termios usual;
    if (tcgetattr(STDIN_FILENO, &usual) != 0 || !isatty(STDERR_FILENO))
        return cw_fail(
            error, CW_INVALID_ARGUMENT,
            "profile watch needs a terminal. A script can use `observe fields` under --draft.");
    struct termios raw = usual;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_cc[VSUSP] = _POSIX_VDISABLE;
    cw_stop_on_signals(NULL, NULL);
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    fputs("\033[?1049h\033[?25l", stderr); /* a screen of its own, without the cursor */
    bool played = play_on(job, error);
    fputs("\033[?25h\033[?1049l", stderr);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
    return played;
}

static bool play_opening(watching *job, const char *line, cw_error *error) {
    bool played = cw_steps_parse(line, cw_play_buttons(job->play), job->steps, error);
    for (guint i = 0; played && i < job->steps->len; i++) {
        cw_step step = g_array_index(job->steps, cw_step, i);
        played =
            (!step.hold_frames ||
             cw_play_step(job->play, &(cw_input){{step.buttons}, step.hold_frames}, 1, error)) &&
            (!step.settle_frames ||
             cw_play_step(job->play, &(cw_input){.frames = step.settle_frames}, 1, error));
    }
    return played;
}

static int watch(cw_invocation *call) {
    call->play.record = call->play.run;
    call->play.profile = call->arguments[0];
    call->play.draft = true;
    g_autoptr(cw_play) play = cw_open_play(call, call->arguments[1]);
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(cw_step));
    watching job = {.play = play,
                    .dir = call->arguments[0],
                    .steps = steps,
                    .paused = cw_option_flag(call, "paused")};
    bool played = play && play_opening(&job, cw_option_text(call, "play") ?: "", &call->error) &&
                  play_in_terminal(&job, &call->error);
    cw_profile_free(job.profile);
    g_free(job.stamp);
    if (!played)
        return cw_exit_for_error(call);
    g_autofree char *line = cw_steps_format(steps);
    return cw_finish(call,
                     json_pack("{ss so}", "steps", line, "run",
                               cw_json_string(play->run ? play->run->name : NULL)),
                     "%s", line);
}

const cw_subcommand cw_profile_watch_subcommand = {
    .name = "profile watch",
    .arguments = "DIR ROM",
    .min_arguments = 2,
    .max_arguments = 2,
    .summary = "Play in the terminal, beside the live fields. The profile is loaded again when it "
               "is saved. At the end it prints the steps played.\n\n" KEYS,
    .example = "cartwright profile watch game game.gb --play 'wait 300; press start'",
    .takes = CW_BOOTS & ~CW_TAKES_PROFILE,
    .options = (const cw_option[]){{"play", "STEPS", "play these first"},
                                   {"paused", NULL, "begin paused"},
                                   {0}},
    .run = watch,
};
