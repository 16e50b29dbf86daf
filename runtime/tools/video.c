#include "runtime/tools/video.h"

#include "runtime/console/memory.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

struct cw_video {
    char *path;
    double frames_per_second;
    int scale;
    int width, height; /* of the first frame */
    GPid ffmpeg;
    FILE *frames;
};

cw_video *cw_video_new(const char *path, double frames_per_second, int scale) {
    cw_video *video = g_new(cw_video, 1);
    /* An absolute path is never taken for an option or a URL. */
    *video = (cw_video){.path = g_canonicalize_filename(path, NULL),
                        .frames_per_second = frames_per_second,
                        .scale = scale};
    return video;
}

static bool start(cw_video *video, cw_screen screen, cw_error *error) {
    video->width = screen.width;
    video->height = screen.height;
    g_autofree char *lower = g_ascii_strdown(video->path, -1);
    g_autofree char *size = g_strdup_printf("%dx%d", screen.width, screen.height);
    g_autofree char *rate = g_strdup_printf("%.0f/1000", video->frames_per_second * 1000);
    /* A GIF gets a palette for each frame, so that ffmpeg need not hold the whole run in memory. */
    g_autofree char *filter = g_strdup_printf(
        g_str_has_suffix(lower, ".gif")
            ? "fps=20,scale=iw*%1$d:ih*%1$d:flags=neighbor,split[a][b];"
              "[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"
            : "scale=iw*%1$d:ih*%1$d:flags=neighbor,format=yuv420p",
        video->scale);
    const char *command[] = {"ffmpeg",   "-v",     "error", "-y",   "-f",        "rawvideo",
                             "-pix_fmt", "rgba",   "-s",    size,   "-r",        rate,
                             "-i",       "pipe:0", "-vf",   filter, video->path, NULL};
    g_autoptr(GError) failure = NULL;
    int input;
    if (!g_spawn_async_with_pipes(NULL, (char **)command, NULL,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                      G_SPAWN_STDOUT_TO_DEV_NULL,
                                  NULL, NULL, &video->ffmpeg, &input, NULL, NULL, &failure))
        return cw_fail(error, CW_INVALID_ARGUMENT, "A video needs the package ffmpeg: %s.",
                       failure->message);
    video->frames = fdopen(input, "w");
    return true;
}

static bool failed(const cw_video *video, cw_error *error) {
    return cw_fail(error, CW_INVALID_ARGUMENT, "ffmpeg could not write %s.", video->path);
}

/* Some cores change their resolution as they go. */
static uint8_t *resample(const cw_video *video, cw_screen screen) {
    uint8_t *pixels = g_malloc((size_t)video->width * video->height * 4), *out = pixels;
    for (int y = 0; y < video->height; y++)
        for (int x = 0; x < video->width; x++)
            out =
                mempcpy(out,
                        screen.rgba + ((size_t)(y * screen.height / video->height) * screen.width +
                                       x * screen.width / video->width) *
                                          4,
                        4);
    return pixels;
}

bool cw_video_add(cw_video *video, cw_screen screen, cw_error *error) {
    if (!video->frames && !start(video, screen, error))
        return false;
    bool fits = screen.width == video->width && screen.height == video->height;
    g_autofree uint8_t *resampled = fits ? NULL : resample(video, screen);
    cw_screen frame = {fits ? screen.rgba : resampled, video->width, video->height};
    return fwrite(frame.rgba, cw_screen_bytes(frame), 1, video->frames) == 1 ||
           failed(video, error);
}

bool cw_video_finish(cw_video *video, cw_error *error) {
    if (!video->frames)
        return cw_fail(error, CW_INVALID_ARGUMENT, "There is no frame to put in the video.");
    bool flushed = fclose(g_steal_pointer(&video->frames)) == 0;
    int status;
    bool ended = TEMP_FAILURE_RETRY(waitpid(video->ffmpeg, &status, 0)) == video->ffmpeg;
    return (flushed && ended && status == 0) || failed(video, error);
}

void cw_video_free(cw_video *video) {
    if (!video)
        return;
    cw_video_finish(video, NULL);
    g_free(video->path);
    g_free(video);
}
