/* Playproof's discovery document, schema 1. A channel is a list of addresses, the most significant
 * first, whose number only rises while the document's inputs are played. */
#include "runtime/tools/discover.h"

#include "runtime/console/buttons.h"

enum { MAX_DOCUMENT_SIZE = 16 * CW_MIB, MAX_INPUTS = 20000, MAX_CHANNELS = 64 };

static char *rom_md5(const cw_rom *rom) {
    return g_compute_checksum_for_data(G_CHECKSUM_MD5, rom->image.data, rom->image.size);
}

static bool locate(const cw_ram *ram, const json_t *address, size_t *index) {
    json_int_t value = json_is_integer(address) ? json_integer_value(address) : -1;
    return value >= 0 && value <= UINT32_MAX && cw_ram_index(ram, (uint32_t)value, index);
}

const char *cw_channel_parse(const cw_ram *ram, const json_t *channel, cw_channel *parsed) {
    const json_t *addresses = json_object_get(channel, "addresses");
    const char *decode = cw_json_text(channel, "decode") ?: "bin";
    if (!json_array_size(addresses) || json_array_size(addresses) > CW_MAX_CHANNEL_BYTES)
        return "a channel must have one to four `addresses`";
    if (strcmp(decode, "bin") != 0 && strcmp(decode, "bcd") != 0)
        return "a channel's `decode` must be bin or bcd";
    *parsed = (cw_channel){.type = {(int)json_array_size(addresses), .big_endian = true,
                                    .is_bcd = strcmp(decode, "bcd") == 0}};
    for (size_t i = 0, first = 0, index; i < json_array_size(addresses); i++) {
        if (!locate(ram, json_array_get(addresses, i), &index))
            return "a channel's address is not in this console's RAM";
        first = i ? first : index;
        if (index != first + i)
            return "a channel's addresses must follow one another";
        parsed->addresses[i] = (uint32_t)json_integer_value(json_array_get(addresses, i));
        parsed->banks[i] = cw_ram_span(ram, index)->bank;
    }
    return NULL;
}

bool cw_channel_read(const cw_channel *channel, const cw_memory *memory, int64_t *value) {
    uint8_t bytes[CW_MAX_CHANNEL_BYTES];
    for (int i = 0; i < channel->type.width; i++)
        if (!cw_memory_read(memory, channel->addresses[i], channel->banks[i], &bytes[i], 1))
            return false;
    return cw_number_decode(channel->type, bytes, value);
}

char *cw_channel_id(const json_t *channel) {
    GString *id = g_string_new("ch");
    const json_t *addresses = json_object_get(channel, "addresses");
    for (size_t i = 0; i < json_array_size(addresses); i++)
        g_string_append_printf(id, "_%04llx", json_integer_value(json_array_get(addresses, i)));
    return g_string_free(id, false);
}

json_t *cw_channel_copy(const json_t *channel) {
    return json_pack("{sO ss}", "addresses", json_object_get(channel, "addresses"), "decode",
                     cw_json_text(channel, "decode") ?: "bin");
}

static const json_t *inputs_of(const json_t *document) {
    return json_object_get(json_object_get(document, "exploration"), "inputs");
}

static const char *fault_of(const json_t *document, const cw_rom *rom, const cw_ram *ram) {
    g_autofree char *md5 = rom_md5(rom);
    const json_t *channels = json_object_get(document, "channels");
    if (cw_json_int(document, "schemaVersion", 0) != 1 || !json_is_array(channels))
        return "it must have `schemaVersion` 1 and `channels`";
    if (g_ascii_strcasecmp(cw_json_text(document, "romMd5") ?: "", md5) != 0)
        return "its `romMd5` is another ROM's";
    if (json_array_size(channels) > MAX_CHANNELS ||
        json_array_size(inputs_of(document)) > MAX_INPUTS)
        return "it has more than 64 channels or 20000 inputs";
    const char *fault = NULL;
    for (size_t i = 0; i < json_array_size(channels) && !fault; i++)
        fault = cw_channel_parse(ram, json_array_get(channels, i), &(cw_channel){0});
    return fault;
}

json_t *cw_playproof_load(const char *path, const cw_rom *rom, const cw_ram *ram, cw_error *error) {
    g_autoptr(GString) text =
        cw_file_read_text(path, "discovery document", MAX_DOCUMENT_SIZE, error);
    if (!text)
        return NULL;
    json_error_t malformed;
    json_auto_t *document = json_loads(text->str, 0, &malformed);
    if (!document) {
        cw_error_set(error, CW_INVALID_ARGUMENT, "%s is no discovery document: line %d: %s.", path,
                     malformed.line, malformed.text);
        return NULL;
    }
    const char *fault = fault_of(document, rom, ram);
    if (fault)
        cw_error_set(error, CW_INVALID_ARGUMENT, "%s is no discovery document of this ROM: %s.",
                     path, fault);
    return fault ? NULL : json_incref(document);
}

json_t *cw_playproof_read(cw_discovery *discovery, const char *path, cw_error *error) {
    const cw_console *console = discovery->console;
    json_auto_t *document = cw_playproof_load(path, console->rom, discovery->ram, error);
    json_t *channels = document ? json_array() : NULL, *item;
    size_t i;
    json_array_foreach(inputs_of(document), i, item) {
        /* In Playproof a word that is no button presses nothing. */
        uint16_t button = cw_button_named(json_string_value(item) ?: "");
        cw_step step = cw_playproof_step(button & console->core->buttons);
        g_array_append_val(discovery->random, step);
    }
    json_array_foreach(json_object_get(document, "channels"), i, item)
        json_array_append_new(channels, cw_channel_copy(item));
    return channels;
}

static void add_values(const cw_discovery *job, json_t *channels) {
    for (size_t i = 0; i < json_array_size(channels); i++) {
        json_t *channel = json_array_get(channels, i);
        cw_channel parsed;
        int64_t value;
        bool valid = !cw_channel_parse(job->ram, channel, &parsed) &&
                     cw_channel_read(&parsed, &job->console->memory, &value);
        json_array_append_new(json_object_get(channel, "values"),
                              valid ? json_integer(value) : json_null());
    }
}

static void sum_up(json_t *channel) {
    const json_t *values = json_object_get(channel, "values");
    int changes = 0;
    bool only_rose = json_is_integer(json_array_get(values, 0));
    for (size_t i = 1; i < json_array_size(values); i++) {
        const json_t *before = json_array_get(values, i - 1), *now = json_array_get(values, i);
        only_rose &= json_is_integer(now) && json_integer_value(now) >= json_integer_value(before);
        if (!json_equal(before, now) && changes++ == 0)
            cw_json_set_int(channel, "firstChangeStep", (int64_t)i);
    }
    g_autofree char *id = cw_channel_id(channel);
    json_object_update_new(channel, json_pack("{ss si sO sO sb}", "id", id, "changes", changes,
                                              "valueStart", json_array_get(values, 0), "valueEnd",
                                              json_array_get(values, json_array_size(values) - 1),
                                              "confirmed", only_rose && changes > 0));
}

static bool measure(const cw_discovery *job, json_t *channels, cw_error *error) {
    for (size_t i = 0; i < json_array_size(channels); i++)
        json_object_set_new(json_array_get(channels, i), "values", json_array());
    bool played = cw_discovery_load(job, job->start_state, error);
    for (guint i = 0; played && i <= job->random->len; i++) {
        add_values(job, channels);
        played = i == job->random->len ||
                 cw_step_run(job->console, g_array_index(job->random, cw_step, i), error);
    }
    for (size_t i = 0; played && i < json_array_size(channels); i++)
        sum_up(json_array_get(channels, i));
    return played;
}

/* Playproof has no banks and no little-endian numbers. */
static void add_counters(const cw_discovery *job, json_t *channels) {
    for (guint i = 0; i < job->candidates->len; i++) {
        const cw_candidate *found = &g_array_index(job->candidates, cw_candidate, i);
        json_auto_t *place = cw_ram_describe(job->ram, found->index);
        json_t *address = json_object_get(place, "address");
        size_t index;
        if (found->role == CW_FOUND_COUNTS_UP && found->width == 1 &&
            locate(job->ram, address, &index) && index == found->index)
            json_array_append_new(channels,
                                  json_pack("{s[O] ss}", "addresses", address, "decode", "bin"));
    }
}

static json_t *describe_exploration(const cw_discovery *job) {
    json_t *inputs = json_array();
    for (guint i = 0; i < job->random->len; i++) {
        g_autofree char *word = cw_step_buttons(g_array_index(job->random, cw_step, i), "+");
        json_array_append_new(inputs, json_string(*word ? word : "none"));
    }
    g_autofree char *opening = cw_steps_format(job->opening);
    return json_pack("{ss ss ss sb sI so si}", "mode", "script", "preamble", "cartwright",
                     "preambleSteps", opening, "gameplayDetected", job->trials > 0, "seed",
                     (json_int_t)job->seed, "inputs", inputs, "snapshots",
                     (int)job->random->len + 1);
}

json_t *cw_playproof_document(const cw_discovery *discovery, json_t *channels, cw_error *error) {
    json_auto_t *all = channels ? json_copy(channels) : json_array();
    add_counters(discovery, all);
    if (!measure(discovery, all, error))
        return NULL;
    json_auto_t *ids = json_object();
    json_t *kept = json_array(), *channel;
    size_t i;
    json_array_foreach(all, i, channel) {
        if (!cw_json_flag(channel, "confirmed") ||
            json_object_get(ids, cw_json_text(channel, "id")))
            continue;
        cw_json_set_flag(ids, cw_json_text(channel, "id"), true);
        cw_json_set_int(channel, "rank", (int64_t)json_array_size(kept));
        json_array_append(kept, channel);
    }
    g_autofree char *md5 = rom_md5(discovery->console->rom);
    return json_pack("{si ss so so}", "schemaVersion", 1, "romMd5", md5, "exploration",
                     describe_exploration(discovery), "channels", kept);
}
