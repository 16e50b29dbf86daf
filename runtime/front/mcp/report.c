/* What a model needs for its next move, in few tokens. */
#include "runtime/front/mcp/mcp.h"

#include <xxhash.h>

/* A larger map is cut to this much around the player. */
enum { MAP_COLUMNS = 31, MAP_ROWS = 23, STUCK_REPEATS = 4 };

static const char *const views[] = {"overworld", "battle", "dialog", "menu", "keyboard", NULL};

static void add_observation(cw_mcp *mcp, json_t *answer, const char *kind) {
    if (json_object_get(answer, kind))
        return;
    json_auto_t *observed = cw_link_ask(mcp->link, "observe", json_pack("{ss}", "kind", kind));
    json_object_set(answer, kind, json_object_get(observed, "data"));
}

void cw_mcp_add_view(cw_mcp *mcp, json_t *answer) {
    add_observation(mcp, answer, "scene");
    const json_t *scene = json_object_get(answer, "scene");
    const char *mode = cw_json_text(scene, "mode") ?: "unknown";
    const char *focus = cw_json_text(scene, "focus") ?: "none";
    if (strcmp(mode, "overworld") == 0 || strcmp(mode, "battle") == 0)
        add_observation(mcp, answer, mode);
    if (strcmp(mode, "dialog") == 0 || strcmp(focus, "text") == 0 || strcmp(focus, "menu") == 0)
        add_observation(mcp, answer, "dialog");
    if (strcmp(focus, "menu") == 0 || strcmp(focus, "keyboard") == 0)
        add_observation(mcp, answer, focus);
    if (strcmp(mode, "unknown") == 0 && !json_object_get(scene, "profile_error"))
        json_object_del(answer, "scene");
}

/* The decoded state where there is one, since a screen can move while nothing happens. People
 * wander too, so on a map only the player counts. */
static void describe_state(cw_mcp *mcp, const json_t *answer, GString *out) {
    size_t before = out->len;
    const json_t *overworld = json_object_get(answer, "overworld");
    cw_json_append(out, json_object_get(overworld, "position"));
    cw_json_append(out, json_object_get(overworld, "facing"));
    for (const char *const *view = views + 1; *view; view++)
        cw_json_append(out, json_object_get(answer, *view));
    if (out->len == before) {
        json_auto_t *digest = cw_link_ask(mcp->link, "digest", NULL);
        cw_json_append(out, json_object_get(digest, "screen"));
    }
    cw_json_append(out, json_object_get(answer, "transcript"));
}

bool cw_mcp_is_stuck(cw_mcp *mcp, const char *tool, const json_t *arguments, const json_t *answer) {
    g_autoptr(GString) move = g_string_new(tool);
    json_auto_t *essential = json_copy((json_t *)arguments);
    json_object_del(essential, "action_id");
    cw_json_append(move, essential);
    describe_state(mcp, answer, move);
    uint64_t hash = XXH3_64bits(move->str, move->len);
    mcp->moves[mcp->move_count++ % CW_RECENT_MOVES] = hash;
    int repeats = 0;
    for (size_t i = 0; i < CW_RECENT_MOVES; i++)
        repeats += mcp->moves[i] == hash;
    return repeats >= STUCK_REPEATS;
}

static int64_t window_start(int64_t centre, int64_t window, int64_t whole) {
    return MAX(0, MIN(centre - window / 2, whole - window));
}

static void crop_map(json_t *overworld) {
    const json_t *rows = json_object_get(overworld, "text_map");
    const json_t *position = json_object_get(overworld, "position");
    int64_t width = (int64_t)json_string_length(json_array_get(rows, 0));
    int64_t height = (int64_t)json_array_size(rows);
    if (width <= MAP_COLUMNS && height <= MAP_ROWS)
        return;
    int64_t left = window_start(cw_json_int(position, "x", 0), MAP_COLUMNS, width);
    int64_t top = window_start(cw_json_int(position, "y", 0), MAP_ROWS, height);
    json_t *cut = json_array();
    for (int64_t y = top; y < MIN(height, top + MAP_ROWS); y++) {
        const json_t *row = json_array_get(rows, (size_t)y);
        if ((int64_t)json_string_length(row) == width)
            json_array_append_new(
                cut, json_stringn(json_string_value(row) + left, (size_t)MIN(width, MAP_COLUMNS)));
    }
    json_object_set_new(overworld, "text_map", cut);
    json_object_set_new(overworld, "origin", json_pack("{sI sI}", "x", left, "y", top));
}

static void shorten_map(cw_mcp *mcp, json_t *answer, bool in_brief) {
    json_t *whole = json_object_get(answer, "overworld");
    if (!json_is_object(whole)) {
        if (!in_brief) /* a model that asks where it is may have forgotten the legend */
            g_clear_pointer(&mcp->last_map, json_decref);
        return;
    }
    json_t *brief = json_copy(whole);
    static const char *const steady[] = {"map_name", "width", "height",
                                         "legend",   "exits", "connections"};
    bool same_map = json_equal(json_object_get(json_object_get(whole, "position"), "map"),
                               json_object_get(json_object_get(mcp->last_map, "position"), "map"));
    for (size_t i = 0; in_brief && same_map && i < G_N_ELEMENTS(steady); i++)
        if (json_equal(json_object_get(whole, steady[i]),
                       json_object_get(mcp->last_map, steady[i])))
            json_object_del(brief, steady[i]);
    crop_map(brief);
    if (json_object_get(answer, "position"))
        json_object_del(brief, "position");
    json_decref(mcp->last_map);
    mcp->last_map = json_incref(whole);
    json_object_set_new(answer, "overworld", brief);
}

/* A row of single characters becomes one text. */
static json_t *shorten_keys(json_t *keys) {
    json_auto_t *parts = json_array();
    g_autoptr(GString) row = g_string_new("");
    bool are_single = true;
    for (size_t i = 0; i < json_array_size(keys); i++) {
        json_t *part = json_array_get(keys, i);
        const char *label = json_string_value(part) ?: "";
        are_single &= g_utf8_strlen(label, -1) == 1;
        g_string_append(row, label);
        json_array_append_new(parts, shorten_keys(part));
    }
    return !json_is_array(keys) ? json_incref(keys)
           : are_single         ? json_string(row->str)
                                : json_incref(parts);
}

static void shorten_keyboard(json_t *answer) {
    json_t *keyboard = json_object_get(answer, "keyboard");
    if (!json_object_get(keyboard, "pages"))
        return;
    json_t *brief = json_copy(keyboard);
    json_object_set_new(brief, "pages", shorten_keys(json_object_get(keyboard, "pages")));
    json_object_set_new(answer, "keyboard", brief);
    json_object_del(answer, "characters");
}

/* Whether a refusal's message may quote a menu, a map or a player, or be a profile's wording. */
static bool may_quote(const char *tool, const json_t *refusal) {
    static const char *const quoting[] = {"invalid_argument", "no_path", "unsupported_mechanic",
                                          "profile_error", NULL};
    static const char *const before_acting[] = {"not_permitted", "operator_has_control", NULL};
    const char *code = cw_json_text(refusal, "code") ?: "";
    const json_t *available = json_object_get(refusal, "available");
    bool was_tried = !json_object_get(refusal, "parameter") &&
                     !g_strv_contains(before_acting, code) &&
                     (!available || cw_json_lists(available, tool));
    return was_tried && (g_strv_contains(quoting, code) || !cw_command_built_in(tool));
}

/* Numbers and flags cannot carry an instruction, and these texts are Cartwright's own words. */
static bool is_our_own(const char *key, const json_t *value) {
    static const char *const keys[] = {"outcome", "code",  "available", "kind",
                                       "source",  "mode",  "assist",    "buttons",
                                       "control", "needs", "parameter", NULL};
    return json_is_number(value) || json_is_boolean(value) || g_strv_contains(keys, key);
}

/* One row a line, so that the columns line up. In JSON text the key cannot be part of a string. */
static void break_map_rows(GString *text) {
    static const char key[] = "\"text_map\":[";
    const char *found = strstr(text->str, key);
    size_t at = found ? (size_t)(found - text->str) + strlen(key) : text->len;
    while (text->str[at] == '"') {
        g_string_insert_c(text, (gssize)at, '\n');
        for (at += 2; text->str[at] != '"'; at++)
            at += text->str[at] == '\\';
        at += text->str[at + 1] == ',' ? 2 : 1;
    }
}

char *cw_mcp_render(cw_mcp *mcp, const char *tool, json_t *answer, const char *notice) {
    shorten_map(mcp, answer, strcmp(tool, "status") != 0);
    shorten_keyboard(answer);
    json_auto_t *ours = json_object(), *theirs = json_object();
    if (notice)
        cw_json_set_text(ours, "notice", notice);
    bool is_our_message = json_object_get(answer, "code") && !may_quote(tool, answer);
    const char *key;
    json_t *value;
    json_object_foreach(answer, key, value) {
        bool is_ours = strcmp(key, "message") == 0 ? is_our_message : is_our_own(key, value);
        json_object_set_nocheck(is_ours ? ours : theirs, key, value);
    }
    if (json_object_size(theirs))
        json_object_set(ours, "game_content", theirs);
    GString *text = g_string_sized_new(1024);
    cw_json_append(text, ours);
    break_map_rows(text);
    return g_string_free(text, false);
}
