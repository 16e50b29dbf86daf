/* _native.Batch: a cw_batch that writes straight into the caller's arrays. */
#include "runtime/python/native/native.h"

/* In the order of cw_batch_output's members. */
enum { OUTPUT_ARRAYS = 11 };

/* The caller's arrays, held for one call. */
typedef struct arrays {
    Py_buffer views[OUTPUT_ARRAYS + 1];
    int count;
    cw_batch_output output;
} arrays;

static void release_arrays(arrays *held) {
    for (int i = 0; i < held->count; i++)
        PyBuffer_Release(&held->views[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(arrays, release_arrays)

static bool hold(arrays *held, PyObject *array, int flags, size_t size, void **data) {
    Py_buffer *view = &held->views[held->count];
    if (PyObject_GetBuffer(array, view, flags) != 0)
        return false;
    held->count++;
    *data = view->buf;
    if ((size_t)view->len != size)
        PyErr_Format(PyExc_ValueError, "An array has %zd bytes, and needs %zu.", view->len, size);
    return (size_t)view->len == size;
}

/* Those that are None, or past the tuple's end, are not written. */
static bool hold_output(arrays *held, const cw_batch *batch, PyObject *tuple) {
    const cw_batch_shape *shape = cw_batch_shape_of(batch);
    size_t count = shape->count, steps = count * shape->frame_stack;
    size_t screens = steps * shape->height * shape->width * shape->channels;
    size_t fields = steps * shape->field_count;
    size_t sizes[OUTPUT_ARRAYS] = {screens, 8 * fields, fields,     8 * count, 8 * count, count,
                                   count,   screens,    8 * fields, fields,    8 * count};
    void *data[OUTPUT_ARRAYS] = {0};
    for (Py_ssize_t i = 0; i < MIN(PyTuple_Size(tuple), OUTPUT_ARRAYS); i++) {
        PyObject *array = PyTuple_GetItem(tuple, i);
        if (array != Py_None && !hold(held, array, PyBUF_WRITABLE, sizes[i], &data[i]))
            return false;
    }
    held->output =
        (cw_batch_output){{data[0], data[1], data[2]}, data[3], data[4], data[5], data[6],
                          {data[7], data[8], data[9]}, data[10]};
    return !PyErr_Occurred();
}

static bool no_signal_raised(void *Py_UNUSED(context)) {
    PyGILState_STATE state = PyGILState_Ensure();
    bool raised = PyErr_CheckSignals() != 0;
    PyGILState_Release(state);
    return !raised;
}

static cw_batch *open_batch(const char *path, const cw_batch_options *options, cw_error *error) {
    g_autoptr(cw_rom) rom = cw_rom_open(path, error);
    return rom ? cw_batch_open(rom, options, error) : NULL;
}

static void close_batch(void *batch) {
    cw_batch_close(batch);
}

static PyObject *new_batch(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    const char *path;
    cw_batch_options options = {.may_go_on = no_signal_raised};
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(g_free);
    cw_py_handle *self = cw_py_batch_options(arguments, keywords, &path, &options, blocks)
                             ? cw_py_handle_new(type, close_batch)
                             : NULL;
    if (!self)
        return NULL;
    cw_error error;
    WITHOUT_GIL(self->resource = open_batch(path, &options, &error));
    if (self->resource)
        return (PyObject *)self;
    Py_DECREF(self);
    return cw_py_refuse(&error, NULL);
}

static PyObject *shape(PyObject *self, PyObject *Py_UNUSED(unused)) {
    g_autoptr(cw_py_turn) turn = cw_py_turn_begin(self);
    if (!turn)
        return NULL;
    const cw_batch_shape *shape = cw_batch_shape_of(turn->resource);
    g_autoptr(PyObject) names = PyList_New(shape->action_count);
    for (int i = 0; names && i < shape->action_count; i++) {
        PyObject *name = PyUnicode_FromString(shape->actions[i]);
        if (!name || PyList_SetItem(names, i, name) != 0)
            return NULL;
    }
    return Py_BuildValue("iiOd", shape->height, shape->width, names, shape->steps_per_second);
}

/* A new dict of Refusals by environment. */
static PyObject *faults_of(const cw_batch *batch) {
    g_autoptr(PyObject) faults = PyDict_New();
    for (int i = 0; faults && i < cw_batch_shape_of(batch)->count; i++) {
        const cw_error *fault = cw_batch_fault(batch, i);
        if (!fault)
            continue;
        g_autoptr(PyObject) index = PyLong_FromLong(i), refusal = cw_py_refusal(fault, NULL);
        if (!index || !refusal || PyDict_SetItem(faults, index, refusal) != 0)
            return NULL;
    }
    return g_steal_pointer(&faults);
}

static bool read_reset(PyObject *item, cw_reset *reset) {
    PyObject *seed, *start;
    reset->skip = item == Py_None;
    if (reset->skip || !item || !PyArg_ParseTuple(item, "OO", &seed, &start))
        return reset->skip;
    reset->seeded = seed != Py_None;
    reset->seed = reset->seeded ? PyLong_AsUnsignedLongLongMask(seed) : 0;
    return !PyErr_Occurred() && (start == Py_None || cw_py_snapshot(start, &reset->start));
}

static PyObject *reset(PyObject *self, PyObject *arguments) {
    PyObject *items, *output;
    g_autoptr(cw_py_turn) turn =
        PyArg_ParseTuple(arguments, "OO", &items, &output) ? cw_py_turn_begin(self) : NULL;
    g_auto(arrays) held = {.count = 0};
    if (!turn || !hold_output(&held, turn->resource, output))
        return NULL;
    cw_batch *batch = turn->resource;
    g_autofree cw_reset *resets = g_new0(cw_reset, cw_batch_shape_of(batch)->count);
    for (int i = 0; i < cw_batch_shape_of(batch)->count; i++)
        if (!read_reset(PyTuple_GetItem(items, i), &resets[i]))
            return NULL;
    cw_error error;
    bool done;
    WITHOUT_GIL(done = cw_batch_reset(batch, resets, &held.output, &error));
    return done ? faults_of(batch) : cw_py_refuse(&error, NULL);
}

static PyObject *step(PyObject *self, PyObject *arguments) {
    PyObject *array, *output;
    g_autoptr(cw_py_turn) turn =
        PyArg_ParseTuple(arguments, "OO", &array, &output) ? cw_py_turn_begin(self) : NULL;
    g_auto(arrays) held = {.count = 0};
    if (!turn)
        return NULL;
    cw_batch *batch = turn->resource;
    size_t size = cw_batch_shape_of(batch)->count * sizeof(int64_t);
    void *given;
    if (!hold_output(&held, batch, output) || !hold(&held, array, PyBUF_SIMPLE, size, &given))
        return NULL;
    /* Another thread could change the caller's array after the actions have been checked. */
    g_autofree int64_t *actions = g_memdup2(given, size);
    cw_error error;
    bool done;
    WITHOUT_GIL(done = cw_batch_step(batch, actions, &held.output, &error));
    return done ? faults_of(batch) : cw_py_refuse(&error, NULL);
}

/* For a batch of one, with plain numbers in place of arrays. A fault is raised. */
static PyObject *step_one(PyObject *self, PyObject *arguments) {
    PyObject *observation, *output;
    long long action;
    g_autoptr(cw_py_turn) turn =
        PyArg_ParseTuple(arguments, "LOO:step", &action, &observation, &output)
            ? cw_py_turn_begin(self)
            : NULL;
    g_auto(arrays) held = {.count = 0};
    if (!turn || !hold_output(&held, turn->resource, output))
        return NULL;
    cw_batch *batch = turn->resource;
    if (cw_batch_shape_of(batch)->count != 1)
        return PyErr_Format(PyExc_ValueError, "This batch has more than one environment.");
    uint64_t frame;
    double reward;
    bool terminated, truncated, done;
    cw_batch_output out = {held.output.observations, &frame, &reward, &terminated,
                           .truncated = &truncated};
    cw_error error;
    WITHOUT_GIL(done = cw_batch_step(batch, &(int64_t){action}, &out, &error));
    if (!done || cw_batch_fault(batch, 0))
        return cw_py_refuse(done ? cw_batch_fault(batch, 0) : &error, NULL);
    return Py_BuildValue("OdOO{sK}", observation, reward, terminated ? Py_True : Py_False,
                         truncated ? Py_True : Py_False, "frame", (unsigned long long)frame);
}

static PyObject *look_at(PyObject *self, PyObject *argument, bool as_snapshot) {
    int index;
    g_autoptr(cw_py_turn) turn = PyArg_Parse(argument, "i", &index) ? cw_py_turn_begin(self) : NULL;
    cw_error error;
    cw_play *play = turn ? cw_batch_play(turn->resource, index, &error) : NULL;
    if (!play)
        return cw_py_refuse(&error, NULL);
    return as_snapshot ? cw_py_take_snapshot(play) : cw_py_copy_screen(play);
}

static PyObject *screen(PyObject *self, PyObject *index) {
    return look_at(self, index, false);
}

static PyObject *snapshot(PyObject *self, PyObject *index) {
    return look_at(self, index, true);
}

static PyObject *save_episode(PyObject *self, PyObject *arguments) {
    int index, finished;
    const char *store = NULL, *run;
    g_autoptr(cw_py_turn) turn = PyArg_ParseTuple(arguments, "sipO&:save_episode", &run, &index,
                                                  &finished, cw_py_optional_bytes, &store)
                                     ? cw_py_turn_begin(self)
                                     : NULL;
    if (!turn)
        return NULL;
    cw_error error;
    bool done;
    WITHOUT_GIL(done = cw_batch_save_episode(turn->resource, index, finished, store, run, &error));
    return done ? Py_NewRef(Py_None) : cw_py_refuse(&error, NULL);
}

static PyMethodDef methods[] = {
    {"close", cw_py_handle_close, METH_NOARGS, NULL},
    {"shape", shape, METH_NOARGS, NULL},
    {"reset", reset, METH_VARARGS, NULL},
    {"step", step, METH_VARARGS, NULL},
    {"step_one", step_one, METH_VARARGS, NULL},
    {"screen", screen, METH_O, NULL},
    {"snapshot", snapshot, METH_O, NULL},
    {"save_episode", save_episode, METH_VARARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, new_batch},
    {Py_tp_dealloc, cw_py_handle_dealloc},
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec cw_py_batch_spec = {"cartwright._native.Batch", sizeof(cw_py_handle), .slots = slots};
