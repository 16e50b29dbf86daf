/* cw_batch_options from the keywords of _native.Batch, in which every list is a tuple. */
#include "runtime/python/native/native.h"

/* Converts one item, as an "O&" converter does. */
typedef int converter(PyObject *item, void *out);

static bool fill(PyObject *tuple, converter *convert, void *items, size_t item_size, size_t most) {
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count > (Py_ssize_t)most)
        PyErr_Format(PyExc_ValueError, "A reward or an ending reads at most %zu fields.", most);
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++)
        convert(PyTuple_GetItem(tuple, i), (char *)items + i * item_size);
    return !PyErr_Occurred();
}

/* NULL for None, and on failure. */
static void *array_of(PyObject *tuple, converter *convert, size_t item_size, size_t *count,
                      GPtrArray *blocks) {
    if (PyErr_Occurred() || tuple == Py_None || PyTuple_Size(tuple) < 0)
        return NULL;
    *count = PyTuple_Size(tuple);
    void *items = g_malloc0_n(*count + 1, item_size);
    g_ptr_array_add(blocks, items);
    return fill(tuple, convert, items, item_size, *count) ? items : NULL;
}

static int to_text(PyObject *item, void *text) {
    return PyArg_Parse(item, "s", text);
}

static int to_term(PyObject *item, void *out) {
    cw_term *term = out;
    PyObject *fields;
    return PyArg_ParseTuple(item, "IOd", &term->kind, &fields, &term->scale) &&
           fill(fields, to_text, term->fields, sizeof(char *), CW_MAX_TERM_FIELDS);
}

static int to_condition(PyObject *item, void *out) {
    cw_condition *condition = out;
    return PyArg_ParseTuple(item, "siL", &condition->field, &condition->comparison,
                            &condition->value);
}

static int to_ending(PyObject *item, void *out) {
    cw_ending *ending = out;
    PyObject *conditions;
    return PyArg_ParseTuple(item, "Od", &conditions, &ending->reward) &&
           fill(conditions, to_condition, ending->conditions, sizeof(cw_condition),
                CW_MAX_TERM_FIELDS);
}

bool cw_py_batch_options(PyObject *arguments, PyObject *keywords, const char **rom,
                         cw_batch_options *options, GPtrArray *blocks) {
    static char *names[] = {"rom",         "play",      "count",     "threads", "frames",
                            "hold_frames", "actions",   "sticky",    "starts",  "noop_max",
                            "max_steps",   "autoreset", "terms",     "endings", "step_reward",
                            "screen",      "grayscale", "downscale", "size",    "fields",
                            "frame_stack", NULL};
    PyObject *actions, *starts, *terms, *endings, *fields;
    cw_task *task = &options->task;
    int screen, grayscale;
    if (!PyArg_ParseTupleAndKeywords(
            arguments, keywords, "yO&iiiiOdOiLIOOdppi(ii)Oi", names, rom, cw_py_play_options,
            &options->play, &options->count, &options->threads, &options->frames,
            &options->hold_frames, &actions, &options->sticky, &starts, &options->noop_max,
            &options->max_steps, &options->autoreset, &terms, &endings, &task->step_reward, &screen,
            &grayscale, &options->downscale, &options->height, &options->width, &fields,
            &options->frame_stack))
        return false;
    options->without_screen = !screen;
    options->grayscale = grayscale;
    options->actions = array_of(actions, to_text, sizeof(char *), &options->action_count, blocks);
    options->fields = array_of(fields, to_text, sizeof(char *), &options->field_count, blocks);
    options->starts =
        array_of(starts, cw_py_snapshot, sizeof(void *), &options->start_count, blocks);
    task->terms = array_of(terms, to_term, sizeof(cw_term), &task->term_count, blocks);
    task->endings = array_of(endings, to_ending, sizeof(cw_ending), &task->ending_count, blocks);
    return !PyErr_Occurred();
}
