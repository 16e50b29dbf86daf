/* An episode's inputs, for an environment to play and for a run to record. */
#include "runtime/play/batch.h"

#include "runtime/console/clock.h"
#include "runtime/store/runs.h"

bool cw_episode_wait(const cw_episode *episode, cw_play *play, cw_error *error) {
    return episode->noop_frames == 0 ||
           cw_play_step(play, &(cw_input){.frames = episode->noop_frames}, 1, error);
}

bool cw_episode_act(const cw_batch *batch, cw_play *play, uint8_t action, cw_error *error) {
    uint32_t held = batch->options.hold_frames;
    cw_input inputs[] = {{{batch->chords[action]}, held}, {.frames = batch->options.frames - held}};
    return cw_play_step(play, inputs, inputs[1].frames ? 2 : 1, error);
}

static bool create_run(cw_play *play, const char *name, cw_error *error) {
    return (play->run = cw_run_open(play->store, name, CW_CREATE_OR_WRITE, error)) &&
           (play->run->head < 0 ||
            cw_fail(error, CW_INVALID_ARGUMENT,
                    "There is a run named \"%s\" already. Give the episode a new name.", name));
}

static bool record(cw_batch *batch, const cw_episode *episode, cw_play *play, cw_error *error) {
    if (!cw_play_start_run(play, false, NULL, error) || !cw_episode_wait(episode, play, error))
        return false;
    for (guint i = 0; i < episode->actions->len; i++)
        if (!cw_episode_act(batch, play, episode->actions->data[i], error) ||
            !cw_batch_may_go_on(batch, error))
            return false;
    return true;
}

bool cw_batch_save_episode(cw_batch *batch, int index, bool finished, const char *store,
                           const char *run, cw_error *error) {
    if (!cw_batch_play(batch, index, error))
        return false;
    const cw_environment *environment = &batch->environments[index];
    const cw_episode *episode = finished && (environment->running || !environment->episode.start)
                                    ? &environment->finished
                                    : &environment->episode;
    if (!episode->start)
        return cw_fail(error, CW_INVALID_ARGUMENT, "No episode has %s yet.",
                       finished ? "ended" : "begun");
    cw_play_options options = batch->options.play;
    options.store = store;
    g_autoptr(cw_play) play = cw_play_open(environment->play->console->rom, &options, error);
    if (!play || !cw_play_load(play, episode->start, error))
        return false;
    g_autofree char *clock = cw_clock_format(cw_console_clock(play->console));
    cw_json_set_text(play->settings, "clock", clock);
    if (!create_run(play, run, error))
        return false;
    if (record(batch, episode, play, error))
        return true;
    /* A part of the episode would pass for all of it, and take its name. */
    g_autofree char *folder = g_strdup(play->store);
    cw_play_close(g_steal_pointer(&play));
    cw_runs_delete(folder, run, NULL);
    return false;
}
