/* Playproof's discovery document, schema 1. A channel is a list of addresses, the most significant
 * first, whose number only rises while the document's inputs are played. */
#include "runtime/tools/discover.h"

#include "runtime/console/buttons.h"

enum { MAX_DOCUMENT_SIZE = 16 * CW_MIB, MAX_INPUTS = 20000, MAX_CHANNELS = 64, MAX_BYTES = 4 };

static char *rom_md5(const cw_discovery *job) {
    const cw_image *image = &job->console->rom->image;
    return g_compute_checksum_for_data(G_CHECKSUM_MD5, image->data, image->size);
}

static bool locate(const cw_discovery *job, const json_t *address, size_t *index) {
    json_int_t value = json_is_integer(address) ? json_integer_value(address) : -1;
    return value >= 0 && value <= UINT32_MAX && cw_ram_index(job->ram, (uint32_t)value, index);
}

static const char *fault_of_channel(const cw_discovery *job, const json_t *channel) {
    const json_t *addresses = json_object_get(channel, "addresses");
    const char *decode = cw_json_text(channel, "decode") ?: "bin";
    if (!json_array_size(addresses) || json_array_size(addresses) > MAX_BYTES)
        return "a channel must have one to four `addresses`";
    if (strcmp(decode, "bin") != 0 && strcmp(decode, "bcd") != 0)
        return "a channel's `decode` must be bin or bcd";
    for (size_t i = 0, first = 0, index; i < json_array_size(addresses); i++) {
        if (!locate(job, json_array_get(addresses, i), &index))
            return "a channel's address is not in this console's RAM";
        first = i ? first : index;
        if (index != first + i)
            return "a channel's addresses must follow one another";
    }
    return NULL;
}

static const char *fault_of(cw_discovery *job, const json_t *document) {
    g_autofree char *md5 = rom_md5(job);
    const json_t *channels = json_object_get(document, "channels");
    const json_t *inputs = json_object_get(json_object_get(document, "exploration"), "inputs");
    if (cw_json_int(document, "schemaVersion", 0) != 1 || !json_is_array(channels))
        return "it must have `schemaVersion` 1 and `channels`";
    if (g_ascii_strcasecmp(cw_json_text(document, "romMd5") ?: "", md5) != 0)
        return "its `romMd5` is another ROM's";
    if (json_array_size(channels) > MAX_CHANNELS || json_array_size(inputs) > MAX_INPUTS)
        return "it has more than 64 channels or 20000 inputs";
    const char *fault = NULL;
    for (size_t i = 0; i < json_array_size(channels) && !fault; i++)
        fault = fault_of_channel(job, json_array_get(channels, i));
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        /* In Playproof a word that is no button presses nothing. */
        uint16_t button = cw_button_named(json_string_value(json_array_get(inputs, i)) ?: "");
        cw_step step = cw_playproof_step(button & job->console->core->buttons);
        g_array_append_val(job->random, step);
    }
    return fault;
}

json_t *cw_playproof_read(cw_discovery *discovery, const char *path, cw_error *error) {
    g_autoptr(GString) text =
        cw_file_read_text(path, "discovery document", MAX_DOCUMENT_SIZE, error);
    if (!text)
        return NULL;
    json_error_t malformed;
    json_auto_t *document = json_loads(text->str, 0, &malformed);
    const char *fault = document ? fault_of(discovery, document) : malformed.text;
    if (fault) {
        cw_error_set(error, CW_INVALID_ARGUMENT, "%s is no discovery document of this ROM: %s.",
                     path, fault);
        return NULL;
    }
    json_t *channels = json_array(), *channel;
    size_t i;
    json_array_foreach(json_object_get(document, "channels"), i, channel)
        json_array_append_new(channels, json_pack("{sO ss}", "addresses",
                                                  json_object_get(channel, "addresses"), "decode",
                                                  cw_json_text(channel, "decode") ?: "bin"));
    return channels;
}

static void add_values(const cw_discovery *job, json_t *channels, uint8_t *row) {
    cw_ram_copy(job->ram, &job->console->memory, row);
    for (size_t i = 0, at = 0; i < json_array_size(channels); i++) {
        json_t *channel = json_array_get(channels, i);
        const json_t *addresses = json_object_get(channel, "addresses");
        cw_number_type type = {(int)json_array_size(addresses), .big_endian = true,
                               .is_bcd = strcmp(cw_json_text(channel, "decode"), "bcd") == 0};
        int64_t value;
        locate(job, json_array_get(addresses, 0), &at);
        json_array_append_new(json_object_get(channel, "values"),
                              cw_number_decode(type, row + at, &value) ? json_integer(value)
                                                                       : json_null());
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
    g_autoptr(GString) id = g_string_new("ch");
    const json_t *addresses = json_object_get(channel, "addresses");
    for (size_t i = 0; i < json_array_size(addresses); i++)
        g_string_append_printf(id, "_%04llx", json_integer_value(json_array_get(addresses, i)));
    json_object_update_new(channel, json_pack("{ss si sO sO sb}", "id", id->str, "changes", changes,
                                              "valueStart", json_array_get(values, 0), "valueEnd",
                                              json_array_get(values, json_array_size(values) - 1),
                                              "confirmed", only_rose && changes > 0));
}

static bool measure(const cw_discovery *job, json_t *channels, cw_error *error) {
    g_autofree uint8_t *row = cw_ram_copy(job->ram, &job->console->memory, NULL);
    for (size_t i = 0; i < json_array_size(channels); i++)
        json_object_set_new(json_array_get(channels, i), "values", json_array());
    bool played = cw_discovery_load(job, job->start_state, error);
    for (guint i = 0; played && i <= job->random->len; i++) {
        add_values(job, channels, row);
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
            locate(job, address, &index) && index == found->index)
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
    g_autofree char *md5 = rom_md5(discovery);
    return json_pack("{si ss so so}", "schemaVersion", 1, "romMd5", md5, "exploration",
                     describe_exploration(discovery), "channels", kept);
}
