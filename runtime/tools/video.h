/* Frames to a video or a GIF, through ffmpeg. The caller ignores SIGPIPE. */
#ifndef CW_VIDEO_H
#define CW_VIDEO_H

#include "drivers/support.h"

typedef struct cw_video cw_video;

/* The file's extension chooses the format. ffmpeg starts at the first frame. */
cw_video *cw_video_new(const char *path, double frames_per_second, int scale);
bool cw_video_add(cw_video *video, cw_screen screen, cw_error *error);
/* Waits until the file is whole. */
bool cw_video_finish(cw_video *video, cw_error *error);
void cw_video_free(cw_video *video);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_video, cw_video_free)

#endif
