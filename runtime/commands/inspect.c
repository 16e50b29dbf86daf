/* Looking at the console as it is, with or without a profile. */
#include "runtime/commands/command.h"

#include "runtime/console/buttons.h"
#include "runtime/console/clock.h"
#include "runtime/console/picture.h"
#include "runtime/console/trust.h"

enum { MAX_READ_LENGTH = 65536, GRID_SCALE = 3 };

static bool status(cw_call *call) {
    const cw_play *play = call->play;
    const cw_console *console = play->console;
    json_t *result = call->result, *profile = cw_settings_profile(play->profile);
    if (play->profile) {
        cw_json_set_flag(profile, "verified", play->profile->verified);
        cw_json_set_flag(profile, "from_user_folder", play->profile_from_user);
    }
    g_autofree char *clock = cw_clock_format(cw_console_clock(console));
    json_object_set_new(result, "rom", cw_settings_rom(console->rom));
    json_object_set_new(result, "core", cw_settings_core(console->core));
    json_object_set_new(json_object_get(result, "core"), "measured", cw_trust_recall(console));
    cw_json_set_text(result, "mode", cw_profile_mode(play->profile));
    cw_json_set_text(result, "mode_reason", play->mode_reason.message);
    json_object_set_new(result, "profile", profile);
    if (play->profile)
        cw_json_set_flag(result, "verified", play->profile->verified);
    cw_json_set_text(result, "run", play->run ? play->run->name : NULL);
    cw_json_set_flag(result, "resumed", play->resumed);
    cw_json_set_int(result, "frame", (int64_t)console->frame);
    cw_json_set_text(result, "speed", cw_speed_name(console->speed));
    cw_json_set_text(result, "clock", clock);
    json_object_set_new(result, "buttons", cw_buttons_to_json(console->core->buttons));
    cw_json_set_int(result, "players", console->core->players);
    cw_json_set_text(result, "assist", cw_assist_name(cw_settings_assist(play->settings)));
    json_object_set_new(result, "available", cw_commands_available(call));
    if (!cw_console_alive(console, NULL))
        cw_json_set_text(result, "core_crashed", console->crash.message);
    return true;
}

const cw_command cw_status_command = {
    .name = "status",
    .help = "What is loaded, in which mode, and which commands would be accepted now.",
    .returns = "`rom{sha256,title,system}`, `core{name,version,measured}` (what `cartwright cores` "
               "found with this ROM, or null), `mode` (`ram`, `screen` or `visual`), "
               "`mode_reason`, `profile{id,version}` or null, `run`, `resumed`, `frame`, `speed`, "
               "`clock`, `buttons`, `players`, `assist`, `available`.",
    .sandbox = CW_IN_PROOF,
    .without_core = true,
    .handle = status,
};

static void set_digest(json_t *result, const char *key, const uint8_t digest[CW_DIGEST_SIZE]) {
    char hex[CW_DIGEST_HEX_SIZE];
    cw_hex(digest, CW_DIGEST_SIZE, hex);
    cw_json_set_text(result, key, hex);
}

static bool digest(cw_call *call) {
    cw_console *console = call->play->console;
    if (!cw_console_alive(console, call->error))
        return false;
    const cw_digests *digests = cw_console_digests(console);
    cw_json_set_int(call->result, "frame", (int64_t)console->frame);
    set_digest(call->result, "ram", digests->ram);
    set_digest(call->result, "screen", digests->screen);
    bool shows_ram = false;
    for (int i = 0; i < console->memory.region_count; i++)
        shows_ram |= console->memory.regions[i].kind == CW_REGION_RAM;
    if (!shows_ram)
        cw_json_set_text(call->result, "ram", NULL);
    return true;
}

const cw_command cw_digest_command = {
    .name = "digest",
    .help = "Hashes of the RAM (work, high and cartridge) and of the screen, to compare runs.",
    .returns = "`frame`, `ram` (null if the core shows none), `screen`.",
    .sandbox = CW_IN_PROOF,
    .shares_commit = true,
    .handle = digest,
};

static bool read_grid(cw_call *call, cw_grid *grid) {
    cw_play *play = call->play;
    if (!cw_profile_has(play->profile, CW_HOOK_CAMERA))
        return cw_call_refuse_unavailable(call, "overworld");
    json_auto_t *camera =
        cw_profile_ask(play->profile, &play->console->memory, CW_HOOK_CAMERA, NULL, call->error);
    static const char *const keys[] = {"x", "y", "left", "top"};
    int *values[] = {&grid->x, &grid->y, &grid->left, &grid->top};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        *values[i] = (int)CLAMP(cw_json_int(camera, keys[i], 0), INT16_MIN, INT16_MAX);
    grid->tile_size = (int)CLAMP(cw_json_int(camera, "tile_size", 16), 4, 256);
    return camera;
}

static bool screenshot(cw_call *call) {
    const cw_console *console = call->play->console;
    bool with_grid = cw_json_flag(call->params, "grid");
    cw_grid grid;
    if (!cw_console_alive(console, call->error) || (with_grid && !read_grid(call, &grid)))
        return false;
    int scale = (int)cw_json_int(call->params, "scale", with_grid ? GRID_SCALE : 1);
    g_autofree cw_picture *picture = cw_picture_from_screen(console->memory.screen, scale);
    if (with_grid)
        cw_picture_draw_grid(picture, scale, &grid);
    g_autoptr(GBytes) png = cw_picture_png(picture);
    g_autofree char *base64 = g_base64_encode(g_bytes_get_data(png, NULL), g_bytes_get_size(png));
    cw_json_set_int(call->result, "frame", (int64_t)console->frame);
    cw_json_set_int(call->result, "width", picture->width);
    cw_json_set_int(call->result, "height", picture->height);
    json_object_set_new(call->result, "png_base64", json_string_nocheck(base64));
    return true;
}

const cw_command cw_screenshot_command = {
    .name = "screenshot",
    .help = "The screen as a PNG.",
    .returns = "`frame`, `width`, `height`, `png_base64`.",
    .params =
        (const cw_param[]){
            {"scale", CW_PARAM_INTEGER, "How much to enlarge it: by default 1, or 3 with a grid.",
             .min = 1, .max = 8},
            {"grid", CW_PARAM_FLAG, .help = "Label the tiles with the x,y that walk_to takes."},
            {0}},
    .handle = screenshot,
};

static bool read_memory(cw_call *call) {
    const cw_console *console = call->play->console;
    uint32_t address = (uint32_t)cw_json_int(call->params, "address", 0);
    size_t length = (size_t)cw_json_int(call->params, "length", 1);
    int bank = (int)cw_json_int(call->params, "bank", CW_BANK_MAPPED);
    if (!cw_console_alive(console, call->error))
        return false;
    g_autofree uint8_t *bytes = g_malloc(length);
    size_t got = cw_memory_read(&console->memory, address, bank, bytes, length);
    if (got < length) {
        g_autofree char *regions = cw_memory_describe(&console->memory);
        uint32_t missing = address + (uint32_t)got;
        const char *why = !cw_memory_region(&console->memory, missing) ? "is not readable"
                          : bank >= 0                                  ? "has no such bank"
                                      : "is banked, so give a `bank`,";
        cw_json_set_int(call->result, "address", missing);
        return cw_fail(call->error, CW_ADDRESS_UNAVAILABLE,
                       "The address 0x%04X %s on %s, which shows: %s.", missing, why,
                       console->core->name, regions);
    }
    g_autofree char *hex = g_malloc(2 * length + 1);
    cw_hex(bytes, length, hex);
    json_object_set_new(call->result, "hex", json_string_nocheck(hex));
    return true;
}

const cw_command cw_read_memory_command = {
    .name = "read_memory",
    .help = "Bytes from the console's address space. Reading changes nothing.",
    .returns = "`hex`.",
    .params =
        (const cw_param[]){
            {"address", CW_PARAM_ADDRESS, "A number, or \"0xC000\".", true, .max = UINT32_MAX},
            {"length", CW_PARAM_INTEGER, "How many bytes.", .min = 1, .max = MAX_READ_LENGTH,
             .otherwise = 1},
            {"bank", CW_PARAM_INTEGER, "For a banked address; by default the bank that is mapped.",
             .max = INT16_MAX},
            {0}},
    .role = CW_ROLE_OPERATOR,
    .shares_commit = true,
    .handle = read_memory,
};

static bool shut_down(cw_call *call) {
    cw_commands_of(call->play)->shutting_down = true;
    cw_json_set_int(call->result, "frame", (int64_t)call->play->console->frame);
    return true;
}

const cw_command cw_shutdown_command = {
    .name = "shutdown",
    .help = "Stop the console. Its run can be resumed.",
    .returns = "`frame`.",
    .role = CW_ROLE_OPERATOR,
    .without_core = true,
    .handle = shut_down,
};
