#include "tests/unit/gb_program.h"

enum { BANK = 0x4000, BANKS = 4, START = 0x150, HANDLERS = 0x3000, SUBROUTINES = 0x3800 };
enum { SLOT = 0x100, SUBROUTINE_COUNT = 6, LOG_CURSOR = 0xFE, DMA_ROUTINE = 0x80 };

/* Takes over `rom`. */
static cw_image *finish(uint8_t *rom, size_t size, gb_header header) {
    memcpy(rom + 0x100, (uint8_t[]){0x00, 0xC3, START & 0xFF, START >> 8}, 4);
    rom[0x143] = header.color ? 0x80 : 0;
    rom[0x147] = header.mapper;
    rom[0x149] = header.ram_size;
    cw_image *image = fixture_image(rom, size, header.color ? CW_SYSTEM_GBC : CW_SYSTEM_GB);
    g_free(rom);
    return image;
}

cw_image *gb_program(gb_header header, const uint8_t *code, size_t size) {
    uint8_t *rom = g_malloc0(2 * BANK);
    memcpy(rom + START, code, size);
    return finish(rom, 2 * BANK, header);
}

static uint8_t *random_bytes(GRand *random, size_t size) {
    uint8_t *bytes = g_malloc(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = g_rand_int(random);
    return bytes;
}

cw_image *gb_noise(gb_header header, size_t size, uint32_t seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    uint8_t *rom = random_bytes(random, size);
    /* Most illegal opcodes go, or every such cartridge would lock up within a few steps. */
    const uint8_t illegal[] = {0xD3, 0xDB, 0xDD, 0xE3, 0xE4, 0xEB, 0xEC, 0xED, 0xF4, 0xFC, 0xFD};
    for (size_t i = 0; i < size; i++) {
        if (memchr(illegal, rom[i], sizeof illegal) && i % 256)
            rom[i] = i % 2 ? 0xE0 : 0xEA;
    }
    return finish(rom, size, header);
}

typedef struct writer {
    GRand *random;
    uint8_t *rom;
    size_t at;
    uint32_t habits; /* one bit for each kind of piece that this program has */
} writer;

static int below(writer *w, int limit) {
    return g_rand_int_range(w->random, 0, limit);
}

static int any_byte(writer *w) {
    return below(w, 256);
}

static int one_of(writer *w, const uint8_t *bytes, size_t count) {
    return bytes[below(w, (int)count)];
}

static void put(writer *w, const uint8_t *bytes, size_t count) {
    memcpy(w->rom + w->at, bytes, count);
    w->at += count;
}

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})
#define PUT(...) put(w, BYTES(__VA_ARGS__))
#define ONE_OF(...) one_of(w, BYTES(__VA_ARGS__))

static void write_port(writer *w, int port, int value) {
    PUT(0x3E, value, 0xE0, port);
}

/* Appends A to a ring at 0xC100. */
static void log_a(writer *w) {
    PUT(0xE5, 0x21, LOG_CURSOR, 0xFF, 0x34, 0x6E, 0x26, 0xC1, 0x77, 0xE1);
}

static void arithmetic(writer *w) {
    int reg = ONE_OF(0, 1, 2, 3, 4, 5, 7), other = ONE_OF(0, 1, 2, 3, 4, 5, 7);
    switch (below(w, 9)) {
    case 0: PUT(0x40 | reg << 3 | other); break;
    case 1: PUT(0x80 | below(w, 8) << 3 | reg); break;
    case 2: PUT(0xC6 | below(w, 8) << 3, any_byte(w)); break;
    case 3: PUT(0xCB, below(w, 32) << 3 | reg); break;
    case 4: PUT(0x04 | reg << 3 | below(w, 2)); break;
    case 5: PUT(0x07 | below(w, 8) << 3); break;
    case 6: PUT(0x06 | reg << 3, any_byte(w)); break;
    case 7: PUT(ONE_OF(0x03, 0x13, 0x23, 0x0B, 0x1B, 0x2B, 0x09, 0x19, 0x29, 0x39)); break;
    default: PUT(0xF8, any_byte(w)); break;
    }
}

static void stack(writer *w) {
    int offset = below(w, 16);
    switch (below(w, 5)) {
    case 0: PUT(0xE8, -offset, 0xF5, 0xC1, 0xE8, offset); break;
    case 1: PUT(0x3B, 0x08, any_byte(w), 0xC2, 0x33, 0xF8, 0, 0xF9); break;
    default: PUT(0xC5 | below(w, 4) << 4, 0xC1 | below(w, 4) << 4); break;
    }
    PUT(0xF5, 0xD1, 0xAB);
    log_a(w);
}

/* Reads or writes anywhere but the stack, the log and the ports. */
static void memory(writer *w) {
    int page = ONE_OF(0x80, 0x88, 0x90, 0x98, 0x99, 0x9C, 0xA0, 0xBF, 0xC2, 0xD0, 0xE2, 0xF3, 0xFE);
    int low = below(w, 255), pair = below(w, 2) << 4;
    PUT(0x21, low, page);
    switch (below(w, 9)) {
    case 0: PUT(ONE_OF(0x22, 0x32, 0x2A, 0x3A, 0x34, 0x35)); break;
    case 1: PUT(0x70 | ONE_OF(0, 1, 2, 3, 4, 5, 7)); break;
    case 2: PUT(0x46 | ONE_OF(0, 1, 2, 3, 4, 5, 7) << 3); break;
    case 3: PUT(0x86 | below(w, 8) << 3); break;
    case 4: PUT(0xCB, below(w, 32) << 3 | 6); break;
    case 5: PUT(0x01 | pair, low, page, ONE_OF(0x02, 0x0A) | pair); break;
    case 6: PUT(ONE_OF(0xEA, 0xFA), low, page); break;
    case 7: PUT(0xFA, low, below(w, 0x80)); break;
    default: PUT(0x36, any_byte(w)); break;
    }
    log_a(w);
}

static void read_port(writer *w) {
    int port = below(w, 2) ? below(w, 0x80) : ONE_OF(0, 4, 5, 0x0F, 0x26, 0x41, 0x44, 0x76, 0x77);
    if (below(w, 2))
        PUT(0xF0, port);
    else
        PUT(0x0E, port, 0xF2);
    log_a(w);
}

static void branch(writer *w) {
    int condition = below(w, 4) << 3, address = (w->at < BANK ? 0 : BANK) + w->at % BANK;
    switch (below(w, 4)) {
    case 0: PUT(0x20 | condition, 1, 0x3C); break;
    case 1: PUT(0xC2 | condition, address + 4, (address + 4) >> 8, 0x3D); break;
    case 2: PUT(0x21, address + 4, (address + 4) >> 8, 0xE9); break;
    default: PUT(0xC7 | below(w, 7) << 3); break;
    }
}

static void picture(writer *w) {
    int port = ONE_OF(0x42, 0x43, 0x47, 0x48, 0x49, 0x4A, 0x4B, 0x4F, 0x68, 0x69, 0x6A, 0x6B, 0x40);
    write_port(w, port,
               port == 0x40 ? any_byte(w) | 0x80 : below(w, port >> 1 == 0x25 ? 170 : 256));
}

static void raster_interrupts(writer *w) {
    if (below(w, 2))
        write_port(w, 0x45, below(w, 2) ? below(w, 156) : ONE_OF(0, 1, 143, 144, 152, 153));
    else
        write_port(w, 0x41, ONE_OF(0, 0x08, 0x10, 0x20, 0x40, 0x40, any_byte(w)));
}

static void timer(writer *w) {
    int port = ONE_OF(4, 5, 5, 6, 7);
    write_port(w, port, port == 6 ? below(w, 0xC0) : port == 5 ? 0xFF - below(w, 8) : any_byte(w));
}

static void sound(writer *w) {
    int port = 0x10 + below(w, 0x30);
    write_port(w, port, any_byte(w) | (port == 0x26 && below(w, 4) ? 0x80 : 0));
}

static void other_ports(writer *w) {
    write_port(w, ONE_OF(0, 0, 1, 2, 0x50, 0x56, 0x70), any_byte(w));
}

static void mapper(writer *w) {
    PUT(0x3E, ONE_OF(0, 1, 2, 8, 0x0A, 0x0A), 0xEA, 0, ONE_OF(0x00, 0x40, 0x60));
}

static void hdma(writer *w) {
    write_port(w, 0x51, ONE_OF(0x10, 0x50, 0x7F, 0x90, 0xA0, 0xC1, 0xCF, 0xD0));
    write_port(w, 0x52, any_byte(w));
    write_port(w, 0x53, any_byte(w));
    write_port(w, 0x55, any_byte(w) & ONE_OF(0x83, 0x83, 0xFF));
}

static void oam_dma(writer *w) {
    PUT(0xF3, 0x3E, ONE_OF(0xC1, 0xC1, 0xD0, 0x20, 0x80, 0xA0), 0xCD, DMA_ROUTINE, 0xFF, 0xFB);
}

static void lcd_switch(writer *w) {
    write_port(w, 0x40, any_byte(w) | (below(w, 4) ? 0x80 : 0));
}

static void speed_switch(writer *w) {
    write_port(w, 0x4D, 1);
    PUT(0x10, 0x00);
}

static void interrupts(writer *w) {
    switch (below(w, 6)) {
    case 0: write_port(w, 0xFF, any_byte(w) | 1); break;
    case 1: write_port(w, 0x0F, below(w, 2) ? any_byte(w) : 0); break;
    case 2: PUT(0xF3); break;
    default: PUT(0xFB); break;
    }
}

static void halt(writer *w) {
    write_port(w, 0x40, any_byte(w) | 0x80);
    if (below(w, 2))
        write_port(w, 0x0F, 0);
    PUT(ONE_OF(0x00, 0xFB, 0xFB, 0xF3), 0x76, 0x04);
}

/* Loops of the kinds that a fast path may skip. */
static void wait(writer *w) {
    PUT(0xF0, 0x40, 0xF6, 0x80, 0xE0, 0x40);
    size_t top = w->at;
    switch (below(w, 9)) {
    case 0: PUT(0xF0, 0x44, 0xD6, below(w, 150), 0xFE, 8, 0x30, -8); break;
    case 1: PUT(0xF0, 0x41, 0xE6, 0x02, ONE_OF(0x20, 0x28), -6); break;
    case 2: PUT(0x06, any_byte(w), 0x05, 0x20, -3); break;
    case 3: PUT(0x21, 0x04, 0xFF, 0xCB, 0x5E, 0x28, -4); break;
    case 4: PUT(0x01, any_byte(w), 1 + below(w, 4), 0x0B, 0x78, 0xB1, 0x20, -5); break;
    case 5: PUT(0xFA, 0x41, 0xFF, 0x0F, ONE_OF(0xD2, 0xDA), top, top >> 8); break;
    case 6: PUT(0xF3, 0x21, 0x0F, 0xFF, 0x7E, 0xE6, 0x03, 0x28, -5, 0xFB); break;
    case 7: PUT(0x21, 0x44, 0xFF, 0x7E, 0xE6, 0x1C, 0x20, -8); break;
    default: PUT(0xAF, 0xE0, 0xFD, 0xFB, 0xF0, 0xFD, 0xA7, 0x28, -5); break;
    }
}

/* Writes `add a, n; ld a, (source); ret` to RAM, with an operand from A, and calls it. */
static void code_in_ram(writer *w) {
    int page = ONE_OF(0xC3, 0xD3, 0xE3, 0xFF);
    PUT(0xF3, 0x21, 0xA0, page, 0x36, 0xC6, 0x23, 0x22, 0x47);
    const uint8_t rest[] = {0xFA, any_byte(w), ONE_OF(0x10, 0xA0, 0xC1), 0xC9};
    for (size_t i = 0; i < sizeof rest; i++)
        PUT(0x36, rest[i], 0x23);
    PUT(0xCD, 0xA0, page, 0xFB);
    log_a(w);
}

static void call(writer *w) {
    int target = SUBROUTINES + SLOT * below(w, SUBROUTINE_COUNT);
    if (below(w, 2))
        PUT(0x3E, 1 + below(w, BANKS - 1), 0xEA, 0x00, 0x21, 0xCD, 0x00, BANK >> 8);
    else
        PUT(ONE_OF(0xCD, 0xC4, 0xCC, 0xD4, 0xDC), target, target >> 8);
}

/* The first four kinds are in every program. Only the main loop has the ones after LEAF_KINDS. */
static const struct {
    void (*write)(writer *w);
    int weight;
} PIECES[] = {
    {arithmetic, 30}, {memory, 12},    {read_port, 10},  {stack, 3},
    {branch, 5},      {picture, 8},    {timer, 2},       {raster_interrupts, 3},
    {sound, 12},      {mapper, 2},     {other_ports, 2}, {hdma, 1},
    {call, 4},        {interrupts, 4}, {halt, 2},        {wait, 2},
    {oam_dma, 1},     {lcd_switch, 1}, {code_in_ram, 2}, {speed_switch, 1},
};
enum { LEAF_KINDS = 12, LONGEST_PIECE = 48 };

static void write_pieces(writer *w, int kinds, size_t size) {
    for (size_t end = w->at + size; w->at < end;) {
        int kind = below(w, kinds);
        if (w->habits >> kind & 1 && below(w, 30) < PIECES[kind].weight)
            PIECES[kind].write(w);
    }
}

static void write_routines(writer *w) {
    for (w->at = 0; w->at < 0x40; w->at = (w->at | 7) + 1)
        PUT(0x2F, 0xC0 | below(w, 4) << 3, 0xC9);
    for (int i = 0; i < 5; i++) {
        w->at = 0x40 + 8 * i;
        PUT(0xC3, 0, (HANDLERS >> 8) + i);
        w->at = HANDLERS + SLOT * i;
        PUT(0xF5, 0xC5, 0xD5, 0xE5, 0x3E, 1, 0xE0, 0xFD);
        write_pieces(w, LEAF_KINDS, below(w, i == 0 ? 150 : 12));
        PUT(0xE1, 0xD1, 0xC1, 0xF1, 0xD9);
    }
    for (int i = 0; i < SUBROUTINE_COUNT + BANKS - 1; i++) {
        w->at = i < SUBROUTINE_COUNT ? SUBROUTINES + SLOT * i : BANK * (i - SUBROUTINE_COUNT + 1);
        write_pieces(w, LEAF_KINDS, below(w, SLOT - LONGEST_PIECE));
        PUT(0xC9);
    }
}

static void write_start(writer *w) {
    w->at = START;
    PUT(0x31, 0xF0, ONE_OF(0xCF, 0xCF, 0xFF));
    const uint8_t dma[] = {0xE0, 0x46, 0x3E, 0x28 + below(w, 3), 0x3D, 0x20, 0xFD, 0xC9};
    for (size_t i = 0; i < sizeof dma; i++)
        write_port(w, DMA_ROUTINE + (int)i, dma[i]);
    /* With the LCD off, fills video memory, the sprites and the palettes from the random bytes. */
    write_port(w, 0x40, 0);
    for (int bank = 1; bank >= 0; bank--) {
        write_port(w, 0x4F, bank);
        PUT(0x21, 0x00, 0x80, 0x11, bank, 0x50, 0x1A, 0x13, 0x22, 0xCB, 0x6C, 0x28, -7);
    }
    write_port(w, 0x68, 0x80);
    write_port(w, 0x6A, 0x80);
    PUT(0x21, 0x00, 0xFE, 0x1A, 0x13, 0xE0, 0x69, 0x0F, 0xE0, 0x6B, 0xE6, 0x9F, 0x77, 0x2C, 0x20,
        -13);
    write_port(w, 0x40, any_byte(w) | 0x80);
    write_port(w, 0xFF, any_byte(w) | 1);
    PUT(0xFB);
}

cw_image *gb_random_program(uint32_t seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    uint8_t *rom = random_bytes(random, BANK * BANKS);
    writer state = {random, rom, 0, g_rand_int(random) | 0xF}, *w = &state;
    if (seed % 3 == 0)
        w->habits |= g_rand_int(random);
    write_routines(w);
    write_start(w);
    size_t loop = w->at;
    write_pieces(w, G_N_ELEMENTS(PIECES), 200 + below(w, 0x2000));
    PUT(0xC3, loop, loop >> 8);
    gb_header header = {ONE_OF(0x03, 0x06, 0x10, 0x13, 0x1B, 0x19), ONE_OF(0, 2, 3), seed % 2};
    return finish(rom, BANK * BANKS, header);
}
