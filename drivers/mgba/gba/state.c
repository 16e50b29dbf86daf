/* Exact savestates.
 *
 * mGBA's own savestate (CORE) leaves things out, and loading it replays register writes that have
 * effects of their own. So a state also holds the core's working variables as they are (LIVE), and
 * the libmgba that wrote them gets them back as they are. Any other loads CORE in its own way, and
 * goes on as it would from one of its own files.
 */
#include "drivers/mgba/gba/board.h"

#include <mgba-util/crc32.h>
#include <mgba-util/memory.h>
#include <mgba/internal/gba/serialize.h>

/* Raise it with any change to `live_state`. An older block is then passed over in favour of CORE.
 */
enum { LIVE_VERSION = 1 };

/* Variables that are copied both ways, as X(our name, path in the core's struct). */
#define CPU_VARIABLES(X)                                                                           \
    X(registers, regs)                                                                             \
    X(banked_registers, bankedRegisters)                                                           \
    X(banked_statuses, bankedSPSRs)                                                                \
    X(cycles, cycles)                                                                              \
    X(next_event, nextEvent)                                                                       \
    X(halted, halted)                                                                              \
    X(shifter_carry, shifterCarryOut)                                                              \
    X(pipeline, prefetch)                                                                          \
    X(execution_mode, executionMode)                                                               \
    X(privilege_mode, privilegeMode)                                                               \
    X(code_mask, memory.activeMask)                                                                \
    X(code_wait_s32, memory.activeSeqCycles32)                                                     \
    X(code_wait_s16, memory.activeSeqCycles16)                                                     \
    X(code_wait_n32, memory.activeNonseqCycles32)                                                  \
    X(code_wait_n16, memory.activeNonseqCycles16)

#define BOARD_VARIABLES(X)                                                                         \
    X(global_cycles, timing.globalCycles)                                                          \
    X(master_cycles, timing.masterCycles)                                                          \
    X(bus, bus)                                                                                    \
    X(keys, keysActive)                                                                            \
    X(last_keys, keysLast)                                                                         \
    X(halt_pending, haltPending)                                                                   \
    X(blocked, cpuBlocked)                                                                         \
    X(dma_pc, dmaPC)                                                                               \
    X(bios_stall, biosStall)                                                                       \
    X(debug, debug)                                                                                \
    X(io, memory.io)                                                                               \
    X(waits_s32, memory.waitstatesSeq32)                                                           \
    X(waits_s16, memory.waitstatesSeq16)                                                           \
    X(waits_n32, memory.waitstatesNonseq32)                                                        \
    X(waits_n16, memory.waitstatesNonseq16)                                                        \
    X(code_region, memory.activeRegion)                                                            \
    X(prefetching, memory.prefetch)                                                                \
    X(prefetched_pc, memory.lastPrefetchedPc)                                                      \
    X(bios_prefetch, memory.biosPrefetch)                                                          \
    X(dma, memory.dma)                                                                             \
    X(active_dma, memory.activeDMA)                                                                \
    X(dma_unit, memory.dmaTransferRegister)                                                        \
    X(print_base, memory.agbPrintBase)                                                             \
    X(print_protect, memory.agbPrintProtect)                                                       \
    X(print_context, memory.agbPrintCtx)                                                           \
    X(rom_under_protect, memory.agbPrintProtectBackup)                                             \
    X(rom_under_context, memory.agbPrintCtxBackup)                                                 \
    X(rom_under_function, memory.agbPrintFuncBackup)                                               \
    X(bootleg_mapper, memory.vfame)                                                                \
    X(devices, memory.hw.devices)                                                                  \
    X(pins_readable, memory.hw.readWrite)                                                          \
    X(pins, memory.hw.pinState)                                                                    \
    X(pin_directions, memory.hw.direction)                                                         \
    X(clock, memory.hw.rtc)                                                                        \
    X(light_sample, memory.hw.lightSample)                                                         \
    X(light_edge, memory.hw.lightEdge)                                                             \
    X(tilt_step, memory.hw.tiltState)                                                              \
    X(reader_data, memory.ereader.data)                                                            \
    X(reader_serial, memory.ereader.serial)                                                        \
    X(reader_unknown, memory.ereader.registerUnk)                                                  \
    X(reader_reset, memory.ereader.registerReset)                                                  \
    X(reader_control0, memory.ereader.registerControl0)                                            \
    X(reader_control1, memory.ereader.registerControl1)                                            \
    X(reader_led, memory.ereader.registerLed)                                                      \
    X(reader_step, memory.ereader.state)                                                           \
    X(reader_command, memory.ereader.command)                                                      \
    X(reader_register, memory.ereader.activeRegister)                                              \
    X(reader_byte, memory.ereader.byte)                                                            \
    X(save_type, memory.savedata.type)                                                             \
    X(save_command, memory.savedata.command)                                                       \
    X(save_bits_left, memory.savedata.readBitsRemaining)                                           \
    X(save_read_address, memory.savedata.readAddress)                                              \
    X(save_write_address, memory.savedata.writeAddress)                                            \
    X(save_busy_sector, memory.savedata.settling)                                                  \
    X(flash_step, memory.savedata.flashState)                                                      \
    X(line, video.vcount)                                                                          \
    X(video_busy, video.shouldStall)                                                               \
    X(frame, video.frameCounter)                                                                   \
    X(serial_mode, sio.mode)                                                                       \
    X(serial_pins, sio.rcnt)                                                                       \
    X(serial_control, sio.siocnt)                                                                  \
    X(fifo_a, audio.chA)                                                                           \
    X(fifo_b, audio.chB)                                                                           \
    X(a_right, audio.chARight)                                                                     \
    X(a_left, audio.chALeft)                                                                       \
    X(a_timer, audio.chATimer)                                                                     \
    X(b_right, audio.chBRight)                                                                     \
    X(b_left, audio.chBLeft)                                                                       \
    X(b_timer, audio.chBTimer)                                                                     \
    X(sound_on, audio.enable)                                                                      \
    X(sound_bias, audio.soundbias)                                                                 \
    X(sample_interval, audio.sampleInterval)                                                       \
    X(sample_window, audio.lastSample)                                                             \
    X(samples_done, audio.sampleIndex)                                                             \
    X(square1, audio.psg.ch1)                                                                      \
    X(square2, audio.psg.ch2)                                                                      \
    X(wave, audio.psg.ch3)                                                                         \
    X(noise, audio.psg.ch4)                                                                        \
    X(square1_playing, audio.psg.playingCh1)                                                       \
    X(square2_playing, audio.psg.playingCh2)                                                       \
    X(wave_playing, audio.psg.playingCh3)                                                          \
    X(noise_playing, audio.psg.playingCh4)                                                         \
    X(sequencer_step, audio.psg.frame)                                                             \
    X(sequencer_skips, audio.psg.skipFrame)                                                        \
    X(tones_on, audio.psg.enable)

#define DECLARE_FROM_CPU(name, path) __typeof__(((struct ARMCore *)0)->path)(name);
#define DECLARE_FROM_BOARD(name, path) __typeof__(((struct GBA *)0)->path)(name);
#define TAKE(name, path) memcpy(&live->name, &from->path, sizeof live->name);
#define PUT(name, path) memcpy(&to->path, &live->name, sizeof live->name);

enum { VIDEO_EVENT, SAMPLE_EVENT, SEQUENCER_EVENT, EVENT_COUNT = 10 };

typedef struct live_state {
    uint32_t checksum;     /* CRC-32 of the rest */
    char core_version[28]; /* of the libmgba whose variables these are */
    BOARD_VARIABLES(DECLARE_FROM_BOARD)
    CPU_VARIABLES(DECLARE_FROM_CPU)
    struct {
        uint32_t when, queued;
    } events[EVENT_COUNT];
    struct {
        uint32_t reload, last_event, flags;
    } timers[4];
    cw_gba_picture_state picture;
    uint32_t code_memory; /* an index into CODE_MEMORIES */
    uint32_t light_counter;
    uint8_t pin_registers[6]; /* as they show in the ROM */
    uint8_t in_hblank, flash_bank, printing;
} live_state;

/* An address in each memory that the processor can be fetching from, and the memory's size. The
 * last two are the core's stand-ins for the debug-print routine and for nowhere. */
static const struct {
    uint32_t address, size;
} CODE_MEMORIES[] = {
    {BASE_CART0, SIZE_CART0},
    {BASE_BIOS, SIZE_BIOS},
    {BASE_WORKING_IRAM, SIZE_WORKING_IRAM},
    {BASE_WORKING_RAM, SIZE_WORKING_RAM},
    {BASE_PALETTE_RAM, SIZE_PALETTE_RAM},
    {BASE_VRAM, 0x10000},
    {BASE_VRAM + 0x10000, 0x8000},
    {BASE_OAM, SIZE_OAM},
    {BASE_IO, 4},
    {BASE_CART0_EX | AGB_PRINT_FLUSH_ADDR, 4},
};

/* The core's pointer to one of those, which only the core can tell for the last two. */
static const uint32_t *code_pointer(cw_gba *board, uint32_t index) {
    struct GBA *gba = board->gba;
    struct GBAMemory *memory = &gba->memory;
    struct ARMMemory fetching = board->cpu->memory;
    int region = memory->activeRegion;
    uint32_t prefetched = memory->lastPrefetchedPc;
    uint16_t protect = memory->agbPrintProtect;
    memory->activeRegion = -1;
    memory->agbPrintProtect = 0x20;
    board->stock.memory.setActiveRegion(board->cpu, CODE_MEMORIES[index].address);
    const uint32_t *pointer = board->cpu->memory.activeRegion;
    board->cpu->memory = fetching;
    memory->activeRegion = region;
    memory->lastPrefetchedPc = prefetched;
    memory->agbPrintProtect = protect;
    return pointer;
}

static struct mTimingEvent *event_at(struct GBA *gba, int index) {
    struct mTimingEvent *const events[EVENT_COUNT] = {
        [VIDEO_EVENT] = &gba->video.event,
        [SAMPLE_EVENT] = &gba->audio.sampleEvent,
        [SEQUENCER_EVENT] = &gba->audio.psg.frameEvent,
        &gba->irqEvent,
        &gba->memory.dmaEvent,
        &gba->memory.savedata.dust,
        &gba->timers[0].event,
        &gba->timers[1].event,
        &gba->timers[2].event,
        &gba->timers[3].event,
    };
    return events[index];
}

/* What only a loudspeaker could show differs between the speeds, so it is dropped. Both speeds
 * then save the same bytes. */
static void forget_waveforms(struct GBA *gba) {
    struct GBAAudio *audio = &gba->audio;
    struct GBAudio *tones = &audio->psg;
    int32_t now = (int32_t)gba->timing.masterCycles;
    memset(audio->currentSamples, 0, sizeof audio->currentSamples);
    memset(audio->chA.samples, 0, sizeof audio->chA.samples);
    memset(audio->chB.samples, 0, sizeof audio->chB.samples);
    audio->chA.internalSample = audio->chB.internalSample = 0;
    tones->ch1.index = tones->ch2.index = 0;
    tones->ch1.sample = tones->ch2.sample = tones->ch3.sample = tones->ch4.sample = 0;
    tones->ch1.lastUpdate = tones->ch2.lastUpdate = now;
    tones->ch4.lastEvent = now;
    tones->ch4.lfsr = tones->ch4.nSamples = tones->ch4.samples = 0;
}

static void recall_waveforms(struct GBAAudio *audio, const struct GBAAudio *before) {
    memcpy(audio->currentSamples, before->currentSamples, sizeof audio->currentSamples);
    audio->chA = before->chA;
    audio->chB = before->chB;
    audio->psg.ch1 = before->psg.ch1;
    audio->psg.ch2 = before->psg.ch2;
    audio->psg.ch3 = before->psg.ch3;
    audio->psg.ch4 = before->psg.ch4;
}

/* Follows a load. A state has the mixer's settings only in the registers, and no waveforms. */
static void restart_mixer(struct GBA *gba) {
    struct GBAAudio *audio = &gba->audio;
    uint16_t tones = CW_IO(gba, SOUNDCNT_LO), levels = CW_IO(gba, SOUNDCNT_HI);
    cw_mgba_route_tones(&audio->psg, tones, tones >> 8);
    audio->volume = GBARegisterSOUNDCNT_HIGetVolume(levels);
    audio->volumeChA = GBARegisterSOUNDCNT_HIGetVolumeChA(levels);
    audio->volumeChB = GBARegisterSOUNDCNT_HIGetVolumeChB(levels);
    audio->psg.ch4.lfsr = audio->psg.ch4.power ? 0x7F : 0x7FFF; /* zero would stay silent */
    audio->psg.ch4.lastEvent = gba->timing.masterCycles;
    memset(audio->currentSamples, 0, sizeof audio->currentSamples);
}

static void take_variables(live_state *live, const struct GBA *gba) {
    {
        const struct GBA *from = gba;
        BOARD_VARIABLES(TAKE)
    }
    const struct ARMCore *from = gba->cpu;
    CPU_VARIABLES(TAKE)
}

static void put_variables(const live_state *live, struct GBA *gba) {
    {
        struct GBA *to = gba;
        BOARD_VARIABLES(PUT)
    }
    struct ARMCore *to = gba->cpu;
    CPU_VARIABLES(PUT)
}

static uint32_t checksum_of(const live_state *live) {
    return doCrc32(live->core_version, sizeof *live - offsetof(live_state, core_version));
}

static void take_live(cw_gba *board, live_state *live) {
    struct GBA *gba = board->gba;
    const struct GBAMemory *memory = &gba->memory;
    memset(live, 0, sizeof *live);
    g_strlcpy(live->core_version, board->base.core.version, sizeof live->core_version);
    take_variables(live, gba);
    live->shifter_carry &= 1;
    for (int i = 0; i < EVENT_COUNT; i++) {
        live->events[i].when = event_at(gba, i)->when;
        live->events[i].queued = mTimingIsScheduled(&gba->timing, event_at(gba, i));
    }
    for (int i = 0; i < 4; i++) {
        live->timers[i].reload = gba->timers[i].reload;
        live->timers[i].last_event = gba->timers[i].lastEvent;
        live->timers[i].flags = gba->timers[i].flags;
    }
    cw_gba_save_picture(board, &live->picture);
    while (live->code_memory + 1 < G_N_ELEMENTS(CODE_MEMORIES) &&
           code_pointer(board, live->code_memory) != board->cpu->memory.activeRegion)
        live->code_memory++;
    live->light_counter = memory->hw.lightCounter;
    if (memory->hw.gpioBase)
        memcpy(live->pin_registers, memory->hw.gpioBase, sizeof live->pin_registers);
    live->in_hblank = gba->video.event.callback == board->stock.start_line;
    live->flash_bank = memory->savedata.currentBank == board->battery.bytes + SIZE_CART_FLASH512;
    live->printing = memory->agbPrintBuffer != NULL;
    live->checksum = checksum_of(live);
}

void cw_gba_save(cw_mgba *machine, GByteArray *out) {
    cw_gba *board = (cw_gba *)machine;
    live_state live;
    const struct GBAAudio audio = board->gba->audio;
    forget_waveforms(board->gba);
    take_live(board, &live);
    cw_blocks_add(out, "LIVE", LIVE_VERSION, &live, sizeof live);

    uint8_t *core = cw_blocks_reserve(out, "CORE", 1, sizeof(struct GBASerializedState));
    memset(core, 0, offsetof(struct GBASerializedState, pram));
    machine->mcore->saveState(machine->mcore, core);
    /* The core reads its registers as a game would, which has effects. */
    put_variables(&live, board->gba);
    recall_waveforms(&board->gba->audio, &audio);

    cw_blocks_add(out, "SRAM", 1, board->battery.bytes, cw_gba_battery_size(board));
    cw_gba_save_prints(board, out);
}

static bool fifo_is_sound(const struct GBAAudioFIFO *fifo) {
    return cw_within(fifo->fifoRead, 0, GBA_AUDIO_FIFO_SIZE - 1) &&
           cw_within(fifo->fifoWrite, 0, GBA_AUDIO_FIFO_SIZE - 1) &&
           cw_within(fifo->internalRemaining, 0, 4) && cw_within(fifo->dmaSource, 0, 3);
}

static bool audio_is_sound(const live_state *live) {
    return fifo_is_sound(&live->fifo_a) && fifo_is_sound(&live->fifo_b) &&
           cw_within(live->samples_done, 0, GBA_MAX_SAMPLES) &&
           cw_within(live->sample_interval, 64, 512) &&
           cw_mgba_tones_are_sound(&live->square1, &live->square2, &live->wave, &live->noise);
}

/* The core catches up with a timer one overflow at a time. */
static bool timers_are_sound(const live_state *live) {
    for (int i = 0; i < 4; i++) {
        GBATimerFlags flags = live->timers[i].flags;
        int32_t since = (int32_t)(live->master_cycles - live->timers[i].last_event);
        bool counts_cycles = GBATimerFlagsIsEnable(flags) && !GBATimerFlagsIsCountUp(flags);
        if (GBATimerFlagsGetPrescaleBits(flags) > 10 ||
            (counts_cycles && !cw_within(since, -2 * VIDEO_TOTAL_LENGTH, 1 << 27)))
            return false;
    }
    return true;
}

/* A Thumb opcode is an index into a table, and so is the region. That is -1 at power-on, and
 * where there is no code to run. */
static bool processor_is_sound(const live_state *live) {
    bool in_no_region = live->code_mask < 4 || live->registers.gprs[ARM_PC] == WORD_SIZE_ARM;
    return (live->execution_mode == MODE_ARM ||
            (live->execution_mode == MODE_THUMB &&
             (live->pipeline[0] | live->pipeline[1]) <= UINT16_MAX)) &&
           cw_within(live->code_region, in_no_region ? -1 : 0, REGION_CART2_EX) &&
           live->code_mask % 2 == 0;
}

#define AND_IS_NO_BAD_BOOL(name, path)                                                             \
    &&_Generic(live->name, bool : cw_is_bool(&live->name), default : true)

static bool flags_are_sound(const live_state *live) {
    return true BOARD_VARIABLES(AND_IS_NO_BAD_BOOL);
}

static bool timing_is_sound(const live_state *live) {
    const int soon = 2048, long_ago = -VIDEO_TOTAL_LENGTH;
    for (int i = 0; i < EVENT_COUNT; i++) {
        int32_t when = (int32_t)(live->events[i].when - live->master_cycles);
        int32_t latest = i == VIDEO_EVENT    ? soon
                         : i == SAMPLE_EVENT ? 1024 + live->cycles
                                             : 1 << 27;
        if (live->events[i].queued ? !cw_within(when, long_ago, latest) : i <= SEQUENCER_EVENT)
            return false;
    }
    for (size_t i = 0; i < sizeof live->waits_s16; i++)
        if ((uint8_t)(live->waits_s16[i] | live->waits_n16[i] | live->waits_s32[i] |
                      live->waits_n32[i]) > 31)
            return false;
    return cw_within(live->next_event, long_ago, soon) &&
           (live->code_wait_s16 | live->code_wait_n16 | live->code_wait_s32 |
            live->code_wait_n32) <= 31;
}

/* Whether the core can run on these values without leaving its arrays or stopping time. */
static bool live_is_sound(const cw_gba *board, const live_state *live) {
    size_t rom_size = board->gba->memory.romSize;
    return live->checksum == checksum_of(live) && cw_within(live->cycles, 0, VIDEO_TOTAL_LENGTH) &&
           timing_is_sound(live) && timers_are_sound(live) && audio_is_sound(live) &&
           processor_is_sound(live) && flags_are_sound(live) &&
           live->code_memory < G_N_ELEMENTS(CODE_MEMORIES) &&
           live->code_mask <
               (rom_size || live->code_memory ? CODE_MEMORIES[live->code_memory].size : 4) &&
           cw_within(live->active_dma, -1, 3) &&
           cw_within(live->line, 0, VIDEO_VERTICAL_TOTAL_PIXELS - 1) &&
           cw_within(live->picture.next_line, 0, GBA_VIDEO_VERTICAL_PIXELS - 1) &&
           cw_within(live->save_type, SAVEDATA_AUTODETECT, SAVEDATA_SRAM512) &&
           (!live->clock.commandActive || cw_within(live->clock.bytesRemaining, 1, 7)) &&
           (live->printing || !live->print_protect) &&
           (live->print_base == 0 || live->print_base == SIZE_CART0 / 2);
}

static void put_events(cw_gba *board, const live_state *live) {
    struct GBA *gba = board->gba;
    gba->video.event.callback =
        live->in_hblank ? board->stock.start_line : board->stock.start_hblank;
    for (int i = 0; i < EVENT_COUNT; i++)
        mTimingDeschedule(&gba->timing, event_at(gba, i));
    for (int i = 0; i < EVENT_COUNT; i++) {
        struct mTimingEvent *event = event_at(gba, i);
        event->when = live->events[i].when;
        if (live->events[i].queued)
            mTimingSchedule(&gba->timing, event, mTimingUntil(&gba->timing, event));
    }
    board->cpu->nextEvent = live->next_event;
}

/* The core makes its print buffers when a game first opens the window. */
static void put_prints(cw_gba *board, bool printing, const cw_block *prints) {
    struct GBAMemory *memory = &board->gba->memory;
    const cw_image *image = board->base.image;
    if (!printing && !memory->agbPrintBuffer)
        return;
    if (!memory->agbPrintBuffer)
        memory->agbPrintBuffer = anonymousMemoryMap(SIZE_AGB_PRINT);
    cw_gba_load_prints(board, prints);
    if (!printing) {
        mappedMemoryFree(g_steal_pointer(&memory->agbPrintBuffer), SIZE_AGB_PRINT);
        if (memory->agbPrintBufferBackup)
            mappedMemoryFree(g_steal_pointer(&memory->agbPrintBufferBackup), SIZE_AGB_PRINT);
    } else if (memory->romSize >= SIZE_CART0 / 2) {
        if (!memory->agbPrintBufferBackup)
            memory->agbPrintBufferBackup = anonymousMemoryMap(SIZE_AGB_PRINT);
        size_t at = MIN(memory->agbPrintBase | AGB_PRINT_TOP, image->size);
        size_t size = MIN(image->size - at, SIZE_AGB_PRINT);
        memcpy(memory->agbPrintBufferBackup, image->data + at, size);
        memset((uint8_t *)memory->agbPrintBufferBackup + size, 0, SIZE_AGB_PRINT - size);
    }
}

static void put_live(cw_gba *board, const live_state *live) {
    struct GBA *gba = board->gba;
    struct GBAMemory *memory = &gba->memory;
    board->cpu->memory.activeRegion = code_pointer(board, live->code_memory);
    put_variables(live, gba);
    put_events(board, live);
    for (int i = 0; i < 4; i++) {
        gba->timers[i].reload = live->timers[i].reload;
        gba->timers[i].lastEvent = (int32_t)live->timers[i].last_event;
        gba->timers[i].flags = live->timers[i].flags;
    }
    cw_gba_note_all_ram(board);
    cw_gba_load_picture(board, &live->picture);
    memory->hw.lightCounter = live->light_counter;
    if (memory->hw.gpioBase)
        memcpy(memory->hw.gpioBase, live->pin_registers, sizeof live->pin_registers);
    memory->savedata.data = live->save_type > SAVEDATA_FORCE_NONE ? board->battery.bytes : NULL;
    memory->savedata.currentBank =
        board->battery.bytes + (live->flash_bank ? SIZE_CART_FLASH512 : 0);
}

static void put_memories(struct GBA *gba, const uint8_t *core) {
    typedef struct GBASerializedState saved;
    memcpy(gba->memory.wram, core + offsetof(saved, wram), SIZE_WORKING_RAM);
    memcpy(gba->memory.iwram, core + offsetof(saved, iwram), SIZE_WORKING_IRAM);
    memcpy(gba->video.vram, core + offsetof(saved, vram), SIZE_VRAM);
    memcpy(gba->video.palette, core + offsetof(saved, pram), SIZE_PALETTE_RAM);
    memcpy(gba->video.oam.raw, core + offsetof(saved, oam), SIZE_OAM);
}

/* Nothing moves a cartridge here, but an imported state has the readings of one that was moved. */
static void put_motion(struct GBACartridgeHardware *hardware, const uint8_t *core) {
    __typeof__(((struct GBASerializedState *)0)->hw) saved;
    memcpy(&saved, core + offsetof(struct GBASerializedState, hw), sizeof saved);
    hardware->gyroSample = saved.gyroSample;
    hardware->gyroEdge = GBASerializedHWFlags1GetGyroEdge(saved.flags1);
    hardware->tiltX = saved.tiltSampleX;
    hardware->tiltY = saved.tiltSampleY;
}

/* mGBA may have run the game on a Game Boy Player, of which our states hold nothing. */
static void unplug_player(struct GBA *gba) {
    gba->memory.hw.devices &= ~(HW_GB_PLAYER | HW_GB_PLAYER_DETECTION);
    gba->sio.gbp.inputsPosted = gba->sio.gbp.txPosition = 0;
    mTimingDeschedule(&gba->timing, &gba->sio.gbp.event);
    GBASIOSetDriver(&gba->sio, NULL, SIO_NORMAL_32);
}

static bool load_by_core(cw_gba *board, const void *state, cw_error *error) {
    struct GBA *gba = board->gba;
    if (!cw_gba_load_guarded(board, state))
        return cw_fail(error, CW_CHECKPOINT_CORRUPT,
                       "The mgba core refuses this state: it is damaged, from a newer mGBA, or was "
                       "saved in the middle of another BIOS.");
    cw_gba_resume_events(board);
    unplug_player(gba);
    cw_gba_note_all_ram(board);
    cw_gba_fit_clock(board);
    gba->haltPending = false;
    if (gba->memory.hw.devices != HW_NONE) /* shows the pins in the ROM again */
        GBAHardwareGPIOWrite(&gba->memory.hw, GPIO_REG_CONTROL, gba->memory.hw.readWrite);
    gba->audio.psg.ch4.lastEvent = gba->timing.masterCycles;
    live_state live;
    take_live(board, &live);
    if (!live_is_sound(board, &live))
        board->base.fault = CW_MGBA_UNSOUND;
    return true;
}

/* Whether the state has variables that this libmgba can take as they are. */
static bool find_live(const cw_gba *board, const cw_blocks *blocks, live_state *live) {
    cw_block block;
    if (!cw_blocks_find(blocks, "LIVE", &block) || block.version != LIVE_VERSION ||
        block.size != sizeof *live)
        return false;
    memcpy(live, block.data, sizeof *live);
    return live->checksum != checksum_of(live) ||
           strncmp(live->core_version, board->base.core.version, sizeof live->core_version - 1) ==
               0;
}

bool cw_gba_load(cw_mgba *machine, const cw_blocks *blocks, cw_error *error) {
    cw_gba *board = (cw_gba *)machine;
    cw_block core, battery, prints;
    live_state live;
    if (!cw_blocks_require(blocks, "CORE", 1, sizeof(struct GBASerializedState), &core, error) ||
        !cw_blocks_require(blocks, "SRAM", 1, CW_BLOCK_ANY_SIZE, &battery, error) ||
        !cw_blocks_require(blocks, "PRNT", 1, CW_BLOCK_ANY_SIZE, &prints, error))
        return false;
    bool exact = find_live(board, blocks, &live);
    if ((exact && !live_is_sound(board, &live)) || !cw_gba_prints_valid(&prints) ||
        battery.size > sizeof board->battery.bytes || battery.size % SIZE_CART_EEPROM512)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The state is damaged.");

    if (exact) {
        /* An untested core may have variables that are not on our list. It can refuse a sound
         * state, such as one whose code runs in a mirror of the ROM, so its verdict is not asked.
         */
        if (!machine->tested_version)
            machine->mcore->loadState(machine->mcore, core.data);
        put_memories(board->gba, core.data);
        put_motion(&board->gba->memory.hw, core.data);
        put_live(board, &live);
        put_prints(board, live.printing, &prints);
    } else if (!load_by_core(board, core.data, error)) {
        return false;
    }
    restart_mixer(board->gba);
    cw_gba_fill_battery(board, battery.data, battery.size);
    return true;
}

bool cw_gba_import(cw_mgba *machine, const cw_mgba_import *file, cw_error *error) {
    cw_gba *board = (cw_gba *)machine;
    if (file->save_size && !cw_gba_battery_fits(board, file->save, file->save_size, NULL))
        return cw_fail(error, CW_CHECKPOINT_CORRUPT,
                       "The savestate holds a battery save of %zu bytes, which does not fit this "
                       "cartridge.",
                       file->save_size);
    if (!load_by_core(board, file->state, error))
        return false;
    if (file->save_size)
        cw_gba_fill_battery(board, file->save, file->save_size);
    return true;
}
