#include "runtime/console/hash.h"

#include <openssl/evp.h>

/* Looking the algorithm up costs more than hashing a journal entry, so it is done once. */
static void *fetch_sha256(void *unused) {
    (void)unused;
    return EVP_MD_fetch(NULL, "SHA256", NULL);
}

void cw_sha256(const void *data, size_t size, uint8_t out[CW_SHA256_SIZE]) {
    static GOnce once = G_ONCE_INIT;
    if (!EVP_Digest(data, size, out, NULL, g_once(&once, fetch_sha256, NULL), NULL))
        g_error("libcrypto cannot compute SHA-256");
}

void cw_sha256_hex(const void *data, size_t size, char out[CW_SHA256_HEX_SIZE]) {
    uint8_t digest[CW_SHA256_SIZE];
    cw_sha256(data, size, digest);
    cw_hex(digest, sizeof digest, out);
}

void cw_hex(const void *data, size_t size, char *out) {
    const uint8_t *bytes = data;
    for (size_t i = 0; i < size; i++) {
        *out++ = "0123456789abcdef"[bytes[i] >> 4];
        *out++ = "0123456789abcdef"[bytes[i] & 15];
    }
    *out = '\0';
}

bool cw_is_sha256_hex(const char *text) {
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    return digits == CW_SHA256_HEX_SIZE - 1 && !text[digits];
}
