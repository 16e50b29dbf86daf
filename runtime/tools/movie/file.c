/* From a file to a movie and back: choosing the format, its dead frames, and our own note. */
#include "runtime/tools/movie/format.h"

#include "runtime/console/clock.h"
#include "runtime/console/zip.h"

#include <xxhash.h>

/* A comment that begins so holds, as JSON, what the formats have no key for. */
static const char NOTE[] = "cartwright ";
/* The key of a movie that lies in a zip archive, as download sites hand them out. */
static const char WRAPPED[] = "movie";

static const cw_movie_format *const formats[] = {&cw_fm2_format, &cw_bk2_format, &cw_gbmv_format,
                                                 &cw_vbm_format};

static const cw_movie_format *format_named(const char *extension) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (strcmp(formats[i]->name, extension) == 0)
            return formats[i];
    return NULL;
}

const char *cw_movie_extension(const cw_movie *movie) {
    return (strcmp(movie->system, "nes") == 0 ? &cw_fm2_format : &cw_bk2_format)->name;
}

/* ---- Dead frames ---- */

/* The frame of a power-on or reset is left out, and its switch moves to the next. */
static void drop_dead_frames(const GArray *log, GArray *inputs) {
    uint16_t waiting = 0;
    for (guint i = 0; i < log->len; i++) {
        cw_input input = g_array_index(log, cw_input, i);
        input.frames -= i == 0;
        if (input.buttons[0] & CW_MOVIE_SWITCHES) {
            waiting |= input.frames ? input.buttons[0] & CW_MOVIE_SWITCHES : 0;
            continue;
        }
        if (waiting) {
            cw_inputs_push(inputs, (cw_input){{input.buttons[0] | waiting, input.buttons[1]}, 1});
            input.frames--;
            waiting = 0;
        }
        cw_inputs_push(inputs, input);
    }
}

/* A dead frame holds the buttons of the next, for a game that reads them as it starts. */
static GArray *with_dead_frames(const GArray *inputs) {
    GArray *log = g_array_new(false, false, sizeof(cw_input));
    for (guint i = 0; i < inputs->len; i++) {
        cw_input input = g_array_index(inputs, cw_input, i);
        cw_input plain = {{input.buttons[0] & ~CW_MOVIE_SWITCHES, input.buttons[1]}, 1};
        if (i == 0)
            cw_inputs_push(log, plain);
        for (; input.frames && input.buttons[0] & CW_MOVIE_SWITCHES; input.frames--) {
            cw_inputs_push(log, (cw_input){{input.buttons[0], input.buttons[1]}, 1});
            cw_inputs_push(log, plain);
        }
        cw_inputs_push(log, input);
    }
    return log;
}

/* ---- Our note ---- */

/* Ties an ending to the frames, which an editor can change while it keeps the comments. */
static json_t *digest_of_inputs(const cw_movie *movie) {
    return json_sprintf(
        "%016" PRIx64,
        (uint64_t)XXH3_64bits(movie->inputs->data, movie->inputs->len * sizeof(cw_input)));
}

static json_t *comments_with_note(const cw_movie *movie) {
    g_autofree char *clock = movie->clock_unix ? cw_clock_format(movie->clock_unix) : NULL;
    json_auto_t *note =
        json_pack("{sO ss* ss* sO* so*}", "rom", movie->digests, "core",
                  *movie->core ? movie->core : NULL, "clock", clock, "ending", movie->ending,
                  "inputs", movie->ending ? digest_of_inputs(movie) : NULL);
    g_autoptr(GString) line = g_string_new(NOTE);
    cw_json_append(line, note);
    json_t *comments = json_copy(json_object_get(movie->about, "comments"));
    json_array_append_new(comments, json_string(line->str));
    return comments;
}

/* Takes the note out of the comments. */
static json_t *take_note(cw_movie *movie) {
    json_t *comments = json_object_get(movie->about, "comments");
    for (size_t i = json_array_size(comments); i-- > 0;) {
        const char *text = json_string_value(json_array_get(comments, i));
        json_t *note =
            g_str_has_prefix(text, NOTE) ? json_loads(text + strlen(NOTE), 0, NULL) : NULL;
        if (note) {
            json_array_remove(comments, i);
            return note;
        }
    }
    return NULL;
}

static void follow_note(cw_movie *movie, const json_t *note) {
    const char *core = cw_json_text(note, "core"), *clock = cw_json_text(note, "clock"), *kind;
    json_t *digest, *ending = json_object_get(note, "ending");
    json_object_foreach(json_object_get(note, "rom"), kind, digest) {
        if (json_is_string(digest) && !json_object_get(movie->digests, kind))
            json_object_set(movie->digests, kind, digest);
    }
    if (cw_movie_set_core(movie, core)) {
        movie->bios = false;
        movie->clock_unix = 0;
    }
    if (clock)
        cw_clock_parse(clock, &movie->clock_unix, NULL);
    json_auto_t *inputs = json_is_object(ending) ? digest_of_inputs(movie) : NULL;
    if (json_equal(inputs, json_object_get(note, "inputs")))
        movie->ending = json_incref(ending);
    else if (inputs)
        cw_movie_caution(movie, "Its frames were edited or cut after Cartwright wrote it.");
}

/* ---- Reading ---- */

bool cw_movie_log_frame(cw_movie *movie, cw_input frame, cw_error *error) {
    frame.frames = 1;
    cw_inputs_push(movie->source->log, frame);
    return ++movie->source->frames <= CW_MAX_MOVIE_FRAMES ||
           cw_fail(error, CW_BOUND_EXCEEDED, "it has more than %d frames", CW_MAX_MOVIE_FRAMES);
}

bool cw_movie_take_save(cw_movie *movie, const void *data, size_t size, cw_error *error) {
    if (size > CW_MAX_SAVE_SIZE)
        return cw_fail(error, CW_BOUND_EXCEEDED, "its battery save is larger than %d MiB",
                       CW_MAX_SAVE_SIZE / CW_MIB);
    movie->save = size ? g_bytes_new(data, size) : NULL;
    return true;
}

static const char *choose_member(const char *path) {
    g_autofree char *extension = cw_rom_extension(path);
    if (strstr(path, "__MACOSX/"))
        return NULL;
    return format_named(extension) ? WRAPPED : cw_bk2_member(path);
}

static bool read_any(cw_movie *movie, GBytes *file, bool may_be_wrapped, cw_error *error) {
    if (g_bytes_get_size(file) == 0)
        return cw_movie_refuse(error, "it is empty");
    if (cw_bytes_begin(file, "VBM\x1A"))
        return cw_vbm_read(movie, file, error);
    if (!cw_is_zip(file))
        return cw_fm2_read(movie, file, error);
    g_autoptr(GHashTable) members = cw_movie_unzip(file, choose_member, error);
    if (!members)
        return false;
    GBytes *wrapped = may_be_wrapped ? g_hash_table_lookup(members, WRAPPED) : NULL;
    return wrapped ? read_any(movie, wrapped, false, error) : cw_bk2_read(movie, members, error);
}

static bool finish_reading(cw_movie *movie, cw_error *error) {
    const cw_movie_source *source = movie->source;
    if (source->frames == 0)
        return cw_movie_refuse(error, "it holds no frames, and may be truncated");
    if (source->format->dead_frame)
        drop_dead_frames(source->log, movie->inputs);
    else
        g_array_append_vals(movie->inputs, source->log->data, source->log->len);
    for (guint i = 0; i < movie->inputs->len; i++)
        movie->frames += g_array_index(movie->inputs, cw_input, i).frames;
    json_auto_t *note = take_note(movie);
    follow_note(movie, note);
    if (movie->bios)
        cw_movie_obstruct(movie, CW_ANY_FORMAT,
                          "It begins with the frames of the console's BIOS, which is absent here: "
                          "the game starts at once.");
    return true;
}

cw_movie *cw_movie_decode(GBytes *file, const char *name, cw_error *error) {
    g_autoptr(cw_movie) movie = cw_movie_blank();
    movie->source = g_new0(cw_movie_source, 1);
    movie->source->log = g_array_new(false, false, sizeof(cw_input));
    movie->source->header = json_object();
    cw_error cause;
    if (read_any(movie, file, true, &cause) && finish_reading(movie, &cause))
        return g_steal_pointer(&movie);
    cw_error_set(error, cause.status, "Cannot read the movie %s: %s.", name, cause.message);
    return NULL;
}

/* A run can be far larger than a movie, so only its first bytes are read. */
static bool is_run_file(const char *path) {
    g_autoptr(GMappedFile) mapped =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;
    g_autoptr(GBytes) bytes = mapped ? g_mapped_file_get_bytes(mapped) : NULL;
    return bytes && cw_bytes_begin(bytes, "SQLi");
}

cw_movie *cw_movie_read(const char *path, cw_error *error) {
    if (is_run_file(path)) {
        g_autoptr(cw_run) run = cw_run_open_file(path, false, error);
        return run ? cw_movie_of_run(run, error) : NULL;
    }
    g_autoptr(GBytes) file = cw_file_read(path, "movie", CW_MAX_MOVIE_SIZE, error);
    return file ? cw_movie_decode(file, path, error) : NULL;
}

cw_movie *cw_movie_open(const char *store, const char *name, cw_error *error) {
    g_autofree char *stored = cw_run_path(store, name);
    if (!g_file_test(stored, G_FILE_TEST_EXISTS))
        return cw_movie_read(name, error);
    g_autoptr(cw_run) run = cw_run_open(store, name, CW_READ, error);
    return run ? cw_movie_of_run(run, error) : NULL;
}

/* ---- Writing ---- */

bool cw_movie_check_size(size_t size, cw_error *error) {
    return size <= CW_MAX_MOVIE_SIZE ||
           cw_fail(error, CW_BOUND_EXCEEDED, "The movie would hold more than the limit of %d MiB.",
                   CW_MAX_MOVIE_SIZE / CW_MIB);
}

static bool check_writable(const cw_movie *movie, const cw_movie_format *format,
                           const char *extension, cw_error *error) {
    const cw_movie_source *source = movie->source;
    if (!format || !format->write)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "A movie is written as .fm2, .bk2 or .gbmv, not as \".%s\".", extension);
    if (source && source->reach > (source->format == format ? CW_ITS_FORMAT : CW_ANY_FORMAT))
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "Writing this movie as .%s would lose a part. %s", extension,
                       source->narrows);
    if (movie->frames == 0 && !(source && source->format == format))
        return cw_fail(error, CW_INVALID_ARGUMENT, "There are no frames to write as a movie.");
    return movie->frames <= CW_MAX_MOVIE_FRAMES ||
           cw_fail(error, CW_BOUND_EXCEEDED, "A movie holds %d frames at most, not %" PRIu64 ".",
                   CW_MAX_MOVIE_FRAMES, movie->frames);
}

GBytes *cw_movie_encode(const cw_movie *movie, const char *extension, cw_error *error) {
    const cw_movie_format *format = format_named(extension);
    if (!check_writable(movie, format, extension, error))
        return NULL;
    const cw_movie_source *source =
        movie->source && movie->source->format == format ? movie->source : NULL;
    g_autoptr(GArray) log = source               ? g_array_ref(source->log)
                            : format->dead_frame ? with_dead_frames(movie->inputs)
                                                 : g_array_ref(movie->inputs);
    json_auto_t *comments = comments_with_note(movie);
    return format->write(&(cw_movie_draft){movie, format, source, log, comments}, error);
}

bool cw_movie_write(const cw_movie *movie, const char *path, cw_error *error) {
    g_autofree char *extension = cw_rom_extension(path);
    g_autoptr(GBytes) file = cw_movie_encode(movie, extension, error);
    return file && cw_file_write_bytes(path, file, error);
}
