#include "tests/unit/lockstep.h"

#include "tests/unit/driving.h"

static size_t first_mismatch(const uint8_t *a, const uint8_t *b) {
    size_t at = 0;
    while (a[at] == b[at])
        at++;
    return at;
}

static char *region_difference(const cw_region *a, const cw_region *b) {
    if (a->size != b->size || a->bank_count != b->bank_count || a->mapped_bank != b->mapped_bank)
        return g_strdup_printf("%s has bank %d of %d, and bank %d of %d", a->name, a->mapped_bank,
                               a->bank_count, b->mapped_bank, b->bank_count);
    if (a->kind == CW_REGION_ROM || !memcmp(a->data, b->data, (size_t)a->size * a->bank_count))
        return NULL;
    size_t at = first_mismatch(a->data, b->data);
    return g_strdup_printf("%s at %zx:%zx is %02x and %02x", a->name, a->first_bank + at / a->size,
                           a->address + at % a->size, a->data[at], b->data[at]);
}

static char *screen_difference(const cw_screen *a, const cw_screen *b) {
    if (a->width != b->width || a->height != b->height)
        return g_strdup("the screens differ in size");
    if (!memcmp(a->rgba, b->rgba, (size_t)4 * a->width * a->height))
        return NULL;
    size_t pixel = first_mismatch(a->rgba, b->rgba) / 4;
    return g_strdup_printf("the pixel at %zu,%zu differs", pixel % a->width, pixel / a->width);
}

char *lockstep_difference(const cw_core *first, const cw_core *second, bool ram_only) {
    if (first->region_count != second->region_count)
        return g_strdup_printf("%d regions and %d", first->region_count, second->region_count);
    for (int i = 0; i < first->region_count; i++) {
        if (ram_only && first->regions[i].kind == CW_REGION_DEVICE)
            continue;
        char *difference = region_difference(&first->regions[i], &second->regions[i]);
        if (difference)
            return difference;
    }
    if (first->driver->clock_unix(first) != second->driver->clock_unix(second))
        return g_strdup("the clocks differ");
    return screen_difference(&first->screen, &second->screen);
}

static bool same_bytes(const void *a, size_t a_size, const void *b, size_t b_size) {
    return a_size == b_size && (!a_size || !memcmp(a, b, a_size));
}

static bool same_registers(const cw_registers *a, const cw_registers *b) {
    return same_bytes(a->each, a->count * sizeof *a->each, b->each, b->count * sizeof *b->each);
}

static char *readings_difference(const cw_readings *a, const cw_readings *b) {
    const size_t sample = sizeof *a->sound.samples;
    unsigned both = a->probes & b->probes;
    if (both & CW_PROBE_SOUND && !same_bytes(a->sound.samples, a->sound.count * sample,
                                             b->sound.samples, b->sound.count * sample))
        return g_strdup("the sound differs");
    if (both & CW_PROBE_SERIAL && !same_bytes(a->serial, a->serial_size, b->serial, b->serial_size))
        return g_strdup("the serial bytes differ");
    if (both & CW_PROBE_BREAKPOINTS && !same_registers(&a->breakpoint, &b->breakpoint))
        return g_strdup("the breakpoints differ");
    if (both & CW_PROBE_REGISTERS && !same_registers(&a->registers, &b->registers))
        return g_strdup("the registers differ");
    return NULL;
}

static cw_core *open_at(const lockstep_plan *plan, cw_speed speed, unsigned probes) {
    cw_core_options options = plan->options;
    options.speed = speed;
    cw_core *core = drive_open(plan->driver, &options);
    if (probes)
        core->driver->probe(core, probes);
    return core;
}

static void play(cw_core *core, const cw_input step[2]) {
    cw_error error;
    uint32_t frames;
    if (!core->driver->run(core, step, 2, &frames, &error))
        fail_msg("%s", error.message);
    assert_int_equal(frames, step[0].frames + step[1].frames);
}

static void save(cw_core *core, GByteArray *state) {
    cw_error error;
    g_byte_array_set_size(state, 0);
    if (!core->driver->save_state(core, state, &error))
        fail_msg("%s", error.message);
}

static void load(cw_core *core, const GByteArray *state) {
    cw_error error;
    if (!core->driver->load_state(core, state->data, state->len, &error))
        fail_msg("%s", error.message);
}

/* One or two buttons held and then released. Start and select are rare, as they pause games. */
static void random_step(GRand *random, const lockstep_plan *plan, uint16_t allowed,
                        cw_input step[2]) {
    uint16_t buttons = 0;
    for (int i = g_rand_int_range(random, 0, 4) ? 1 : 2; i > 0; i--)
        buttons |= 1 << g_rand_int_range(random, 0, g_bit_storage(allowed));
    if (g_rand_int_range(random, 0, 3) && buttons & (CW_BUTTON_START | CW_BUTTON_SELECT))
        buttons = CW_BUTTON_A;
    int limit = plan->max_step_frames ? plan->max_step_frames : 24;
    uint32_t frames = g_rand_int_range(random, 1, limit + 1);
    uint32_t held = g_rand_int_range(random, 1, (int)frames + 1);
    step[0] = (cw_input){{buttons & allowed}, held};
    step[1] = (cw_input){{0}, frames - held};
}

/* Does to `core` what the plan's mode says, and returns the core that goes on. */
static cw_core *disturb(const lockstep_plan *plan, cw_core *core, cw_speed fresh_speed,
                        GRand *random, GByteArray *state) {
    if (plan->mode == LOCKSTEP_PLAY)
        return core;
    save(core, state);
    if (plan->mode == LOCKSTEP_SAVE)
        return core;
    if (plan->mode == LOCKSTEP_REWIND) {
        cw_input detour[2];
        random_step(random, plan, core->buttons, detour);
        play(core, detour);
    } else {
        core->driver->close(core);
        core = open_at(plan, fresh_speed, plan->probes);
    }
    load(core, state);
    return core;
}

static char *state_difference(cw_core *first, cw_core *second, GByteArray *a, GByteArray *b) {
    save(first, a);
    save(second, b);
    if (a->len != b->len)
        return g_strdup_printf("the states have %u and %u bytes", a->len, b->len);
    if (!memcmp(a->data, b->data, a->len))
        return NULL;
    size_t at = first_mismatch(a->data, b->data);
    return g_strdup_printf("the states have %02x and %02x at byte %zu", a->data[at], b->data[at],
                           at);
}

/* Plays the step, and names a change of the tracked RAM that the core did not flag. */
static char *play_tracked(cw_core *core, const cw_input step[2]) {
    size_t size = 0;
    for (int i = 0; i < core->region_count; i++)
        size = core->regions[i].data == core->tracked_ram ? core->regions[i].size : size;
    g_autofree uint8_t *before = g_memdup2(core->tracked_ram, size);
    for (size_t at = 0; at < size; at += CW_PIECE)
        core->written[at / CW_PIECE] = false;
    play(core, step);
    for (size_t at = 0; at < size; at += CW_PIECE)
        if (!core->written[at / CW_PIECE] &&
            memcmp(before + at, core->tracked_ram + at, CW_PIECE) != 0)
            return g_strdup_printf("a write after byte %zu is not flagged", at);
    return NULL;
}

bool lockstep_agrees(const lockstep_plan *plan) {
    cw_speed first_speed = plan->first_speed ? plan->first_speed : CW_SPEED_REFERENCE;
    cw_speed second_speed = plan->options.speed ? plan->options.speed : CW_SPEED_EXACT;
    cw_core *first = open_at(plan, first_speed, plan->first_probes);
    cw_core *second = open_at(plan, second_speed, plan->probes);
    GRand *random = g_rand_new_with_seed(plan->seed);
    g_autoptr(GByteArray) state = g_byte_array_new();
    g_autoptr(GByteArray) other_state = g_byte_array_new();
    g_autofree char *difference = NULL;
    uint32_t frame = 0;
    for (int i = 0; i < plan->steps && !difference; i++) {
        cw_input step[2];
        random_step(random, plan, first->buttons, step);
        frame += step[0].frames + step[1].frames;
        play(first, step);
        difference = play_tracked(second, step);
        bool switches = plan->mode == LOCKSTEP_SWITCH_SPEED && i % 2 == 0;
        second = disturb(plan, second, switches ? first_speed : second_speed, random, state);
        difference = difference ?: lockstep_difference(first, second, plan->ram_only);
        difference = difference ?: readings_difference(&first->readings, &second->readings);
        if (!difference && plan->same_states)
            difference = state_difference(first, second, state, other_state);
    }
    if (difference)
        print_error("%s, seed %u, frame %u: %s\n", plan->name ? plan->name : "lockstep", plan->seed,
                    frame, difference);
    g_rand_free(random);
    first->driver->close(first);
    second->driver->close(second);
    return !difference;
}

static cw_system system_by_name(const char *path) {
    if (g_str_has_suffix(path, ".gba"))
        return CW_SYSTEM_GBA;
    if (g_str_has_suffix(path, ".gbc"))
        return CW_SYSTEM_GB;
    return g_str_has_suffix(path, ".gb") ? CW_SYSTEM_GB : CW_SYSTEM_OTHER;
}

static void collect(const char *folder, const char *pattern, cw_system system, GPtrArray *paths) {
    const char *only = g_getenv("CARTWRIGHT_ONLY");
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!g_pattern_match_simple(pattern, name))
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            collect(path, "*", system, paths);
        else if (system_by_name(name) == system && (!only || strstr(path, only)))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
}

static guint count_disagreements(const lockstep_plan *plan, cw_system system, GPtrArray *paths) {
    guint count = 0;
    for (guint i = 0; i < paths->len; i++) {
        cw_image *image = fixture_image_from_file(paths->pdata[i], system);
        if (system == CW_SYSTEM_GB && image->data[0x143] & 0x80) {
            image->system = CW_SYSTEM_GBC;
            image->extension = "gbc";
        }
        lockstep_plan own = *plan;
        own.options.image = image;
        own.name = paths->pdata[i];
        count += !lockstep_agrees(&own);
        fixture_image_free(image);
    }
    return count;
}

void lockstep_outside_roms(const lockstep_plan *plan, cw_system system, const char *folders) {
    if (g_strcmp0(g_getenv("CARTWRIGHT_HEAVY"), "1") != 0)
        skip();
    const char *named = g_getenv("CARTWRIGHT_ROMS");
    char *root = named ? g_strdup(named)
                       : g_build_filename(g_get_home_dir(), ".cache/cartwright/roms", NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    collect(root, folders, system, paths);
    guint total = paths->len, failed = count_disagreements(plan, system, paths);
    g_ptr_array_unref(paths);
    g_free(root);
    if (total == 0 && g_strcmp0(g_getenv("CARTWRIGHT_REQUIRE_ROMS"), "1") != 0)
        skip();
    print_message("%u of %u ROMs under %s agree\n", total - failed, total, folders);
    assert_true(total > 0 && failed == 0);
}
