/* _native.Play: a cw_play. Whatever it returns is a copy. */
#include "runtime/python/native/native.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* A longer step is run in parts, with a look for Ctrl-C between them. */
enum { PART_FRAMES = 600 };

int cw_py_play_options(PyObject *tuple, void *out) {
    cw_play_options *options = out;
    int (*text)(PyObject *, void *) = cw_py_optional_bytes;
    int speed, draft, record, durable;
    if (!PyArg_ParseTuple(tuple, "O&O&O&O&O&O&O&ipppO&", text, &options->core, text,
                          &options->profile, text, &options->clock, text, &options->save, text,
                          &options->start, text, &options->store, text, &options->run, &speed,
                          &draft, &record, &durable, text, &options->assist))
        return false;
    options->speed = speed;
    options->draft = draft;
    options->record = record;
    options->durable = durable;
    return true;
}

static cw_play *open_play(const char *path, const cw_play_options *options, cw_error *error) {
    g_autoptr(cw_rom) rom = cw_rom_open(path, error);
    return rom ? cw_play_open(rom, options, error) : NULL;
}

static void close_play(void *play) {
    cw_play_close(play);
}

static PyObject *new_play(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    const char *path;
    cw_play_options options = {0};
    if (!PyArg_ParseTuple(arguments, "yO&", &path, cw_py_play_options, &options))
        return NULL;
    cw_py_handle *self = cw_py_handle_new(type, close_play);
    if (!self)
        return NULL;
    cw_error error;
    WITHOUT_GIL(self->resource = open_play(path, &options, &error));
    if (self->resource)
        return (PyObject *)self;
    Py_DECREF(self);
    return cw_py_refuse(&error, NULL);
}

/* ---- Commands ---- */

/* Python's own handler only notes a SIGINT for later. While the main thread is in a command, ours
 * comes before it and ends the command. */
static cw_play *_Atomic interruptible;
static struct sigaction pythons_action;

static void on_interrupt(int number) {
    cw_play *play = interruptible;
    if (play)
        cw_play_interrupt(play);
    pythons_action.sa_handler(number);
}

static const char *call_interruptibly(cw_play *play, bool as_agent, const char *method,
                                      const char *params, cw_error *error) {
    __typeof__(cw_play_call) *ask = as_agent ? cw_play_call_as_agent : cw_play_call;
    if (gettid() != getpid() || sigaction(SIGINT, NULL, &pythons_action) != 0 ||
        pythons_action.sa_flags & SA_SIGINFO || pythons_action.sa_handler == SIG_IGN ||
        pythons_action.sa_handler == SIG_DFL)
        return ask(play, method, params, error);
    struct sigaction ours = pythons_action;
    ours.sa_handler = on_interrupt;
    interruptible = play;
    sigaction(SIGINT, &ours, NULL);
    const char *answer = ask(play, method, params, error);
    sigaction(SIGINT, &pythons_action, NULL);
    interruptible = NULL;
    return answer;
}

static PyObject *call(PyObject *self, PyObject *arguments) {
    const char *method, *params, *answer;
    int as_agent;
    g_autoptr(cw_py_turn) turn = PyArg_ParseTuple(arguments, "ssp", &method, &params, &as_agent)
                                     ? cw_py_turn_begin(self)
                                     : NULL;
    if (!turn)
        return NULL;
    cw_error error;
    WITHOUT_GIL(answer = call_interruptibly(turn->resource, as_agent, method, params, &error));
    return error.status == CW_OK ? PyUnicode_FromString(answer) : cw_py_refuse(&error, answer);
}

/* ---- The hot path ---- */

/* Takes up to `most` frames off the front of an input. */
static cw_input take_frames(cw_input *input, uint32_t most) {
    cw_input part = *input;
    part.frames = MIN(input->frames, most);
    input->frames -= part.frames;
    return part;
}

static bool run_part(PyObject *self, cw_input *hold, cw_input *release) {
    g_autoptr(cw_py_turn) turn = cw_py_turn_begin(self);
    if (!turn)
        return false;
    cw_input parts[2] = {take_frames(hold, PART_FRAMES)};
    parts[1] = take_frames(release, PART_FRAMES - parts[0].frames);
    size_t first = parts[0].frames ? 0 : 1, end = parts[1].frames ? 2 : 1;
    cw_error error;
    bool done;
    WITHOUT_GIL(done = cw_play_step(turn->resource, parts + first, end - first, &error));
    return done || cw_py_refuse(&error, NULL);
}

static bool read_chords(PyObject *self, const char *const chords[], cw_input *input) {
    g_autoptr(cw_py_turn) turn = cw_py_turn_begin(self);
    cw_error error;
    for (int player = 0; turn && player < CW_MAX_PLAYERS; player++)
        if (*chords[player] &&
            !cw_play_chord(turn->resource, chords[player], &input->buttons[player], &error))
            return cw_py_refuse(&error, NULL);
    return turn;
}

static PyObject *step(PyObject *self, PyObject *arguments) {
    const char *chords[CW_MAX_PLAYERS];
    long long frames, held;
    cw_input hold = {0};
    if (!PyArg_ParseTuple(arguments, "ssLL:step", &chords[0], &chords[1], &frames, &held) ||
        !read_chords(self, chords, &hold))
        return NULL;
    if (frames < 1 || frames > CW_MAX_STEP_FRAMES || held < 1 || held > frames) {
        cw_error error = {.status = CW_BOUND_EXCEEDED};
        g_snprintf(error.message, sizeof error.message,
                   "A step takes 1 to %d frames and holds for 1 to all of them, not %lld and %lld.",
                   CW_MAX_STEP_FRAMES, frames, held);
        return cw_py_refuse(&error, NULL);
    }
    hold.frames = held;
    for (cw_input release = {.frames = frames - held}; hold.frames || release.frames;)
        if (PyErr_CheckSignals() != 0 || !run_part(self, &hold, &release))
            return NULL;
    Py_RETURN_NONE;
}

static PyObject *frame(PyObject *self, PyObject *Py_UNUSED(unused)) {
    g_autoptr(cw_py_turn) turn = cw_py_turn_begin(self);
    return turn ? PyLong_FromUnsignedLongLong(cw_play_frame(turn->resource)) : NULL;
}

PyObject *cw_py_copy_screen(const cw_play *play) {
    cw_error error;
    if (!cw_play_alive(play, &error))
        return cw_py_refuse(&error, NULL);
    cw_screen screen = cw_play_screen(play);
    PyObject *pixels = PyByteArray_FromStringAndSize(NULL, screen.width * screen.height * 3);
    if (pixels)
        cw_screen_convert(screen, screen.width, screen.height, 3,
                          (uint8_t *)PyByteArray_AsString(pixels));
    return Py_BuildValue("Nii", pixels, screen.height, screen.width);
}

static PyObject *screen(PyObject *self, PyObject *Py_UNUSED(unused)) {
    g_autoptr(cw_py_turn) turn = cw_py_turn_begin(self);
    return turn ? cw_py_copy_screen(turn->resource) : NULL;
}

/* (address, name, bytes) for each region. Only those of that name, or of RAM, have bytes. */
static PyObject *regions(PyObject *self, PyObject *arguments) {
    const char *name;
    g_autoptr(cw_py_turn) turn =
        PyArg_ParseTuple(arguments, "z:ram", &name) ? cw_py_turn_begin(self) : NULL;
    cw_error error;
    if (!turn || !cw_play_alive(turn->resource, &error))
        return cw_py_refuse(&error, NULL);
    int count;
    const cw_region *region = cw_play_regions(turn->resource, &count);
    g_autoptr(PyObject) list = PyList_New(count);
    for (int i = 0; list && i < count; i++, region++) {
        bool wanted = name ? strcmp(region->name, name) == 0 : region->kind == CW_REGION_RAM;
        PyObject *item =
            Py_BuildValue("Isy#", region->address, region->name, wanted ? region->data : NULL,
                          (Py_ssize_t)region->size * region->bank_count);
        if (!item || PyList_SetItem(list, i, item) != 0)
            return NULL;
    }
    return g_steal_pointer(&list);
}

static PyObject *read_fields(PyObject *self, PyObject *paths) {
    Py_ssize_t count = PyTuple_Size(paths);
    g_autoptr(cw_py_turn) turn = count >= 0 ? cw_py_turn_begin(self) : NULL;
    if (!turn)
        return NULL;
    g_autofree int *handles = g_new(int, count);
    g_autofree int64_t *values = g_new(int64_t, count);
    g_autofree bool *valid = g_new(bool, count);
    cw_error error;
    for (Py_ssize_t i = 0; i < count; i++) {
        const char *path;
        if (!PyArg_Parse(PyTuple_GetItem(paths, i), "s:fields", &path) ||
            (handles[i] = cw_play_field(turn->resource, path, &error)) < 0)
            return cw_py_refuse(&error, NULL);
    }
    if (!cw_play_read_fields(turn->resource, handles, count, values, valid, &error))
        return cw_py_refuse(&error, NULL);
    g_autoptr(PyObject) readings = PyDict_New();
    for (Py_ssize_t i = 0; readings && i < count; i++) {
        g_autoptr(PyObject) value = valid[i] ? PyLong_FromLongLong(values[i]) : Py_NewRef(Py_None);
        if (!value || PyDict_SetItem(readings, PyTuple_GetItem(paths, i), value) != 0)
            return NULL;
    }
    return g_steal_pointer(&readings);
}

static PyObject *snapshot(PyObject *self, PyObject *Py_UNUSED(unused)) {
    g_autoptr(cw_py_turn) turn = cw_py_turn_begin(self);
    return turn ? cw_py_take_snapshot(turn->resource) : NULL;
}

static PyObject *restore(PyObject *self, PyObject *object) {
    cw_snapshot *target;
    g_autoptr(cw_py_turn) turn = cw_py_snapshot(object, &target) ? cw_py_turn_begin(self) : NULL;
    if (!turn)
        return NULL;
    cw_error error;
    bool done;
    WITHOUT_GIL(done = cw_play_restore(turn->resource, target, &error));
    return done ? PyLong_FromUnsignedLongLong(cw_play_frame(turn->resource))
                : cw_py_refuse(&error, NULL);
}

static PyMethodDef methods[] = {
    {"close", cw_py_handle_close, METH_NOARGS, NULL},
    {"call", call, METH_VARARGS, NULL},
    {"step", step, METH_VARARGS, NULL},
    {"frame", frame, METH_NOARGS, NULL},
    {"screen", screen, METH_NOARGS, NULL},
    {"regions", regions, METH_VARARGS, NULL},
    {"read_fields", read_fields, METH_O, NULL},
    {"snapshot", snapshot, METH_NOARGS, NULL},
    {"restore", restore, METH_O, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, new_play},
    {Py_tp_dealloc, cw_py_handle_dealloc},
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec cw_py_play_spec = {"cartwright._native.Play", sizeof(cw_py_handle), .slots = slots};
