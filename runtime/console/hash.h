/* SHA-256, which names ROMs, states and journal entries, and bytes as hex. */
#ifndef CW_HASH_H
#define CW_HASH_H

#include "drivers/support.h"

enum { CW_SHA256_SIZE = 32, CW_SHA256_HEX_SIZE = 2 * CW_SHA256_SIZE + 1 };

void cw_sha256(const void *data, size_t size, uint8_t out[CW_SHA256_SIZE]);
void cw_sha256_hex(const void *data, size_t size, char out[CW_SHA256_HEX_SIZE]);

/* Writes 2 * size lower-case digits and a NUL. */
void cw_hex(const void *data, size_t size, char *out);

bool cw_is_sha256_hex(const char *text);

#endif
