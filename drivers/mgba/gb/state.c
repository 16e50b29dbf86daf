/* Saved states of a Game Boy.
 *
 *     CORE  mGBA's savestate, with what no program can observe set to zero
 *     MORE  32-bit cells: what that savestate leaves out or restores wrongly
 *     MAPR  the mapper's registers, as the core lays them out
 *     VERS  that core's version: another one goes by what CORE says of the mapper
 *     SRAM  cartridge RAM
 *     SUMS  a hash of the registers above, since wrong ones can hang the core
 *
 * The bytes are the same at every speed.
 */
#include "drivers/mgba/gb/gb.h"

#include <mgba/internal/gb/serialize.h>

#include <xxhash.h>

typedef struct GBSerializedState core_state; /* packed, so it may lie at any address */

enum { CELL_COUNT = 104, REGISTER_BYTES = offsetof(core_state, vram) };
enum { AUDIO_BLOCK_TICKS = 2048, IN_CARTRIDGE_RAM = 1 << 30 };

/* One walk over the fields serves both directions. New cells go at the end, in a new version. */
typedef struct cells {
    bool loading;
    int count;
    int32_t values[CELL_COUNT];
} cells;

static int32_t exchange(cells *walk, int32_t value) {
    int32_t *cell = &walk->values[walk->count++];
    return walk->loading ? *cell : (*cell = value);
}

#define CELL(field) ((field) = exchange(walk, (int32_t)(field)))

static void walk_envelope(cells *walk, struct GBAudioEnvelope *envelope) {
    CELL(envelope->length), CELL(envelope->duty), CELL(envelope->stepTime);
    CELL(envelope->initialVolume), CELL(envelope->currentVolume), CELL(envelope->direction);
    CELL(envelope->dead), CELL(envelope->nextStep);
}

static void walk_square(cells *walk, struct GBAudioSquareChannel *square) {
    walk_envelope(walk, &square->envelope);
    CELL(square->control.frequency), CELL(square->control.length), CELL(square->control.stop);
    CELL(square->lastUpdate), CELL(square->index), CELL(square->sample);
}

/* Programs see these through NR52, wave RAM and the PCM registers. */
static void walk_audio(cells *walk, struct GBAudio *audio) {
    struct GBAudioSweep *sweep = &audio->ch1.sweep;
    CELL(sweep->shift), CELL(sweep->time), CELL(sweep->step), CELL(sweep->direction);
    CELL(sweep->enable), CELL(sweep->occurred), CELL(sweep->realFrequency);
    walk_square(walk, &audio->ch1);
    walk_square(walk, &audio->ch2);

    struct GBAudioWaveChannel *wave = &audio->ch3;
    CELL(wave->enable), CELL(wave->sample), CELL(wave->length), CELL(wave->volume);
    CELL(wave->rate), CELL(wave->stop), CELL(wave->window), CELL(wave->readable);
    CELL(wave->nextUpdate);

    struct GBAudioNoiseChannel *noise = &audio->ch4;
    walk_envelope(walk, &noise->envelope);
    CELL(noise->ratio), CELL(noise->frequency), CELL(noise->power), CELL(noise->stop);
    CELL(noise->length), CELL(noise->lfsr), CELL(noise->lastEvent), CELL(noise->sample);

    CELL(audio->playingCh1), CELL(audio->playingCh2), CELL(audio->playingCh3);
    CELL(audio->playingCh4), CELL(audio->enable);
}

static void walk_serial(cells *walk, struct GB *gb) {
    struct GBSIO *serial = &gb->sio;
    CELL(serial->period), CELL(serial->remainingBits), CELL(serial->pendingSB);
    bool running = mTimingIsScheduled(&gb->timing, &serial->event);
    int32_t ticks_left = running ? mTimingUntil(&gb->timing, &serial->event) : 0;
    CELL(running), CELL(ticks_left);
    if (walk->loading && running)
        mTimingSchedule(&gb->timing, &serial->event, ticks_left);
}

/* A mapped bank, as an offset into the ROM or into cartridge RAM. */
static void walk_bank(cells *walk, const struct GB *gb, uint8_t **bank, bool is_ram) {
    uintptr_t in_rom = (uintptr_t)*bank - (uintptr_t)gb->memory.rom;
    uintptr_t in_ram = (uintptr_t)*bank - (uintptr_t)gb->memory.sram;
    uint32_t place = !is_ram && in_rom < gb->memory.romSize ? in_rom : in_ram | IN_CARTRIDGE_RAM;
    CELL(place);
    if (!walk->loading)
        return;
    if (!(place & IN_CARTRIDGE_RAM))
        *bank = gb->memory.rom + place;
    else if (gb->memory.sram)
        *bank = gb->memory.sram + (place & ~IN_CARTRIDGE_RAM);
}

static void walk_mapper(cells *walk, struct GB *gb) {
    struct GBMemory *memory = &gb->memory;
    walk_bank(walk, gb, &memory->romBase, false);
    walk_bank(walk, gb, &memory->romBank, false);
    walk_bank(walk, gb, &memory->romBank1, false);
    if (memory->sram) {
        walk_bank(walk, gb, &memory->sramBank, true);
        walk_bank(walk, gb, &memory->sramBank1, true);
    }
    CELL(memory->currentBank), CELL(memory->currentBank0), CELL(memory->currentBank1);
    CELL(memory->sramCurrentBank), CELL(memory->currentSramBank1);
    CELL(memory->directSramAccess), CELL(memory->activeRtcReg);

    uint32_t latch_low = memory->rtcLastLatch, latch_high = (uint64_t)memory->rtcLastLatch >> 32;
    CELL(latch_low), CELL(latch_high);
    memory->rtcLastLatch = (time_t)((uint64_t)latch_high << 32 | latch_low);
}

/* Where the core fetches instructions from, which only a jump changes. */
static void walk_fetch(cells *walk, struct GB *gb) {
    struct SM83Core *cpu = gb->cpu;
    uint16_t address = cw_gb_fetch_is_direct(cpu) ? cpu->memory.activeRegionEnd - 1 : GB_BASE_VRAM;
    bool blocked = cw_gb_fetch_is_blocked(cpu);
    CELL(address), CELL(blocked);
    if (!walk->loading)
        return;
    int dma_remaining = gb->memory.dmaRemaining;
    uint16_t dma_source = gb->memory.dmaSource;
    gb->memory.dmaRemaining = blocked;
    gb->memory.dmaSource = GB_BASE_CART_BANK0;
    cpu->memory.setActiveRegion(cpu, address);
    gb->memory.dmaRemaining = dma_remaining;
    gb->memory.dmaSource = dma_source;
}

static void walk_video(cells *walk, struct GB *gb) {
    int sprites = gb->video.mode == 3 ? gb->video.objMax : 0;
    CELL(sprites);
    if (walk->loading)
        gb->video.objMax = sprites;

    /* The colour of a switched-off LCD, which is not always that of the palette. */
    color_t *blank = &cw_gb_renderer(gb)->palette[0];
    uint32_t color = *blank & 0xFFFFFF;
    CELL(color);
    *blank = (*blank & 0xFF000000) | color;
}

static void walk_machine(cells *walk, struct GB *gb) {
    walk_audio(walk, &gb->audio);
    walk_serial(walk, gb);
    walk_mapper(walk, gb);
    walk_fetch(walk, gb);
    walk_video(walk, gb);
    CELL(gb->timer.timaPeriod);
    g_assert(walk->count <= CELL_COUNT);
}

/* Clears the leftovers of finished work, and the sound on its way to the speaker. */
static void clear_unobservable(const struct GB *gb, core_state *state) {
    state->cpu.index = state->cpu.bus = 0;
    state->cpu.flags = GBSerializedCpuFlagsClearCondition(state->cpu.flags);
    if (!GBSerializedCpuFlagsIsEiPending(state->cpu.flags))
        state->cpu.eiPending = 0;
    if (gb->video.mode != 3)
        state->video.dotCounter = state->video.x = 0;
    if (!gb->memory.dmaRemaining)
        state->memory.dmaNext = 0;
    if (!gb->memory.hdmaRemaining)
        state->memory.hdmaNext = 0;
    /* The next fetch from the ROM overwrites the open bus, and only a DMA can come before it. */
    if (gb->cpu->pc < GB_BASE_VRAM && !gb->memory.dmaRemaining && !cw_gb_hdma_reads_open_bus(gb))
        state->cartBusPc = state->memory.cartBus = 0;
    state->audio.capLeft = state->audio.capRight = 0;
    memset(state->audio2.currentSamples, 0, sizeof state->audio2.currentSamples);
}

static uint64_t hash_registers(const void *state, const void *values, const cw_block *mapper) {
    uint64_t hash = XXH3_64bits(state, REGISTER_BYTES);
    hash ^= XXH3_64bits(values, sizeof(int32_t[CELL_COUNT]));
    return hash + XXH3_64bits(mapper->data, mapper->size);
}

void cw_gb_save(cw_mgba *machine, GByteArray *out) {
    struct GB *gb = ((cw_gb *)machine)->gb;
    cells walk = {0};
    walk_machine(&walk, gb);
    cw_block mapper = {(const uint8_t *)&gb->memory.mbcState, sizeof gb->memory.mbcState, 1};

    core_state *state = (core_state *)cw_blocks_reserve(out, "CORE", 1, sizeof *state);
    memset(state, 0, REGISTER_BYTES);
    memset((char *)state + offsetof(core_state, reserved2), 0,
           sizeof *state - offsetof(core_state, reserved2));
    GBSerialize(gb, state);
    clear_unobservable(gb, state);
    uint64_t hash = hash_registers(state, walk.values, &mapper);

    cw_blocks_add(out, "MORE", 1, walk.values, sizeof walk.values);
    cw_blocks_add(out, "MAPR", 1, mapper.data, mapper.size);
    cw_blocks_add(out, "VERS", 1, machine->core.version, strlen(machine->core.version));
    cw_blocks_add(out, "SRAM", 1, gb->memory.sram, gb->sramSize);
    cw_blocks_add(out, "SUMS", 1, &hash, sizeof hash);
}

static bool deserialize(struct GB *gb, const core_state *state, cw_error *error) {
    /* While it loads, the core writes the sound registers, and would first play the old
     * machine's noise up to the new machine's time. */
    bool noise_was_playing = gb->audio.playingCh4;
    gb->audio.playingCh4 = false;
    if (!GBDeserialize(gb, state)) {
        gb->audio.playingCh4 = noise_was_playing;
        return cw_fail(error, CW_CHECKPOINT_CORRUPT,
                       "The mgba core refuses the state: it is damaged, from a newer mGBA, or was "
                       "saved inside a boot ROM.");
    }
    memcpy(gb->memory.io, state->io, sizeof gb->memory.io);
    cw_gb_renderer(gb)->objMax = 0;
    /* The core would mix these in from the old machine. */
    gb->audio.ch4.nSamples = gb->audio.ch4.samples = 0;
    cw_mgba_route_tones(&gb->audio, state->io[GB_REG_NR50], state->io[GB_REG_NR51]);
    return true;
}

static bool is_from_same_core(const cw_mgba *machine, const cw_blocks *blocks) {
    cw_block version;
    return cw_blocks_find(blocks, "VERS", &version) &&
           version.size == strlen(machine->core.version) &&
           memcmp(version.data, machine->core.version, version.size) == 0;
}

bool cw_gb_load(cw_mgba *machine, const cw_blocks *blocks, cw_error *error) {
    struct GB *gb = ((cw_gb *)machine)->gb;
    cells walk = {.loading = true};
    cw_block core, more, mapper, sram, sums;
    if (!cw_blocks_require(blocks, "CORE", 1, sizeof(core_state), &core, error) ||
        !cw_blocks_require(blocks, "MORE", 1, sizeof walk.values, &more, error) ||
        !cw_blocks_require(blocks, "MAPR", 1, CW_BLOCK_ANY_SIZE, &mapper, error) ||
        !cw_blocks_require(blocks, "SRAM", 1, gb->sramSize, &sram, error) ||
        !cw_blocks_require(blocks, "SUMS", 1, sizeof(uint64_t), &sums, error))
        return false;
    const core_state *state = (const core_state *)core.data;
    uint64_t hash = hash_registers(state, more.data, &mapper);
    if (memcmp(&hash, sums.data, sizeof hash) != 0)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The state's registers have been altered.");
    if (state->romCrc32 != gb->romCrc32)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The state is from another ROM.");
    if (!cw_gb_is_plausible(state))
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The state is damaged.");
    if (!deserialize(gb, state, error))
        return false;

    if (sram.size)
        memcpy(gb->memory.sram, sram.data, sram.size);
    if (is_from_same_core(machine, blocks) && mapper.size == sizeof gb->memory.mbcState)
        memcpy(&gb->memory.mbcState, mapper.data, mapper.size);
    memcpy(walk.values, more.data, more.size);
    walk_machine(&walk, gb);
    gb->cpu->nextEvent = state->cpu.nextEvent;
    return true;
}

/* mGBA may have run the game as a Super Game Boy or in colour, and on the host's clock. */
static void adopt_import(cw_gb *self, const core_state *state) {
    struct GB *gb = self->gb;
    gb->timer.timaPeriod = state->timer.timaPeriod;
    gb->sio.remainingBits = 0;
    gb->memory.rtcLastLatch = cw_mgba_now(&self->base);
    GBIOWrite(gb, GB_REG_SC, gb->memory.io[GB_REG_SC]);
    if (!cw_gb_is_color(gb)) {
        for (int address = GB_REG_BGP; address <= GB_REG_OBP1; address++)
            GBVideoWritePalette(&gb->video, address, gb->memory.io[address]);
    }
    struct GBAudio *audio = &gb->audio;
    audio->ch4.lastEvent = audio->lastSample = mTimingCurrentTime(&gb->timing);
    audio->sampleIndex = 0;
    mTimingDeschedule(&gb->timing, &audio->sampleEvent);
    mTimingSchedule(&gb->timing, &audio->sampleEvent, AUDIO_BLOCK_TICKS);
}

bool cw_gb_import(cw_mgba *machine, const cw_mgba_import *file, cw_error *error) {
    cw_gb *self = (cw_gb *)machine;
    struct GB *gb = self->gb;
    g_autofree core_state *state = g_memdup2(file->state, sizeof *state);
    if ((state->model >= GB_MODEL_CGB) != cw_gb_is_color(gb))
        return cw_fail(error, CW_CHECKPOINT_MISMATCH,
                       "The savestate was made on a Game Boy%s, and this ROM runs on a Game Boy%s.",
                       cw_gb_is_color(gb) ? "" : " Color", cw_gb_is_color(gb) ? " Color" : "");
    state->model = gb->model;
    if (!cw_gb_is_plausible(state) || (file->save_size && file->save_size < gb->sramSize))
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The savestate is damaged.");
    if (!deserialize(gb, state, error))
        return false;
    if (file->save_size && gb->sramSize)
        memcpy(gb->memory.sram, file->save, gb->sramSize);
    adopt_import(self, state);
    return true;
}
