/* A checkpoint file that is accepted comes back the same once written. The input lacks the final
 * checksum, which is added here so that mutations pass it. */
#include "tests/fuzz/target.h"

static bool same_bytes(GBytes *a, GBytes *b) {
    return a && b ? g_bytes_equal(a, b) : a == b;
}

static bool feed(GBytes *input) {
    GByteArray *bytes = g_byte_array_new();
    g_byte_array_append(bytes, g_bytes_get_data(input, NULL), (guint)g_bytes_get_size(input));
    uint8_t digest[CW_SHA256_SIZE];
    cw_sha256(bytes->data, bytes->len, digest);
    g_autoptr(GBytes) file =
        g_byte_array_free_to_bytes(g_byte_array_append(bytes, digest, sizeof digest));
    cw_error error;
    g_autoptr(cw_checkpoint) checkpoint = cw_checkpoint_decode(file, "input", &error);
    if (!checkpoint)
        return fuzz_refused(&error);
    g_autoptr(cw_snapshot) snapshot = cw_snapshot_from_bytes(
        g_bytes_get_data(checkpoint->state, NULL), g_bytes_get_size(checkpoint->state), &error);
    if (!snapshot)
        fuzz_refused(&error);

    g_autoptr(GBytes) written = cw_checkpoint_encode(checkpoint);
    g_autoptr(cw_checkpoint) again = cw_checkpoint_decode(written, "written", NULL);
    g_assert(again && same_bytes(checkpoint->state, again->state));
    g_assert(same_bytes(checkpoint->save, again->save));
    g_assert(same_bytes(checkpoint->picture, again->picture));
    g_assert_cmpstr(checkpoint->label, ==, again->label);
    return true;
}

static void seed(GPtrArray *seeds) {
    enum { STATE_KEPT = 200 };
    g_autoptr(cw_play) play = fuzz_open(CARTS "lanternfall.gb", NULL, "none");
    g_autoptr(cw_checkpoint) checkpoint = cw_play_capture(play, "manual", NULL);
    json_object_del(checkpoint->info, "created");
    checkpoint->label = g_strdup("label");
    GBytes **parts[] = {&checkpoint->state, &checkpoint->save, &checkpoint->picture};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autoptr(GBytes) whole = *parts[i];
        *parts[i] = g_bytes_new_from_bytes(whole, 0, i == 0 ? STATE_KEPT : 8);
    }
    g_autoptr(GBytes) file = cw_checkpoint_encode(checkpoint);
    g_ptr_array_add(seeds,
                    g_bytes_new_from_bytes(file, 0, g_bytes_get_size(file) - CW_SHA256_SIZE));
}

const fuzz_target fuzz_checkpoint = {"checkpoint", seed, feed, 3000};
