/* Decides who runs next, the lane or the core, and hands the machine from one to the other. */
#include "drivers/mgba/gb/lane.h"

enum {
    /* The lane begins no instruction this close to a barrier: the longest takes six cycles. */
    MARGIN_CYCLES = 6,
    /* How far from a barrier the core takes over a halt that no interrupt handler will end. */
    HALT_MARGIN_CYCLES = 8,
    DISPATCH_CYCLES = 5,
    /* After this many instructions in a row that were the core's, it runs on to its next event. */
    PATIENCE = 12,
};

static cw_tick cycles(const cw_gb_lane *lane, int count) {
    return (cw_tick)count << lane->cycle_shift;
}

/* How many cycles begin from `now` on and before `time`. */
static int cycles_before(const cw_gb_lane *lane, cw_tick now, cw_tick time) {
    return ((int32_t)(time - now - 1) >> lane->cycle_shift) + 1;
}

static void set_now(cw_gb_lane *lane, cw_tick now) {
    lane->deadline = now;
    lane->cycles_left = 0;
}

static cw_tick last_start(const cw_gb_lane *lane) {
    return lane->barrier - cycles(lane, MARGIN_CYCLES);
}

void cw_gb_lane_aim(cw_gb_lane *lane) {
    cw_tick now = cw_gb_now(lane);
    cw_tick limit = cw_tick_earlier(lane->signal, last_start(lane));
    lane->cycles_left = lane->cpu->irqPending ? 0 : cycles_before(lane, now, limit);
    lane->deadline = now + cycles(lane, lane->cycles_left);
}

/* An OAM DMA is among these only while its wait is skipped: the interpreter never runs in one. */
static bool falls_behind(const struct GB *gb, const struct mTimingEvent *event) {
    return event == &gb->video.modeEvent || event == &gb->timer.event ||
           (event == &gb->audio.sampleEvent && !gb->stream) || event == &gb->memory.dmaEvent;
}

static void take_over(cw_gb_lane *lane, bool sound_is_barrier) {
    const struct GB *gb = lane->gb;
    cw_tick now = cw_gb_core_time(gb);
    cw_tick barrier = cw_tick_earlier(cw_gb_video_next_barrier(gb, now),
                                      cw_gb_timer_next_barrier(gb, sound_is_barrier));
    for (const struct mTimingEvent *event = gb->timing.root; event; event = event->next) {
        if (!falls_behind(gb, event))
            barrier = cw_tick_earlier(barrier, event->when);
    }
    lane->cycle_shift = 3 - (int)gb->doubleSpeed;
    lane->barrier = barrier;
    lane->signal = cw_gb_video_next_signal(gb, now);
    set_now(lane, now);
}

static bool runs_before(const struct mTimingEvent *a, const struct mTimingEvent *b) {
    return a->when == b->when ? a->priority < b->priority : cw_tick_before(a->when, b->when);
}

/* Catching up moves events without relinking them. There is always one, the timer's. */
static void sort_events(struct mTiming *timing) {
    struct mTimingEvent *unsorted = timing->root->next;
    timing->root->next = NULL;
    while (unsorted) {
        struct mTimingEvent *event = unsorted, **place = &timing->root;
        unsorted = event->next;
        while (*place && runs_before(*place, event))
            place = &(*place)->next;
        event->next = *place;
        *place = event;
    }
}

/* Leaves the machine as the core would have it at the lane's present time. */
static void hand_back(cw_gb_lane *lane) {
    struct GB *gb = lane->gb;
    cw_tick now = cw_gb_now(lane);
    cw_gb_video_catch_up(lane, now);
    cw_gb_timer_catch_up(gb, now);
    cw_gb_sound_catch_up(gb, now);
    sort_events(&gb->timing);
    cw_gb_set_core_time(gb, now);
    gb->cpu->nextEvent = (int32_t)(gb->timing.root->when - gb->timing.masterCycles);
}

static void pass_signal(cw_gb_lane *lane, cw_tick time) {
    if (cw_tick_before(time, lane->signal))
        return;
    cw_gb_video_catch_up(lane, time);
    lane->signal = cw_gb_video_next_signal(lane->gb, time);
}

static uint8_t *plain_stack_byte(const cw_gb_lane *lane, uint16_t address) {
    if (address >= GB_BASE_HRAM && address < GB_BASE_IE)
        return &lane->gb->memory.hram[address - GB_BASE_HRAM];
    uintptr_t page = lane->writable[address >> CW_GB_PAGE_BITS];
    return page ? cw_gb_byte_at(page, address) : NULL;
}

static bool dispatch_interrupt(cw_gb_lane *lane) {
    struct SM83Core *cpu = lane->cpu;
    uint8_t *high = plain_stack_byte(lane, cpu->sp - 1), *low = plain_stack_byte(lane, cpu->sp - 2);
    if (!high || !low)
        return false;
    cw_tick now = cw_gb_now(lane);
    cpu->irqPending = lane->gb->memory.ime = false;
    *high = cpu->pc >> 8;
    *low = cpu->pc;
    cpu->sp -= 2;
    /* The vector is chosen on the last clock edge of the second cycle. */
    cw_gb_video_catch_up(lane, now + cycles(lane, 2) - cpu->tMultiplier);
    cpu->pc = cpu->irqh.irqVector(cpu);
    lane->signal = cw_gb_video_next_signal(lane->gb, now);
    set_now(lane, now + cycles(lane, DISPATCH_CYCLES));
    return true;
}

/* Lets a halted CPU wait until a signal wakes it, or until the last cycle before `limit`. */
static void wait_halted(cw_gb_lane *lane, cw_tick limit) {
    cw_tick now = cw_gb_now(lane);
    cw_tick last = now + cycles(lane, cycles_before(lane, now, limit) - 1);
    while (lane->cpu->halted && cw_tick_before(now, last)) {
        cw_tick signalled = now + cycles(lane, MAX(0, cycles_before(lane, now, lane->signal)));
        now = cw_tick_earlier(signalled, last);
        pass_signal(lane, now);
    }
    set_now(lane, now);
}

/* After a return from double speed, events can fall between two clock edges. The core then loses
 * half an edge at each event of a halt, so none may be skipped. */
static bool events_are_on_edges(const struct GB *gb) {
    cw_tick now = cw_gb_core_time(gb), odd = 0;
    for (const struct mTimingEvent *event = gb->timing.root; event; event = event->next)
        odd |= event->when - now;
    return gb->doubleSpeed || odd % 2 == 0;
}

/* Moves a halted CPU from a cycle's start to the core's next event, as the core does. */
static void sleep_until_event(struct SM83Core *cpu) {
    int edges = (cpu->nextEvent - cpu->cycles) / cpu->tMultiplier;
    cpu->executionState = (SM83_CORE_FETCH + edges) & 3;
    cpu->cycles = cpu->nextEvent;
}

/* Runs instructions, interrupts and halts up to the barrier. Returns whether time has passed. */
static bool run_lane(cw_gb_lane *lane) {
    struct SM83Core *cpu = lane->cpu;
    take_over(lane, false);
    cw_tick start = cw_gb_now(lane);
    if (!cw_tick_before(start, last_start(lane)))
        return false;
    lane->may_halt = events_are_on_edges(lane->gb);
    cw_gb_map_memory(lane);
    for (cw_tick now = start; cw_tick_before(now, last_start(lane)); now = cw_gb_now(lane)) {
        pass_signal(lane, now);
        if (cpu->irqPending) {
            if (!dispatch_interrupt(lane))
                break;
            continue;
        }
        cw_gb_lane_aim(lane);
        if (cw_gb_interpret(lane))
            continue;
        if (!cpu->halted)
            break;
        wait_halted(lane, lane->barrier);
        if (cpu->halted)
            break;
    }
    hand_back(lane);
    cpu->memory.setActiveRegion(cpu, cpu->pc);
    if (cpu->halted)
        sleep_until_event(cpu);
    return cw_gb_now(lane) != start;
}

static bool skip_dma_wait(cw_gb_lane *lane) {
    if (!cw_gb_dma_is_awaited(lane->gb))
        return false;
    take_over(lane, false);
    cw_tick now = cw_gb_now(lane);
    cw_tick skipped = cw_gb_dma_skip_wait(lane, now, cw_tick_earlier(lane->signal, lane->barrier));
    set_now(lane, now + skipped);
    hand_back(lane);
    return skipped;
}

/* The core's way of fetching has quirks that outlast their cause, and an HDMA from a cartridge
 * without RAM copies the last byte that was fetched. */
static bool fetch_is_plain(const struct GB *gb) {
    const struct SM83Core *cpu = gb->cpu;
    return !cw_gb_fetch_is_blocked(cpu) && !cw_gb_hdma_reads_open_bus(gb) &&
           (cpu->pc >= GB_BASE_VRAM || cw_gb_fetch_is_direct(cpu));
}

static bool try_lane(cw_gb_lane *lane) {
    if (lane->gb->memory.dmaRemaining)
        return skip_dma_wait(lane);
    return fetch_is_plain(lane->gb) && run_lane(lane);
}

static void step_core(const cw_gb_lane *lane) {
    struct SM83Core *cpu = lane->cpu;
    do
        lane->watcher ? cw_gb_tick_watching(lane->watcher) : SM83Tick(cpu);
    while (cpu->executionState != SM83_CORE_FETCH && !cpu->halted);
}

static void pass_punctual_halt(cw_gb_lane *lane) {
    struct GB *gb = lane->gb;
    struct SM83Core *cpu = lane->cpu;
    uint32_t frame = gb->video.frameCounter;
    gb->earlyExit = true;
    cpu->irqh.processEvents(cpu);
    if (!cpu->halted || gb->video.frameCounter != frame)
        return;
    /* Told to return, the core has slept on to the cycle after its next event. Step back. */
    cpu->cycles -= 4 * cpu->tMultiplier;
    take_over(lane, false);
    wait_halted(lane, lane->barrier);
    hand_back(lane);
    if (cpu->halted)
        sleep_until_event(cpu);
}

/* Whether an event is late depends only on the few before it, so the lane may stop anywhere well
 * before the next one to which lateness matters. */
static void pass_tardy_halt(cw_gb_lane *lane) {
    struct SM83Core *cpu = lane->cpu;
    if (cpu->executionState == SM83_CORE_FETCH) {
        take_over(lane, true);
        cw_tick limit = lane->barrier - cycles(lane, HALT_MARGIN_CYCLES);
        if (cw_tick_before(cw_gb_now(lane) + cycles(lane, 1), limit)) {
            wait_halted(lane, limit);
            hand_back(lane);
            cpu->nextEvent = cpu->cycles;
        }
    }
    cpu->irqh.processEvents(cpu);
}

static void pass_halt(cw_gb_lane *lane) {
    if (!events_are_on_edges(lane->gb) || lane->gb->memory.dmaRemaining)
        lane->cpu->irqh.processEvents(lane->cpu);
    else if (cw_gb_halt_is_punctual(lane->gb))
        pass_punctual_halt(lane);
    else
        pass_tardy_halt(lane);
}

/* The core runs one instruction after each stretch of the lane: the one that ended it. */
void cw_gb_lane_run_frame(cw_gb_lane *lane, bool shown) {
    struct GB *gb = lane->gb;
    struct SM83Core *cpu = lane->cpu;
    gb->video.frameskipCounter = shown ? 0 : 1;
    uint32_t frame = gb->video.frameCounter;
    for (int refusals = 0; gb->video.frameCounter == frame;) {
        if (cpu->halted) {
            pass_halt(lane);
        } else if (cpu->cycles >= cpu->nextEvent) {
            cpu->irqh.processEvents(cpu);
        } else {
            refusals = try_lane(lane) ? 0 : refusals + 1;
            if (refusals > PATIENCE && !lane->watcher)
                SM83Run(cpu);
            else if (!cpu->halted)
                step_core(lane);
        }
    }
    gb->video.frameskipCounter = 0;
}

static bool mapper_is_plain(const struct GBMemory *memory) {
    return !memory->mbcReadBank0 && !memory->mbcReadBank1 && !memory->mbcReadHigh &&
           !memory->mbcWriteHigh && memory->mbcType != GB_MBC6 && memory->mbcType != GB_UNL_NT_NEW;
}

cw_gb_lane *cw_gb_lane_new(struct GB *gb) {
    if (!mapper_is_plain(&gb->memory))
        return NULL;
    cw_gb_lane *lane = g_new0(cw_gb_lane, 1);
    lane->gb = gb;
    lane->cpu = gb->cpu;
    cw_gb_video_install(lane);
    lane->painter = cw_gb_painter_new(gb);
    cw_gb_sound_install(lane);
    cw_gb_dma_install(lane);
    return lane;
}

void cw_gb_lane_free(cw_gb_lane *lane) {
    if (lane)
        cw_gb_painter_free(lane->painter);
    g_free(lane);
}
