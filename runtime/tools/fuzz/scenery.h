/* Telling scenes apart: by the profile's mode and map or, without those, by the picture. */
#ifndef CW_FUZZ_SCENERY_H
#define CW_FUZZ_SCENERY_H

#include "runtime/play/play.h"

enum { CW_TEXTURE_WORDS = 128 };

typedef struct cw_scenery {
    char name[120]; /* "battle", "overworld in TALLOW"; empty if the texture tells */
    /* A bit for each small patch of pixels that the picture has. Scrolling changes few of them. */
    uint64_t texture[CW_TEXTURE_WORDS];
} cw_scenery;

/* Whether the profile tells, so that nothing need be drawn. */
bool cw_scenery_is_named(const cw_play *play);
/* False if there is nothing to tell by, as on a blank screen. */
bool cw_scenery_read(cw_play *play, cw_scenery *scenery);
void cw_scenery_of_picture(cw_screen screen, cw_scenery *scenery);

bool cw_scenery_same(const cw_scenery *one, const cw_scenery *other);
/* Whether it is one of the known, or a part of one. */
bool cw_scenery_among(const cw_scenery *scenery, const GArray *known);

#endif
