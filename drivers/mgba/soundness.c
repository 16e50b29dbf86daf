/* Whether a machine that has just been loaded can run without leaving its own memory.
 *
 * A checksum finds accidents, but a state from elsewhere may have a right checksum over wrong
 * values. These are the values that the core uses as an index, a pointer or a divisor unchecked.
 * Each range holds whatever a program does. */
#include "drivers/mgba/machine.h"

#include <mgba/internal/gb/gb.h>
#include <mgba/internal/gba/gba.h>

enum { FREQUENCIES = 2048, DUTIES = 4, DUTY_STEPS = 8, WAVE_SAMPLES = 32, NOISE_SHIFTS = 16 };
enum { NOISE_RATIOS = 8, SWAP_MODES = 8, MBC7_WORDS = 128 };

static bool below(int64_t value, int64_t end) {
    return value >= 0 && value < end;
}

static bool square_is_sound(const struct GBAudioSquareChannel *square) {
    return below(square->control.frequency, FREQUENCIES) && below(square->envelope.duty, DUTIES) &&
           below(square->index, DUTY_STEPS);
}

static bool tones_are_sound(const struct GBAudio *audio) {
    uint8_t wave_bank = *(const uint8_t *)&audio->ch3.bank; /* a bool, loaded as a byte */
    return wave_bank <= 1 && square_is_sound(&audio->ch1) && square_is_sound(&audio->ch2) &&
           below(audio->ch3.rate, FREQUENCIES) && below(audio->ch3.window, WAVE_SAMPLES) &&
           below(audio->ch4.ratio, NOISE_RATIOS) && below(audio->ch4.frequency, NOISE_SHIFTS);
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
    return (gb->model == GB_MODEL_DMG || gb->model == GB_MODEL_CGB) && banks_are_sound(gb) &&
           mapper_is_sound(&gb->memory) && tones_are_sound(&gb->audio) &&
           below(gb->audio.sampleIndex, GB_MAX_SAMPLES + 1) &&
           below(video->objMax, GB_VIDEO_MAX_LINE_OBJ + 1) &&
           (video->mode == 1 || video->ly < GB_VIDEO_VERTICAL_PIXELS);
}

static bool fifo_is_sound(const struct GBAAudioFIFO *fifo) {
    return below(fifo->fifoRead, GBA_AUDIO_FIFO_SIZE) &&
           below(fifo->fifoWrite, GBA_AUDIO_FIFO_SIZE);
}

static bool gba_is_sound(const struct GBA *gba) {
    const struct GBARTC *clock = &gba->memory.hw.rtc;
    return tones_are_sound(&gba->audio.psg) && fifo_is_sound(&gba->audio.chA) &&
           fifo_is_sound(&gba->audio.chB) && below(gba->audio.sampleIndex, GBA_MAX_SAMPLES + 1) &&
           below(gba->video.vcount, VIDEO_VERTICAL_TOTAL_PIXELS) &&
           (!clock->commandActive || below(clock->bytesRemaining - 1, sizeof clock->time));
}

bool cw_mgba_is_sound(const cw_mgba *machine) {
    const void *board = machine->mcore->board;
    return machine->system->platform == mPLATFORM_GB ? gb_is_sound(board) : gba_is_sound(board);
}
