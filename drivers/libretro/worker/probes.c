/* The probes and the choice of hardware, as far as a libretro core can serve them. */
#include "drivers/libretro/worker/machine.h"

#include <math.h>
#include <string.h>

enum { SAMPLE_SIZE = 2 * sizeof(int16_t), MAX_SAMPLE_RATE = 1 << 22 };
enum { NES_FLAGS = 6, NES_BATTERY = 2 };

static bool options_changed;

void cw_probes_set_sample_rate(double rate) {
    cw_host.shared->sample_rate = rate >= 1 && rate <= MAX_SAMPLE_RATE ? (int)lround(rate) : 0;
}

size_t cw_probes_take_sound(const int16_t *samples, size_t count) {
    cw_retro_bytes *sound = &cw_host.shared->sound;
    if (count && cw_host.shared->probes & CW_PROBE_SOUND) {
        size_t size = MIN(count, (sizeof sound->data - sound->size) / SAMPLE_SIZE) * SAMPLE_SIZE;
        memcpy(sound->data + sound->size, samples, size);
        sound->size += size;
    }
    return count;
}

void cw_probes_take_sample(int16_t left, int16_t right) {
    cw_probes_take_sound((int16_t[]){left, right}, 1);
}

const char *cw_probes_option(const char *key) {
    const cw_retro_shared *shared = cw_host.shared;
    if (shared->probes & CW_PROBE_PLAIN_COLORS && g_str_equal(key, "gambatte_gbc_color_correction"))
        return "disabled";
    if (shared->hardware.model == CW_MODEL_DMG && g_str_equal(key, "gambatte_gb_hwmode"))
        return "GB";
    return NULL;
}

void cw_probes_note_load(void) {
    options_changed = true;
}

bool cw_probes_take_option_change(void) {
    static bool was_plain;
    bool plain = cw_host.shared->probes & CW_PROBE_PLAIN_COLORS && cw_host_is_gambatte();
    bool changed = plain != was_plain || (plain && options_changed);
    was_plain = plain;
    options_changed = false;
    return changed;
}

bool cw_probes_fit_hardware(cw_error *error) {
    const cw_retro_shared *shared = cw_host.shared;
    if (shared->hardware.battery && cw_host.image_size > NES_FLAGS &&
        memcmp(cw_host.image, "NES\x1A", 4) == 0)
        cw_host.image[NES_FLAGS] |= NES_BATTERY;
    if (!shared->hardware.model)
        return true;
    if (!cw_host_is_gambatte())
        return cw_fail(error, CW_UNSUPPORTED_MECHANIC,
                       "The core %s has no known way to choose the model of Game Boy.",
                       shared->library);
    return shared->hardware.model == CW_MODEL_DMG || shared->system == CW_SYSTEM_GBC ||
           cw_fail(error, CW_UNSUPPORTED_MECHANIC,
                   "The core gambatte runs a cartridge without colour only on a plain Game Boy.");
}
