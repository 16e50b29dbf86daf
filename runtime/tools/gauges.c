#include "runtime/tools/gauges.h"

#include "runtime/tools/discover.h"

enum { LONGEST_LIST = 8, MAX_LISTED = 512 };

void cw_gauges_free(cw_gauges *gauges) {
    if (!gauges)
        return;
    g_free(gauges->values);
    g_free(gauges->valid);
    g_free(gauges->fields);
    g_free(gauges->channels);
    g_free(gauges);
}

static bool find_channels(cw_gauges *gauges, const cw_play *play, const json_t *names,
                          const json_t *channels, cw_error *error) {
    g_autofree cw_ram *ram = cw_ram_new(&play->console->memory, error);
    gauges->channels = g_new(cw_channel, gauges->count);
    for (size_t i = 0; ram && i < gauges->count; i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const json_t *channel = json_object_get(channels, name);
        const char *fault =
            channel ? cw_channel_parse(ram, channel, &gauges->channels[i]) : "there is none";
        if (fault)
            return cw_fail(error, CW_INVALID_ARGUMENT, "Cannot read the channel \"%s\": %s.", name,
                           fault);
    }
    return ram;
}

static bool find_fields(cw_gauges *gauges, cw_play *play, const json_t *names, cw_error *error) {
    gauges->fields = g_new(int, gauges->count);
    for (size_t i = 0; i < gauges->count; i++) {
        gauges->fields[i] = cw_play_field(play, json_string_value(json_array_get(names, i)), error);
        if (gauges->fields[i] < 0)
            return false;
    }
    return true;
}

cw_gauges *cw_gauges_new(cw_play *play, const json_t *names, const json_t *channels,
                         cw_error *error) {
    g_autoptr(cw_gauges) gauges = g_new0(cw_gauges, 1);
    gauges->count = json_array_size(names);
    gauges->values = g_new0(int64_t, gauges->count);
    gauges->valid = g_new0(bool, gauges->count);
    bool found = channels ? find_channels(gauges, play, names, channels, error)
                          : find_fields(gauges, play, names, error);
    return found ? g_steal_pointer(&gauges) : NULL;
}

bool cw_gauges_read(cw_gauges *gauges, cw_play *play, cw_error *error) {
    if (gauges->fields)
        return cw_play_read_fields(play, gauges->fields, gauges->count, gauges->values,
                                   gauges->valid, error);
    for (size_t i = 0; i < gauges->count; i++)
        gauges->valid[i] =
            cw_channel_read(&gauges->channels[i], &play->console->memory, &gauges->values[i]);
    return true;
}

typedef struct listing {
    cw_play *play;
    json_t *marked, *others;
} listing;

static void list_field(listing *job, const cw_field *field, const char *path, bool marked);

static void list_element(listing *job, const cw_field *field, const char *path, bool marked) {
    if (field->target) {
        list_field(job, field->target, path, marked);
    } else if (field->members) {
        for (guint i = 0; i < field->members->len; i++) {
            const cw_field *member = field->members->pdata[i];
            g_autofree char *inner = g_strconcat(path, *path ? "." : "", member->name, NULL);
            list_field(job, member, inner, marked);
        }
    } else {
        /* What a derived field gives is known only when it is read, so it must be asked for. */
        json_t *list = marked ? job->marked : job->others;
        if ((marked || field->type == CW_FIELD_NUMBER) && json_array_size(list) < MAX_LISTED &&
            cw_play_field(job->play, path, NULL) >= 0)
            json_array_append_new(list, cw_json_string(path));
    }
}

/* Unless it is marked, a list of plain numbers is taken for a map or a buffer. */
static void list_field(listing *job, const cw_field *field, const char *path, bool marked) {
    marked |= field->is_progress;
    if (!field->count)
        list_element(job, field, path, marked);
    bool of_records = field->members || field->target;
    uint32_t listed = marked                                       ? MIN(field->count, MAX_LISTED)
                      : of_records && field->count <= LONGEST_LIST ? field->count
                                                                   : 0;
    for (uint32_t i = 0; i < listed; i++) {
        g_autofree char *element = g_strdup_printf("%s[%d]", path, field->first + (int)i);
        list_element(job, field, element, marked);
    }
}

json_t *cw_gauges_of_profile(cw_play *play, bool *marked) {
    json_auto_t *of_progress = json_array(), *others = json_array();
    list_element(&(listing){play, of_progress, others}, play->profile->fields->root, "", false);
    *marked = json_array_size(of_progress) > 0;
    return json_incref(*marked ? of_progress : others);
}
