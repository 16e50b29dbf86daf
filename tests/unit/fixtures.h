/* What the unit tests share: cmocka, and cartridges to play. */
#ifndef CW_TESTS_FIXTURES_H
#define CW_TESTS_FIXTURES_H

#include "drivers/driver.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Our own game, as paths. */
#define GAME_GB CW_TESTS_DIR "/carts/lanternfall.gb"
#define GAME_GBA CW_TESTS_DIR "/carts/lanternfall.gba"

/* An image with a copy of `bytes`, for tests that speak to a driver directly. */
cw_image *fixture_image(const void *bytes, size_t size, cw_system system);
cw_image *fixture_image_from_file(const char *path, cw_system system);
void fixture_image_free(cw_image *image);

/* How many random programs to try: CARTWRIGHT_SEEDS, or the few that CI has time for. */
uint32_t fixture_seed_count(uint32_t usual);

#endif
