#include "tests/unit/gba_program.h"

enum { EQ, NE, ALWAYS = 14, HEADER_SIZE = 0x100 };

void gba_arm(GByteArray *rom, uint32_t opcode) {
    g_byte_array_append(rom, (const uint8_t *)&opcode, sizeof opcode);
}

void gba_thumb(GByteArray *rom, uint16_t opcode) {
    g_byte_array_append(rom, (const uint8_t *)&opcode, sizeof opcode);
}

void gba_branch(GByteArray *rom, unsigned condition, size_t target) {
    gba_arm(rom, condition << 28 | 0x0A000000 | ((target - rom->len - 8) / 4 & 0xFFFFFF));
}

static void pad(GByteArray *rom, size_t size) {
    size_t old = rom->len;
    if (size > old)
        memset(g_byte_array_set_size(rom, size)->data + old, 0, size - old);
}

GByteArray *gba_program(void) {
    GByteArray *rom = g_byte_array_new();
    gba_branch(rom, ALWAYS, HEADER_SIZE);
    pad(rom, HEADER_SIZE);
    memcpy(rom->data + 0xA0, "CARTWRIGHT\0\0ZCWT01\x96", 19);
    /* Addresses in ROM, by which mGBA tells a cartridge from a multiboot program. */
    const uint32_t addresses[2] = {GBA_ROM, GBA_ROM};
    memcpy(rom->data + 0xD0, addresses, sizeof addresses);
    return rom;
}

cw_image *gba_image(GByteArray *rom, size_t size) {
    gba_branch(rom, ALWAYS, rom->len);
    pad(rom, MAX(size, rom->len + 16));
    cw_image *image = fixture_image(rom->data, rom->len, CW_SYSTEM_GBA);
    g_byte_array_unref(rom);
    return image;
}

void gba_text(GByteArray *rom, const char *text) {
    size_t end = rom->len + 4 + (strlen(text) + 4) / 4 * 4;
    gba_branch(rom, ALWAYS, end);
    g_byte_array_append(rom, (const uint8_t *)text, strlen(text));
    pad(rom, end);
}

void gba_set(GByteArray *rom, unsigned reg, uint32_t value) {
    gba_arm(rom, 0xE59F0000 | reg << 12); /* ldr reg, [pc] */
    gba_branch(rom, ALWAYS, rom->len + 8);
    gba_arm(rom, value);
}

static void store_r0(GByteArray *rom, unsigned size, uint32_t address) {
    gba_set(rom, 1, address);
    gba_arm(rom, size == 1 ? 0xE5C10000 : size == 2 ? 0xE1C100B0 : 0xE5810000); /* str r0, [r1] */
}

void gba_store(GByteArray *rom, unsigned size, uint32_t address, uint32_t value) {
    gba_set(rom, 0, value);
    store_r0(rom, size, address);
}

void gba_load(GByteArray *rom, unsigned size, uint32_t address) {
    gba_set(rom, 1, address);
    gba_arm(rom, size == 1 ? 0xE5D10000 : size == 2 ? 0xE1D100B0 : 0xE5910000); /* ldr r0, [r1] */
}

void gba_copy(GByteArray *rom, unsigned size, uint32_t from, uint32_t to) {
    gba_load(rom, size, from);
    store_r0(rom, size, to);
}

void gba_dma(GByteArray *rom, unsigned channel, uint32_t from, uint32_t to, uint16_t count,
             uint16_t control) {
    uint32_t registers = GBA_IO + 0xB0 + 12 * channel;
    gba_store(rom, 2, registers + 10, 0);
    gba_store(rom, 4, registers, from);
    gba_store(rom, 4, registers + 4, to);
    gba_store(rom, 4, registers + 8, (uint32_t)(0x8000 | control) << 16 | count);
}

void gba_await_line(GByteArray *rom, unsigned line) {
    gba_set(rom, 1, GBA_IO);
    for (unsigned again = EQ; again <= NE; again++) {
        gba_arm(rom, 0xE1D100B6);        /* ldrh r0, [r1, #6] */
        gba_arm(rom, 0xE3500000 | line); /* cmp r0, #line */
        gba_branch(rom, again, rom->len - 8);
    }
}

cw_core *gba_open(const cw_image *image, cw_speed speed, const GByteArray *save) {
    cw_core_options options = {.image = image, .speed = speed, .clock_unix = GBA_CLOCK_START};
    if (save) {
        options.save = save->data;
        options.save_size = save->len;
    }
    cw_error error;
    cw_core *core = cw_mgba_driver.open(&options, &error);
    if (!core)
        fail_msg("%s", error.message);
    return core;
}

void gba_run(cw_core *core, uint32_t frames) {
    uint32_t done;
    assert_true(core->driver->run(core, &(cw_input){.frames = frames}, 1, &done, NULL));
}

const cw_region *gba_region(const cw_core *core, const char *name) {
    for (int i = 0; i < core->region_count; i++)
        if (strcmp(core->regions[i].name, name) == 0)
            return &core->regions[i];
    return NULL;
}

GByteArray *gba_state(cw_core *core) {
    GByteArray *state = g_byte_array_new();
    assert_true(core->driver->save_state(core, state, NULL));
    return state;
}

bool gba_agrees(const cw_image *image, lockstep_mode mode, int steps, int max_step_frames,
                uint32_t seed) {
    return lockstep_agrees(&(lockstep_plan){
        .driver = &cw_mgba_driver,
        .options = {.image = image, .clock_unix = GBA_CLOCK_START},
        .mode = mode,
        .steps = steps,
        .max_step_frames = max_step_frames,
        .seed = seed,
        .same_states = true,
    });
}
