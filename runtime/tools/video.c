#include "runtime/tools/video.h"

#include "runtime/console/memory.h"
#include "runtime/console/rom.h"

#include <errno.h>
#include <glib/gstdio.h>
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
    int64_t frame_count;

    /* ffmpeg can wait on one of two pipes while we wait on the other. So the sound and a silent
     * video go into a folder beside the file, and are joined at the end. */
    char *folder, *silent_path, *sound_path;
    FILE *sound;
    int sample_rate;
    int64_t sample_count;
};

cw_video *cw_video_new(const char *path, double frames_per_second, int scale) {
    cw_video *video = g_new(cw_video, 1);
    /* An absolute path is never taken for an option or a URL. */
    *video = (cw_video){.path = g_canonicalize_filename(path, NULL),
                        .frames_per_second = frames_per_second,
                        .scale = scale};
    return video;
}

static bool spawn(cw_video *video, const char *const *command, int *input, cw_error *error) {
    g_autoptr(GError) failure = NULL;
    return g_spawn_async_with_pipes(NULL, (char **)command, NULL,
                                    G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                        G_SPAWN_STDOUT_TO_DEV_NULL,
                                    NULL, NULL, &video->ffmpeg, input, NULL, NULL, &failure) ||
           cw_fail(error, CW_INVALID_ARGUMENT, "A video needs the package ffmpeg: %s.",
                   failure->message);
}

static bool ends_well(const cw_video *video) {
    int status;
    return TEMP_FAILURE_RETRY(waitpid(video->ffmpeg, &status, 0)) == video->ffmpeg && status == 0;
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
    const char *output = video->silent_path ?: video->path;
    const char *command[] = {"ffmpeg",   "-v",     "error", "-y",   "-f",   "rawvideo",
                             "-pix_fmt", "rgba",   "-s",    size,   "-r",   rate,
                             "-i",       "pipe:0", "-vf",   filter, output, NULL};
    int input;
    if (!spawn(video, command, &input, error))
        return false;
    video->frames = fdopen(input, "w");
    return true;
}

static bool failed(const cw_video *video, cw_error *error) {
    return cw_fail(error, CW_INVALID_ARGUMENT, "ffmpeg could not write %s.", video->path);
}

bool cw_video_takes_sound(const cw_video *video) {
    static const char *const formats[] = {"avi", "flv", "m4v", "mkv", "mov",  "mp4", "mpg",
                                          "nut", "ogg", "ogv", "ts",  "webm", "wmv", NULL};
    g_autofree char *extension = cw_rom_extension(video->path);
    return g_strv_contains(formats, extension);
}

static bool start_sound(cw_video *video, int sample_rate, cw_error *error) {
    g_autofree char *extension = cw_rom_extension(video->path);
    g_autofree char *beside = g_path_get_dirname(video->path);
    video->folder = g_build_filename(beside, ".cartwright-XXXXXX", NULL);
    bool made = g_mkdtemp(video->folder);
    video->silent_path = g_strconcat(video->folder, "/silent.", extension, NULL);
    video->sound_path = g_strconcat(video->folder, "/sound", NULL);
    video->sample_rate = sample_rate;
    return (made && (video->sound = fopen(video->sound_path, "we"))) ||
           cw_fail(error, CW_INVALID_ARGUMENT, "Cannot write %s: %s.", video->path,
                   g_strerror(errno));
}

/* A video's frames are all as long, and a console's are not while its display is off. Where the
 * two drift apart, sound is cut or silence added. */
bool cw_video_add_sound(cw_video *video, cw_sound sound, cw_error *error) {
    if (!video->folder && !start_sound(video, sound.rate, error))
        return false;
    double a_frame = video->sample_rate / video->frames_per_second;
    int64_t due = (int64_t)(a_frame * (double)(video->frame_count + 1)) - video->sample_count;
    int64_t count = (int64_t)sound.count, leeway = (int64_t)(2 * a_frame);
    int64_t length = llabs(count - due) > leeway ? MAX(due, 0) : count;
    for (int64_t i = count; i < length; i++)
        fwrite((int16_t[2]){0}, sizeof *sound.samples, 1, video->sound);
    if (count)
        fwrite(sound.samples, sizeof *sound.samples, MIN(count, length), video->sound);
    video->sample_count += length;
    return !ferror(video->sound) || failed(video, error);
}

static bool join_sound(cw_video *video, cw_error *error) {
    if (fclose(g_steal_pointer(&video->sound)) != 0)
        return failed(video, error);
    g_autofree char *rate = g_strdup_printf("%d", video->sample_rate);
    const char *command[] = {
        "ffmpeg",    "-v",
        "error",     "-y",
        "-i",        video->silent_path,
        "-f",        "s16le",
        "-ac",       "2",
        "-ar",       rate,
        "-i",        video->sound_path,
        "-c:v",      "copy",
        "-ar",       g_str_has_suffix(video->silent_path, ".webm") ? "48000" : "44100",
        video->path, NULL};
    return spawn(video, command, NULL, error) && (ends_well(video) || failed(video, error));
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
    video->frame_count++;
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
    if (!ends_well(video) || !flushed)
        return failed(video, error);
    return !video->sound || join_sound(video, error);
}

void cw_video_free(cw_video *video) {
    if (!video)
        return;
    cw_video_finish(video, NULL);
    g_clear_pointer(&video->sound, fclose);
    char *leftovers[] = {video->silent_path, video->sound_path, video->folder};
    for (size_t i = 0; video->folder && i < G_N_ELEMENTS(leftovers); i++) {
        g_remove(leftovers[i]);
        g_free(leftovers[i]);
    }
    g_free(video->path);
    g_free(video);
}
