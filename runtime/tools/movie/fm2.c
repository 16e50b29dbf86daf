/* FCEUX's .fm2: lines of "key value", then the frames, as text or, after "binary 1", as bytes.
 *
 *     |commands|port 0|port 1|port 2|              a pad is RLDUTSBA, with dots for what is up
 *     |commands|pad|pad|pad|pad|port 2|            with a Four Score
 */
#include "runtime/tools/movie/format.h"

#include <xxhash.h>

enum { NOTHING, GAMEPAD, ZAPPER };
enum { COMMAND_RESET = 1, COMMAND_POWER = 2, COMMAND_DISK = 4 | 8 };
enum { MAX_PADS = 4, PAD_LENGTH = 8, ZAPPER_BYTES = 12, MD5_SIZE = 16, RAM_OF_ZEROS = 2 };

static const char PAD_LETTERS[] = "RLDUTSBA";
static const uint16_t pad_buttons[PAD_LENGTH] = {CW_BUTTON_RIGHT, CW_BUTTON_LEFT,  CW_BUTTON_DOWN,
                                                 CW_BUTTON_UP,    CW_BUTTON_START, CW_BUTTON_SELECT,
                                                 CW_BUTTON_B,     CW_BUTTON_A};

typedef struct ports {
    int count;
    int64_t devices[MAX_PADS];
} ports;

typedef struct reading {
    cw_movie *movie;
    ports ports;
    bool saw_command, saw_other_pad; /* each is an obstacle, named once */
    cw_error *error;
} reading;

static int64_t number_of(const json_t *header, const char *key, int64_t otherwise) {
    const char *text = cw_json_text(header, key);
    return text ? g_ascii_strtoll(text, NULL, 10) : cw_json_int(header, key, otherwise);
}

/* Where the header does not say what is plugged in, `usual` does. */
static ports ports_of(const json_t *header, ports usual) {
    if (number_of(header, "fourscore", usual.count == MAX_PADS))
        return (ports){MAX_PADS, {GAMEPAD, GAMEPAD, GAMEPAD, GAMEPAD}};
    return (ports){2,
                   {number_of(header, "port0", usual.devices[0]),
                    number_of(header, "port1", usual.devices[1])}};
}

static ports ports_of_line(const cw_lines *lines) {
    g_autofree char *line = g_strndup(lines->text, (size_t)(lines->end - lines->text));
    g_auto(GStrv) fields = g_strsplit(line, "|", MAX_PADS + 3);
    guint count = g_strv_length(fields);
    ports seen = {.count = count == MAX_PADS + 3 && strlen(fields[5]) == PAD_LENGTH ? MAX_PADS : 2};
    for (guint i = 0; i < 2 && i + 2 < count; i++)
        seen.devices[i] = !*fields[i + 2]                      ? NOTHING
                          : strlen(fields[i + 2]) > PAD_LENGTH ? ZAPPER
                                                               : GAMEPAD;
    return seen;
}

/* ---- Frames ---- */

static bool add_frame(reading *job, unsigned commands, const uint16_t pads[MAX_PADS]) {
    cw_movie *movie = job->movie;
    uint64_t frame = movie->source->frames;
    if (commands > (COMMAND_RESET | COMMAND_POWER) && !job->saw_command) {
        job->saw_command = true;
        cw_movie_obstruct(movie, CW_NO_FORMAT, "At frame %" PRIu64 " it %s.", frame,
                          commands & COMMAND_DISK ? "changes the disk"
                                                  : "uses an arcade's coin slot");
    }
    if ((pads[2] || pads[3]) && !job->saw_other_pad) {
        job->saw_other_pad = true;
        cw_movie_obstruct(movie, CW_NO_FORMAT,
                          "From frame %" PRIu64 " it uses a third or fourth controller.", frame);
    }
    uint16_t switches = (commands & COMMAND_RESET ? CW_MOVIE_RESET : 0) |
                        (commands & COMMAND_POWER ? CW_MOVIE_POWER : 0);
    return cw_movie_log_frame(movie, (cw_input){.buttons = {pads[0] | switches, pads[1]}},
                              job->error);
}

static bool read_commands(const char *text, const char *end, unsigned *commands) {
    for (; text < end && *commands <= UINT8_MAX; text++) {
        if (!g_ascii_isdigit(*text) && *text != ' ')
            return false;
        *commands = *text == ' ' ? *commands : *commands * 10 + (unsigned)(*text - '0');
    }
    return *commands <= UINT8_MAX;
}

static uint16_t read_pad(const char *text) {
    uint16_t buttons = 0;
    for (int i = 0; i < PAD_LENGTH; i++)
        buttons |= text[i] != '.' && text[i] != ' ' ? pad_buttons[i] : 0;
    return buttons;
}

static bool read_line(reading *job, const cw_lines *lines) {
    unsigned commands = 0;
    uint16_t pads[MAX_PADS] = {0};
    const char *field = lines->text + 1, *bar;
    for (int port = -1; port <= job->ports.count; port++, field = bar + 1) {
        if (!(bar = memchr(field, '|', (size_t)(lines->end - field))))
            return cw_movie_refuse(job->error, "line %zu is cut short, so the movie is truncated",
                                   lines->number);
        if (port < 0 && !read_commands(field, bar, &commands))
            return cw_movie_refuse(job->error, "line %zu does not begin with a command's number",
                                   lines->number);
        if (port < 0 || port == job->ports.count || job->ports.devices[port] == ZAPPER)
            continue;
        ptrdiff_t length = job->ports.devices[port] == GAMEPAD ? PAD_LENGTH : 0;
        if (bar - field != length)
            return cw_movie_refuse(
                job->error, "line %zu has %td buttons for controller %d, and the header means %td",
                lines->number, bar - field, port + 1, length);
        pads[port] = length ? read_pad(field) : 0;
    }
    return add_frame(job, commands, pads);
}

static bool read_binary_frame(reading *job, const uint8_t **at, const uint8_t *stop) {
    unsigned commands = *(*at)++;
    uint16_t pads[MAX_PADS] = {0};
    for (int port = 0; port < job->ports.count; port++) {
        int64_t device = job->ports.devices[port];
        ptrdiff_t size = device == ZAPPER ? ZAPPER_BYTES : device == GAMEPAD;
        if (stop - *at < size)
            return cw_movie_refuse(job->error, "it is truncated within frame %" PRIu64,
                                   job->movie->source->frames);
        for (int i = 0; device == GAMEPAD && i < PAD_LENGTH; i++)
            pads[port] |= **at & 0x80 >> i ? pad_buttons[i] : 0;
        *at += size;
    }
    return add_frame(job, commands, pads);
}

/* ---- The header ---- */

static void read_key(cw_movie *movie, const char *key, const char *value) {
    char *text;
    if (strcmp(key, "comment") == 0 && g_str_has_prefix(value, "author ") &&
        !json_object_get(movie->about, "author"))
        cw_movie_tell(movie, "author", value + strlen("author "));
    else if (strcmp(key, "comment") == 0)
        cw_movie_add_comment(movie, value);
    else if (strcmp(key, "subtitle") == 0) {
        int64_t frame = g_ascii_strtoll(value, &text, 10);
        cw_movie_add_subtitle(movie, frame, text + (*text == ' '), NULL);
    } else if (g_ascii_isalpha(*key))
        cw_json_set_text(movie->source->header, key, value);
}

/* "base64:..." or "0x...". Empty if it is neither. */
static GByteArray *decode(const char *text) {
    if (g_str_has_prefix(text, "base64:")) {
        size_t size;
        uint8_t *data = g_base64_decode(text + strlen("base64:"), &size);
        return g_byte_array_new_take(data, size);
    }
    GByteArray *bytes = g_byte_array_new();
    text += g_ascii_strncasecmp(text, "0x", 2) == 0 ? 2 : 0;
    for (; g_ascii_isxdigit(text[0]) && g_ascii_isxdigit(text[1]); text += 2) {
        uint8_t byte = g_ascii_xdigit_value(text[0]) << 4 | g_ascii_xdigit_value(text[1]);
        g_byte_array_append(bytes, &byte, 1);
    }
    return bytes;
}

static bool read_checksum(cw_movie *movie, const char *text, cw_error *error) {
    static const uint8_t none[MD5_SIZE];
    g_autoptr(GByteArray) md5 = decode(text);
    if (md5->len != MD5_SIZE)
        return cw_movie_refuse(error, "its romChecksum is not an MD5 digest");
    char hex[2 * MD5_SIZE + 1];
    cw_hex(md5->data, MD5_SIZE, hex);
    if (memcmp(md5->data, none, MD5_SIZE) != 0)
        cw_json_set_text(movie->digests, "md5", hex);
    return true;
}

/* Whether there is a battery, then each of the cartridge's memories after its length. */
static bool read_save(cw_movie *movie, const char *text, cw_error *error) {
    g_autoptr(GByteArray) bytes = decode(text);
    g_autoptr(GByteArray) save = g_byte_array_new();
    uint32_t size = 0;
    size_t at = sizeof size;
    for (; at + sizeof size <= bytes->len; at += sizeof size + size) {
        memcpy(&size, bytes->data + at, sizeof size);
        if (size <= bytes->len - at - sizeof size)
            g_byte_array_append(save, bytes->data + at + sizeof size, size);
    }
    return at == bytes->len ? cw_movie_take_save(movie, save->data, save->len, error)
                            : cw_movie_refuse(error, "its saveram is truncated");
}

static void weigh_devices(cw_movie *movie, const json_t *header, const ports *plugged) {
    for (int port = 0; port < plugged->count; port++) {
        movie->players = plugged->devices[port] ? port + 1 : movie->players;
        if (plugged->devices[port] != NOTHING && plugged->devices[port] != GAMEPAD)
            cw_movie_obstruct(
                movie, CW_NO_FORMAT, "It has %s in port %d, which is not connected.",
                plugged->devices[port] == ZAPPER ? "a Zapper" : "a special controller", port + 1);
    }
    if (plugged->count == MAX_PADS)
        cw_movie_caution(movie, "It has a Four Score, where this console has two controllers.");
    if (number_of(header, "microphone", 0))
        cw_movie_obstruct(movie, CW_ITS_FORMAT, "It uses the Famicom's microphone.");
    if (number_of(header, "RAMInitOption", 0) != RAM_OF_ZEROS)
        cw_movie_caution(movie, "Its RAM held a pattern at power-on, and holds zeros here.");
}

static bool follow_header(reading *job, const cw_lines *first_frame) {
    cw_movie *movie = job->movie;
    json_t *header = movie->source->header;
    if (!cw_json_text(header, "version") && !cw_json_text(header, "emuVersion") &&
        !cw_json_text(header, "romFilename") && !cw_json_text(header, "port0"))
        return cw_movie_refuse(job->error, "it is not an .fm2, .bk2, .gbmv or .vbm file, or a run");
    if (number_of(header, "version", 3) != 3)
        return cw_movie_refuse(job->error, "it has version %.20s, and an .fm2 has version 3",
                               cw_json_text(header, "version"));
    bool shows_ports = first_frame && !number_of(header, "binary", 0);
    job->ports =
        ports_of(header, shows_ports ? ports_of_line(first_frame) : (ports){2, {GAMEPAD, GAMEPAD}});
    cw_json_set_int(header, "fourscore", job->ports.count == MAX_PADS);
    cw_json_set_int(header, "port0", job->ports.devices[0]);
    cw_json_set_int(header, "port1", job->ports.devices[1]);
    weigh_devices(movie, header, &job->ports);
    movie->pal = number_of(header, "palFlag", 0);
    cw_movie_tell(movie, "emulator", "FCEUX");
    cw_movie_tell(movie, "game", cw_json_text(header, "romFilename"));
    cw_json_set_int(movie->about, "rerecords", number_of(header, "rerecordCount", 0));
    const char *state = cw_json_text(header, "savestate") ?: "";
    if (*state)
        cw_movie_obstruct(movie, CW_NO_FORMAT, "It starts from a savestate of FCEUX.");
    const char *checksum = cw_json_text(header, "romChecksum") ?: "";
    const char *save = cw_json_text(header, "saveram") ?: "";
    return (!*checksum || read_checksum(movie, checksum, job->error)) &&
           (!*save || read_save(movie, save, job->error));
}

/* Reads keys up to the next frame. Among the frames, other text with a bar is a damaged one. */
static bool find_frame(reading *job, cw_lines *lines, size_t *keys, bool *found) {
    while ((*found = cw_lines_next(lines)) && *lines->text != '|') {
        const char *value;
        g_autofree char *key = cw_lines_key(lines, &value);
        if (!cw_lines_check_count(++*keys, job->error))
            return false;
        if (cw_lines_at_remark(lines))
            continue;
        if (job->movie->source->frames && strchr(key, '|'))
            return cw_movie_refuse(job->error, "line %zu is a frame without its first bar",
                                   lines->number);
        if (!job->movie->source->frames || strcmp(key, "comment") == 0 ||
            strcmp(key, "subtitle") == 0)
            read_key(job->movie, key, value);
    }
    return true;
}

bool cw_fm2_read(cw_movie *movie, GBytes *file, cw_error *error) {
    cw_movie_source *source = movie->source;
    source->format = &cw_fm2_format;
    cw_movie_set_system(movie, "nes");
    g_autoptr(GBytes) text = cw_movie_text(file);
    cw_lines lines = cw_lines_of(text);
    reading job = {.movie = movie, .error = error};
    size_t keys = 0;
    bool found;
    if (!find_frame(&job, &lines, &keys, &found) || !follow_header(&job, found ? &lines : NULL))
        return false;

    /* A project of the TAS Editor states its length, and has more after the frames. */
    int64_t stated = number_of(source->header, "length", -1);
    uint64_t length = stated < 0 ? UINT64_MAX : (uint64_t)stated;
    if (found && number_of(source->header, "binary", 0)) {
        const uint8_t *at = (const uint8_t *)lines.text + 1, *stop = (const uint8_t *)lines.stop;
        while (at < stop && source->frames < length)
            if (!read_binary_frame(&job, &at, stop))
                return false;
        found = false;
    }
    while (found && source->frames < length)
        if (!read_line(&job, &lines) ||
            (source->frames < length && !find_frame(&job, &lines, &keys, &found)))
            return false;
    return stated < 0 || source->frames == length ||
           cw_movie_refuse(error, "it is truncated: it has %" PRIu64 " of its %" PRIu64 " frames",
                           source->frames, length);
}

/* ---- Writing ---- */

static void set_bytes(json_t *header, const char *key, const GByteArray *bytes) {
    g_autofree char *text = g_base64_encode(bytes->data, bytes->len);
    json_object_set_new(header, key, json_sprintf("base64:%s", text));
}

/* Up to version 2.6.5, FCEUX wants the lengths of four memories. */
static void set_save(json_t *header, GBytes *save) {
    const uint32_t start[] = {true, (uint32_t)g_bytes_get_size(save)}, others[3] = {0};
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_byte_array_append(bytes, (const uint8_t *)start, sizeof start);
    g_byte_array_append(bytes, g_bytes_get_data(save, NULL), start[1]);
    set_bytes(header, "saveram",
              g_byte_array_append(bytes, (const uint8_t *)others, sizeof others));
}

/* FCEUX tells by it which savestates belong to the movie. */
static json_t *guid_of(const GArray *log) {
    XXH128_hash_t hash = XXH3_128bits(log->data, log->len * sizeof(cw_input));
    return json_sprintf("%08X-%04X-%04X-%04X-%012" PRIX64, (uint32_t)(hash.high64 >> 32),
                        (uint16_t)(hash.high64 >> 16), (uint16_t)hash.high64,
                        (uint16_t)(hash.low64 >> 48), (uint64_t)hash.low64 & 0xFFFFFFFFFFFF);
}

static json_t *header_of(const cw_movie_draft *draft) {
    const cw_movie *movie = draft->movie;
    json_t *header = json_pack(
        "{si si sI si ss ss so si si si si si si si si}", "version", 3, "emuVersion", 20605,
        "rerecordCount", (json_int_t)cw_json_int(movie->about, "rerecords", 0), "palFlag",
        movie->pal, "romFilename", cw_json_text(movie->about, "game") ?: "", "romChecksum",
        "base64:AAAAAAAAAAAAAAAAAAAAAA==", "guid", guid_of(draft->log), "fourscore", 0,
        "microphone", 0, "port0", GAMEPAD, "port1", movie->players > 1, "port2", 0, "FDS", 0,
        "NewPPU", 0, "RAMInitOption", *movie->core ? RAM_OF_ZEROS : 0);
    if (draft->source)
        json_object_update(header, draft->source->header);
    cw_json_set_int(header, "version", 3);
    json_object_del(header, "binary");
    json_object_del(header, "length");
    g_autoptr(GByteArray) md5 = decode(cw_json_text(movie->digests, "md5") ?: "");
    if (md5->len == MD5_SIZE)
        set_bytes(header, "romChecksum", md5);
    if (movie->save && !draft->source)
        set_save(header, movie->save);
    return header;
}

static void append_remarks(GString *out, const cw_movie_draft *draft) {
    const json_t *about = draft->movie->about, *item;
    size_t i;
    if (cw_json_text(about, "author"))
        cw_append_line(out, "comment author", cw_json_text(about, "author"));
    json_array_foreach(draft->comments, i, item) {
        cw_append_line(out, "comment", json_string_value(item));
    }
    json_array_foreach(json_object_get(about, "subtitles"), i, item) {
        g_string_append_printf(out, "subtitle %" PRId64 " ", cw_json_int(item, "frame", 0));
        cw_append_line(out, NULL, cw_json_text(item, "text"));
    }
}

static void append_frames(GString *out, cw_input input, const ports *plugged) {
    char line[3 + MAX_PADS * (PAD_LENGTH + 1) + 2], *at = line;
    *at++ = '|';
    *at++ = (char)('0' + (input.buttons[0] & CW_MOVIE_RESET ? COMMAND_RESET : 0) +
                   (input.buttons[0] & CW_MOVIE_POWER ? COMMAND_POWER : 0));
    *at++ = '|';
    for (int port = 0; port < plugged->count; port++) {
        uint16_t held = port < CW_MAX_PLAYERS ? input.buttons[port] : 0;
        for (int i = 0; plugged->devices[port] == GAMEPAD && i < PAD_LENGTH; i++)
            *at++ = (char)(held & pad_buttons[i] ? PAD_LETTERS[i] : '.');
        *at++ = '|';
    }
    *at++ = '|';
    *at++ = '\n';
    while (input.frames--)
        g_string_append_len(out, line, at - line);
}

static GBytes *write_fm2(const cw_movie_draft *draft, cw_error *error) {
    if (strcmp(draft->movie->system, "nes") != 0) {
        cw_error_set(error, CW_INVALID_ARGUMENT,
                     "An .fm2 is for the NES, and this movie's system is %s. Write a .bk2.",
                     draft->movie->system);
        return NULL;
    }
    json_auto_t *header = header_of(draft);
    ports plugged = ports_of(header, (ports){0});
    g_autoptr(GString) out = g_string_new("");
    cw_append_header(out, header);
    append_remarks(out, draft);
    for (guint i = 0; i < draft->log->len; i++)
        append_frames(out, g_array_index(draft->log, cw_input, i), &plugged);
    return cw_movie_check_size(out->len, error) ? g_string_free_to_bytes(g_steal_pointer(&out))
                                                : NULL;
}

const cw_movie_format cw_fm2_format = {"fm2", .dead_frame = true, .write = write_fm2};
