/* What Playproof's contracts read: numbers in memory, and measures of the screen. The grid, the
 * weights and the thresholds are the protocol's, so that its contracts mean the same here. */
#include "runtime/front/playproof/session.h"

#include "runtime/console/picture.h"

#include <math.h>

enum { ROWS = 18, COLUMNS = 40, DARK = 128, INK = 64, SHOWN_CHANNELS = 8, MAX_SUMMARY = 160 };
enum { MAX_CHANNEL_SIZE = 6 }; /* more would not fit a JavaScript number exactly */

static const char *fault_of_channel(const json_t *channel, const cw_memory *memory, json_t *list) {
    const json_t *addresses = json_object_get(channel, "addresses");
    const json_t *first = json_array_get(addresses, 0) ?: json_object_get(channel, "address");
    int64_t address = json_is_integer(first) ? json_integer_value(first) : -1;
    int64_t size =
        addresses ? (int64_t)json_array_size(addresses) : cw_json_int(channel, "size", 1);
    const char *decode = cw_json_text(channel, "decode") ?: "bin";
    uint8_t bytes[MAX_CHANNEL_SIZE];
    if (size < 1 || size > MAX_CHANNEL_SIZE)
        return "must have one to six bytes";
    if (address < 0 || address > UINT32_MAX ||
        cw_memory_read(memory, (uint32_t)address, CW_BANK_MAPPED, bytes, size) != (size_t)size)
        return "is not in the memory that this core shows";
    for (int64_t i = 1; addresses && i < size; i++)
        if (json_integer_value(json_array_get(addresses, i)) != address + i)
            return "must have addresses that follow one another";
    if (strcmp(decode, "bin") != 0 && strcmp(decode, "bcd") != 0)
        return "must decode as bin or bcd";
    g_autofree char *unnamed = g_strdup_printf("ch_%" PRIx64, address);
    json_array_append_new(
        list, json_pack("{ss sI sI sb}", "id", cw_json_text(channel, "id") ?: unnamed, "address",
                        (json_int_t)address, "size", (json_int_t)size, "bcd", decode[1] == 'c'));
    return NULL;
}

json_t *cw_playproof_channels(const json_t *given, const cw_memory *memory, cw_error *error) {
    json_auto_t *list = json_array();
    for (size_t i = 0; i < json_array_size(given); i++) {
        const json_t *channel = json_array_get(given, i);
        const char *fault = fault_of_channel(channel, memory, list);
        if (fault) {
            cw_error_set(error, CW_INVALID_ARGUMENT, "Channel %zu (%s) %s.", i + 1,
                         cw_json_text(channel, "id") ?: "without an id", fault);
            return NULL;
        }
    }
    return json_incref(list);
}

/* Playproof has no invalid value: a nibble above nine counts as what it is. */
static int64_t read_channel(const json_t *channel, const cw_memory *memory) {
    uint8_t bytes[MAX_CHANNEL_SIZE];
    size_t size = cw_memory_read(memory, (uint32_t)cw_json_int(channel, "address", 0),
                                 CW_BANK_MAPPED, bytes, (size_t)cw_json_int(channel, "size", 0));
    bool is_bcd = cw_json_flag(channel, "bcd");
    int64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value =
            is_bcd ? (value * 10 + (bytes[i] >> 4)) * 10 + (bytes[i] & 15) : value * 256 + bytes[i];
    return value;
}

static int brightness_of_cell(const cw_picture *picture, int row, int column) {
    int top = row * picture->height / ROWS, left = column * picture->width / COLUMNS;
    int bottom = MAX(top + 1, (row + 1) * picture->height / ROWS);
    int right = MAX(left + 1, (column + 1) * picture->width / COLUMNS);
    int sum = 0;
    for (int y = top; y < bottom; y++) {
        const uint8_t *rgb = picture->rgb + ((size_t)y * picture->width + left) * 3;
        for (int x = left; x < right; x++, rgb += 3)
            sum += (2 * rgb[0] + 5 * rgb[1] + rgb[2]) / 8;
    }
    return sum / ((bottom - top) * (right - left));
}

/* Also draws the screen into `text`, with denser characters for darker cells. */
static json_t *measure_screen(const cw_picture *picture, GString *text) {
    static const char ramp[] = " .:-=+*#%@";
    int sum = 0, darkest = UINT8_MAX, dark = 0, ink = 0;
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            int cell = brightness_of_cell(picture, row, column);
            sum += cell;
            darkest = MIN(darkest, cell);
            dark += cell <= DARK;
            ink += cell <= INK;
            g_string_append_c(text, ramp[lround(sqrt(1 - cell / 255.0) * (sizeof ramp - 2))]);
        }
        g_string_append_c(text, '\n');
    }
    return json_pack("{si si si si}", "lumMean", sum / (ROWS * COLUMNS), "lumMin", darkest,
                     "darkCells", dark, "inkCells", ink);
}

/* Also sums up the first channels in `text`. */
static json_t *read_channels(const cw_playproof *session, GString *text) {
    const cw_console *console = session->play->console;
    json_t *state = json_object();
    size_t end = text->len + MAX_SUMMARY;
    for (size_t i = 0; i < json_array_size(session->channels); i++) {
        const json_t *channel = json_array_get(session->channels, i);
        const char *id = cw_json_text(channel, "id");
        int64_t value = read_channel(channel, &console->memory);
        cw_json_set_int(state, id, value);
        if (i < SHOWN_CHANNELS)
            g_string_append_printf(text, "%s%s=%" PRId64, i ? " " : "", id, value);
    }
    g_string_truncate(text, end);
    cw_json_set_int(state, "emuFrame", (int64_t)console->frame);
    return state;
}

static json_t *describe_image(const cw_picture *picture) {
    g_autoptr(GBytes) png = cw_picture_png(picture);
    g_autofree char *base64 = g_base64_encode(g_bytes_get_data(png, NULL), g_bytes_get_size(png));
    return json_pack("{ss ss si si}", "mediaType", "image/png", "base64", base64, "width",
                     picture->width, "height", picture->height);
}

json_t *cw_playproof_observe(const cw_playproof *session) {
    const cw_console *console = session->play->console;
    g_autofree cw_picture *picture = cw_picture_from_screen(console->memory.screen, 1);
    char hash[CW_SHA256_HEX_SIZE];
    cw_sha256_hex(picture->rgb, (size_t)picture->width * picture->height * 3, hash);
    g_autoptr(GString) text = g_string_new("");
    json_t *screen = measure_screen(picture, text);
    json_t *engine = read_channels(session, text);
    return json_pack("{sI s{so ss so} so so*}", "frame", (json_int_t)console->frame, "evidence",
                     "engineState", engine, "frameHash", hash, "frameState", screen, "frameText",
                     cw_json_string(text->str), "frameImage",
                     session->with_image ? describe_image(picture) : NULL);
}
