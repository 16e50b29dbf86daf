/* A snapshot is a header, the side state as JSON, and the driver's state. */
#include "runtime/play/play.h"

#include <xxhash.h>

enum { FORMAT = 1 };

/* Little-endian, without padding; docs/formats.md describes it. */
typedef struct header {
    char magic[8];
    uint32_t format;
    uint32_t side_size;
    uint64_t checksum; /* XXH3-64 of all that follows it */
    uint64_t frame;
    char rom_sha256[64];
    char core[64];
} header;

static const char MAGIC[8] = {'C', 'W', 'S', 'N', 'A', 'P', 'S', 'H'};

struct cw_snapshot {
    GByteArray *bytes;
    bool has_checksum; /* left for when the bytes leave the process */
};

cw_snapshot *cw_snapshot_new(void) {
    cw_snapshot *snapshot = g_new0(cw_snapshot, 1);
    snapshot->bytes = g_byte_array_new();
    return snapshot;
}

void cw_snapshot_free(cw_snapshot *snapshot) {
    if (snapshot)
        g_byte_array_unref(snapshot->bytes);
    g_free(snapshot);
}

static uint64_t checksum(const uint8_t *bytes, size_t size) {
    return XXH3_64bits(bytes + offsetof(header, frame), size - offsetof(header, frame));
}

const uint8_t *cw_snapshot_bytes(cw_snapshot *snapshot, size_t *size) {
    GByteArray *bytes = snapshot->bytes;
    if (bytes->len && !snapshot->has_checksum)
        ((header *)bytes->data)->checksum = checksum(bytes->data, bytes->len);
    snapshot->has_checksum = true;
    *size = bytes->len;
    return bytes->data;
}

GBytes *cw_snapshot_view(cw_snapshot *snapshot) {
    size_t size;
    const uint8_t *bytes = cw_snapshot_bytes(snapshot, &size);
    return g_bytes_new_static(bytes, size);
}

static bool read_header(const uint8_t *bytes, size_t size, header *head, cw_error *error) {
    if (size < sizeof *head || memcmp(bytes, MAGIC, sizeof MAGIC) != 0)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "These bytes are not a snapshot.");
    memcpy(head, bytes, sizeof *head);
    head->core[sizeof head->core - 1] = '\0';
    if (head->format > FORMAT)
        return cw_fail(error, CW_CHECKPOINT_MISMATCH,
                       "The snapshot has format %u, and this Cartwright reads up to format %d.",
                       head->format, FORMAT);
    return head->side_size <= size - sizeof *head ||
           cw_fail(error, CW_CHECKPOINT_CORRUPT, "The snapshot is truncated.");
}

cw_snapshot *cw_snapshot_from_bytes(const uint8_t *bytes, size_t size, cw_error *error) {
    header head;
    if (!read_header(bytes, size, &head, error))
        return NULL;
    if (size > CW_MAX_BLOB_SIZE || head.checksum != checksum(bytes, size)) {
        cw_error_set(error, CW_CHECKPOINT_CORRUPT, "The snapshot is truncated or altered.");
        return NULL;
    }
    cw_snapshot *snapshot = cw_snapshot_new();
    g_byte_array_append(snapshot->bytes, bytes, (guint)size);
    snapshot->has_checksum = true;
    return snapshot;
}

bool cw_play_snapshot(cw_play *play, cw_snapshot *into, cw_error *error) {
    header head = {.format = FORMAT,
                   .side_size = (uint32_t)play->side_text->len,
                   .frame = play->console->frame};
    memcpy(head.magic, MAGIC, sizeof MAGIC);
    memcpy(head.rom_sha256, play->console->rom->sha256, sizeof head.rom_sha256);
    g_strlcpy(head.core, play->console->core->name, sizeof head.core);
    into->has_checksum = false;
    g_byte_array_set_size(into->bytes, 0);
    g_byte_array_append(into->bytes, (const uint8_t *)&head, sizeof head);
    g_byte_array_append(into->bytes, (const uint8_t *)play->side_text->str, head.side_size);
    if (cw_console_save_state(play->console, into->bytes, error))
        return true;
    g_byte_array_set_size(into->bytes, 0);
    return false;
}

static bool load(cw_play *play, const uint8_t *bytes, size_t size, cw_error *error) {
    cw_console *console = play->console;
    header head;
    if (!read_header(bytes, size, &head, error))
        return false;
    if (memcmp(head.rom_sha256, console->rom->sha256, sizeof head.rom_sha256) != 0)
        return cw_fail(error, CW_CHECKPOINT_MISMATCH,
                       "The state is from another ROM: its SHA-256 is %.64s, and this one's is %s.",
                       head.rom_sha256, console->rom->sha256);
    if (strcmp(head.core, console->core->name) != 0)
        return cw_fail(error, CW_CHECKPOINT_MISMATCH,
                       "The state is from the core %s, and this console runs %s. A battery save "
                       "moves between cores.",
                       head.core, console->core->name);
    size_t start = sizeof head + head.side_size;
    if (!cw_console_load_state(console, bytes + start, size - start, head.frame, error))
        return false;
    cw_play_load_side(play, (const char *)bytes + sizeof head, head.side_size);
    return true;
}

bool cw_play_load(cw_play *play, GBytes *snapshot, cw_error *error) {
    return load(play, g_bytes_get_data(snapshot, NULL), g_bytes_get_size(snapshot), error);
}

bool cw_play_restore(cw_play *play, cw_snapshot *snapshot, cw_error *error) {
    if (!play->run)
        return load(play, snapshot->bytes->data, snapshot->bytes->len, error);
    g_autoptr(GBytes) bytes = cw_snapshot_view(snapshot);
    cw_deed deed = {.method = "restore_snapshot", .params = "{}", .result = "{}", .loaded = bytes};
    return cw_play_begin(play, error) && cw_play_load(play, bytes, error) &&
           cw_play_record(play, &deed, error);
}
