/* The draft of what discovery found. Its proof repeats the trials in which x and y obeyed. */
#include "runtime/tools/draft.h"

enum { CHECKS_PER_DIRECTION = 2, JUMP_FRAMES = 16, LANDING_FRAMES = 64 };

static const double LEAST_SCENE_SCORE = 0.4;

typedef struct drafting {
    const cw_discovery *discovery;
    const cw_candidate *axes[2], *scene; /* each may be NULL */
    GString *proof;
    size_t useful; /* the proof's length up to its last check */
    int checks[CW_DIRECTIONS];
} drafting;

static const char UNGUARDED[] =
    "-- Nothing was found that marks play. Find it with `profile search`, and give each field "
    "a\n-- `valid` function, or the fields are served on the title screen too.\n\n";

static const char *const axis_names[] = {"x", "y"};

static void append_place(GString *lua, const json_t *place) {
    int64_t address = cw_json_int(place, "address", 0);
    g_string_append_printf(lua, "address = 0x%0*" PRIX64, address > UINT16_MAX ? 8 : 4, address);
    if (json_object_get(place, "bank"))
        g_string_append_printf(lua, ", bank = %" PRId64, cw_json_int(place, "bank", 0));
}

/* The best x, y and scene are declared. The other candidates wait behind comment marks. */
static void append_candidate(GString *lua, const drafting *job, guint rank) {
    const cw_candidate *found = &g_array_index(job->discovery->candidates, cw_candidate, rank);
    json_auto_t *described = cw_candidate_describe(job->discovery, found);
    const char *role = cw_json_text(described, "role");
    if (found == job->axes[0] || found == job->axes[1] || found == job->scene)
        g_string_append_printf(lua, "    %s", role);
    else
        g_string_append_printf(lua, "    -- %s_%u", role, rank + 1);
    g_string_append_printf(lua, " = { type = \"%s\", ", cw_json_text(described, "type"));
    append_place(lua, described);
    g_string_append_printf(lua, "%s, source = \"profile discover\" },\n",
                           job->scene && found->role != CW_FOUND_SCENE ? ", valid = playing" : "");
}

static void append_channel(GString *lua, const cw_ram *ram, const json_t *channel) {
    static const char *const types[] = {"u8", "u16", "u24", "u32"};
    const json_t *addresses = json_object_get(channel, "addresses");
    size_t width = json_array_size(addresses), index = 0;
    cw_ram_index(ram, (uint32_t)json_integer_value(json_array_get(addresses, 0)), &index);
    json_auto_t *place = cw_ram_describe(ram, index);
    g_string_append_printf(lua, "    %s%s = { ", cw_json_flag(channel, "confirmed") ? "" : "-- ",
                           cw_json_text(channel, "id"));
    if (strcmp(cw_json_text(channel, "decode"), "bcd") == 0)
        g_string_append_printf(lua, "type = \"bcd\", length = %zu, ", width);
    else
        g_string_append_printf(lua, "type = \"%s\", ", types[width - 1]);
    append_place(lua, place);
    g_string_append_printf(lua, "%s, source = \"Playproof\" },\n",
                           width > 1 ? ", big_endian = true" : "");
}

static char *write_body(const drafting *job, const json_t *channels) {
    GString *lua = g_string_new("  fields = {\n");
    for (guint i = 0; i < job->discovery->candidates->len; i++)
        append_candidate(lua, job, i);
    for (size_t i = 0; i < json_array_size(channels); i++)
        append_channel(lua, job->discovery->ram, json_array_get(channels, i));
    g_string_append(lua, "  },\n");
    if (job->scene)
        g_string_append(lua, "  observe = {\n    scene = function(m)\n"
                             "      return { mode = playing(m) and \"overworld\" or \"unknown\", "
                             "input_ready = playing(m) }\n    end,\n  },\n");
    if (job->axes[0] && job->axes[1])
        g_string_append(lua,
                        "  world = {\n    player = function(m)\n"
                        "      return { map = \"world\", x = m.x, y = m.y }\n    end,\n  },\n");
    return g_string_free(lua, false);
}

static void append_call(GString *lua, const char *function, cw_step step) {
    g_autofree char *names = cw_step_buttons(step, "\", \"");
    bool is_chord = strchr(names, ',');
    g_string_append_printf(lua, "  %s(%s\"%s\"%s, %u, %u", function, is_chord ? "{ " : "", names,
                           is_chord ? " }" : "", step.hold_frames, step.settle_frames);
}

static void append_step(GString *lua, cw_step step) {
    if (step.buttons)
        append_call(lua, "game.press", step);
    else
        g_string_append_printf(lua, "  game.advance(%u", step.settle_frames);
    g_string_append(lua, ")\n");
}

static bool is_playing(const drafting *job, const uint8_t *row) {
    return !job->scene || row[job->scene->index] == job->discovery->start[job->scene->index];
}

static bool write_opening(const drafting *job, uint8_t *row, cw_error *error) {
    const cw_discovery *found = job->discovery;
    bool marked = false;
    if (!cw_discovery_load(found, found->first_state, error))
        return false;
    for (guint i = 0; i < found->opening->len; i++) {
        cw_step step = g_array_index(found->opening, cw_step, i);
        if (!cw_step_run(found->console, step, error))
            return false;
        append_step(job->proof, step);
        if (!marked &&
            (marked = !is_playing(job, cw_ram_copy(found->ram, &found->console->memory, row))))
            g_string_append(job->proof, "  local before = proof.mark()\n");
    }
    if (marked)
        g_string_append(job->proof, "  local begun = proof.mark()\n"
                                    "  proof.check(\"play begins\", function()\n"
                                    "    return before.observe(\"scene\").mode == \"unknown\" and "
                                    "begun.observe(\"scene\").mode == \"overworld\"\n  end)\n");
    return true;
}

/* One of CW_TRY_RIGHT to CW_TRY_UP, or -1. */
static int direction_of(cw_step step) {
    switch (step.buttons) {
    case CW_BUTTON_RIGHT: return CW_TRY_RIGHT;
    case CW_BUTTON_LEFT: return CW_TRY_LEFT;
    case CW_BUTTON_DOWN: return CW_TRY_DOWN;
    case CW_BUTTON_UP: return CW_TRY_UP;
    default: return -1;
    }
}

/* How far the direction's own coordinate went, if that is the way of the direction; or zero. */
static int obeyed_by(const drafting *job, int direction, const uint8_t *control,
                     const uint8_t *tried) {
    const cw_candidate *axis = direction >= 0 ? job->axes[direction / 2] : NULL;
    if (!axis || !is_playing(job, control) || !is_playing(job, tried))
        return 0;
    int difference = cw_row_value(tried, axis->index, axis->width) -
                     cw_row_value(control, axis->index, axis->width);
    bool wrapped = difference != cw_row_difference(control, tried, axis->index, axis->width);
    return !wrapped && (difference > 0) == (direction % 2 == 0) ? difference : 0;
}

/* Plays a step, and writes it as a check if its coordinate obeys and `checks` has room. */
static bool write_trial(drafting *job, cw_step step, int direction, uint8_t *control,
                        cw_error *error) {
    const cw_discovery *found = job->discovery;
    g_autofree uint8_t *tried = cw_ram_copy(found->ram, &found->console->memory, NULL);
    if (!cw_discovery_try(found, step, control, tried, error))
        return false;
    int moved = obeyed_by(job, direction, control, tried);
    if (moved && job->checks[direction]++ < CHECKS_PER_DIRECTION) {
        append_call(job->proof, "moves", step);
        g_string_append_printf(job->proof, ", { %s = %d })\n", axis_names[direction / 2], moved);
        job->useful = job->proof->len;
    } else {
        append_step(job->proof, step);
    }
    return true;
}

/* Whether y is a height, which A lowers more often than up and down move it. */
static bool jumps(const drafting *job) {
    const cw_candidate *y = job->axes[1];
    const cw_changes *tried = y ? job->discovery->tallies[y->width - 1][y->index].tried : NULL;
    return y && tried[CW_TRY_A].falls > tried[CW_TRY_DOWN].rises + tried[CW_TRY_UP].falls;
}

/* A jump is tried after a step that moved the player, when the game surely takes input. */
static bool write_trials(drafting *job, uint8_t *control, cw_error *error) {
    const cw_step jump = {CW_BUTTON_A, JUMP_FRAMES, 0}, landing = {0, 0, LANDING_FRAMES};
    const GArray *walk = job->discovery->walk;
    job->useful = job->proof->len;
    for (guint i = 0; i < walk->len; i++) {
        cw_step step = g_array_index(walk, cw_step, i);
        if (!write_trial(job, step, direction_of(step), control, error))
            return false;
        if (jumps(job) && job->useful == job->proof->len &&
            job->checks[CW_TRY_UP] < CHECKS_PER_DIRECTION &&
            (!write_trial(job, jump, CW_TRY_UP, control, error) ||
             !write_trial(job, landing, -1, control, error)))
            return false;
    }
    g_string_append(g_string_truncate(job->proof, job->useful), "end\n");
    return true;
}

bool cw_draft_write_discovered(const cw_draft *draft, const cw_discovery *discovery,
                               const json_t *channels, bool from_power_on, cw_error *error) {
    g_autoptr(GString) proof =
        g_string_new("-- Plays from power-on. `moves` tries a press against doing nothing, and "
                     "checks by how much\n"
                     "-- that changes the fields.\n\n"
                     "---@param game cartwright.Game\n---@param proof cartwright.Proof\n"
                     "return function(game, proof)\n"
                     "  local moves = require(\"lib.trial\")(game, proof)\n");
    drafting job = {
        discovery,
        {cw_discovery_best(discovery, CW_FOUND_X), cw_discovery_best(discovery, CW_FOUND_Y)},
        cw_discovery_best(discovery, CW_FOUND_SCENE),
        .proof = proof};
    if (job.scene && job.scene->score < LEAST_SCENE_SCORE)
        job.scene = NULL;
    if (!from_power_on)
        g_string_append(proof,
                        "  error(\"Replace this line by play that reaches the state in which "
                        "discovery began.\")\n");
    g_autofree uint8_t *row = cw_ram_copy(discovery->ram, &discovery->console->memory, NULL);
    g_autofree char *body = write_body(&job, channels);
    g_autofree char *preface =
        job.scene ? g_strdup_printf("---It held this value all through the trials. Watch it in "
                                    "menus and on other levels.\n"
                                    "---@param m cartwright.View\n---@return boolean\n"
                                    "local function playing(m)\n  return m.scene == %d\nend\n\n",
                                    discovery->start[job.scene->index])
                  : NULL;
    return write_opening(&job, row, error) && write_trials(&job, row, error) &&
           cw_draft_write(draft, preface ?: UNGUARDED, body, proof->str, error);
}
