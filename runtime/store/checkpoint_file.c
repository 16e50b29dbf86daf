/* A checkpoint as one file; docs/formats.md describes it.
 *
 *     "CWCHECKP"  format:u32  { tag:4  size:u32  bytes }...  SHA-256 of all before it
 */
#include "runtime/store/checkpoint.h"

#include "runtime/console/files.h"

#include <errno.h>

enum { FORMAT = 1, MAGIC_SIZE = 8, HEADER_SIZE = MAGIC_SIZE + 4, BLOCK_HEADER_SIZE = 8 };

static const char MAGIC[] = "CWCHECKP";

static void append_u32(GByteArray *file, uint32_t value) {
    value = GUINT32_TO_LE(value);
    g_byte_array_append(file, (const uint8_t *)&value, sizeof value);
}

static uint32_t read_u32(const uint8_t *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return GUINT32_FROM_LE(value);
}

static void append_block(GByteArray *file, const char *tag, GBytes *bytes) {
    if (!bytes)
        return;
    g_byte_array_append(file, (const uint8_t *)tag, 4);
    append_u32(file, (uint32_t)g_bytes_get_size(bytes));
    g_byte_array_append(file, g_bytes_get_data(bytes, NULL), (guint)g_bytes_get_size(bytes));
}

GBytes *cw_checkpoint_encode(const cw_checkpoint *checkpoint) {
    json_auto_t *info = json_copy(checkpoint->info);
    cw_json_set_text(info, "label", checkpoint->label);
    GString *text = g_string_new("");
    cw_json_append(text, info);
    g_autoptr(GBytes) info_bytes = g_string_free_to_bytes(text);
    g_autoptr(GBytes) state = cw_pack(checkpoint->state);

    GByteArray *file = g_byte_array_append(g_byte_array_new(), (const uint8_t *)MAGIC, MAGIC_SIZE);
    append_u32(file, FORMAT);
    append_block(file, "INFO", info_bytes);
    append_block(file, "SNAP", state);
    append_block(file, "SAVE", checkpoint->save);
    append_block(file, "PICT", checkpoint->picture);
    uint8_t digest[CW_SHA256_SIZE];
    cw_sha256(file->data, file->len, digest);
    return g_byte_array_free_to_bytes(g_byte_array_append(file, digest, sizeof digest));
}

bool cw_checkpoint_is_file(GBytes *bytes) {
    return cw_bytes_begin(bytes, MAGIC);
}

/* A block with an unknown tag is passed over. */
static void take_block(cw_checkpoint *checkpoint, const uint8_t *tag, const uint8_t *data,
                       size_t size) {
    if (memcmp(tag, "INFO", 4) == 0 && !checkpoint->info)
        checkpoint->info = json_loadb((const char *)data, size, 0, NULL);
    else if (memcmp(tag, "SNAP", 4) == 0 && !checkpoint->state)
        checkpoint->state = cw_unpack(data, size);
    else if (memcmp(tag, "SAVE", 4) == 0 && !checkpoint->save)
        checkpoint->save = g_bytes_new(data, size);
    else if (memcmp(tag, "PICT", 4) == 0 && !checkpoint->picture)
        checkpoint->picture = g_bytes_new(data, size);
}

static bool take_blocks(cw_checkpoint *checkpoint, const uint8_t *at, size_t left) {
    while (left >= BLOCK_HEADER_SIZE && read_u32(at + 4) <= left - BLOCK_HEADER_SIZE) {
        size_t size = read_u32(at + 4);
        take_block(checkpoint, at, at + BLOCK_HEADER_SIZE, size);
        at += BLOCK_HEADER_SIZE + size;
        left -= BLOCK_HEADER_SIZE + size;
    }
    return left == 0 && json_is_object(checkpoint->info) && checkpoint->state;
}

static bool decode(cw_checkpoint *checkpoint, GBytes *file, const char *name, cw_error *error) {
    size_t size;
    const uint8_t *data = g_bytes_get_data(file, &size);
    if (!cw_checkpoint_is_file(file))
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "%s is not a Cartwright checkpoint.", name);
    if (size < HEADER_SIZE + CW_SHA256_SIZE)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The checkpoint %s is truncated.", name);
    if (read_u32(data + MAGIC_SIZE) > FORMAT)
        return cw_fail(error, CW_CHECKPOINT_MISMATCH,
                       "The checkpoint %s has format %u, and this Cartwright reads up to format "
                       "%d. Upgrade it.",
                       name, read_u32(data + MAGIC_SIZE), FORMAT);
    uint8_t digest[CW_SHA256_SIZE];
    size -= CW_SHA256_SIZE;
    cw_sha256(data, size, digest);
    if (memcmp(digest, data + size, sizeof digest) != 0)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT,
                       "The checkpoint %s is truncated or altered: its checksum does not match.",
                       name);
    return take_blocks(checkpoint, data + HEADER_SIZE, size - HEADER_SIZE) ||
           cw_fail(error, CW_CHECKPOINT_CORRUPT, "The checkpoint %s has a malformed block.", name);
}

cw_checkpoint *cw_checkpoint_decode(GBytes *file, const char *name, cw_error *error) {
    g_autoptr(cw_checkpoint) checkpoint = g_new0(cw_checkpoint, 1);
    if (!decode(checkpoint, file, name, error))
        return NULL;
    checkpoint->seq = -1;
    checkpoint->kind = g_strdup("imported");
    checkpoint->label = g_strdup(cw_json_text(checkpoint->info, "label"));
    json_object_del(checkpoint->info, "label");
    return g_steal_pointer(&checkpoint);
}

static char *pin_path(const char *store, const char *sha256) {
    g_autofree char *dir = cw_store_dir(store);
    return g_strdup_printf("%s/pins/%s.cwcheckpoint", dir, sha256);
}

bool cw_checkpoint_pin(const char *store, const cw_checkpoint *checkpoint,
                       char sha256[CW_SHA256_HEX_SIZE], cw_error *error) {
    g_autoptr(GBytes) file = cw_checkpoint_encode(checkpoint);
    size_t size;
    const void *data = g_bytes_get_data(file, &size);
    cw_sha256_hex(data, size, sha256);
    g_autofree char *path = pin_path(store, sha256);
    g_autofree char *dir = g_path_get_dirname(path);
    if (g_mkdir_with_parents(dir, 0777) != 0)
        return cw_fail(error, CW_STORE_FAILED, "Cannot make %s: %s.", dir, g_strerror(errno));
    return cw_file_write(path, data, size, error);
}

GBytes *cw_checkpoint_read(const char *store, const char *path_or_digest, cw_error *error) {
    if (!cw_is_sha256_hex(path_or_digest))
        return cw_file_read(path_or_digest, "checkpoint", CW_MAX_BLOB_SIZE, error);
    g_autofree char *wanted = g_ascii_strdown(path_or_digest, -1);
    g_autofree char *path = pin_path(store, wanted);
    g_autoptr(GBytes) file = cw_file_read(path, "pinned checkpoint", CW_MAX_BLOB_SIZE, error);
    if (!file)
        return NULL;
    char found[CW_SHA256_HEX_SIZE];
    cw_sha256_hex(g_bytes_get_data(file, NULL), g_bytes_get_size(file), found);
    if (strcmp(found, wanted) == 0)
        return g_steal_pointer(&file);
    cw_error_set(error, CW_CHECKPOINT_CORRUPT,
                 "The pinned checkpoint %s was altered: its bytes now have the digest %s.", wanted,
                 found);
    return NULL;
}
