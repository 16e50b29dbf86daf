/* Sound to a WAV file: 16 bits, stereo, at the core's own rate. */
#ifndef CW_WAV_H
#define CW_WAV_H

#include "drivers/probes.h"

typedef struct cw_wav cw_wav;

/* The file is made at the first sound. */
cw_wav *cw_wav_new(const char *path);
bool cw_wav_add(cw_wav *wav, cw_sound sound, cw_error *error);
/* Completes the file. */
bool cw_wav_finish(cw_wav *wav, cw_error *error);
void cw_wav_free(cw_wav *wav);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_wav, cw_wav_free)

#endif
