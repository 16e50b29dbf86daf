/* Frames to a video or a GIF, through ffmpeg. The caller ignores SIGPIPE. */
#ifndef CW_VIDEO_H
#define CW_VIDEO_H

#include "drivers/probes.h"

typedef struct cw_video cw_video;

/* The file's extension chooses the format. ffmpeg starts at the first frame. */
cw_video *cw_video_new(const char *path, double frames_per_second, int scale);
/* Whether the format has sound, as a GIF does not. */
bool cw_video_takes_sound(const cw_video *video);
/* Gives the sound of the frame that is added next. Give it for all frames or for none. */
bool cw_video_add_sound(cw_video *video, cw_sound sound, cw_error *error);
bool cw_video_add(cw_video *video, cw_screen screen, cw_error *error);
/* Waits until the file is whole. */
bool cw_video_finish(cw_video *video, cw_error *error);
void cw_video_free(cw_video *video);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_video, cw_video_free)

#endif
