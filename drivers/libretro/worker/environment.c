/* Answers the core's questions. Every answer is the same on every machine. */
#include "drivers/libretro/worker/host.h"

#include <stdio.h>
#include <string.h>

/* Where a core's default would make a run depend on more than its inputs. */
static const struct {
    const char *key;
    const char *value;
} option_overrides[] = {
    {"desmume_cpu_mode", "interpreter"}, /* its JIT hangs after a restore */
    {"desmume_num_cores", "1"},
};

static GHashTable *options;

static void declare_option(const char *key, const char *value) {
    if (!options)
        options = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(option_overrides); i++)
        if (g_str_equal(key, option_overrides[i].key))
            value = option_overrides[i].value;
    if (!g_hash_table_contains(options, key)) /* the core may hold on to an earlier answer */
        g_hash_table_insert(options, g_strdup(key), g_strdup(value));
}

/* Each is "Description; default|other|...". A core with newer option tables falls back to these,
 * because we do not answer RETRO_ENVIRONMENT_GET_CORE_OPTIONS_VERSION. */
static bool declare_options(const struct retro_variable *variable) {
    for (; variable->key; variable++) {
        const char *choices = variable->value ? strstr(variable->value, "; ") : NULL;
        if (!choices)
            continue;
        g_autofree char *first = g_strndup(choices + 2, strcspn(choices + 2, "|"));
        declare_option(variable->key, first);
    }
    return true;
}

static bool answer_option(struct retro_variable *variable) {
    variable->value = options && variable->key ? g_hash_table_lookup(options, variable->key) : NULL;
    if (variable->value)
        variable->value = cw_probes_option(variable->key) ?: variable->value;
    return variable->value;
}

/* Autofire is the core's invention, and runs on a counter that no state holds. */
static bool is_real_button(const struct retro_input_descriptor *input) {
    return (input->device & RETRO_DEVICE_MASK) == RETRO_DEVICE_JOYPAD &&
           !g_str_match_string("turbo", input->description, FALSE);
}

static bool note_buttons(const struct retro_input_descriptor *input) {
    cw_host.described_buttons = cw_host.described_players = 0;
    for (; input->description; input++) {
        if (!is_real_button(input))
            continue;
        cw_host.described_buttons |= cw_host_button(input->id);
        cw_host.described_players = MAX(cw_host.described_players, input->port + 1);
    }
    return true;
}

/* Of two descriptors that claim an address, the first applies. */
static bool is_claimed(size_t address) {
    for (unsigned i = 0; i < cw_host.memory_map->len; i++)
        if (g_array_index(cw_host.memory_map, struct retro_memory_descriptor, i).start == address)
            return true;
    return false;
}

static bool note_memory_map(const struct retro_memory_map *map) {
    if (!cw_host.memory_map)
        cw_host.memory_map = g_array_new(FALSE, FALSE, sizeof *map->descriptors);
    g_array_set_size(cw_host.memory_map, 0);
    for (unsigned i = 0; i < map->num_descriptors; i++) {
        const char *space = map->descriptors[i].addrspace;
        bool is_main_cpus = !space || !*space;
        if (map->descriptors[i].ptr && is_main_cpus && !is_claimed(map->descriptors[i].start))
            g_array_append_val(cw_host.memory_map, map->descriptors[i]);
    }
    return true;
}

static bool note_pixel_format(enum retro_pixel_format format) {
    if ((unsigned)format > RETRO_PIXEL_FORMAT_RGB565)
        return false;
    cw_host.pixel_format = format;
    return true;
}

/* The emulated clock counts frames at the first rate, so another is not acknowledged. */
static bool note_timing(const struct retro_system_av_info *av) {
    double rate = cw_host.shared->frames_per_second;
    cw_probes_set_sample_rate(av->timing.sample_rate);
    return rate == 0 || rate == av->timing.fps;
}

static bool note_complaint(const char *text) {
    char *complaint = cw_host.shared->complaint;
    g_strlcpy(complaint, text ? text : "", sizeof cw_host.shared->complaint);
    g_strstrip(g_strdelimit(complaint, "\r\n", ' '));
    return true;
}

static G_GNUC_PRINTF(2, 3) void log_line(enum retro_log_level level, const char *format, ...) {
    if (level == RETRO_LOG_DEBUG)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (level >= RETRO_LOG_WARN)
        note_complaint(text);
    fputs(text ? text : "", stderr);
}

bool cw_host_environment(unsigned command, void *data) {
    if (command == RETRO_ENVIRONMENT_SHUTDOWN)
        return cw_host.has_quit = true;
    if (!data)
        return false;
    switch (command) {
    case RETRO_ENVIRONMENT_GET_VARIABLE_UPDATE:
        *(bool *)data = cw_probes_take_option_change();
        return true;
    case RETRO_ENVIRONMENT_GET_OVERSCAN: *(bool *)data = false; return true;
    case RETRO_ENVIRONMENT_GET_CAN_DUPE: *(bool *)data = true; return true;
    case RETRO_ENVIRONMENT_SET_VARIABLES: return declare_options(data);
    case RETRO_ENVIRONMENT_GET_VARIABLE: return answer_option(data);
    case RETRO_ENVIRONMENT_SET_INPUT_DESCRIPTORS: return note_buttons(data);
    case RETRO_ENVIRONMENT_SET_MEMORY_MAPS: return note_memory_map(data);
    case RETRO_ENVIRONMENT_SET_PIXEL_FORMAT:
        return note_pixel_format(*(enum retro_pixel_format *)data);
    case RETRO_ENVIRONMENT_SET_MESSAGE: return note_complaint(((struct retro_message *)data)->msg);
    case RETRO_ENVIRONMENT_GET_LOG_INTERFACE:
        ((struct retro_log_callback *)data)->log = log_line;
        return true;
    case RETRO_ENVIRONMENT_GET_SYSTEM_DIRECTORY: cw_bios_provide(); /* fall through */
    case RETRO_ENVIRONMENT_GET_SAVE_DIRECTORY: *(const char **)data = cw_host.folder; return true;
    case RETRO_ENVIRONMENT_SET_HW_RENDER: cw_host.shared->wants_gpu = true; return false;
    case RETRO_ENVIRONMENT_SET_GEOMETRY: return true; /* every frame comes with its size */
    case RETRO_ENVIRONMENT_SET_SYSTEM_AV_INFO: return note_timing(data);
    case RETRO_ENVIRONMENT_SET_SERIALIZATION_QUIRKS:
        cw_host.saves_only_after_running =
            *(uint64_t *)data & RETRO_SERIALIZATION_QUIRK_MUST_INITIALIZE;
        return false; /* we promise nothing in return */
    default: return false;
    }
}
