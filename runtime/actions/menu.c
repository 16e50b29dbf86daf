/* select_menu_entry: lists, scrolled lists and grids. */
#include "runtime/actions/engines.h"

enum { SETTLE_FRAMES = 600 };

static json_t *normalize_entry(const json_t *given, size_t index) {
    json_t *entry = json_object();
    cw_json_set_int(entry, "id", (int64_t)index + 1);
    if (json_is_string(given))
        json_object_set(entry, "label", (json_t *)given);
    json_object_update(entry, (json_t *)given);
    return entry;
}

json_t *cw_menu_normalize(const json_t *menu, cw_error *error) {
    const json_t *given = json_object_get(menu, "entries");
    json_auto_t *entries = json_array();
    bool labelled = true;
    for (size_t i = 0; i < json_array_size(given); i++) {
        json_array_append_new(entries, normalize_entry(json_array_get(given, i), i));
        labelled &= cw_json_text(json_array_get(entries, i), "label") != NULL;
    }
    json_t *under_cursor = json_array_get(entries, (size_t)cw_json_int(menu, "cursor", 0) - 1);
    if (!labelled || !under_cursor || cw_json_int(menu, "columns", 1) < 1) {
        cw_error_set(error, CW_PROFILE_ERROR,
                     "The profile failed: `menu` must give `entries`, each with a label, and a "
                     "`cursor` that counts them from 1.");
        return NULL;
    }
    json_t *normal = json_copy((json_t *)menu);
    json_object_set(normal, "entries", entries);
    json_object_set(normal, "selected", json_object_get(under_cursor, "label"));
    return normal;
}

/* "POKéMON" and " pokemon" are one label. */
static char *fold(const char *label) {
    g_autofree char *ascii = g_str_to_ascii(label, "C");
    g_autofree char *plain = g_strdup(strchr(ascii, '?') && !strchr(label, '?') ? label : ascii);
    return g_utf8_casefold(g_strstrip(plain), -1);
}

typedef enum likeness { BY_ID, BY_LABEL, BY_FOLDED_LABEL, LIKENESS_COUNT } likeness;

static bool is_like(const json_t *entry, const json_t *wanted, likeness how) {
    if (how != BY_FOLDED_LABEL)
        return json_equal(json_object_get(entry, how == BY_ID ? "id" : "label"), wanted);
    if (!json_is_string(wanted))
        return false;
    g_autofree char *label = fold(cw_json_text(entry, "label"));
    g_autofree char *text = fold(json_string_value(wanted));
    return strcmp(label, text) == 0;
}

static bool find_entry(cw_action *action, json_t *entries, const json_t *wanted, size_t *index) {
    int found = 0;
    for (likeness how = 0; how < LIKENESS_COUNT && !found; how++)
        for (size_t i = 0; i < json_array_size(entries); i++)
            if (is_like(json_array_get(entries, i), wanted, how) && found++ == 0)
                *index = i;
    if (found == 1)
        return true;
    json_object_set(action->fields, "entries", entries);
    g_autofree char *labels = cw_json_join(entries, "label");
    g_autoptr(GString) name = g_string_new("");
    cw_json_append(name, wanted);
    return cw_fail(action->error, CW_INVALID_ARGUMENT,
                   "The menu has %s entry %.80s%s. It offers: %s.", found ? "more than one" : "no",
                   name->str, found ? "; choose by id" : "", labels);
}

static cw_cell cell_of(const json_t *menu, size_t index) {
    const json_t *entry = json_array_get(json_object_get(menu, "entries"), index);
    int64_t columns = cw_json_int(menu, "columns", 1);
    return (cw_cell){(int)cw_json_int(entry, "row", (int64_t)index / columns + 1),
                     (int)cw_json_int(entry, "column", (int64_t)index % columns + 1)};
}

/* Reads the menu afresh, and makes one move: the entry is confirmed only under the cursor. */
static bool move_once(cw_action *action, const json_t *wanted, cw_steering *steering,
                      bool *settled) {
    json_auto_t *answer = cw_action_ask(action, CW_HOOK_MENU, NULL);
    json_auto_t *menu = answer ? cw_menu_normalize(answer, action->error) : NULL;
    json_t *entries = json_object_get(menu, "entries");
    size_t target = 0, cursor = (size_t)cw_json_int(menu, "cursor", 1) - 1;
    if (!menu || !find_entry(action, entries, wanted, &target))
        return false;
    if (!*settled)
        return *settled = cw_action_await(action, CW_FOCUS_MENU);
    if (cursor != target)
        return cw_steer(action, steering, cell_of(menu, cursor), cell_of(menu, target),
                        CW_FOCUS_MENU);
    if (!cw_confirm(action, CW_BUTTON_A, CW_HOOK_MENU, answer))
        return false;
    json_object_set(action->fields, "selected", json_array_get(entries, target));
    return cw_action_settle(action, SETTLE_FRAMES) && cw_action_succeed(action, "selected");
}

void cw_select_menu_entry(cw_action *action, const json_t *entry) {
    cw_steering steering = {0};
    bool settled = false;
    /* The question was told by the action that led to it, and only its end may still show. */
    if (!action->is_inner) {
        cw_transcript_end_page(&action->spent->transcript);
        action->first_page = cw_transcript_mark(&action->spent->transcript);
    }
    while (move_once(action, entry, &steering, &settled))
        continue;
}
