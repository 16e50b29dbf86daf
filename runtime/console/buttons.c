#include "runtime/console/buttons.h"

#include "runtime/console/json.h"

static const struct {
    const char *name;
    cw_button button;
} known[CW_BUTTON_COUNT] = {
    {"up", CW_BUTTON_UP},       {"down", CW_BUTTON_DOWN},     {"left", CW_BUTTON_LEFT},
    {"right", CW_BUTTON_RIGHT}, {"a", CW_BUTTON_A},           {"b", CW_BUTTON_B},
    {"start", CW_BUTTON_START}, {"select", CW_BUTTON_SELECT}, {"l", CW_BUTTON_L},
    {"r", CW_BUTTON_R},         {"x", CW_BUTTON_X},           {"y", CW_BUTTON_Y},
};

uint16_t cw_button_named(const char *name) {
    for (int i = 0; i < CW_BUTTON_COUNT; i++)
        if (g_ascii_strcasecmp(name, known[i].name) == 0)
            return known[i].button;
    return 0;
}

json_t *cw_buttons_to_json(uint16_t buttons) {
    json_t *names = json_array();
    for (int i = 0; i < CW_BUTTON_COUNT; i++)
        if (buttons & known[i].button)
            json_array_append_new(names, json_string(known[i].name));
    return names;
}

bool cw_buttons_from_json(const json_t *names, uint16_t available, uint16_t *chord,
                          cw_error *error) {
    *chord = 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i)) ?: "";
        uint16_t button = cw_button_named(name);
        if (!(button & available)) {
            json_auto_t *list = cw_buttons_to_json(available);
            g_autofree char *text = cw_json_join(list, NULL);
            return cw_fail(error, CW_INVALID_ARGUMENT, "%s \"%.64s\". The buttons are: %s.",
                           button ? "This system has no button" : "Unknown button", name, text);
        }
        *chord |= button;
    }
    return true;
}

bool cw_buttons_from_text(const char *text, uint16_t available, uint16_t *chord, cw_error *error) {
    g_auto(GStrv) parts = g_strsplit(text, "+", -1);
    json_auto_t *names = json_array();
    for (char **part = parts; *part; part++)
        json_array_append_new(names, cw_json_string(g_strstrip(*part)));
    return cw_buttons_from_json(names, available, chord, error);
}

void cw_inputs_push(GArray *inputs, cw_input input) {
    cw_input *last = inputs->len ? &g_array_index(inputs, cw_input, inputs->len - 1) : NULL;
    if (last && memcmp(last->buttons, input.buttons, sizeof input.buttons) == 0 &&
        input.frames <= UINT32_MAX - last->frames)
        last->frames += input.frames;
    else if (input.frames)
        g_array_append_val(inputs, input);
}
