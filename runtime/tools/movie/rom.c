/* Whether a movie is of this ROM and this console. Each emulator digests its own part of a ROM. */
#include "runtime/tools/movie/format.h"

#include <libdeflate.h>
#include <openssl/evp.h>

enum { INES_HEADER = 16, INES_TRAINER = 512, COPIER_HEADER = 512, TITLE_SIZE = 12 };

char *cw_movie_header_digest(const char title[12], uint8_t checksum) {
    char bytes[TITLE_SIZE + 1] = {[TITLE_SIZE] = (char)checksum};
    for (int i = 0; i < TITLE_SIZE && g_ascii_isprint(title[i]); i++)
        bytes[i] = title[i];
    char *hex = g_malloc(2 * sizeof bytes + 1);
    cw_hex(bytes, sizeof bytes, hex);
    return hex;
}

static char *header_digest(const cw_image *image) {
    enum { GB_TITLE = 0x134, GB_CHECKSUM = 0x14D, GBA_TITLE = 0xA0, GBA_CHECKSUM = 0xBD };
    bool is_gba = image->system == CW_SYSTEM_GBA;
    if (image->system == CW_SYSTEM_OTHER)
        return g_strdup("");
    return cw_movie_header_digest((const char *)image->data + (is_gba ? GBA_TITLE : GB_TITLE),
                                  image->data[is_gba ? GBA_CHECKSUM : GB_CHECKSUM]);
}

/* `kind` is "crc32", or a name that OpenSSL knows. */
static char *digest_of(const char *kind, GBytes *bytes) {
    size_t size;
    const void *data = g_bytes_get_data(bytes, &size);
    if (strcmp(kind, "crc32") == 0)
        return g_strdup_printf("%08x", libdeflate_crc32(0, data, size));
    uint8_t digest[EVP_MAX_MD_SIZE];
    size_t length = 0;
    EVP_Q_digest(NULL, kind, NULL, data, size, digest, &length);
    char *hex = g_malloc(2 * length + 1);
    cw_hex(digest, length, hex);
    return hex;
}

static bool is_ines(const cw_image *image) {
    return strcmp(image->extension, "nes") == 0;
}

static GBytes *whole(const cw_image *image) {
    return g_bytes_new_static(image->data, image->size);
}

/* Less the header that a NES or SNES file has before the cartridge's own bytes. */
static GBytes *bare(const cw_image *image) {
    size_t start = image->size % 1024 == COPIER_HEADER ? COPIER_HEADER : 0;
    if (is_ines(image) || (image->size > INES_HEADER && memcmp(image->data, "FDS\x1A", 4) == 0))
        start = INES_HEADER;
    return g_bytes_new_static(image->data + start, image->size - start);
}

static void append_padded(GByteArray *out, const cw_image *image, size_t *at, size_t size) {
    size_t there = MIN(size, image->size - MIN(*at, image->size));
    size_t padded = size ? (size_t)1 << g_bit_storage(size - 1) : 0, start = out->len;
    g_byte_array_set_size(out, (guint)(start + padded));
    if (there)
        memcpy(memset(out->data + start, 0xFF, padded), image->data + *at, there);
    *at += size;
}

/* FCEUX's: the program and the tiles, each filled up to a power of two. */
static GBytes *padded(const cw_image *image) {
    if (!is_ines(image))
        return bare(image);
    const uint8_t *header = image->data;
    size_t upper = (header[7] & 0x0C) == 0x08 ? header[9] : 0;
    size_t at = INES_HEADER + (header[6] & 4 ? INES_TRAINER : 0);
    GByteArray *out = g_byte_array_new();
    append_padded(out, image, &at, MIN(((upper & 0x0F) << 8 | header[4]) << 14, image->size));
    append_padded(out, image, &at, MIN(((upper >> 4) << 8 | header[5]) << 13, image->size));
    return g_byte_array_free_to_bytes(out);
}

/* The ROM's digest of this kind, as we write it; or `wanted`, if another usual part has that. */
static char *rom_digest(const cw_image *image, const char *kind, const char *wanted) {
    if (strcmp(kind, "header") == 0)
        return header_digest(image);
    GBytes *(*const parts[])(const cw_image *) = {strcmp(kind, "md5") == 0 ? padded : whole, bare,
                                                  whole};
    g_autofree char *ours = NULL;
    for (size_t i = 0; i < (wanted ? G_N_ELEMENTS(parts) : 1); i++) {
        g_autoptr(GBytes) part = parts[i](image);
        g_autofree char *digest = digest_of(kind, part);
        if (g_strcmp0(digest, wanted) == 0)
            return g_steal_pointer(&digest);
        ours = ours ?: g_steal_pointer(&digest);
    }
    return g_steal_pointer(&ours);
}

static bool check_system(const cw_movie *movie, const cw_rom *rom, cw_error *error) {
    const cw_movie_system *system = cw_movie_system_named(movie->system);
    return (system->name ? system == cw_movie_system_named(rom->image.extension)
                         : strcmp(movie->system, rom->image.extension) == 0) ||
           cw_fail(error, CW_ROM_INVALID,
                   "The movie is for another system: it is for %s, and the ROM %s is for %s.",
                   movie->system, rom->path, rom->image.extension);
}

bool cw_movie_check_rom(const cw_movie *movie, const cw_rom *rom, cw_error *error) {
    static const char *const kinds[] = {"sha256", "sha1", "md5", "crc32", "header"};
    if (!check_system(movie, rom, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const char *wanted = cw_json_text(movie->digests, kinds[i]);
        g_autofree char *found = wanted ? rom_digest(&rom->image, kinds[i], wanted) : NULL;
        if (g_strcmp0(wanted, found) != 0)
            return cw_fail(error, CW_CHECKPOINT_MISMATCH,
                           "The movie is of another ROM, \"%.200s\": its %s hash is %.64s, and "
                           "that of %s is %s.",
                           cw_json_text(movie->about, "game") ?: "", kinds[i], wanted, rom->path,
                           found);
    }
    return true;
}

static bool is_pal(const cw_console *console) {
    return console->core->frames_per_second < 55;
}

void cw_movie_note_rom(cw_movie *movie, const cw_console *console) {
    const cw_rom *rom = console->rom;
    g_autofree char *sha1 = rom_digest(&rom->image, "sha1", NULL);
    g_autofree char *md5 = is_ines(&rom->image) ? rom_digest(&rom->image, "md5", NULL) : NULL;
    json_object_update_new(
        movie->digests, json_pack("{ss ss ss*}", "sha256", rom->sha256, "sha1", sha1, "md5", md5));
    g_autofree char *name = g_path_get_basename(rom->path);
    *strchrnul(strrchr(name, '.') ?: name, '.') = '\0';
    if (!json_object_get(movie->about, "game"))
        cw_movie_tell(movie, "game", name);
    if (*movie->core)
        movie->pal = is_pal(console);
}

/* The first frame at which a player holds opposite directions, or -1. */
static int64_t first_opposites(const cw_movie *movie) {
    int64_t frame = 0;
    for (guint i = 0; i < movie->inputs->len; i++) {
        const cw_input *input = &g_array_index(movie->inputs, cw_input, i);
        for (int player = 0; player < CW_MAX_PLAYERS; player++)
            if (cw_without_opposites(input->buttons[player]) != input->buttons[player])
                return frame;
        frame += input->frames;
    }
    return -1;
}

void cw_movie_weigh(cw_movie *movie, const cw_console *console) {
    const char *system = console->rom->image.extension;
    if (movie->pal != is_pal(console))
        cw_movie_obstruct(
            movie, CW_ANY_FORMAT, "It was recorded at %s, and the core runs this ROM at %s.",
            movie->pal ? "50 Hz (PAL)" : "60 Hz", movie->pal ? "60 Hz" : "50 Hz (PAL)");
    if (g_str_has_prefix(system, "gb") && strcmp(system, movie->system) != 0)
        cw_movie_obstruct(movie, CW_ANY_FORMAT,
                          "It was recorded on a %s, and this ROM runs on a %s here.", movie->system,
                          system);
    bool is_foreign = strcmp(movie->core, console->core->name) != 0;
    int64_t opposites = is_foreign ? first_opposites(movie) : -1;
    if (opposites >= 0)
        cw_movie_caution(movie,
                         "From frame %" PRId64
                         " it holds opposite directions, of which some cores see neither.",
                         opposites);
    if (json_object_size(movie->digests) == 0)
        cw_movie_caution(movie, "It gives no hash of its ROM, so the ROM is not checked.");
    if (is_foreign)
        cw_movie_caution(movie, "It was recorded on %s, whose timing can differ from that of %s.",
                         *movie->core ? movie->core : cw_json_text(movie->about, "emulator"),
                         console->core->name);
}
