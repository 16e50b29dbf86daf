/* Events that nobody observes, passed by arithmetic.
 *
 * Most of the thousand events of a frame are quiet: a scanline, a sound sample or a timer's
 * overflow that raises no interrupt, starts no transfer and draws nothing. They stay in the core's
 * queue, due when the core would have them, so the core can take over at any moment. While the
 * processor is halted or waits in a loop, all of them up to the next loud event pass in one move.
 * While someone listens, samples and timers are loud.
 */
#include "drivers/mgba/gba/board.h"

enum {
    SOUND_WINDOW = 1024, /* cycles between the core's sample events */
    FAR = 1 << 20,       /* more cycles than a frame has */
    IN_HBLANK = 1 << 1,  /* bits of DISPSTAT */
    ON_COUNTED_LINE = 1 << 2,
    FIFO_LOW = 4, /* with fewer words than this, a sound FIFO asks for more */
    SAMPLES_A_WORD = 4,
};

/* The core's clock wraps, so instants are compared by their difference. */
static bool due(const struct mTimingEvent *event, uint32_t instant) {
    return (int32_t)(instant - event->when) >= 0;
}

/* Scanlines */

static bool awaits_start(const struct GBADMA *dma, enum GBADMATiming timing) {
    return GBADMARegisterIsEnable(dma->reg) && GBADMARegisterGetTiming(dma->reg) == timing;
}

static bool hblank_is_loud(const cw_gba *board) {
    const struct GBA *gba = board->gba;
    const struct GBADMA *dma = gba->memory.dma;
    if (GBARegisterDISPSTATIsHblankIRQ(CW_IO(gba, DISPSTAT)) ||
        awaits_start(&dma[3], GBA_DMA_TIMING_CUSTOM))
        return true;
    if (gba->video.vcount >= GBA_VIDEO_VERTICAL_PIXELS)
        return false;
    for (int i = 0; i < 4; i++)
        if (awaits_start(&dma[i], GBA_DMA_TIMING_HBLANK))
            return true;
    return board->drawing || cw_gba_layers_unsettled(board);
}

/* The first line after the present one whose start the core must see. */
static int next_loud_line(const struct GBA *gba) {
    const int last = VIDEO_VERTICAL_TOTAL_PIXELS - 1;
    int line = gba->video.vcount;
    int counted = GBARegisterDISPSTATGetVcountSetting(CW_IO(gba, DISPSTAT));
    int loud = line < GBA_VIDEO_VERTICAL_PIXELS ? GBA_VIDEO_VERTICAL_PIXELS : MAX(last, line + 1);
    return counted > line ? MIN(counted, loud) : loud;
}

static int32_t video_quiet_cycles(const cw_gba *board, unsigned watched) {
    const struct GBAVideo *video = &board->gba->video;
    bool before_hblank = video->event.callback == board->stock.start_hblank;
    if (watched & CW_WATCH_HBLANK)
        return 0;
    int lines = watched & CW_WATCH_LINE ? 0 : next_loud_line(board->gba) - video->vcount - 1;
    if (hblank_is_loud(board))
        return before_hblank || lines == 0 ? 0 : VIDEO_HDRAW_LENGTH;
    return (before_hblank ? VIDEO_HBLANK_LENGTH : 0) + lines * VIDEO_HORIZONTAL_LENGTH;
}

static void start_lines(struct GBA *gba, int count) {
    gba->video.vcount += count;
    gba->video.shouldStall = gba->video.vcount < GBA_VIDEO_VERTICAL_PIXELS;
    CW_IO(gba, VCOUNT) = gba->video.vcount;
    CW_IO(gba, DISPSTAT) &= ~(IN_HBLANK | ON_COUNTED_LINE);
}

static void pass_video(cw_gba *board, uint32_t instant) {
    struct GBA *gba = board->gba;
    struct mTimingEvent *event = &gba->video.event;
    do {
        if (event->callback == board->stock.start_line) {
            start_lines(gba, 1);
            event->callback = board->stock.start_hblank;
            event->when += VIDEO_HDRAW_LENGTH;
            continue;
        }
        uint32_t lines = (instant - event->when) / VIDEO_HORIZONTAL_LENGTH;
        if (lines)
            start_lines(gba, (int)lines);
        if (gba->video.vcount < GBA_VIDEO_VERTICAL_PIXELS)
            cw_gba_skip_line(board, gba->video.vcount);
        CW_IO(gba, DISPSTAT) |= IN_HBLANK;
        gba->video.shouldStall = 0;
        event->callback = board->stock.start_line;
        event->when += lines * VIDEO_HORIZONTAL_LENGTH + VIDEO_HBLANK_LENGTH;
    } while (due(event, instant));
}

/* Sound samples */

/* Counts the samples that the core would mix for the events from `first` to `last`, and mixes none.
 * A game can tell only by reading the wave channel's RAM, which turns as it plays. */
static void skip_samples(struct GBAAudio *audio, uint32_t first, uint32_t last) {
    int resolution = GBARegisterSOUNDBIASGetResolution(audio->soundbias);
    int a_window = 2 << resolution, interval_bits = 9 - resolution;
    uint32_t start = audio->lastSample, latest = 0;
    int done = audio->sampleIndex;
    bool any = false;
    for (uint32_t instant = first; (int32_t)(last - instant) >= 0; instant += SOUND_WINDOW) {
        int reached = MIN((int32_t)(instant - start) >> interval_bits, a_window);
        if (reached > done) {
            done = reached;
            latest = start + ((done - 1) << interval_bits);
            any = true;
        }
        if (done == a_window) {
            start += SOUND_WINDOW;
            done = 0;
        }
    }
    audio->lastSample = (int32_t)start;
    audio->sampleIndex = done;
    audio->psg.ch4.lastEvent = last; /* or the noise would catch up at the next register write */
    if (any && audio->psg.playingCh3 && (int32_t)(latest - audio->psg.ch3.nextUpdate) >= 0)
        GBAudioRun(&audio->psg, (int32_t)latest, 1 << 2);
}

static void pass_samples(struct GBAAudio *audio, uint32_t instant) {
    struct mTimingEvent *event = &audio->sampleEvent;
    uint32_t last = instant - (instant - event->when) % SOUND_WINDOW;
    skip_samples(audio, event->when, last);
    event->when = last + SOUND_WINDOW;
}

/* Stands in for the core's mixer. It comes round often, so it is also where a halt is noticed. */
static void sample_in_silence(struct mTiming *timing, void *context, uint32_t cycles_late) {
    struct GBAAudio *audio = context;
    cw_gba *board = cw_gba_of(audio->p);
    uint32_t instant = timing->masterCycles + board->cpu->cycles - cycles_late;
    skip_samples(audio, instant, instant);
    mTimingSchedule(timing, &audio->sampleEvent, SOUND_WINDOW - (int32_t)cycles_late);
    if (board->cpu->halted && !board->gba->earlyExit)
        cw_gba_coast(board, cw_gba_quiet_until(board, 0) - 1);
}

/* Timers */

static int fifo_words(const struct GBAAudioFIFO *fifo) {
    return (fifo->fifoWrite - fifo->fifoRead) & (GBA_AUDIO_FIFO_SIZE - 1);
}

/* The FIFO of channel A or B, if the timer plays it. */
static struct GBAAudioFIFO *played_fifo(struct GBAAudio *audio, int timer, bool b) {
    bool heard = b ? audio->chBLeft || audio->chBRight : audio->chALeft || audio->chARight;
    if (!audio->enable || !heard || (b ? audio->chBTimer : audio->chATimer) != timer)
        return NULL;
    return b ? &audio->chB : &audio->chA;
}

static int32_t samples_before_refill(const struct GBA *gba, const struct GBAAudioFIFO *fifo) {
    if (!fifo || fifo->dmaSource <= 0 ||
        GBADMARegisterGetTiming(gba->memory.dma[fifo->dmaSource].reg) != GBA_DMA_TIMING_CUSTOM)
        return FAR;
    int spare = fifo_words(fifo) - FIFO_LOW;
    return spare < 0 ? 0 : fifo->internalRemaining + 1 + spare * SAMPLES_A_WORD;
}

static void play_samples(struct GBAAudioFIFO *fifo, uint32_t count) {
    if (!fifo)
        return;
    int64_t left = fifo->internalRemaining - (int64_t)count;
    int words =
        left < 0 ? (int)MIN((SAMPLES_A_WORD - 1 - left) / SAMPLES_A_WORD, fifo_words(fifo)) : 0;
    fifo->fifoRead = (fifo->fifoRead + words) % GBA_AUDIO_FIFO_SIZE;
    fifo->internalRemaining = (int)MAX(left + words * SAMPLES_A_WORD, 0);
}

static uint16_t *timer_count(struct GBA *gba, int index) {
    return &CW_IO(gba, TM0CNT_LO) + 2 * index;
}

static bool drives_next_timer(const struct GBA *gba, int index) {
    return index < 3 && GBATimerFlagsIsCountUp(gba->timers[index + 1].flags);
}

static uint32_t timer_period(const struct GBATimer *timer) {
    return (0x10000U - timer->reload) << GBATimerFlagsGetPrescaleBits(timer->flags);
}

/* Whether the timer's event is due just when its count runs over. It nearly always is. */
static bool keeps_time(struct GBA *gba, int index) {
    const struct GBATimer *timer = &gba->timers[index];
    uint32_t ticks = 0x10000U - *timer_count(gba, index);
    return timer->event.when - (uint32_t)timer->lastEvent ==
           ticks << GBATimerFlagsGetPrescaleBits(timer->flags);
}

bool cw_gba_count_timer(struct GBA *gba, int index, uint32_t instant, uint32_t *steady_until) {
    struct GBATimer *timer = &gba->timers[index];
    *steady_until = instant + FAR;
    if (!GBATimerFlagsIsEnable(timer->flags) || GBATimerFlagsIsCountUp(timer->flags))
        return true;
    unsigned scale = GBATimerFlagsGetPrescaleBits(timer->flags);
    uint32_t tick = instant >> scale << scale;
    uint32_t count = *timer_count(gba, index) + ((int32_t)(tick - timer->lastEvent) >> scale);
    if (count > 0xFFFF || !keeps_time(gba, index))
        return false;
    *timer_count(gba, index) = count;
    timer->lastEvent = (int32_t)tick;
    *steady_until = tick + (1U << scale);
    return true;
}

static int32_t timer_quiet_cycles(struct GBA *gba, int index) {
    const struct GBATimer *timer = &gba->timers[index];
    if (GBATimerFlagsIsDoIrq(timer->flags) || !keeps_time(gba, index))
        return 0;
    int32_t overflows = FAR;
    if (drives_next_timer(gba, index))
        overflows =
            GBATimerFlagsIsEnable(timer[1].flags) ? 0xFFFF - *timer_count(gba, index + 1) : 0;
    for (int b = 0; b < 2; b++) {
        int32_t samples = samples_before_refill(gba, played_fifo(&gba->audio, index, b));
        overflows = MIN(overflows, samples);
    }
    return (int32_t)MIN((int64_t)overflows * timer_period(timer), FAR);
}

static void pass_timer(struct GBA *gba, int index, uint32_t instant) {
    struct GBATimer *timer = &gba->timers[index];
    uint32_t period = timer_period(timer), late = instant - timer->event.when;
    uint32_t overflows = late < period ? 1 : late / period + 1;
    timer->event.when += overflows * period;
    timer->lastEvent = (int32_t)(timer->event.when - period);
    *timer_count(gba, index) = timer->reload;
    if (drives_next_timer(gba, index))
        *timer_count(gba, index + 1) += overflows;
    for (int b = 0; b < 2; b++)
        play_samples(played_fifo(&gba->audio, index, b), overflows);
}

/* The queue */

/* The timer whose event this is, or -1. */
static int timer_of(const struct GBA *gba, const struct mTimingEvent *event) {
    size_t offset = (uintptr_t)event - (uintptr_t)gba->timers;
    return offset < sizeof gba->timers ? (int)(offset / sizeof *gba->timers) : -1;
}

/* For how long after it is next due an event stays quiet. Zero if that very one is loud. */
static int32_t quiet_cycles(const cw_gba *board, const struct mTimingEvent *event,
                            unsigned watched) {
    struct GBA *gba = board->gba;
    if (event == &gba->video.event)
        return video_quiet_cycles(board, watched);
    if (gba->stream)
        return 0;
    if (event == &gba->audio.sampleEvent)
        return FAR;
    int timer = timer_of(gba, event);
    return timer < 0 || watched & CW_WATCH_TIMER ? 0 : timer_quiet_cycles(gba, timer);
}

/* Passes the first event of the queue as often as it is due by `instant`, and queues it again. */
static void pass_first(cw_gba *board, uint32_t instant) {
    struct GBA *gba = board->gba;
    struct mTimingEvent **link = &gba->timing.root, *event = *link;
    if (event == &gba->video.event)
        pass_video(board, instant);
    else if (event == &gba->audio.sampleEvent)
        pass_samples(&gba->audio, instant);
    else
        pass_timer(gba, timer_of(gba, event), instant);
    for (*link = event->next; *link; link = &(*link)->next)
        if (!due(*link, event->when - ((*link)->priority > event->priority)))
            break;
    event->next = *link;
    *link = event;
}

int32_t cw_gba_quiet_until(const cw_gba *board, unsigned watched) {
    const struct mTiming *timing = &board->gba->timing;
    int32_t until = FAR;
    for (const struct mTimingEvent *event = timing->root; event; event = event->next) {
        int32_t when = (int32_t)(event->when - timing->masterCycles);
        if (when >= until)
            break;
        when += quiet_cycles(board, event, watched);
        until = MIN(until, when);
    }
    return until;
}

void cw_gba_coast(cw_gba *board, int32_t cycles) {
    const struct mTiming *timing = &board->gba->timing;
    uint32_t instant = timing->masterCycles + cycles;
    while (due(timing->root, instant))
        pass_first(board, instant);
}

bool cw_gba_pass_quiet_events(cw_gba *board) {
    struct mTiming *timing = &board->gba->timing;
    struct ARMCore *cpu = board->cpu;
    uint32_t now = timing->masterCycles + cpu->cycles;
    if (cpu->cycles < 0)
        return false;
    while (due(timing->root, now)) {
        if (quiet_cycles(board, timing->root, 0) == 0)
            return false;
        pass_first(board, timing->root->when);
    }
    timing->globalCycles += cpu->cycles;
    timing->masterCycles = now;
    cpu->cycles = 0;
    cpu->nextEvent = (int32_t)(timing->root->when - now);
    return true;
}

void cw_gba_resume_events(cw_gba *board) {
    struct mTiming *timing = &board->gba->timing;
    if (timing->reroot) {
        timing->root = timing->reroot;
        timing->reroot = NULL;
    }
}

/* The core's two scanline handlers are private, and each names the other when it runs. This runs
 * the first on a spare display, on a line where it does nothing else. */
static void find_scanline_handlers(cw_gba *board) {
    struct GBA *gba = board->gba;
    struct GBAVideo spare = {.p = gba, .vcount = VIDEO_VERTICAL_TOTAL_PIXELS - 2};
    struct mTiming timing;
    int32_t cycles = 0, next_event = 0;
    uint16_t status = CW_IO(gba, DISPSTAT);
    mTimingInit(&timing, &cycles, &next_event);
    board->stock.start_hblank = gba->video.event.callback;
    board->stock.start_hblank(&timing, &spare, 0);
    board->stock.start_line = spare.event.callback;
    CW_IO(gba, DISPSTAT) = status;
}

void cw_gba_choose_mixer(cw_mgba *machine) {
    cw_gba *board = (cw_gba *)machine;
    board->gba->audio.sampleEvent.callback =
        board->fast && !board->gba->stream ? sample_in_silence : board->stock.mix;
}

void cw_gba_install_events(cw_gba *board) {
    find_scanline_handlers(board);
    cw_gba_resume_events(board);
    board->stock.mix = board->gba->audio.sampleEvent.callback;
    cw_gba_choose_mixer(&board->base);
}
