#include "runtime/tools/replay.h"

#include "runtime/tools/video.h"
#include "runtime/tools/wav.h"

typedef struct replaying {
    cw_run *run;
    cw_play *play;
    const cw_replay_options *options;
    cw_video *video;
    cw_wav *wav;
    cw_chain chain;
    int64_t frames;
    json_t *difference;
} replaying;

/* Ends the reading of the journal. */
static bool differ(replaying *job, const cw_entry *entry, const char *what, const char *message) {
    job->difference = json_pack("{sI so sI ss so}", "seq", (json_int_t)entry->seq, "method",
                                cw_json_string(entry->method), "frame", (json_int_t)entry->frame,
                                "what", what, "message", cw_json_string(message));
    return false;
}

static bool film(const cw_console *console, void *context, cw_error *error) {
    const replaying *job = context;
    const cw_readings *readings = &console->core->readings;
    if (job->wav && !cw_wav_add(job->wav, readings->sound, error))
        return false;
    if (!job->video)
        return true;
    bool with_sound = readings->probes && cw_video_takes_sound(job->video);
    return (!with_sound || cw_video_add_sound(job->video, readings->sound, error)) &&
           cw_video_add(job->video, console->memory.screen, error);
}

static bool pass_by(const cw_console *console, void *context, cw_error *error) {
    (void)console, (void)context, (void)error;
    return true;
}

/* Sound is mixed from the start, so that a window has the samples that the whole run has there.
 * It goes a frame at a time, as a call holds all of its sound. */
static cw_frame_sink *sink_for(const replaying *job, int64_t seq) {
    cw_console *console = job->play->console;
    if (seq > job->options->last && console->probes)
        cw_console_probe(console, 0);
    if (seq < job->options->first)
        return console->probes ? pass_by : NULL;
    return seq <= job->options->last && (job->video || job->wav) ? film : NULL;
}

static bool replay_entry(const cw_entry *entry, void *context, cw_error *error) {
    replaying *job = context;
    if (!cw_chain_follow(&job->chain, entry, error))
        return differ(job, entry, "journal", error->message);
    if (entry->seq > 0 &&
        !cw_play_apply(job->play, job->run, entry, sink_for(job, entry->seq), job, error))
        return error->status == CW_CHECKPOINT_CORRUPT &&
               differ(job, entry, "state", error->message);
    for (size_t i = 0; i < entry->input_count; i++)
        job->frames += entry->inputs[i].frames;
    const char *what = cw_play_difference(job->play, entry);
    g_autofree char *message =
        what ? g_strdup_printf("The %s is not what the journal recorded.", what) : NULL;
    return !what || differ(job, entry, what, message);
}

json_t *cw_replay(cw_run *run, cw_rom *rom, const cw_replay_options *options, cw_error *error) {
    g_autoptr(cw_play) play = cw_play_open_like(run, rom, &options->play, true, error);
    if (!play)
        return NULL;
    g_autoptr(cw_video) video =
        options->video
            ? cw_video_new(options->video, play->console->core->frames_per_second, options->scale)
            : NULL;
    g_autoptr(cw_wav) wav = options->wav ? cw_wav_new(options->wav) : NULL;
    bool listens = wav || (video && cw_video_takes_sound(video));
    if (listens && !cw_console_probe(play->console, CW_PROBE_SOUND) && wav) {
        cw_error_set(error, CW_UNSUPPORTED_MECHANIC, "The core %s makes no sound.",
                     play->console->core->name);
        return NULL;
    }
    replaying job = {.run = run, .play = play, .options = options, .video = video, .wav = wav};
    bool identical = cw_journal_read(run, INT64_MIN, run->head, replay_entry, &job, error);
    json_auto_t *difference = job.difference;
    if ((!identical && !difference) || (video && identical && !cw_video_finish(video, error)) ||
        (wav && identical && !cw_wav_finish(wav, error)))
        return NULL;
    char chain[CW_SHA256_HEX_SIZE];
    cw_hex(job.chain.hash, CW_SHA256_SIZE, chain);
    return json_pack("{ss sb sI sI ss* sO*}", "run", run->name, "identical", identical, "entries",
                     (json_int_t)MAX(job.chain.next - 1, 0), "frames", (json_int_t)job.frames,
                     "chain", identical ? chain : NULL, "first_difference", difference);
}
