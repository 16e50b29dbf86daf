/* The lane's view of the address space. Plain memory is mapped for the interpreter. For the rest,
 * the device that owns the address catches up, and then the core's own handler runs. */
#include "drivers/mgba/gb/lane.h"

enum { PAGE = 1 << CW_GB_PAGE_BITS, LONGEST_INSTRUCTION = 3 };

static uintptr_t based(const uint8_t *memory, unsigned address) {
    return (uintptr_t)memory - address;
}

/* An instruction that reaches the end of a window is the core's, so only jumps leave one. */
static cw_gb_code code_window(const uint8_t *memory, unsigned address, unsigned size) {
    return (cw_gb_code){based(memory, address), (uintptr_t)memory + size - LONGEST_INSTRUCTION};
}

static void map_ram(cw_gb_lane *lane, unsigned address, const uint8_t *memory) {
    lane->readable[address / PAGE] = lane->writable[address / PAGE] =
        memory ? based(memory, address) : 0;
}

static bool has_plain_ram(const struct GBMemory *memory) {
    return memory->sram && memory->sramAccess && memory->directSramAccess && !memory->rtcAccess &&
           !memory->mbcRead;
}

static void map_rom(cw_gb_lane *lane, unsigned address, const uint8_t *bank) {
    cw_gb_code code = bank ? code_window(bank, address, GB_SIZE_CART_BANK0) : (cw_gb_code){0};
    lane->rom_code[address / GB_SIZE_CART_BANK0] = code;
    for (int i = 0; i < GB_SIZE_CART_BANK0 / PAGE; i++)
        lane->readable[address / PAGE + i] = code.base;
}

/* Code in RAM reaches the cartridge through the core, which remembers the last byte on its bus.
 * For code in ROM that is its own last byte, and nothing needs remembering. */
static void map_cartridge(cw_gb_lane *lane) {
    const struct GBMemory *memory = &lane->gb->memory;
    bool direct = !lane->code_in_ram, with_ram = direct && has_plain_ram(memory);
    map_rom(lane, GB_BASE_CART_BANK0, direct ? memory->romBase : NULL);
    map_rom(lane, GB_BASE_CART_BANK1, direct ? memory->romBank : NULL);
    map_ram(lane, GB_BASE_EXTERNAL_RAM, with_ram ? memory->sramBank : NULL);
    map_ram(lane, GB_BASE_EXTERNAL_RAM + PAGE, with_ram ? memory->sramBank + PAGE : NULL);
    lane->remapped = true;
}

void cw_gb_map_memory(cw_gb_lane *lane) {
    const struct GBMemory *memory = &lane->gb->memory;
    lane->code_in_ram = lane->cpu->pc >= GB_BASE_VRAM;
    lane->hram_base = based(memory->hram, GB_BASE_HRAM);
    map_cartridge(lane);
    map_ram(lane, GB_BASE_WORKING_RAM_BANK0, memory->wram);
    map_ram(lane, GB_BASE_WORKING_RAM_BANK1, memory->wramBank);
    map_ram(lane, GB_REGION_WORKING_RAM_BANK1_MIRROR * PAGE, memory->wram);
}

static void move_code(cw_gb_lane *lane, bool into_ram) {
    struct GBMemory *memory = &lane->gb->memory;
    if (into_ram) {
        memory->cartBusPc = lane->jumped_from - 1;
        memory->cartBus =
            *cw_gb_byte_at(lane->readable[memory->cartBusPc / PAGE], memory->cartBusPc);
    }
    lane->code_in_ram = into_ram;
    map_cartridge(lane);
}

cw_gb_code cw_gb_find_code(cw_gb_lane *lane, unsigned pc) {
    const struct GBMemory *memory = &lane->gb->memory;
    if (lane->code_in_ram != (pc >= GB_BASE_VRAM))
        move_code(lane, pc >= GB_BASE_VRAM);
    lane->remapped = false;
    if (pc < GB_BASE_VRAM)
        return lane->rom_code[pc / GB_SIZE_CART_BANK0];
    if (pc >= GB_BASE_HRAM)
        return code_window(memory->hram, GB_BASE_HRAM, GB_SIZE_HRAM);
    if (pc / PAGE == GB_REGION_WORKING_RAM_BANK0)
        return code_window(memory->wram, GB_BASE_WORKING_RAM_BANK0, PAGE);
    if (pc / PAGE == GB_REGION_WORKING_RAM_BANK1)
        return code_window(memory->wramBank, GB_BASE_WORKING_RAM_BANK1, PAGE);
    return (cw_gb_code){0};
}

static cw_tick start_of_cycle(const cw_gb_lane *lane, int cycle) {
    return cw_gb_now(lane) + ((cw_tick)cycle << lane->cycle_shift);
}

/* The core makes an access one clock edge into its cycle. */
static cw_tick access_time(const cw_gb_lane *lane, cw_tick at) {
    return at + lane->cpu->tMultiplier;
}

static bool is_sound_port(unsigned port) {
    return (port >= GB_REG_NR10 && port <= GB_REG_WAVE_F) || port == GB_REG_PCM12 ||
           port == GB_REG_PCM34;
}

static bool write_runs_channels(unsigned port) {
    const unsigned gap_after_channel_1 = 0x15, gap_after_channel_3 = 0x1F;
    if (port >= GB_REG_WAVE_0)
        return port <= GB_REG_WAVE_F;
    return port < GB_REG_NR52 && port != gap_after_channel_1 && port != gap_after_channel_3;
}

static void catch_up_sound(cw_gb_lane *lane, cw_tick at, bool runs_channels) {
    struct GB *gb = lane->gb;
    cw_gb_timer_catch_up(gb, at);
    if (runs_channels && gb->audio.enable) {
        cw_gb_sound_prepare(gb, access_time(lane, at));
    } else {
        cw_gb_sound_catch_up(gb, at);
        cw_gb_set_core_time(gb, access_time(lane, at));
    }
}

static void holds_until(cw_gb_lane *lane, cw_tick time) {
    lane->wait.steady_until = cw_tick_earlier(lane->wait.steady_until, time);
}

static cw_tick next_change(const struct GB *gb, unsigned port) {
    return port == GB_REG_LY ? cw_gb_video_next_line(gb) : gb->video.modeEvent.when;
}

static int read_lcd_position(cw_gb_lane *lane, unsigned port, cw_tick at) {
    const struct GB *gb = lane->gb;
    if (cw_gb_lcd_is_on(gb)) {
        if (!cw_tick_before(at, next_change(gb, port)))
            cw_gb_video_advance(lane, at);
        holds_until(lane, next_change(gb, port));
    }
    return gb->memory.io[port] | (port == GB_REG_STAT ? 0x80 : 0);
}

static int read_port(cw_gb_lane *lane, unsigned port, cw_tick at) {
    struct GB *gb = lane->gb;
    if (port == GB_REG_LY || port == GB_REG_STAT)
        return read_lcd_position(lane, port, at);
    if (port == GB_REG_IF) {
        cw_gb_video_catch_up(lane, at);
    } else if (port == GB_REG_DIV || port == GB_REG_TIMA) {
        cw_gb_timer_catch_up(gb, at);
        holds_until(lane, gb->timer.event.when);
    } else if (is_sound_port(port)) {
        catch_up_sound(lane, at, false);
        holds_until(lane, at);
    }
    int value = GBIORead(gb, port);
    if (lane->cpu->irqPending) /* reading the keys can raise their interrupt */
        cw_gb_lane_aim(lane);
    return value;
}

int cw_gb_read(cw_gb_lane *lane, unsigned address, int cycle, unsigned pc) {
    struct GB *gb = lane->gb;
    const struct GBMemory *memory = &gb->memory;
    if (address == GB_BASE_IE)
        return memory->ie;
    if (address >= GB_BASE_IO)
        return read_port(lane, address - GB_BASE_IO, start_of_cycle(lane, cycle));
    if (address >> 13 == GB_BASE_EXTERNAL_RAM >> 13) {
        if (!memory->rtcAccess && !memory->mbcRead && !has_plain_ram(memory))
            return -1; /* the open bus */
    } else {
        cw_gb_video_catch_up(lane, start_of_cycle(lane, cycle));
    }
    if (address >= GB_BASE_VRAM)
        holds_until(lane, cw_gb_now(lane));
    lane->cpu->pc = pc;
    return GBLoad8(lane->cpu, address);
}

/* Writes to these schedule events within the same cycle, or depend on its clock edges. */
static bool is_port_of_core(unsigned port) {
    return (port >= GB_REG_SC && port <= GB_REG_TAC) || port == GB_REG_DMA ||
           port == GB_REG_HDMA5 || port == GB_REG_BANK;
}

bool cw_gb_always_writes(unsigned address) {
    unsigned port = address - GB_BASE_IO;
    return !is_port_of_core(port) && port != GB_REG_LCDC;
}

static void replan_video(cw_gb_lane *lane, unsigned port, cw_tick at) {
    const struct GB *gb = lane->gb;
    lane->signal = cw_gb_video_next_signal(gb, at);
    if (port == GB_REG_SCX) /* which moves the end of the line while it is being drawn */
        lane->barrier = cw_tick_earlier(lane->barrier, cw_gb_video_next_barrier(gb, at));
}

static bool write_port(cw_gb_lane *lane, unsigned port, uint8_t value, cw_tick at) {
    struct GB *gb = lane->gb;
    if (is_port_of_core(port) ||
        (port == GB_REG_LCDC && GBRegisterLCDCIsEnable(value ^ gb->memory.io[port])))
        return false;
    if (is_sound_port(port)) {
        catch_up_sound(lane, at, write_runs_channels(port));
        GBIOWrite(gb, port, value);
        return true;
    }
    if (port != GB_REG_JOYP && port != GB_REG_SVBK)
        cw_gb_video_catch_up(lane, at);
    cw_gb_set_core_time(gb, access_time(lane, at));
    GBIOWrite(gb, port, value);
    if (port == GB_REG_SVBK) {
        map_ram(lane, GB_BASE_WORKING_RAM_BANK1, gb->memory.wramBank);
        lane->remapped = true;
    }
    if (port == GB_REG_IF || port == GB_REG_STAT || port == GB_REG_LYC || port == GB_REG_SCX)
        replan_video(lane, port, at);
    cw_gb_lane_aim(lane);
    return true;
}

bool cw_gb_write(cw_gb_lane *lane, unsigned address, uint8_t value, int cycle) {
    struct GB *gb = lane->gb;
    if (address >= GB_BASE_IO)
        return write_port(lane, address - GB_BASE_IO, value, start_of_cycle(lane, cycle));
    if (address < GB_BASE_VRAM) {
        gb->memory.mbcWrite(gb, address, value);
        map_cartridge(lane);
    } else if (address < GB_BASE_EXTERNAL_RAM) {
        cw_gb_video_catch_up(lane, start_of_cycle(lane, cycle));
        if (gb->video.mode != 3)
            cw_gb_painter_write_vram(lane->painter, address - GB_BASE_VRAM, &value, 1);
    } else {
        cw_gb_video_catch_up(lane, start_of_cycle(lane, cycle));
        GBStore8(lane->cpu, address, (int8_t)value);
        map_cartridge(lane); /* some mappers have registers among their RAM */
    }
    return true;
}
