/* BizHawk's input log. A key names the columns, in groups, and each frame is a line:
 *
 *     LogKey:#Power|Reset|#P1 Up|P1 Down|...|      |..|U.......|
 *     LogKey:#Touch X|Touch Y|Up|Down|...|         |  128,   96,U.......|
 *
 * A button is one character, a dot while it is up. An axis is a number and a comma.
 */
#include "runtime/tools/movie/format.h"

#include "runtime/console/buttons.h"

enum { MAX_COLUMNS = 1024, MAX_AXIS_DIGITS = 9 };

typedef struct column {
    char *name;
    int player;
    uint16_t bit; /* 0 for a control that our consoles lack */
    char letter;
    bool ends_group, is_axis;
    bool used; /* it is such a control, and the movie works it */
    int32_t value;
} column;

/* Where a column without a bit takes a new value. */
typedef struct change {
    uint32_t frame, column;
    int32_t value;
} change;

typedef struct cw_bk2_layout {
    column columns[MAX_COLUMNS];
    uint32_t count;
    int players;
    char *key;
    GArray *changes;
} layout;

void cw_bk2_layout_free(layout *self) {
    if (!self)
        return;
    for (uint32_t i = 0; i < self->count; i++)
        g_free(self->columns[i].name);
    g_free(self->key);
    g_array_unref(self->changes);
    g_free(self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(layout, cw_bk2_layout_free)

static char letter_of(const char *control) {
    static const char *const lower_case[] = {"Select", "Reset", "L", "R", NULL};
    if (g_strv_contains(lower_case, control))
        return g_ascii_tolower(*control);
    return (char)(g_ascii_isalpha(*control) ? *control : 'X');
}

/* "P2 Start", or "Start" on a system with one player. */
static column column_named(const char *name, const cw_movie_system *system) {
    bool numbered = name[0] == 'P' && name[1] >= '1' && name[1] <= '9' && name[2] == ' ';
    const char *control = numbered ? name + 3 : name;
    column result = {g_strdup(name), numbered ? name[1] - '1' : 0, .letter = letter_of(control)};
    if (result.player == 0 && strcmp(control, "Power") == 0)
        result.bit = CW_MOVIE_POWER;
    else if (result.player == 0 && strcmp(control, "Reset") == 0)
        result.bit = system->has_reset ? CW_MOVIE_RESET : CW_MOVIE_POWER;
    else if (result.player < system->players)
        result.bit = cw_button_named(control) & system->buttons;
    return result;
}

/* NULL if the key names no column, or too many. */
static layout *layout_of(const char *key, const cw_movie *movie) {
    g_autoptr(layout) self = g_new0(layout, 1);
    self->key = g_strdup(key);
    self->changes = g_array_new(false, false, sizeof(change));
    for (const char *at = key; *at; at += *at != '\0') {
        g_autofree char *name = g_strndup(at, strcspn(at, "#|"));
        at += strlen(name);
        if (*name && self->count == MAX_COLUMNS)
            return NULL;
        if (*name) {
            self->columns[self->count] = column_named(name, cw_movie_system_named(movie->system));
            self->players = MAX(self->players, self->columns[self->count].player + 1);
            self->count++;
        }
        if (self->count && (*at != '|' || !at[1]))
            self->columns[self->count - 1].ends_group = true;
    }
    return self->count ? g_steal_pointer(&self) : NULL;
}

/* ---- Reading ---- */

/* What follows the axis at `at`, or NULL if there is none. */
static const char *read_axis(const char *at, const char *end, int32_t *value) {
    while (at < end && *at == ' ')
        at++;
    bool negative = at < end && *at == '-';
    const char *digits = at += negative;
    for (*value = 0; at < end && g_ascii_isdigit(*at) && at - digits < MAX_AXIS_DIGITS; at++)
        *value = *value * 10 + (*at - '0');
    *value = negative ? -*value : *value;
    return at > digits && at < end && *at == ',' ? at + 1 : NULL;
}

/* An axis rests at whatever value it begins with. */
static bool note_change(cw_movie *movie, column *control, int32_t value, cw_error *error) {
    layout *self = movie->source->layout;
    change next = {(uint32_t)movie->source->frames, (uint32_t)(control - self->columns), value};
    g_array_append_val(self->changes, next);
    control->value = value;
    if (!control->used && (next.frame > 0 || !control->is_axis)) {
        control->used = true;
        cw_movie_obstruct(movie, CW_ITS_FORMAT,
                          "From frame %u it uses \"%.60s\", which is not connected.", next.frame,
                          control->name);
    }
    return self->changes->len <= CW_MAX_MOVIE_FRAMES ||
           cw_fail(error, CW_BOUND_EXCEEDED, "its other controls change more than %d times",
                   CW_MAX_MOVIE_FRAMES);
}

/* Bars must follow the last column. A remark may follow them, but no further group. */
static bool ends_frame(const char *at, const char *end) {
    const char *rest = at;
    while (rest < end && *rest == '|')
        rest++;
    return rest > at && (rest == end || end[-1] != '|');
}

/* The first frame shows which columns are axes. */
static bool read_frame(cw_movie *movie, const cw_lines *lines, cw_error *error) {
    layout *self = movie->source->layout;
    const char *at = lines->text, *end = lines->end;
    cw_input frame = {0};
    for (column *control = self->columns; control < self->columns + self->count; control++) {
        int32_t value;
        while (at < end && *at == '|')
            at++;
        if (movie->source->frames == 0 && (control->is_axis = read_axis(at, end, &value)))
            control->bit = 0;
        if (at < end && !control->is_axis)
            value = !strchr(". ", *at++);
        else if (!(at = read_axis(at, end, &value)))
            return cw_movie_refuse(error, "line %zu of its input log is cut short before \"%.60s\"",
                                   lines->number, control->name);
        if (control->bit)
            frame.buttons[control->player] |= value ? control->bit : 0;
        else if (value != control->value && !note_change(movie, control, value, error))
            return false;
    }
    if (!ends_frame(at, end))
        return cw_movie_refuse(error, "line %zu of its input log does not end where its key does",
                               lines->number);
    return cw_movie_log_frame(movie, frame, error);
}

static bool take_key(cw_movie *movie, const char *key, cw_error *error) {
    if (movie->source->layout)
        return cw_movie_refuse(error,
                               "its input log has a LogKey after the first, or after a frame");
    if (!(movie->source->layout = layout_of(key, movie)))
        return cw_movie_refuse(error, "its input log needs a LogKey of 1 to %d columns",
                               MAX_COLUMNS);
    movie->players = movie->source->layout->players;
    return true;
}

/* As many of the usual key's groups as the first frame has. */
static bool take_usual_key(cw_movie *movie, const char *usual_key, const cw_lines *lines,
                           cw_error *error) {
    const char *end = usual_key;
    for (const char *at = lines->text + 1; at < lines->end && *end; at++)
        if (*at == '|' && at[-1] != '|')
            end = strchrnul(end + 1, '#');
    g_autofree char *key = g_strndup(usual_key, (size_t)(end - usual_key));
    return take_key(movie, key, error);
}

bool cw_bk2_log_read(cw_movie *movie, GBytes *text, const char *usual_key, cw_error *error) {
    bool is_open = false;
    size_t others = 0;
    for (cw_lines lines = cw_lines_of(text); cw_lines_next(&lines);) {
        if (*lines.text == '|') {
            if ((!movie->source->layout && !take_usual_key(movie, usual_key, &lines, error)) ||
                !read_frame(movie, &lines, error))
                return false;
            continue;
        }
        g_autofree char *line = g_utf8_make_valid(lines.text, lines.end - lines.text);
        if (strcmp(line, "[/Input]") == 0)
            return true;
        is_open |= strcmp(line, "[Input]") == 0;
        if (g_str_has_prefix(line, "LogKey:")) {
            if (!take_key(movie, line + strlen("LogKey:"), error))
                return false;
        } else if (strchr(line, '|') && !cw_lines_at_remark(&lines)) {
            return cw_movie_refuse(
                error, "line %zu of its input log is a frame without its first bar", lines.number);
        }
        if (!cw_lines_check_count(++others, error))
            return false;
    }
    return !is_open ||
           cw_movie_refuse(error,
                           "its input log is truncated after %" PRIu64 " frames: it lacks [/Input]",
                           movie->source->frames);
}

/* ---- Writing ---- */

static void make_line(GString *line, const layout *self, const int32_t *values, cw_input input) {
    g_string_assign(line, "|");
    for (uint32_t i = 0; i < self->count; i++) {
        const column *control = &self->columns[i];
        bool held = control->bit ? input.buttons[control->player] & control->bit : values[i];
        if (control->is_axis)
            g_string_append_printf(line, "%5d,", values[i]);
        else
            g_string_append_c(line, held ? control->letter : '.');
        if (control->ends_group)
            g_string_append_c(line, '|');
    }
    g_string_append_c(line, '\n');
}

GString *cw_bk2_log_write(const cw_movie_draft *draft, const char *key) {
    g_autoptr(layout) usual = draft->source ? NULL : layout_of(key, draft->movie);
    const layout *self = draft->source ? draft->source->layout : usual;
    GString *out = g_string_new("");
    g_string_append_printf(out, "[Input]\nLogKey:%s\n", self->key);
    g_autoptr(GString) line = g_string_new("");
    int32_t values[MAX_COLUMNS] = {0};
    guint frame = 0, next = 0;
    for (guint i = 0; i < draft->log->len; i++) {
        cw_input input = g_array_index(draft->log, cw_input, i);
        for (uint32_t held = 0; held < input.frames; held++, frame++) {
            guint before = next;
            for (; next < self->changes->len; next++) {
                const change *due = &g_array_index(self->changes, change, next);
                if (due->frame > frame)
                    break;
                values[due->column] = due->value;
            }
            if (held == 0 || next > before)
                make_line(line, self, values, input);
            g_string_append_len(out, line->str, (gssize)line->len);
        }
    }
    return g_string_append(out, "[/Input]\n");
}
