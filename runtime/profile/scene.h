/* What kind of screen the game shows, and whether it takes input. Cheap enough for every frame. */
#ifndef CW_SCENE_H
#define CW_SCENE_H

#include "runtime/profile/profile.h"

typedef enum cw_mode {
    CW_MODE_UNKNOWN,
    CW_MODE_OVERWORLD,
    CW_MODE_DIALOG,
    CW_MODE_MENU,
    CW_MODE_NAMING,
    CW_MODE_BATTLE,
    CW_MODE_CUTSCENE,
    CW_MODE_COUNT,
} cw_mode;

/* What the buttons go to. It follows from the mode, except in a battle or a cutscene. */
typedef enum cw_focus {
    CW_FOCUS_NONE,
    CW_FOCUS_MAP,
    CW_FOCUS_TEXT,
    CW_FOCUS_MENU,
    CW_FOCUS_KEYBOARD,
    CW_FOCUS_COUNT,
} cw_focus;

typedef struct cw_scene {
    cw_mode mode;
    cw_focus focus;
    bool input_ready;
    bool printing; /* text is appearing, and does so faster while A is down */
} cw_scene;

const char *cw_mode_name(cw_mode mode);
/* CW_MODE_COUNT if there is none of that name. */
cw_mode cw_mode_named(const char *name);

/* The scene is unknown without a profile (NULL), and when the profile refuses. It is unknown too
 * when the profile fails, and then the result is false. */
bool cw_scene_read(cw_profile *profile, const cw_memory *memory, cw_scene *scene, cw_error *error);

/* The data of `observe scene`, with whatever the profile adds. It always answers: a profile's
 * failure is described under "profile_error". */
json_t *cw_scene_observe(cw_profile *profile, const cw_memory *memory);

/* Completes "The game shows ...", for messages. */
const char *cw_scene_describe(cw_scene scene);

#endif
