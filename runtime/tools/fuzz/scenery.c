#include "runtime/tools/fuzz/scenery.h"

#include "runtime/profile/scene.h"

enum {
    TEXTURE_BITS = CW_TEXTURE_WORDS * 64,
    PATCH = 4,        /* pixels along a row and down a column from one corner */
    MIN_PATCHES = 12, /* of a picture that is not blank */
};

static int count_bits(const uint64_t *one, const uint64_t *other) {
    int count = 0;
    for (int i = 0; i < CW_TEXTURE_WORDS; i++)
        count += __builtin_popcountll(one[i] & other[i]);
    return count;
}

/* Which of its pixels are like their neighbours, so that a fade or a new palette is no scene. */
static uint32_t patch_at(const uint8_t *edges, int width) {
    uint32_t patch = 0;
    for (int y = 0; y < PATCH; y++) {
        uint32_t row;
        memcpy(&row, edges + y * width, sizeof row);
        patch = patch << 2 | row;
    }
    return patch;
}

/* A busy picture would set every bit, so a fixed sample of all patches counts. */
void cw_scenery_of_picture(cw_screen screen, cw_scenery *scenery) {
    *scenery = (cw_scenery){0};
    int width = screen.width, height = screen.height;
    g_autofree uint8_t *edges = g_malloc0((size_t)width * height);
    for (int i = 0; i < width * (height - 1); i++) {
        const uint8_t *pixel = screen.rgba + 4 * i;
        edges[i] = (memcmp(pixel, pixel + 4, 4) != 0) | (memcmp(pixel, pixel + 4 * width, 4) != 0)
                                                            << 1;
    }
    for (int y = 0; y < height - PATCH; y++)
        for (int x = 0; x < width - PATCH; x++) {
            uint32_t patch = patch_at(edges + y * width + x, width);
            uint32_t bit =
                (uint32_t)((patch * UINT64_C(0x9E3779B97F4A7C15)) >> 32) % (4 * TEXTURE_BITS);
            if (patch && bit < TEXTURE_BITS)
                scenery->texture[bit / 64] |= UINT64_C(1) << bit % 64;
        }
}

bool cw_scenery_is_named(const cw_play *play) {
    return cw_profile_has(play->profile, CW_HOOK_SCENE);
}

bool cw_scenery_read(cw_play *play, cw_scenery *scenery) {
    const cw_memory *memory = &play->console->memory;
    if (!cw_scenery_is_named(play)) {
        cw_scenery_of_picture(memory->screen, scenery);
        return count_bits(scenery->texture, scenery->texture) >= MIN_PATCHES;
    }
    cw_scene scene;
    cw_scene_read(play->profile, memory, &scene, NULL);
    bool has_map = scene.mode == CW_MODE_OVERWORLD && cw_profile_has(play->profile, CW_HOOK_PLAYER);
    json_auto_t *player =
        has_map ? cw_profile_ask(play->profile, memory, CW_HOOK_PLAYER, NULL, NULL) : NULL;
    const char *map = cw_json_text(player, "map");
    *scenery = (cw_scenery){0};
    g_snprintf(scenery->name, sizeof scenery->name, "%s%s%s", cw_mode_name(scene.mode),
               map ? " in " : "", map ?: "");
    return scene.mode != CW_MODE_UNKNOWN && (map || !has_map);
}

static bool is_within(const cw_scenery *one, const cw_scenery *other) {
    return strncmp(one->name, other->name, sizeof one->name) == 0 &&
           2 * count_bits(one->texture, other->texture) >= count_bits(one->texture, one->texture);
}

bool cw_scenery_same(const cw_scenery *one, const cw_scenery *other) {
    return is_within(one, other) && is_within(other, one);
}

bool cw_scenery_among(const cw_scenery *scenery, const GArray *known) {
    for (guint i = 0; i < known->len; i++)
        if (is_within(scenery, &g_array_index(known, cw_scenery, i)))
            return true;
    return false;
}
