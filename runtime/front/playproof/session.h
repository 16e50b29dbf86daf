/* A console as Playproof's client sees it: stepped by words, and read as its kind of evidence. */
#ifndef CW_PLAYPROOF_SESSION_H
#define CW_PLAYPROOF_SESSION_H

#include "runtime/play/play.h"

typedef struct cw_playproof {
    cw_play *play; /* NULL until `boot` */
    cw_snapshot *booted;
    json_t *channels; /* each {id, address, size, bcd} */
    json_t *buttons;  /* the names that press something, in the client's order */
    uint16_t button_bits;
    uint32_t step_frames, press_frames;
    int64_t generation; /* goes up with each boot and reset */
    bool with_image;
} cw_playproof;

/* ---- session.c ---- */

/* A new result, or NULL. */
json_t *cw_playproof_call(cw_playproof *session, const char *method, const json_t *params,
                          cw_error *error);
void cw_playproof_clear(cw_playproof *session);

/* ---- evidence.c ---- */

/* A new list for `channels`, from the client's. */
json_t *cw_playproof_channels(const json_t *given, const cw_memory *memory, cw_error *error);
/* A new {frame, evidence, frameText, frameImage}; the last only if the boot asked for it. */
json_t *cw_playproof_observe(const cw_playproof *session);

#endif
