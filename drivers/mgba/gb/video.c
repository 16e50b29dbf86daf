/* The LCD's timing, by arithmetic. It moves the core's video state over steps that raise no
 * interrupt and start no DMA, and says when the next one that might is due.
 *
 *     lines 0-143    | mode 2: 80 dots | mode 3: 172 + stall | mode 0: 204 - stall |
 *     lines 144-152  | mode 1: 456 dots                                            |
 *     line 153       | 8 dots | 448 dots, which the core calls line 154: LY reads 0 |
 */
#include "drivers/mgba/gb/lane.h"

#include <mgba/internal/gb/serialize.h>

enum {
    DOT = 2,
    LINE = DOT * GB_VIDEO_HORIZONTAL_LENGTH,
    SEARCH = DOT * GB_VIDEO_MODE_2_LENGTH,
    TRANSFER = DOT * GB_VIDEO_MODE_3_LENGTH_BASE,
    HBLANK = DOT * GB_VIDEO_MODE_0_LENGTH_BASE,
    LAST_LINE_HEAD = DOT * 8,
    FIRST_PIXEL = DOT * 5,
    DOTS_PER_SPRITE = 6,
};
enum { VISIBLE_LINES = GB_VIDEO_VERTICAL_PIXELS, LINES = GB_VIDEO_VERTICAL_TOTAL_PIXELS };
enum { MODE_HBLANK, MODE_VBLANK, MODE_SEARCH, MODE_TRANSFER };

static int sprites_on_line(const struct GB *gb, int y) {
    int height = GBRegisterLCDCIsObjSize(gb->memory.io[GB_REG_LCDC]) ? 16 : 8, count = 0;
    uint32_t entries[GB_VIDEO_MAX_OBJ];
    memcpy(entries, gb->video.oam.raw, sizeof entries);
    for (int i = 0; i < GB_VIDEO_MAX_OBJ; i++)
        count += (int)((y + 16 - entries[i]) & 0xFF) < height;
    return MIN(count, GB_VIDEO_MAX_LINE_OBJ);
}

static int fine_scroll(const struct GB *gb) {
    return gb->memory.io[GB_REG_SCX] & 7;
}

static cw_tick stall(const struct GB *gb) {
    return DOT * (DOTS_PER_SPRITE * gb->video.objMax + fine_scroll(gb));
}

static cw_tick end_of_line(const struct GB *gb) {
    cw_tick when = gb->video.modeEvent.when;
    switch (gb->video.mode) {
    case MODE_SEARCH: return when + TRANSFER + HBLANK;
    case MODE_TRANSFER: return when + HBLANK - stall(gb);
    default: return gb->video.ly == LINES - 1 ? when + LINE - LAST_LINE_HEAD : when;
    }
}

static cw_tick next_start_of(const struct GB *gb, int line) {
    int between = line - MIN(gb->video.ly, LINES - 1) - 1;
    return end_of_line(gb) + LINE * (between < 0 ? between + LINES : between);
}

static cw_tick next_search(const struct GB *gb) {
    return gb->video.mode == MODE_VBLANK ? next_start_of(gb, 0) : end_of_line(gb);
}

static cw_tick next_hblank(const struct GB *gb) {
    switch (gb->video.mode) {
    case MODE_TRANSFER: return gb->video.modeEvent.when;
    case MODE_SEARCH: return gb->video.modeEvent.when + TRANSFER;
    default: return next_search(gb) + SEARCH + TRANSFER;
    }
}

static cw_tick next_coincidence(const struct GB *gb, int line) {
    if (line != 0)
        return next_start_of(gb, line);
    return gb->video.ly == LINES ? gb->video.modeEvent.when
                                 : next_start_of(gb, 0) - (LINE - LAST_LINE_HEAD);
}

cw_tick cw_gb_video_next_signal(const struct GB *gb, cw_tick now) {
    const uint8_t *io = gb->memory.io;
    GBRegisterSTAT stat = gb->video.stat;
    cw_tick signal = now + CW_GB_FAR;
    if (!cw_gb_lcd_is_on(gb) || io[GB_REG_IF] & 1 << GB_IRQ_LCDSTAT)
        return signal;
    if (GBRegisterSTATIsLYCIRQ(stat) && io[GB_REG_LYC] < LINES)
        signal = next_coincidence(gb, io[GB_REG_LYC]);
    if (GBRegisterSTATIsOAMIRQ(stat))
        signal = cw_tick_earlier(signal, next_search(gb));
    if (GBRegisterSTATIsHblankIRQ(stat))
        signal = cw_tick_earlier(signal, next_hblank(gb));
    return signal;
}

cw_tick cw_gb_video_next_barrier(const struct GB *gb, cw_tick now) {
    if (!cw_gb_lcd_is_on(gb))
        return now + CW_GB_FAR;
    cw_tick vblank = next_start_of(gb, VISIBLE_LINES);
    return gb->memory.isHdma ? cw_tick_earlier(vblank, next_hblank(gb)) : vblank;
}

cw_tick cw_gb_video_next_line(const struct GB *gb) {
    return gb->video.mode == MODE_VBLANK ? gb->video.modeEvent.when : end_of_line(gb);
}

cw_tick cw_gb_video_next_sprite_read(const struct GB *gb) {
    return gb->video.mode == MODE_VBLANK ? next_search(gb) : gb->video.modeEvent.when;
}

/* The core's handler for the end of each mode is private, but loading a state installs it. */
void cw_gb_video_install(cw_gb_lane *lane) {
    struct GB *gb = lane->gb;
    g_autofree struct GBSerializedState *state = g_new0(struct GBSerializedState, 1);
    GBVideoSerialize(&gb->video, state);
    /* A copy with no events to schedule stands in for the real one. */
    struct GBVideo copy = gb->video;
    struct GBVideoRenderer no_renderer = {0};
    GBVideoDummyRendererCreate(&no_renderer);
    copy.renderer = &no_renderer;
    GBSerializedVideoFlags flags = GBSerializedVideoFlagsFillNotModeEventScheduled(0);
    flags = GBSerializedVideoFlagsFillNotFrameEventScheduled(flags);
    for (int mode = 0; mode < 4; mode++) {
        state->video.flags = GBSerializedVideoFlagsSetMode(flags, mode);
        GBVideoDeserialize(&copy, state);
        lane->end_of_mode[mode] = copy.modeEvent.callback;
    }
}

static void enter(struct GBVideo *video, int mode, cw_tick duration) {
    video->mode = mode;
    video->stat = GBRegisterSTATSetMode(video->stat, mode);
    video->modeEvent.when += duration;
}

static bool is_drawing(const struct GBVideo *video) {
    return video->frameskipCounter <= 0;
}

static void begin_transfer(struct GB *gb) {
    struct GBVideo *video = &gb->video;
    video->objMax = sprites_on_line(gb, video->ly);
    video->x = -fine_scroll(gb);
    video->dotClock = (int32_t)(video->modeEvent.when + FIRST_PIXEL + DOT * fine_scroll(gb));
    enter(video, MODE_TRANSFER, TRANSFER + stall(gb));
}

static void begin_hblank(struct GB *gb) {
    struct GBVideo *video = &gb->video;
    if (is_drawing(video))
        video->renderer->drawRange(video->renderer, MAX(video->x, 0), GB_VIDEO_HORIZONTAL_PIXELS,
                                   video->ly);
    enter(video, MODE_HBLANK, HBLANK - stall(gb));
}

/* What the transfer gains, hblank loses, so the sprites need not be counted. */
static void finish_line(struct GB *gb) {
    struct GBVideo *video = &gb->video;
    if (is_drawing(video))
        video->renderer->drawRange(video->renderer, 0, GB_VIDEO_HORIZONTAL_PIXELS, video->ly);
    enter(video, MODE_HBLANK, TRANSFER + HBLANK);
}

/* Passes the whole lines that end by `time`. The step that follows sets the registers. */
static void skip_lines(struct GBVideo *video, cw_tick time) {
    int lines = (int)((time - video->modeEvent.when) / LINE);
    if (video->mode == MODE_VBLANK) {
        lines = CLAMP(LINES - 2 - video->ly, 0, lines);
    } else if (is_drawing(video)) {
        for (int i = 1; i <= lines; i++)
            video->renderer->drawRange(video->renderer, 0, GB_VIDEO_HORIZONTAL_PIXELS,
                                       video->ly + i);
        video->renderer->finishScanline(video->renderer, video->ly + lines);
    }
    video->ly += lines;
    video->modeEvent.when += LINE * lines;
}

static void begin_line(struct GB *gb) {
    struct GBVideo *video = &gb->video;
    video->ly = video->ly == LINES ? 0 : video->ly + 1;
    uint8_t shown = gb->memory.io[GB_REG_LY] = video->ly == LINES ? 0 : video->ly;
    video->stat = GBRegisterSTATSetLYC(video->stat, shown == gb->memory.io[GB_REG_LYC]);
    if (video->ly < VISIBLE_LINES)
        enter(video, MODE_SEARCH, SEARCH);
    else if (video->ly < LINES - 1)
        enter(video, MODE_VBLANK, LINE);
    else
        enter(video, MODE_VBLANK, video->ly == LINES ? LINE - LAST_LINE_HEAD : LAST_LINE_HEAD);
}

static void advance_quietly(cw_gb_lane *lane, cw_tick time) {
    struct GB *gb = lane->gb;
    struct GBVideo *video = &gb->video;
    do {
        if (video->mode == MODE_SEARCH && !cw_tick_before(time, end_of_line(gb))) {
            finish_line(gb);
        } else if (video->mode == MODE_SEARCH) {
            begin_transfer(gb);
        } else if (video->mode == MODE_TRANSFER) {
            begin_hblank(gb);
        } else {
            skip_lines(video, time);
            begin_line(gb);
        }
    } while (!cw_tick_before(time, video->modeEvent.when));
    gb->memory.io[GB_REG_STAT] = video->stat;
    video->modeEvent.callback = lane->end_of_mode[video->mode];
}

static void step_with_core(struct GB *gb) {
    struct mTimingEvent *event = &gb->video.modeEvent;
    mTimingDeschedule(&gb->timing, event);
    cw_gb_set_core_time(gb, event->when);
    event->callback(&gb->timing, event->context, 0);
}

void cw_gb_video_advance(cw_gb_lane *lane, cw_tick time) {
    const struct mTimingEvent *event = &lane->gb->video.modeEvent;
    do {
        if (cw_tick_before(event->when, lane->signal)) {
            advance_quietly(lane, cw_tick_earlier(time, lane->signal - 1));
        } else {
            step_with_core(lane->gb);
            lane->signal = cw_gb_video_next_signal(lane->gb, time);
        }
    } while (!cw_tick_before(time, event->when));
}
