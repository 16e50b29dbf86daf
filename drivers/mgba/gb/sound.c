/* The sound channels without the sound.
 *
 * The core takes a sample every 64 ticks, in blocks of 32, and moves the channels on for each.
 * Programs can see where the channels stand, but of a run of samples only the last one decides
 * that. So the others are left out, and nothing is mixed.
 *
 * While someone listens, the core takes every sample, and the end of each block is a barrier. */
#include "drivers/mgba/gb/lane.h"

enum { SAMPLE_TICKS = 64, BLOCK_TICKS = SAMPLE_TICKS * GB_MAX_SAMPLES };

/* Every channel, and no samples taken on the way. */
enum { RUN_ALL_FOR_SAMPLE = 0x1F };

/* The noise generator's feedback enters at the top two of its `width` bits, so up to `width - 2`
 * shifts can be made at once. */
static uint32_t shift_at_once(uint32_t bits, unsigned count, unsigned width) {
    uint32_t out = (bits & ((1u << count) - 1)) << (width - 1 - count);
    return bits >> count ^ out ^ out << 1;
}

/* With S for one shift, S^width = S + 1, and squaring gives S^(width * k) = S^k + 1 for k a power
 * of two. That holds once the bits above `width` have been shifted out. */
static inline uint32_t shift_noise(uint32_t bits, uint32_t steps, unsigned width) {
    const unsigned settling = 8, k = (width + 1) / 2;
    uint32_t leaps = steps > settling ? (steps - settling) / (width * k) : 0;
    for (steps -= leaps * width * k; steps; steps -= MIN(steps, width - 2))
        bits = shift_at_once(bits, MIN(steps, width - 2), width);
    for (; leaps; leaps--)
        bits ^= shift_at_once(bits, k, width);
    return bits;
}

/* The core would make these shifts one at a time. The last is left to it, as it sets the output. */
static void skip_noise(struct GBAudioNoiseChannel *noise, cw_tick time) {
    uint32_t period = (noise->ratio ? 32 * noise->ratio : 16) << noise->frequency;
    if ((int32_t)(time - noise->lastEvent) < (int32_t)(4 * period))
        return;
    uint32_t steps = (time - noise->lastEvent) / period - 1;
    noise->lfsr =
        noise->power ? shift_noise(noise->lfsr, steps, 7) : shift_noise(noise->lfsr, steps, 15);
    noise->lastEvent += steps * period;
}

/* Takes the samples that are due `count` samples after the start of the present block. */
static void take_samples(struct GBAudio *audio, uint32_t count) {
    cw_tick last = audio->lastSample + (count - 1) * SAMPLE_TICKS;
    if (audio->enable && audio->playingCh4)
        skip_noise(&audio->ch4, last);
    if (audio->playingCh1 | audio->playingCh2 | audio->playingCh3 | audio->playingCh4)
        GBAudioRun(audio, (int32_t)last, RUN_ALL_FOR_SAMPLE);
    audio->lastSample = (int32_t)(audio->lastSample + count / GB_MAX_SAMPLES * BLOCK_TICKS);
    audio->sampleIndex = (int)(count % GB_MAX_SAMPLES);
}

static void take_samples_until(struct GBAudio *audio, cw_tick time) {
    int count = (int32_t)(time - audio->lastSample) / SAMPLE_TICKS;
    if (count > audio->sampleIndex)
        take_samples(audio, count);
}

/* Moves the event past `time`, and returns when it was last due. */
static cw_tick pass_blocks(struct mTimingEvent *event, cw_tick time) {
    event->when += (time - event->when) / BLOCK_TICKS * BLOCK_TICKS + BLOCK_TICKS;
    return event->when - BLOCK_TICKS;
}

void cw_gb_sound_catch_up(struct GB *gb, cw_tick time) {
    if (!cw_tick_before(time, gb->audio.sampleEvent.when))
        take_samples_until(&gb->audio, pass_blocks(&gb->audio.sampleEvent, time));
}

void cw_gb_sound_prepare(struct GB *gb, cw_tick time) {
    struct GBAudio *audio = &gb->audio;
    /* The core lets the first sample of a block wait for one more tick. */
    cw_tick since_block = (time - audio->lastSample) % BLOCK_TICKS;
    if (!gb->stream)
        take_samples_until(audio, since_block == SAMPLE_TICKS ? time - 1 : time);
    cw_gb_set_core_time(gb, time);
}

void cw_gb_sound_step_sequencer(struct GB *gb, cw_tick time) {
    if (gb->audio.enable && !gb->audio.skipFrame)
        cw_gb_sound_prepare(gb, time);
    GBAudioUpdateFrame(&gb->audio);
}

static void end_block(struct mTiming *timing, void *context, uint32_t late) {
    struct GBAudio *audio = context;
    take_samples_until(audio, audio->sampleEvent.when);
    mTimingSchedule(timing, &audio->sampleEvent, (int32_t)(BLOCK_TICKS - late));
}

void cw_gb_sound_install(cw_gb_lane *lane) {
    struct mTimingEvent *event = &lane->gb->audio.sampleEvent;
    lane->mix_block = lane->mix_block ?: event->callback;
    event->callback = lane->gb->stream ? lane->mix_block : end_block;
}
