/* Exact speed against reference, on seeded random ARM and Thumb programs.
 *
 * A program is one body of random pieces, which runs in turn from ROM, EWRAM and IWRAM while
 * interrupts, timers, transfers and sound go on around it. r12 sums up the other registers, and the
 * interrupt handler sums up where it struck, so that a slip of one cycle shows in RAM.
 * CARTWRIGHT_SEEDS=N tries N programs of each kind.
 */
#include "tests/unit/gba_program.h"

enum { EQ, NE, HI = 8, GT = 12, ALWAYS = 14 };
enum {
    BODY_SIZE = 0x2800,
    INTERRUPTS = GBA_IWRAM + 0x7000, /* how many there were, then the sum of their addresses */
    ROUNDS = GBA_IWRAM + 0x7008,
};

typedef struct writer {
    GByteArray *rom;
    GRand *random;
} writer;

static uint32_t any(writer *w) {
    return g_rand_int(w->random);
}

static uint32_t below(writer *w, uint32_t limit) {
    return any(w) % limit;
}

#define ONE_OF(w, ...)                                                                             \
    ((const uint32_t[]){__VA_ARGS__}[below(w, sizeof(uint32_t[]){__VA_ARGS__} / sizeof(uint32_t))])

static uint32_t any_condition(writer *w) {
    return (below(w, 3) ? ALWAYS : below(w, 16)) << 28;
}

static uint32_t edgy_value(writer *w) {
    return ONE_OF(w, 0, 1, 31, 32, 33, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, any(w), any(w) >> 16,
                  -below(w, 300));
}

/* An address near which a few hundred bytes can be overwritten without harm. */
static uint32_t scratch_address(writer *w) {
    uint32_t base =
        ONE_OF(w, GBA_IWRAM + 0x5000, GBA_IWRAM + 0x5000, GBA_IWRAM + 0xFF5000, GBA_EWRAM + 0x20000,
               GBA_EWRAM + 0x7F000, GBA_VRAM + 0x400, GBA_VRAM + 0x10000, GBA_VRAM + 0x17FE0,
               GBA_PALETTE + 0x3E0, GBA_OAM + 0x3E0, GBA_SRAM + 0x400, GBA_ROM + 0x1000, 0x0A001000,
               0x0C001000, 0x1000, 0x01000000, 0x10001000);
    return base + (below(w, 8) ? 4 * below(w, 16) : below(w, 64));
}

static uint32_t readable_address(writer *w) {
    return below(w, 4) ? scratch_address(w)
                       : GBA_IO + ONE_OF(w, 0, 4, 6, 0x10, 0x84, 0x90, 0xC6, 0xDC, 0x100, 0x104,
                                         0x108, 0x10C, 0x130, 0x200, 0x202, 0x208);
}

static void arm_arithmetic(writer *w) {
    gba_set(w->rom, below(w, 8), edgy_value(w));
    for (int i = 0; i < 6; i++) {
        uint32_t opcode = (any(w) & 0x03FF0FFF) | below(w, 8) << 12;
        if (below(w, 4) == 0)
            opcode &= ~0xF80; /* no shift, a shift by 32, or RRX */
        if (!(opcode & 1 << 25) && opcode & 1 << 4)
            opcode &= ~(1 << 7);
        if ((opcode >> 23 & 3) == 2)
            opcode |= 1 << 20; /* a comparison without flags would be MSR */
        if (below(w, 6) == 0)
            opcode = (any(w) & 0x00F77F0F) | 0x90; /* a multiplication */
        if ((opcode & 0x0FC000F0) == 0x00400090)
            opcode &= ~(1 << 22);
        gba_arm(w->rom, any_condition(w) | opcode);
    }
}

static void arm_access(writer *w) {
    uint32_t loads = below(w, 2);
    gba_set(w->rom, 4, loads ? readable_address(w) : scratch_address(w));
    gba_set(w->rom, 6, below(w, 2) * 4 * below(w, 8));
    uint32_t common = any_condition(w) | (any(w) & 0x01A00000) | loads << 20 | 4 << 16;
    uint32_t single = common | (loads ? below(w, 8) : below(w, 16)) << 12, byte = below(w, 2) << 22;
    uint32_t half = single | 0x90 | (loads ? 1 + below(w, 3) : 1) << 5;
    uint32_t shift = ONE_OF(w, 0, 0x80, 0x100, 0xA0, 0xC0, 0xE0, 0x20, 0x40);
    if ((half & 0x01200000) == 0x00200000)
        half ^= 0x00200000;
    gba_arm(w->rom, ONE_OF(w, single | 0x04000000 | byte | below(w, 2) * 4 * below(w, 8),
                           single | 0x06000000 | byte | shift | 6,
                           half | 1 << 22 | below(w, 2) * below(w, 16), half | 6,
                           common | 0x08000000 | (any(w) & (loads ? 0x07FF : 0xFFFF)) | 1,
                           loads ? 0xE59F0000 | below(w, 0x100) : 0xE1040091 | byte /* swp */));
}

static uint16_t thumb_instruction(writer *w) {
    uint32_t rd = below(w, 4), rs = below(w, 8) << 3, base = (4 + below(w, 2)) << 3;
    uint32_t high = ONE_OF(w, rd, 0x80 | rd);
    return ONE_OF(w, below(w, 0x80) << 6 | rs | rd,                     /* shifts, add, subtract */
                  0x2000 | below(w, 4) << 11 | rd << 8 | below(w, 256), /* with a byte */
                  0x4000 | below(w, 16) << 6 | rs | rd, 0x4000 | below(w, 16) << 6 | rs | rd,
                  0x4400 | below(w, 3) << 8 | below(w, 16) << 3 | high, /* high registers */
                  0x4800 | rd << 8 | below(w, 256),                     /* literal */
                  0x5000 | below(w, 8) << 9 | 6 << 6 | base | rd,       /* indexed */
                  (0x6000 + (below(w, 6) << 11)) | below(w, 32) << 6 | base | rd,
                  0x9800 | rd << 8 | below(w, 16),
                  0xA000 | below(w, 2) << 11 | rd << 8 | below(w, 256),
                  0xC000 | below(w, 2) << 11 | base << 5 | (1 + below(w, 15)));
}

static void thumb_run(writer *w) {
    GByteArray *rom = w->rom;
    gba_set(rom, 4, scratch_address(w));
    gba_set(rom, 5, scratch_address(w));
    gba_set(rom, 6, below(w, 16));
    for (uint32_t reg = 0; reg < 4; reg += 1 + below(w, 2))
        gba_set(rom, reg, edgy_value(w));
    gba_arm(rom, 0xE28F7001); /* add r7, pc, #1 */
    gba_arm(rom, 0xE12FFF17); /* bx r7 */
    for (int i = 0; i < 16; i++) {
        uint32_t list = below(w, 16);
        switch (below(w, 12)) {
        case 0: gba_thumb(rom, 0xD000 | below(w, 14) << 8); break; /* over the next */
        case 1: {
            /* Calls a routine that pushes, moves the stack, stores and returns. */
            const uint16_t call[] = {0xF000, 0xF801, 0xE005,        0xB500 | list, 0xB082,
                                     0x9001, 0xB002, 0xBD00 | list, 0x46C0};
            g_byte_array_append(rom, (const uint8_t *)call, sizeof call);
            break;
        }
        case 2: {
            /* Changes the constant of one of the four additions that follow. */
            gba_thumb(rom, 0x467F);                        /* mov r7, pc */
            gba_thumb(rom, 0x7038 | 2 * below(w, 4) << 6); /* strb r0, [r7, #n] */
            for (int k = 0; k < 4; k++)
                gba_thumb(rom, 0x3100); /* adds r1, #0 */
            break;
        }
        case 3:
            gba_thumb(rom, 0x2301 + below(w, 40)); /* movs r3, #n */
            gba_thumb(rom, 0x3B01);                /* subs r3, #1 */
            gba_thumb(rom, 0xD1FD);                /* bne */
            break;
        case 4:
            gba_thumb(rom, ONE_OF(w, 0x2800 | below(w, 256), 0x4288)); /* cmp r0 */
            gba_thumb(rom, 0xD000 | below(w, 14) << 8);
            break;
        default: break;
        }
        gba_thumb(rom, thumb_instruction(w));
    }
    if (rom->len % 4)
        gba_thumb(rom, 0x46C0);
    gba_arm(rom, 0x46C04778); /* bx pc */
}

/* Overwrites the constant of one of the four additions that follow, in each way there is. */
static void arm_self_change(writer *w) {
    GByteArray *rom = w->rom;
    gba_set(rom, 2, 0xE28CC000);                /* add r12, r12, #0 */
    gba_arm(rom, 0xE20C30FF);                   /* and r3, r12, #255 */
    gba_arm(rom, 0xE1822003);                   /* orr r2, r2, r3 */
    gba_arm(rom, 0xE28F4000 | 4 * below(w, 4)); /* add r4, pc, #n */
    gba_arm(rom, ONE_OF(w, 0xE5842000, 0xE5C42000, 0xE1C420B0, 0xE8840004, 0xE1043092));
    for (int i = 0; i < 4; i++)
        gba_arm(rom, 0xE28CC000);
}

static void arm_jumps(writer *w) {
    GByteArray *rom = w->rom;
    gba_arm(rom, 0xE20C0004); /* and r0, r12, #4 */
    gba_arm(rom, 0xE28F1008); /* add r1, pc, #8 */
    gba_arm(rom, 0xE92D0003); /* push {r0, r1} */
    gba_arm(rom, any_condition(w) | ONE_OF(w, 0x008FF000, 0x01A0F001, 0x012FFF11, 0x059DF004,
                                           0x089D8001, 0x0A000000, 0x0B000000));
    gba_arm(rom, 0xE28CC001);
    gba_arm(rom, 0xE28CC002);
    gba_arm(rom, 0xE28DD008); /* add sp, sp, #8 */
}

static void arm_loops(writer *w) {
    GByteArray *rom = w->rom;
    uint32_t step = 1 + below(w, 4);
    gba_set(rom, 3, step * (1 + below(w, 60)));
    gba_arm(rom, 0xE2533000 | step); /* subs r3, r3, #step */
    gba_branch(rom, ONE_OF(w, NE, HI, GT), rom->len - 4);
    gba_arm(rom, any_condition(w) | ONE_OF(w, 0x01500001, 0x03500000 | below(w, 256))); /* cmp r0 */
    gba_branch(rom, below(w, 14), rom->len + 8);
    gba_arm(rom, 0xE28CC001);
}

static void start_timer(writer *w, uint32_t index) {
    uint32_t control = ONE_OF(w, 0x80, 0x80, 0x81, 0x82, 0x83, 0xC0, 0xC1, 0x84, 0xC4, 0);
    uint32_t period = control & 7 ? 8 + below(w, 64) : 500 + below(w, 3000);
    gba_store(w->rom, 4, GBA_IO + 0x100 + 4 * index, control << 16 | (0x10000 - period));
}

static void start_transfer(writer *w) {
    uint32_t channel = below(w, 4), control = any(w) & 0x47E0;
    if (below(w, 3) == 0 && (channel == 1 || channel == 2)) {
        gba_dma(w->rom, channel, GBA_ROM, GBA_IO + 0x9C + 4 * channel, below(w, 6), 0x3640);
        return;
    }
    uint32_t timing = ONE_OF(w, 0, 0, 0, 1, 2, channel == 3 ? 3 : 0);
    if (timing)
        control |= 0x60; /* so that a repeating one stays in place */
    gba_dma(w->rom, channel, scratch_address(w), scratch_address(w), 1 + below(w, timing ? 8 : 200),
            control | timing << 12);
    gba_arm(w->rom, 0xE5910008); /* reads the open bus as the transfer starts */
}

static void disturb_devices(writer *w) {
    uint32_t video = ONE_OF(w, 0, 0, 8 + 2 * below(w, 39)), sound = 0x60 + 2 * below(w, 32);
    switch (below(w, 8)) {
    case 0: start_timer(w, below(w, 4)); break;
    case 1: gba_store(w->rom, 2, GBA_IO + 0x204, any(w)); break;
    case 2:
        gba_store(w->rom, 2, GBA_IO + 4, 8 | (any(w) & ONE_OF(w, 0xFF20, 0xFF20, 0xFF30)));
        break;
    case 3: gba_store(w->rom, 2, GBA_IO + video, any(w) & ONE_OF(w, 0xFFFF, 0xFF7B)); break;
    case 4:
        gba_store(w->rom, 2, GBA_IO + sound, any(w) | (sound == 0x84 || sound == 0x70) << 7);
        break;
    case 5: gba_store(w->rom, 4, GBA_IO + 0x800, (0x0C + below(w, 3)) << 24 | 0x20); break;
    default: start_transfer(w); break;
    }
}

/* Goes round until a value that events change has changed. */
static void wait_for_change(writer *w) {
    GByteArray *rom = w->rom;
    uint32_t address =
        ONE_OF(w, INTERRUPTS, GBA_IO + 6, GBA_IO + 4, GBA_IO + 0x100, GBA_IO + 0x10C);
    gba_set(rom, 3, INTERRUPTS);
    gba_arm(rom, 0xE5934000); /* ldr r4, [r3] */
    gba_load(rom, 2, address);
    size_t loop = rom->len;
    gba_arm(rom, 0xE1D120B0);                          /* ldrh r2, [r1] */
    gba_arm(rom, 0xE5935000);                          /* ldr r5, [r3] */
    gba_arm(rom, 0xE0222000);                          /* eor r2, r2, r0 */
    gba_arm(rom, 0xE1B02022 | (1 + below(w, 2)) << 7); /* lsrs r2, r2, #n */
    gba_arm(rom, 0x01540005);                          /* cmpeq r4, r5 */
    gba_branch(rom, EQ, loop);
}

static void call_bios(writer *w) {
    gba_set(w->rom, 0, scratch_address(w));
    gba_set(w->rom, 1, scratch_address(w));
    gba_set(w->rom, 2, (any(w) & 0x05000000) | below(w, 40));
    gba_arm(w->rom, 0xEF000000 | ONE_OF(w, 2 /* halt */, 6, 8, 0x0A, 0x0B, 0x0C) << 16);
}

static void sum_up(writer *w) {
    gba_arm(w->rom, 0xE10FB000); /* mrs r11, cpsr */
    gba_arm(w->rom, 0xE08BC3EC); /* add r12, r11, r12, ror #7 */
    for (uint32_t reg = 0; reg < 8; reg += 1 + below(w, 2))
        gba_arm(w->rom, 0xE08001EC | reg << 16 | 12 << 12);
}

static void write_body(writer *w) {
    static void (*const pieces[])(writer *) = {
        arm_arithmetic, arm_arithmetic, arm_access, arm_access,      arm_access,
        arm_access,     thumb_run,      thumb_run,  arm_self_change, arm_jumps,
        arm_loops,      sum_up,         sum_up,     disturb_devices, disturb_devices};
    size_t end = w->rom->len + BODY_SIZE - 0x200;
    gba_arm(w->rom, 0xE92D4000); /* push {lr} */
    for (uint32_t waits = below(w, 4); w->rom->len < end;) {
        pieces[below(w, G_N_ELEMENTS(pieces))](w);
        if (below(w, 200) < waits)
            (below(w, 2) ? wait_for_change : call_bios)(w);
    }
    gba_arm(w->rom, 0xE8BD8000); /* pop {pc} */
}

static void write_interrupt_handler(GByteArray *rom) {
    gba_set(rom, 1, GBA_IO + 0x202);
    gba_arm(rom, 0xE1D100B0); /* ldrh r0, [r1] */
    gba_arm(rom, 0xE1C100B0); /* strh r0, [r1] */
    gba_set(rom, 1, INTERRUPTS);
    gba_arm(rom, 0xE891000C); /* ldmia r1, {r2, r3} */
    gba_arm(rom, 0xE59D0014); /* ldr r0, [sp, #20] */
    gba_arm(rom, 0xE2822001); /* add r2, r2, #1 */
    gba_arm(rom, 0xE08031E3); /* add r3, r0, r3, ror #3 */
    gba_arm(rom, 0xE881000C); /* stmia r1, {r2, r3} */
    gba_arm(rom, 0xE12FFF1E); /* bx lr */
}

static void call_at(GByteArray *rom, uint32_t address) {
    gba_set(rom, 0, address);
    gba_arm(rom, 0xE1A0E00F); /* mov lr, pc */
    gba_arm(rom, 0xE12FFF10); /* bx r0 */
}

static cw_image *random_program(uint32_t seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GByteArray *rom = gba_program();
    writer *w = &(writer){rom, random};
    size_t entry = rom->len;
    gba_arm(rom, 0);
    uint32_t handler = GBA_ROM + rom->len;
    write_interrupt_handler(rom);
    uint32_t body = rom->len;
    write_body(w);
    uint32_t jump = 0xEA000000 | (rom->len - entry - 8) / 4;
    memcpy(rom->data + entry, &jump, sizeof jump);

    gba_store(rom, 4, GBA_IWRAM + 0x7FFC, handler);
    gba_dma(rom, 3, GBA_ROM + body, GBA_EWRAM, BODY_SIZE / 4, 0x400);
    gba_dma(rom, 3, GBA_ROM + body, GBA_VRAM, BODY_SIZE / 4, 0x400);
    gba_dma(rom, 3, GBA_ROM + body, GBA_VRAM + 0x10000, BODY_SIZE / 4, 0x400);
    gba_dma(rom, 3, GBA_ROM + body, GBA_PALETTE, 0x100, 0x400);
    gba_dma(rom, 3, GBA_ROM + body, GBA_OAM, 0x100, 0x400);
    gba_store(rom, 2, GBA_IO + 0x84, 0x80);
    gba_store(rom, 2, GBA_IO + 0x82, any(w));
    gba_store(rom, 2, GBA_IO + 0x70, 0x80);
    gba_store(rom, 2, GBA_IO + 0x74, 0x8000 | below(w, 2048));
    gba_store(rom, 2, GBA_IO + 0x204, 0x4000 | any(w));
    start_timer(w, 0);
    gba_store(rom, 2, GBA_IO + 4, 8);
    gba_store(rom, 2, GBA_IO + 0x200, 1 | any(w));
    gba_store(rom, 2, GBA_IO + 0x208, 1);
    size_t round = rom->len;
    gba_dma(rom, 3, GBA_ROM + body, GBA_IWRAM, BODY_SIZE / 4, 0x400);
    const uint32_t copies[] = {GBA_IWRAM, GBA_ROM + body,    GBA_IWRAM,
                               GBA_EWRAM, 0x0A000000 + body, GBA_IWRAM};
    for (size_t i = 0; i < G_N_ELEMENTS(copies); i++)
        call_at(rom, copies[i]);
    gba_load(rom, 4, ROUNDS);
    gba_arm(rom, 0xE2800001); /* add r0, r0, #1 */
    gba_arm(rom, 0xE8811001); /* stmia r1, {r0, r12} */
    gba_branch(rom, ALWAYS, round);
    return gba_image(rom, ONE_OF(w, 0, 0x8000));
}

static uint32_t rounds_in(const cw_image *image, uint32_t frames) {
    cw_core *core = gba_open(image, CW_SPEED_EXACT, NULL);
    gba_run(core, frames);
    uint32_t rounds;
    memcpy(&rounds, gba_region(core, "iwram")->data + (ROUNDS - GBA_IWRAM), sizeof rounds);
    core->driver->close(core);
    return rounds;
}

static void random_programs_agree(void **state) {
    (void)state;
    uint32_t seeds = fixture_seed_count(60), lively = 0, failures = 0;
    for (uint32_t seed = 1; seed <= seeds; seed++) {
        cw_image *image = random_program(seed);
        failures += !gba_agrees(image, seed % (LOCKSTEP_REWIND + 1), 6, 3, seed);
        lively += rounds_in(image, 12) > 0;
        fixture_image_free(image);
    }
    assert_int_equal(failures, 0);
    /* Programs that got lost at once would prove little. */
    assert_in_range(lively, seeds * 3 / 4, seeds);
}

/* These go anywhere and write anything, so this also shows that no ROM brings the core down. */
static void damaged_programs_agree(void **state) {
    (void)state;
    uint32_t failures = 0;
    for (uint32_t seed = 1; seed <= fixture_seed_count(30); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        cw_image *whole = random_program(seed);
        g_autofree uint8_t *bytes = g_memdup2(whole->data, whole->size);
        for (int i = 4 << seed % 8; i > 0; i--)
            bytes[g_rand_int_range(random, 0x140, BODY_SIZE)] = g_rand_int(random);
        cw_image *image = fixture_image(bytes, whole->size, CW_SYSTEM_GBA);
        failures += !gba_agrees(image, seed % (LOCKSTEP_REWIND + 1), 4, 2, seed);
        fixture_image_free(image);
        fixture_image_free(whole);
    }
    assert_int_equal(failures, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_agree),
        cmocka_unit_test(damaged_programs_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
