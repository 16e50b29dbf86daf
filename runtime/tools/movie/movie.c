/* The movie in memory. */
#include "runtime/tools/movie/format.h"

#include "runtime/console/clock.h"

enum {
    EIGHT_BUTTONS = 0xFF,
    TEN_BUTTONS = EIGHT_BUTTONS | CW_BUTTON_L | CW_BUTTON_R,
    ALL_BUTTONS = TEN_BUTTONS | CW_BUTTON_X | CW_BUTTON_Y,
};

#define EXTENSIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const cw_movie_system systems[] = {
    {"nes", EXTENSIONS("nes", "fds", "unf"), 2, EIGHT_BUTTONS, true, .drops_opposites = true},
    {"snes", EXTENSIONS("snes", "sfc", "smc"), 2, ALL_BUTTONS, .has_reset = true},
    {"gb", EXTENSIONS("gb", "gbc"), 1, .buttons = EIGHT_BUTTONS},
    {"gba", EXTENSIONS("gba"), 1, .buttons = TEN_BUTTONS},
    {"nds", EXTENSIONS("nds"), 1, .buttons = ALL_BUTTONS},
};

const cw_movie_system *cw_movie_system_named(const char *name) {
    static const cw_movie_system other = {.buttons = ALL_BUTTONS, .players = 2, .has_reset = true};
    for (size_t i = 0; i < G_N_ELEMENTS(systems); i++)
        if (g_strv_contains(systems[i].extensions, name))
            return &systems[i];
    return &other;
}

void cw_movie_set_system(cw_movie *movie, const char *name) {
    const char *usual = strcmp(name, "gbc") == 0 ? name : cw_movie_system_named(name)->name;
    g_strlcpy(movie->system, usual ?: name, sizeof movie->system);
    g_strcanon(movie->system, G_CSET_a_2_z G_CSET_DIGITS, '_');
}

bool cw_movie_set_core(cw_movie *movie, const char *name) {
    if (!name || !*name || name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_-")])
        return false;
    g_strlcpy(movie->core, name, sizeof movie->core);
    cw_movie_tell(movie, "emulator", "Cartwright");
    return true;
}

cw_movie *cw_movie_blank(void) {
    cw_movie *movie = g_new0(cw_movie, 1);
    movie->inputs = g_array_new(false, false, sizeof(cw_input));
    movie->players = 1;
    movie->about = json_pack("{s[] s[]}", "comments", "subtitles");
    movie->digests = json_object();
    movie->obstacles = json_array();
    movie->caveats = json_array();
    return movie;
}

cw_movie *cw_movie_new(const cw_console *console) {
    cw_movie *movie = cw_movie_blank();
    cw_movie_set_system(movie, console->rom->image.extension);
    cw_movie_set_core(movie, console->core->name);
    movie->players = MIN(console->core->players, cw_movie_system_named(movie->system)->players);
    cw_movie_tell(movie, "emulator", "Cartwright");
    cw_movie_note_rom(movie, console);
    return movie;
}

static void forget_source(cw_movie *movie) {
    g_autofree cw_movie_source *source = g_steal_pointer(&movie->source);
    if (!source)
        return;
    g_array_unref(source->log);
    json_decref(source->header);
    g_free(source->settings);
    cw_bk2_layout_free(source->layout);
}

void cw_movie_free(cw_movie *movie) {
    if (!movie)
        return;
    forget_source(movie);
    g_array_unref(movie->inputs);
    g_bytes_unref(movie->save);
    json_decref(movie->about);
    json_decref(movie->digests);
    json_decref(movie->ending);
    json_decref(movie->obstacles);
    json_decref(movie->caveats);
    g_free(movie);
}

uint16_t cw_without_opposites(uint16_t buttons) {
    static const uint16_t pairs[] = {CW_BUTTON_LEFT | CW_BUTTON_RIGHT,
                                     CW_BUTTON_UP | CW_BUTTON_DOWN};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if ((buttons & pairs[i]) == pairs[i])
            buttons ^= pairs[i];
    return buttons;
}

/* Its file and its ending no longer describe a movie whose frames change. */
static void begin_edit(cw_movie *movie) {
    forget_source(movie);
    g_clear_pointer(&movie->ending, json_decref);
}

void cw_movie_append(cw_movie *movie, const cw_input *inputs, size_t count) {
    bool drops_opposites = cw_movie_system_named(movie->system)->drops_opposites;
    begin_edit(movie);
    for (size_t i = 0; i < count; i++) {
        cw_input input = inputs[i];
        for (int player = 0; drops_opposites && player < CW_MAX_PLAYERS; player++)
            input.buttons[player] = cw_without_opposites(input.buttons[player]);
        movie->players = MAX(movie->players, input.buttons[1] ? 2 : 1);
        movie->frames += input.frames;
        cw_inputs_push(movie->inputs, input);
    }
}

void cw_movie_skip(cw_movie *movie, uint64_t frames) {
    begin_edit(movie);
    guint spent = 0;
    while (frames && spent < movie->inputs->len) {
        cw_input *input = &g_array_index(movie->inputs, cw_input, spent);
        uint32_t taken = (uint32_t)MIN(frames, input->frames);
        frames -= taken;
        movie->frames -= taken;
        input->frames -= taken;
        spent += input->frames == 0;
    }
    g_array_remove_range(movie->inputs, 0, spent);
}

static G_GNUC_PRINTF(2, 0) const
    char *add_sentence(json_t *list, const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    json_t *sentence = cw_json_string(text);
    json_array_append_new(list, sentence);
    return json_string_value(sentence);
}

void cw_movie_obstruct(cw_movie *movie, cw_reach reach, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *sentence = add_sentence(movie->obstacles, format, arguments);
    va_end(arguments);
    if (movie->source && reach > movie->source->reach) {
        movie->source->reach = reach;
        movie->source->narrows = sentence;
    }
}

void cw_movie_caution(cw_movie *movie, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_sentence(movie->caveats, format, arguments);
    va_end(arguments);
}

void cw_movie_tell(cw_movie *movie, const char *key, const char *text) {
    if (text && *text)
        cw_json_set_text(movie->about, key, text);
}

void cw_movie_add_comment(cw_movie *movie, const char *text) {
    if (*text)
        json_array_append_new(json_object_get(movie->about, "comments"), cw_json_string(text));
}

void cw_movie_add_subtitle(cw_movie *movie, int64_t frame, const char *text, const char *style) {
    json_array_append_new(json_object_get(movie->about, "subtitles"),
                          json_pack("{sI so ss*}", "frame", (json_int_t)frame, "text",
                                    cw_json_string(text), "style", style));
}

static json_int_t frames_holding(const GArray *inputs, uint16_t bit) {
    json_int_t frames = 0;
    for (guint i = 0; i < inputs->len; i++)
        if (g_array_index(inputs, cw_input, i).buttons[0] & bit)
            frames += g_array_index(inputs, cw_input, i).frames;
    return frames;
}

json_t *cw_movie_describe(const cw_movie *movie) {
    const cw_movie_source *source = movie->source;
    const GArray *log = source ? source->log : movie->inputs;
    g_autofree char *clock = movie->clock_unix ? cw_clock_format(movie->clock_unix) : NULL;
    json_t *report = json_pack(
        "{ss ss si sI sI sI sI sb sb sb ss* ss* sO sO sO}", "format",
        source ? source->format->name : "run", "system", movie->system, "players", movie->players,
        "frames", (json_int_t)(source ? source->frames : movie->frames), "console_frames",
        (json_int_t)movie->frames, "resets", frames_holding(log, CW_MOVIE_RESET), "power_cycles",
        frames_holding(log, CW_MOVIE_POWER), "battery_save", movie->save != NULL, "pal", movie->pal,
        "has_ending", movie->ending != NULL, "clock", clock, "core",
        *movie->core ? movie->core : NULL, "rom", movie->digests, "obstacles", movie->obstacles,
        "caveats", movie->caveats);
    json_object_update(report, movie->about);
    return report;
}
