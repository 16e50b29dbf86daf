/* The .vbm of VisualBoyAdvance's rerecording branch: a header, perhaps a gzipped battery save or
 * savestate, and 16 bits for each controller and frame, in the order of cw_button. */
#include "runtime/tools/movie/format.h"

/* Little-endian, without padding. */
typedef struct header {
    char magic[4];
    uint32_t version, id, frames, rerecords;
    uint8_t start, controllers, system, options;
    uint32_t emulator_settings[3];
    char title[12];
    uint8_t minor_version, header_checksum;
    uint16_t checksum;
    uint32_t game_code, start_offset, frames_offset;
    char author[64], description[128];
} header;

G_STATIC_ASSERT(sizeof(header) == 0x100);

enum { FROM_STATE = 1, FROM_SAVE = 2 };
enum { SYSTEM_GBA = 1, SYSTEM_GBC = 2, SYSTEM_SGB = 4 };
enum { USES_BIOS = 1, SKIPS_BIOS = 2 };
enum { OLD_RESET = 0x400, RESET = 0x800, MOTION = 0xF000 };

/* A GBA's save is the emulator's state of both kinds of chip. SRAM lies where flash does. */
enum {
    EEPROM_IN_USE = 0x14,
    EEPROM_SIZE = 0x225,
    EEPROM_DATA = 0x229,
    EEPROM_ROOM = 0x2000,
    FLASH_SIZE = 0x2231,
    FLASH_DATA = 0x2239,
    FLASH_ROOM = 0x20000,
};

static bool take_gba_save(cw_movie *movie, const uint8_t *state, size_t state_size,
                          cw_error *error) {
    uint32_t size = UINT32_MAX;
    bool is_whole = state_size >= FLASH_DATA + FLASH_ROOM;
    bool is_eeprom = is_whole && state[EEPROM_IN_USE];
    if (is_whole)
        memcpy(&size, state + (is_eeprom ? EEPROM_SIZE : FLASH_SIZE), sizeof size);
    if (size <= (is_eeprom ? EEPROM_ROOM : FLASH_ROOM))
        return cw_movie_take_save(movie, state + (is_eeprom ? EEPROM_DATA : FLASH_DATA), size,
                                  error);
    cw_movie_obstruct(movie, CW_NO_FORMAT, "Its battery save has a layout that is not known.");
    return true;
}

static bool read_start(cw_movie *movie, GBytes *file, const header *head, cw_error *error) {
    if (head->start & FROM_STATE)
        cw_movie_obstruct(movie, CW_NO_FORMAT, "It starts from a savestate of VisualBoyAdvance.");
    if ((head->start & (FROM_STATE | FROM_SAVE)) != FROM_SAVE)
        return true;
    if (head->start_offset < sizeof *head || head->start_offset > head->frames_offset)
        return cw_movie_refuse(error, "its battery save does not lie between header and frames");
    g_autoptr(GBytes) packed =
        g_bytes_new_from_bytes(file, head->start_offset, head->frames_offset - head->start_offset);
    g_autoptr(GBytes) save = cw_movie_inflate(packed, error);
    if (!save)
        return false;
    size_t size;
    const uint8_t *data = g_bytes_get_data(save, &size);
    return head->system & SYSTEM_GBA ? take_gba_save(movie, data, size, error)
                                     : cw_movie_take_save(movie, data, size, error);
}

static void describe(cw_movie *movie, const header *head) {
    bool is_gba = head->system & SYSTEM_GBA;
    cw_movie_set_system(movie, is_gba ? "gba" : head->system & SYSTEM_GBC ? "gbc" : "gb");
    if (!is_gba && head->system & SYSTEM_SGB)
        cw_movie_obstruct(movie, CW_NO_FORMAT, "It was recorded on a Super Game Boy.");
    movie->bios = is_gba && (head->options & (USES_BIOS | SKIPS_BIOS)) == USES_BIOS;
    g_autofree char *title = g_strndup(head->title, sizeof head->title);
    g_autofree char *author = g_strndup(head->author, sizeof head->author);
    g_autofree char *description = g_strndup(head->description, sizeof head->description);
    cw_movie_tell(movie, "emulator", "VisualBoyAdvance");
    cw_movie_tell(movie, "game", title);
    cw_movie_tell(movie, "author", author);
    cw_movie_add_comment(movie, description);
    cw_json_set_int(movie->about, "rerecords", head->rerecords);
    g_autofree char *digest = cw_movie_header_digest(head->title, head->header_checksum);
    cw_json_set_text(movie->digests, "header", digest);
}

/* The old kind of reset acts after its frame. */
static bool read_frames(cw_movie *movie, const uint8_t *at, uint32_t count, cw_error *error) {
    uint16_t buttons = cw_movie_system_named(movie->system)->buttons, before = 0;
    bool saw_other = false;
    for (uint32_t frame = 0; frame < count; frame++) {
        uint16_t pads[4] = {0};
        memcpy(pads, at, (size_t)movie->players * sizeof *pads);
        at += (size_t)movie->players * sizeof *pads;
        if (!saw_other && (saw_other = pads[0] & MOTION || (pads[1] | pads[2] | pads[3]) & buttons))
            cw_movie_obstruct(movie, CW_NO_FORMAT, "From frame %u it uses %s.", frame,
                              pads[0] & MOTION ? "the motion sensor" : "a second controller");
        uint16_t power = pads[0] & RESET || before & OLD_RESET ? CW_MOVIE_POWER : 0;
        before = pads[0];
        if (!cw_movie_log_frame(movie, (cw_input){.buttons = {(pads[0] & buttons) | power}}, error))
            return false;
    }
    return true;
}

bool cw_vbm_read(cw_movie *movie, GBytes *file, cw_error *error) {
    size_t size;
    const uint8_t *data = g_bytes_get_data(file, &size);
    header head;
    if (size < sizeof head)
        return cw_movie_refuse(error, "it is truncated within its header");
    memcpy(&head, data, sizeof head);
    if (head.version != 1)
        return cw_movie_refuse(error, "it has version %u, and a .vbm has version 1", head.version);
    movie->source->format = &cw_vbm_format;
    movie->players = __builtin_popcount(head.controllers & 0xF);
    if (movie->players == 0 || head.frames_offset < sizeof head)
        return cw_movie_refuse(error, "its header names no controller, or no place for the frames");
    size_t room = (size - MIN(size, head.frames_offset)) / (2 * (size_t)movie->players);
    if (head.frames_offset > size || room < head.frames)
        return cw_movie_refuse(error, "it is truncated: it has %zu of its %u frames", room,
                               head.frames);
    describe(movie, &head);
    return read_start(movie, file, &head, error) &&
           read_frames(movie, data + head.frames_offset, head.frames, error);
}

const cw_movie_format cw_vbm_format = {.name = "vbm"};
