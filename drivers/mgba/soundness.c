/* Whether a machine that has just been loaded can run without leaving its own memory.
 *
 * A checksum finds accidents, but a state from elsewhere may have a right checksum over wrong
 * values. These are the values that the core uses as an index, a pointer or a divisor unchecked.
 * Each range holds whatever a program does.
 *
 * What can be told before a load is checked then, so that a refusal changes nothing: a Game Boy's
 * clocks in gb/plausible.c, and all of a GBA in gba/state.c. */
#include "drivers/mgba/machine.h"

#include <mgba/internal/gb/gb.h>
#include <mgba/internal/sm83/sm83.h>

enum { FREQUENCIES = 2048, DUTIES = 4, DUTY_STEPS = 8, WAVE_SAMPLES = 32, NOISE_SHIFTS = 16 };
enum { NOISE_RATIOS = 8, SWAP_MODES = 8, MBC7_WORDS = 128 };
/* In ticks. */
enum { FRAME = 2 * GB_VIDEO_TOTAL_LENGTH, LONGEST_NOISE_PERIOD = 1 << 23, SERIAL_BIT = 1024 };

static bool below(int64_t value, int64_t end) {
    return value >= 0 && value < end;
}

static bool square_is_sound(const struct GBAudioSquareChannel *square) {
    return below(square->control.frequency, FREQUENCIES) && below(square->envelope.duty, DUTIES) &&
           below(square->index, DUTY_STEPS);
}

bool cw_mgba_tones_are_sound(const struct GBAudioSquareChannel *first,
                             const struct GBAudioSquareChannel *second,
                             const struct GBAudioWaveChannel *wave,
                             const struct GBAudioNoiseChannel *noise) {
    return square_is_sound(first) && square_is_sound(second) && cw_is_bool(&wave->bank) &&
           cw_is_bool(&wave->enable) && below(wave->rate, FREQUENCIES) &&
           below(wave->window, WAVE_SAMPLES) && cw_is_bool(&noise->power) &&
           below(noise->ratio, NOISE_RATIOS) && below(noise->frequency, NOISE_SHIFTS);
}

/* The core catches up with the noise one shift at a time. */
static bool audio_is_sound(const struct GBAudio *audio, uint32_t now) {
    int32_t noise_lag = (int32_t)(now - audio->ch4.lastEvent);
    return cw_mgba_tones_are_sound(&audio->ch1, &audio->ch2, &audio->ch3, &audio->ch4) &&
           below(audio->sampleIndex, GB_MAX_SAMPLES + 1) &&
           cw_within((int32_t)(now - audio->lastSample), -FRAME, FRAME) &&
           (!audio->playingCh4 || cw_within(noise_lag, -FRAME, LONGEST_NOISE_PERIOD));
}

static bool serial_is_sound(const struct GB *gb) {
    const struct GBSIO *serial = &gb->sio;
    return cw_within(serial->remainingBits, 0, 8) && cw_within(serial->period, 0, SERIAL_BIT) &&
           (!mTimingIsScheduled(&gb->timing, &serial->event) ||
            cw_within(mTimingUntil(&gb->timing, &serial->event), -SERIAL_BIT, SERIAL_BIT));
}

static bool timer_is_sound(const struct GBTimer *timer) {
    return timer->timaPeriod <= UINT8_MAX && (timer->timaPeriod & (timer->timaPeriod - 1)) == 0;
}

/* Whether the processor will stop for the first event. */
static bool heeds_events(const struct GB *gb) {
    const struct mTimingEvent *first = gb->timing.root ?: gb->timing.reroot;
    return gb->cpu->nextEvent <= (int32_t)(first->when - gb->timing.masterCycles);
}

static bool is_bank_of(const uint8_t *bank, size_t size, const uint8_t *chip, size_t chip_size) {
    uintptr_t offset = (uintptr_t)bank - (uintptr_t)chip;
    return offset < chip_size && offset + MIN(size, chip_size) <= chip_size;
}

/* Only an MBC6 maps its flash, which the core keeps after the RAM, into a ROM's window. */
static bool is_rom_bank(const struct GB *gb, const uint8_t *bank, size_t size) {
    const struct GBMemory *memory = &gb->memory;
    return is_bank_of(bank, size, memory->rom, memory->romSize) ||
           (memory->mbcType == GB_MBC6 && is_bank_of(bank, size, memory->sram, gb->sramSize));
}

static bool banks_are_sound(const struct GB *gb) {
    const struct GBMemory *memory = &gb->memory;
    bool is_mbc6 = memory->mbcType == GB_MBC6, halves = is_mbc6 || memory->mbcType == GB_UNL_NT_NEW;
    size_t ram_bank = is_mbc6 ? GB_SIZE_EXTERNAL_RAM_HALFBANK : GB_SIZE_EXTERNAL_RAM;
    bool writes_directly =
        memory->directSramAccess && (memory->sramAccess || memory->mbcType == GB_MBC2);
    return is_bank_of(memory->romBase, GB_SIZE_CART_BANK0, memory->rom, memory->romSize) &&
           is_rom_bank(gb, memory->romBank, halves ? GB_SIZE_CART_HALFBANK : GB_SIZE_CART_BANK0) &&
           is_rom_bank(gb, memory->romBank1, GB_SIZE_CART_HALFBANK) &&
           (!memory->sram ||
            (is_bank_of(memory->sramBank, ram_bank, memory->sram, gb->sramSize) &&
             is_bank_of(memory->sramBank1, ram_bank, memory->sram, gb->sramSize) &&
             (!writes_directly || (gb->sramSize >= GB_SIZE_EXTERNAL_RAM && !is_mbc6))));
}

static bool mapper_is_sound(const struct GBMemory *memory) {
    const union GBMBCState *state = &memory->mbcState;
    if (memory->rtcAccess && !below(memory->activeRtcReg, sizeof memory->rtcRegs))
        return false;
    switch (memory->mbcType) {
    case GB_MBC7: return below(state->mbc7.address, MBC7_WORDS);
    case GB_UNL_PKJD: return !memory->rtcAccess;
    case GB_UNL_BBD:
    case GB_UNL_HITEK:
        return below(state->bbd.dataSwapMode, SWAP_MODES) &&
               below(state->bbd.bankSwapMode, SWAP_MODES);
    default: return true;
    }
}

static bool gb_is_sound(const struct GB *gb) {
    const struct GBVideo *video = &gb->video;
    return banks_are_sound(gb) && mapper_is_sound(&gb->memory) && serial_is_sound(gb) &&
           timer_is_sound(&gb->timer) && heeds_events(gb) &&
           audio_is_sound(&gb->audio, gb->timing.masterCycles + gb->cpu->cycles) &&
           below(video->objMax, GB_VIDEO_MAX_LINE_OBJ + 1);
}

bool cw_mgba_is_sound(const cw_mgba *machine) {
    return machine->system->platform != mPLATFORM_GB || gb_is_sound(machine->mcore->board);
}
