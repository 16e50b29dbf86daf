/* enter_text: types on an on-screen keyboard, checking the text in RAM after every key. */
#include "runtime/actions/engines.h"

#include "runtime/console/buttons.h"

enum { MAX_FRUITLESS_KEYS = 12, SETTLE_FRAMES = 600 };

typedef struct key {
    int page;
    cw_cell cell;
    size_t size; /* of its text, in bytes; zero for no key */
} key;

typedef struct typing {
    const char *text;
    bool submit, settled;
    cw_steering steering;
    size_t best_size; /* the most of the text that has been typed correctly */
    int fruitless_keys;
} typing;

/* The longest key that `text` begins with, on the page that is showing if it has one. */
static key find_key(const json_t *keyboard, const char *text) {
    const json_t *pages = json_object_get(keyboard, "pages");
    int64_t showing = cw_json_int(keyboard, "page", 1);
    key best = {0};
    for (size_t p = 0; p < json_array_size(pages); p++) {
        const json_t *rows = json_array_get(pages, p);
        for (size_t r = 0; r < json_array_size(rows); r++) {
            const json_t *keys = json_array_get(rows, r);
            for (size_t c = 0; c < json_array_size(keys); c++) {
                const char *label = json_string_value(json_array_get(keys, c)) ?: "";
                key found = {(int)p + 1, {(int)r + 1, (int)c + 1}, strlen(label)};
                bool nearer = found.page == showing && best.page != showing;
                if (g_str_has_prefix(text, label) && found.size + nearer > best.size && *label)
                    best = found;
            }
        }
    }
    return best;
}

static char *list_keys(const json_t *keys) {
    GString *all = g_string_new(json_string_value(keys));
    for (size_t i = 0; i < json_array_size(keys); i++) {
        g_autofree char *part = list_keys(json_array_get(keys, i));
        g_string_append(all, part);
    }
    return g_string_free(all, false);
}

static bool check_text(cw_action *action, const json_t *keyboard, const char *text) {
    int64_t max_length = cw_json_int(keyboard, "max_length", -1), length = 0;
    if (max_length < 0 || !cw_json_text(keyboard, "text"))
        return cw_action_blame(action, CW_HOOK_KEYBOARD, "`text` or `max_length` is missing");
    for (const char *rest = text; *rest; length++) {
        size_t size = find_key(keyboard, rest).size;
        if (!size) {
            g_autofree char *keys = list_keys(json_object_get(keyboard, "pages"));
            cw_json_set_text(action->fields, "characters", keys);
            return cw_fail(action->error, CW_INVALID_ARGUMENT,
                           "The keyboard has no key for \"%.*s\".",
                           (int)(g_utf8_next_char(rest) - rest), rest);
        }
        rest += size;
    }
    if (length <= max_length)
        return true;
    cw_json_set_int(action->fields, "max_length", max_length);
    return cw_fail(action->error, CW_BOUND_EXCEEDED,
                   "The text has %" PRId64 " characters, and this keyboard takes %" PRId64 ".",
                   length, max_length);
}

/* Presses the buttons that the profile gives for "page", "delete" or "submit", one by one. */
static bool use_control(cw_action *action, const json_t *keyboard, const char *name) {
    const json_t *buttons = json_object_get(json_object_get(keyboard, "buttons"), name);
    size_t count = json_array_size(buttons);
    for (size_t i = 0; i < count; i++) {
        uint16_t button = cw_button_named(json_string_value(json_array_get(buttons, i)) ?: "");
        if (!button)
            return cw_action_blame(action, CW_HOOK_KEYBOARD, "`buttons` names an unknown button");
        json_auto_t *before = cw_action_ask(action, CW_HOOK_KEYBOARD, NULL);
        bool is_last = i + 1 == count;
        if (!before)
            return false;
        if (is_last && strcmp(name, "submit") == 0)
            return cw_confirm(action, button, CW_HOOK_KEYBOARD, before);
        if (!cw_action_tap(action, button) || !cw_action_await(action, CW_FOCUS_KEYBOARD))
            return false;
    }
    return count > 0 || cw_action_blame(action, CW_HOOK_KEYBOARD, "one of `buttons` is missing");
}

static bool finish(cw_action *action, const typing *job, const json_t *keyboard) {
    if (!job->submit)
        return cw_action_succeed(action, "typed");
    if (!use_control(action, keyboard, "submit") || !cw_action_settle(action, SETTLE_FRAMES))
        return false;
    return action->spent->scene.focus == CW_FOCUS_KEYBOARD ? cw_action_stop(action, "no_response")
                                                           : cw_action_succeed(action, "submitted");
}

static bool move_once(cw_action *action, typing *job) {
    json_auto_t *keyboard = cw_action_ask(action, CW_HOOK_KEYBOARD, NULL);
    if (!keyboard)
        return false;
    if (!job->settled)
        return job->settled = check_text(action, keyboard, job->text) &&
                              cw_action_await(action, CW_FOCUS_KEYBOARD);
    const char *typed = cw_json_text(keyboard, "text") ?: "";
    cw_json_set_text(action->fields, "text", typed);
    if (strcmp(typed, job->text) == 0)
        return finish(action, job, keyboard);

    bool is_right = g_str_has_prefix(job->text, typed);
    key next = is_right ? find_key(keyboard, job->text + strlen(typed)) : (key){0};
    cw_cell at = {(int)cw_json_int(keyboard, "row", 1), (int)cw_json_int(keyboard, "column", 1)};
    bool on_page = next.size && next.page == cw_json_int(keyboard, "page", 1);
    if (on_page && (at.row != next.cell.row || at.column != next.cell.column))
        return cw_steer(action, &job->steering, at, next.cell, CW_FOCUS_KEYBOARD);

    job->steering = (cw_steering){0};
    if (is_right && strlen(typed) > job->best_size) {
        job->best_size = strlen(typed);
        job->fruitless_keys = 0;
    }
    if (job->fruitless_keys++ > MAX_FRUITLESS_KEYS + cw_json_int(keyboard, "max_length", 0))
        return cw_action_stop(action, "no_response");
    if (!on_page)
        return use_control(action, keyboard, next.size ? "page" : "delete");
    return cw_action_tap(action, CW_BUTTON_A) && cw_action_await(action, CW_FOCUS_KEYBOARD);
}

void cw_enter_text(cw_action *action, const char *text, bool submit) {
    g_autofree char *composed = g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
    typing job = {.text = composed, .submit = submit};
    while (move_once(action, &job))
        continue;
}
