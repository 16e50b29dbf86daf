/* BizHawk's .bk2, and the .gbmv of its offshoot GBAHawk: a zip archive of a header, the core's
 * settings, comments, subtitles, the input log and, perhaps, a battery save or a savestate. */
#include "runtime/tools/movie/format.h"

#include "runtime/console/clock.h"

static const char HEADER[] = "Header.txt", LOG[] = "Input Log.txt",
                  SETTINGS[] = "SyncSettings.json", COMMENTS[] = "Comments.txt",
                  SUBTITLES[] = "Subtitles.txt", SAVE[] = "MovieSaveRam.bin", STATE[] = "Core.bin";

enum { DAY_SECONDS = 24 * 60 * 60, SUBTITLE_WORDS = 6 };

#define PAD(p) p "Up|" p "Down|" p "Left|" p "Right|" p "Start|" p "Select|" p "B|" p "A|"
#define SNES_PAD(p)                                                                                \
    p "Up|" p "Down|" p "Left|" p "Right|" p "Select|" p "Start|" p "Y|" p "B|" p "X|" p "A|" p    \
      "L|" p "R|"
#define TYPE(name) "BizHawk.Emulation.Cores." name ", BizHawk.Emulation.Cores"

/* What we write a movie for. */
static const struct target {
    const cw_movie_format *format;
    const char *system, *platform, *core, *settings_type, *key;
} targets[] = {
    {&cw_bk2_format, "nes", "NES", "NesHawk", TYPE("Nintendo.NES.NES+NESSyncSettings"),
     "#Power|Reset|#" PAD("P1 ") "#" PAD("P2 ")},
    {&cw_bk2_format, "snes", "SNES", "BSNES", TYPE("Nintendo.SNES.LibsnesCore+SnesSyncSettings"),
     "#Reset|Power|#" SNES_PAD("P1 ") "#" SNES_PAD("P2 ")},
    {&cw_bk2_format, "gb", "GB", "Gambatte", TYPE("Nintendo.Gameboy.Gameboy+GambatteSyncSettings"),
     "#" PAD("") "Power|"},
    {&cw_bk2_format, "gba", "GBA", "mGBA", TYPE("Nintendo.GBA.MGBAHawk+SyncSettings"),
     "#" PAD("") "L|R|Power|"},
    {&cw_bk2_format, "nds", "NDS", "MelonDS", TYPE("Consoles.Nintendo.NDS.NDS+NDSSyncSettings"),
     "#" PAD("") "Y|X|L|R|Power|"},
    {&cw_gbmv_format, "gba", "GBA", "GBAHawk", TYPE("Nintendo.GBA.GBAHawk+GBASyncSettings"),
     "#" PAD("P1 ") "P1 L|P1 R|P1 Power|"},
};

static const struct target *target_of(const cw_movie_format *format, const cw_movie *movie) {
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (targets[i].format == format &&
            g_strcmp0(targets[i].system, cw_movie_system_named(movie->system)->name) == 0)
            return &targets[i];
    return NULL;
}

/* Versions differ in the extensions of members, and a project has a folder of other takes. */
const char *cw_bk2_member(const char *path) {
    static const char *const members[] = {HEADER, LOG, SETTINGS, COMMENTS, SUBTITLES, SAVE, STATE};
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    size_t stem = strcspn(name, ".");
    for (size_t i = 0; i < G_N_ELEMENTS(members) && !strstr(path, "Branches/"); i++)
        if (stem == strcspn(members[i], ".") && g_ascii_strncasecmp(name, members[i], stem) == 0)
            return members[i];
    return NULL;
}

/* ---- Reading ---- */

typedef void line_reader(cw_movie *movie, const char *key, const char *value);

static void read_key(cw_movie *movie, const char *key, const char *value) {
    if (g_ascii_isalpha(*key))
        cw_json_set_text(movie->source->header, key, value);
}

static void read_comment(cw_movie *movie, const char *key, const char *value) {
    g_autofree char *line = g_strconcat(key, *value ? " " : "", value, NULL);
    cw_movie_add_comment(movie, line);
}

/* "subtitle frame x y duration colour text" */
static void read_subtitle(cw_movie *movie, const char *key, const char *value) {
    g_auto(GStrv) words = g_strsplit(value, " ", SUBTITLE_WORDS);
    if (strcmp(key, "subtitle") != 0 || g_strv_length(words) != SUBTITLE_WORDS)
        return;
    g_autofree char *style = g_strjoin(" ", words[1], words[2], words[3], words[4], NULL);
    cw_movie_add_subtitle(movie, g_ascii_strtoll(words[0], NULL, 10), words[5], style);
}

static bool read_lines(cw_movie *movie, GBytes *member, line_reader *read, cw_error *error) {
    if (!member)
        return true;
    g_autoptr(GBytes) text = cw_movie_text(member);
    size_t count = 0;
    for (cw_lines lines = cw_lines_of(text); cw_lines_next(&lines);) {
        const char *value;
        g_autofree char *key = cw_lines_key(&lines, &value);
        if (!cw_lines_check_count(++count, error))
            return false;
        read(movie, key, value);
    }
    return true;
}

static bool is_set(const json_t *header, const char *key) {
    const char *value = cw_json_text(header, key) ?: "";
    return strcmp(value, "1") == 0 || g_ascii_strcasecmp(value, "true") == 0;
}

static void read_system(cw_movie *movie, const json_t *header) {
    g_autofree char *platform = g_ascii_strdown(cw_json_text(header, "Platform"), -1);
    bool is_super = strcmp(platform, "sgb") == 0 || is_set(header, "IsSGBMode") ||
                    g_strcmp0(cw_json_text(header, "BoardName"), "SGB") == 0;
    bool is_colour = strcmp(platform, "gb") == 0 && is_set(header, "IsCGBMode");
    cw_movie_set_system(movie, is_super ? "gb" : is_colour ? "gbc" : platform);
    if (is_super)
        cw_movie_obstruct(movie, CW_ITS_FORMAT, "It was recorded on a Super Game Boy.");
}

/* "SHA1" holds whatever the emulator's list of games has, which its length tells. */
static bool read_digest(cw_movie *movie, const char *text, cw_error *error) {
    g_autofree char *hex = g_ascii_strdown(strchr(text, ':') ? strchr(text, ':') + 1 : text, -1);
    size_t length = strlen(hex);
    const char *kind = length == 64   ? "sha256"
                       : length == 40 ? "sha1"
                       : length == 32 ? "md5"
                       : length == 8  ? "crc32"
                                      : NULL;
    if (kind && strspn(hex, G_CSET_DIGITS "abcdef") == length)
        cw_json_set_text(movie->digests, kind, hex);
    else if (length && strcmp(hex, "n/a") != 0)
        return cw_movie_refuse(error, "its ROM digest \"%.70s\" is not one", text);
    return true;
}

static bool follow_header(cw_movie *movie, const json_t *header, cw_error *error) {
    if (!*(cw_json_text(header, "Platform") ?: ""))
        return cw_movie_refuse(error, "its %s names no Platform", HEADER);
    const char *core = cw_json_text(header, "Core");
    bool is_gbmv = g_str_has_prefix(cw_json_text(header, "MovieVersion") ?: "", "GBAHawk");
    movie->source->format = is_gbmv ? &cw_gbmv_format : &cw_bk2_format;
    read_system(movie, header);
    movie->pal = is_set(header, "PAL");
    g_autofree char *emulator =
        is_gbmv ? g_strdup("GBAHawk") : g_strconcat("BizHawk", core ? " with " : "", core, NULL);
    cw_movie_tell(movie, "emulator", emulator);
    cw_movie_tell(movie, "game", cw_json_text(header, "GameName"));
    cw_movie_tell(movie, "author", cw_json_text(header, "Author"));
    cw_json_set_int(movie->about, "rerecords",
                    g_ascii_strtoll(cw_json_text(header, "rerecordCount") ?: "0", NULL, 10));
    static const char *const digest_keys[] = {"SHA1", "SHA256", "MD5", "CRC32"};
    for (size_t i = 0; i < G_N_ELEMENTS(digest_keys); i++)
        if (!read_digest(movie, cw_json_text(header, digest_keys[i]) ?: "", error))
            return false;
    return true;
}

/* A Game Boy's clock is a count of seconds, of which a console here starts with less than a day. */
static void read_clock(cw_movie *movie, const json_t *settings) {
    const char *date =
        cw_json_text(settings, "RTCInitialTime") ?: cw_json_text(settings, "InitialTime");
    const json_t *seconds = json_object_get(settings, "InitialTime");
    int64_t counted = json_is_number(seconds) ? CLAMP(json_number_value(seconds), -1, 1e18) : -1;
    if (date)
        cw_clock_parse(date, &movie->clock_unix, NULL);
    else if (counted >= 0 && !movie->save)
        movie->clock_unix = CW_CLOCK_FIRST + counted % DAY_SECONDS;
    if (counted >= DAY_SECONDS)
        cw_movie_caution(movie, "Its cartridge clock had counted days, and has not here.");
}

static bool boots_bios(const cw_movie *movie, const json_t *settings) {
    static const char *const always[] = {"GBAHawk", "GBHawk", "SubGBHawk", "SameBoy", NULL};
    return movie->source->format == &cw_gbmv_format ||
           g_strv_contains(always, cw_json_text(movie->source->header, "Core") ?: "") ||
           cw_json_flag(settings, "EnableBIOS") ||
           json_is_false(json_object_get(settings, "SkipBios")) ||
           json_is_false(json_object_get(settings, "SkipFirmware"));
}

static bool read_settings(cw_movie *movie, GBytes *member, cw_error *error) {
    g_autoptr(GBytes) text = member ? cw_movie_text(member) : g_bytes_new(NULL, 0);
    cw_lines lines = cw_lines_of(text);
    json_auto_t *whole = NULL;
    if (cw_lines_next(&lines)) {
        size_t size = (size_t)(lines.stop - lines.text);
        if (size > CW_MIB || !(whole = json_loadb(lines.text, size, JSON_DECODE_ANY, NULL)))
            return cw_movie_refuse(error, "its %s is not JSON of at most 1 MiB", SETTINGS);
        movie->source->settings = g_strchomp(g_strndup(lines.text, size));
    }
    const json_t *settings = json_object_get(whole, "o");
    movie->bios = boots_bios(movie, settings);
    read_clock(movie, settings);
    enum { FRAMES_OF_ANY_LENGTH = 2 };
    if (g_str_has_prefix(cw_json_text(movie->source->header, "Core") ?: "", "Sub") ||
        cw_json_int(settings, "FrameLength", 0) == FRAMES_OF_ANY_LENGTH)
        cw_movie_obstruct(
            movie, CW_ITS_FORMAT,
            "Its lines are parts of frames, and input changes only between frames here.");
    if (cw_json_flag(settings, "UseDSi"))
        cw_movie_obstruct(movie, CW_ITS_FORMAT, "It was recorded on a DSi.");
    return true;
}

static bool read_start(cw_movie *movie, GHashTable *members, cw_error *error) {
    const json_t *header = movie->source->header;
    if (is_set(header, "StartsFromSavestate") || g_hash_table_contains(members, STATE))
        cw_movie_obstruct(movie, CW_NO_FORMAT, "It starts from another emulator's savestate.");
    GBytes *packed = g_hash_table_lookup(members, SAVE);
    if (!is_set(header, "StartsFromSaveRam"))
        return true;
    if (!packed)
        return cw_movie_refuse(error, "it starts from a battery save, but holds no %s", SAVE);
    g_autoptr(GBytes) save = cw_movie_inflate(packed, error);
    if (save && g_bytes_get_size(save) == 0) /* which is no save, and is not written again */
        json_object_del(movie->source->header, "StartsFromSaveRam");
    return save &&
           cw_movie_take_save(movie, g_bytes_get_data(save, NULL), g_bytes_get_size(save), error);
}

bool cw_bk2_read(cw_movie *movie, GHashTable *members, cw_error *error) {
    GBytes *header = g_hash_table_lookup(members, HEADER), *log = g_hash_table_lookup(members, LOG);
    if (!header || !log)
        return cw_movie_refuse(error, "the archive holds no \"%s\"", log ? HEADER : LOG);
    if (!read_lines(movie, header, read_key, error) ||
        !read_lines(movie, g_hash_table_lookup(members, COMMENTS), read_comment, error) ||
        !read_lines(movie, g_hash_table_lookup(members, SUBTITLES), read_subtitle, error) ||
        !follow_header(movie, movie->source->header, error) || !read_start(movie, members, error) ||
        !read_settings(movie, g_hash_table_lookup(members, SETTINGS), error))
        return false;
    const struct target *target = target_of(movie->source->format, movie);
    g_autoptr(GBytes) text = cw_movie_text(log);
    return cw_bk2_log_read(movie, text, target ? target->key : "", error);
}

/* ---- Writing ---- */

static json_t *new_header(const cw_movie *movie, const struct target *target) {
    const json_t *about = movie->about;
    return json_pack("{ss ss ss ss* ss* sI ss* ss* ss*}", "MovieVersion",
                     target->format == &cw_gbmv_format ? "GBAHawk v1.0.0" : "BizHawk v2.0.0",
                     "Platform", target->platform, "Core", target->core, "Author",
                     cw_json_text(about, "author"), "GameName", cw_json_text(about, "game"),
                     "rerecordCount", (json_int_t)cw_json_int(about, "rerecords", 0), "IsCGBMode",
                     strcmp(movie->system, "gbc") == 0 ? "1" : NULL, "PAL", movie->pal ? "1" : NULL,
                     "StartsFromSaveRam", movie->save ? "True" : NULL);
}

static GString *header_text(const cw_movie_draft *draft, const struct target *target) {
    json_auto_t *header =
        draft->source ? json_copy(draft->source->header) : new_header(draft->movie, target);
    const char *sha1 = cw_json_text(draft->movie->digests, "sha1") ?: "";
    if (strlen(sha1) == 40 && !json_object_get(header, "SHA1")) {
        g_autofree char *upper = g_ascii_strup(sha1, -1);
        cw_json_set_text(header, "SHA1", upper);
    }
    GString *text = g_string_new("");
    cw_append_header(text, header);
    return text;
}

/* Only what differs from the core's own defaults. */
static json_t *new_settings(const cw_movie *movie, const struct target *target) {
    int64_t clock = movie->clock_unix ?: cw_clock_of_save(movie->save);
    g_autofree char *date = g_strchomp(g_strdelimit(cw_clock_format(clock), "Z", ' '));
    if (strcmp(target->system, "nes") == 0)
        return json_pack("{si s{ss ss}}", "RegionOverride", movie->pal ? 2 : 0, "Controls",
                         "NesLeftPort", "ControllerNES", "NesRightPort",
                         movie->players > 1 ? "ControllerNES" : "UnpluggedNES");
    if (strcmp(target->system, "gb") == 0)
        return json_pack("{sb si sb sI}", "EnableBIOS", movie->bios, "ConsoleMode",
                         strcmp(movie->system, "gbc") == 0 ? 2 : 1, "RealTimeRTC", false,
                         "InitialTime", (json_int_t)(clock % DAY_SECONDS));
    if (target->format == &cw_gbmv_format)
        return json_pack("{ss}", "RTCInitialTime", date);
    if (strcmp(target->system, "gba") == 0)
        return json_pack("{sb sb ss}", "SkipBios", !movie->bios, "RTCUseRealTime", false,
                         "RTCInitialTime", date);
    if (strcmp(target->system, "nds") == 0)
        return json_pack("{sb ss}", "UseRealTime", false, "InitialTime", date);
    return json_object();
}

static GString *settings_text(const cw_movie_draft *draft, const struct target *target) {
    GString *text = g_string_new(draft->source ? draft->source->settings : "");
    if (!draft->source) {
        json_auto_t *whole = json_pack("{s{ss}}", "o", "$type", target->settings_type);
        json_object_update_new(json_object_get(whole, "o"), new_settings(draft->movie, target));
        cw_json_append(text, whole);
    }
    return g_string_append_c(text, '\n');
}

/* A movie for one player has no columns for a second. */
static GString *log_text(const cw_movie_draft *draft, const struct target *target) {
    g_autofree char *key = g_strdup(target ? target->key : "");
    char *second = strstr(key, "#P2");
    if (second && draft->movie->players == 1)
        *second = '\0';
    return cw_bk2_log_write(draft, key);
}

static GBytes *write_bk2(const cw_movie_draft *draft, cw_error *error) {
    const cw_movie *movie = draft->movie;
    const struct target *target = target_of(draft->format, movie);
    if (!target && !draft->source) {
        cw_error_set(error, CW_INVALID_ARGUMENT, "A movie of the system %s is not written as .%s.",
                     movie->system, draft->format->name);
        return NULL;
    }
    g_autoptr(GString) header = header_text(draft, target), settings = settings_text(draft, target),
                       log = log_text(draft, target), comments = g_string_new(""),
                       subtitles = g_string_new("");
    const json_t *item;
    size_t i, save_size = 0;
    json_array_foreach(draft->comments, i, item) {
        cw_append_line(comments, NULL, json_string_value(item));
    }
    json_array_foreach(json_object_get(movie->about, "subtitles"), i, item) {
        g_string_append_printf(subtitles, "subtitle %" PRId64 " ", cw_json_int(item, "frame", 0));
        cw_append_line(subtitles, cw_json_text(item, "style") ?: "0 0 120 FFFFFFFF",
                       cw_json_text(item, "text"));
    }
    const void *save = movie->save ? g_bytes_get_data(movie->save, &save_size) : NULL;
    const cw_member members[] = {{HEADER, header->str, header->len},
                                 {COMMENTS, comments->str, comments->len},
                                 {SUBTITLES, subtitles->str, subtitles->len},
                                 {SETTINGS, settings->str, settings->len},
                                 {LOG, log->str, log->len},
                                 {SAVE, save, save_size}};
    return cw_movie_zip(members, G_N_ELEMENTS(members) - !save, error);
}

const cw_movie_format cw_bk2_format = {"bk2", .write = write_bk2};
const cw_movie_format cw_gbmv_format = {"gbmv", .write = write_bk2};
