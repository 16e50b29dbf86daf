/* The module, and what its objects share: turns, closing and refusals. */
#include "runtime/python/native/native.h"

cw_py_handle *cw_py_handle_new(PyTypeObject *type, void (*close)(void *resource)) {
    cw_py_handle *handle = (cw_py_handle *)PyType_GenericAlloc(type, 0);
    if (!handle)
        return NULL;
    handle->close = close;
    if ((handle->lock = PyThread_allocate_lock()))
        return handle;
    Py_DECREF(handle);
    return (cw_py_handle *)PyErr_NoMemory();
}

static void close_resource(cw_py_handle *handle) {
    void *resource = g_steal_pointer(&handle->resource);
    if (resource)
        WITHOUT_GIL(handle->close(resource));
}

void cw_py_handle_dealloc(PyObject *self) {
    cw_py_handle *handle = (cw_py_handle *)self;
    PyTypeObject *type = Py_TYPE(self);
    close_resource(handle);
    if (handle->lock)
        PyThread_free_lock(handle->lock);
    PyObject_Free(self);
    Py_DECREF(type);
}

static cw_py_turn *await_turn(cw_py_handle *handle) {
    unsigned long thread = PyThread_get_thread_ident();
    if (handle->holder == thread) {
        PyErr_SetString(PyExc_RuntimeError,
                        "A signal handler cannot use the console whose call it interrupted.");
        return NULL;
    }
    if (!PyThread_acquire_lock(handle->lock, NOWAIT_LOCK))
        WITHOUT_GIL(PyThread_acquire_lock(handle->lock, WAIT_LOCK));
    handle->holder = thread;
    return handle;
}

cw_py_turn *cw_py_turn_begin(PyObject *handle) {
    cw_py_turn *turn = await_turn((cw_py_handle *)handle);
    if (!turn || turn->resource)
        return turn;
    cw_py_turn_end(turn);
    PyErr_SetString(PyExc_ValueError, "The console is closed.");
    return NULL;
}

void cw_py_turn_end(cw_py_turn *turn) {
    turn->holder = 0;
    PyThread_release_lock(turn->lock);
}

PyObject *cw_py_handle_close(PyObject *self, PyObject *Py_UNUSED(unused)) {
    g_autoptr(cw_py_turn) turn = await_turn((cw_py_handle *)self);
    if (!turn)
        return NULL;
    close_resource(turn);
    Py_RETURN_NONE;
}

PyObject *cw_py_refusal(const cw_error *error, const char *fields) {
    g_autoptr(PyObject) errors = PyImport_ImportModule("cartwright._errors");
    return errors ? PyObject_CallMethod(errors, "refusal", "sss", cw_status_code(error->status),
                                        error->message, fields ?: "{}")
                  : NULL;
}

PyObject *cw_py_refuse(const cw_error *error, const char *fields) {
    g_autoptr(PyObject) refusal = PyErr_Occurred() ? NULL : cw_py_refusal(error, fields);
    if (refusal)
        PyErr_SetObject((PyObject *)Py_TYPE(refusal), refusal);
    return NULL;
}

int cw_py_optional_bytes(PyObject *object, void *text) {
    return object == Py_None || PyArg_Parse(object, "y", text);
}

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **kept) {
    g_autoptr(PyObject) type = PyType_FromSpec(spec);
    if (kept)
        *kept = (PyTypeObject *)Py_XNewRef(type);
    return type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
}

/* Python finds the members of an enumeration by name, so that it holds none of their values. */
static bool add_names(PyObject *module, const char *name, PyObject *names) {
    g_autoptr(PyObject) owned = names;
    return PyModule_AddObjectRef(module, name, owned) == 0;
}

static bool add_enumerations(PyObject *module) {
    return add_names(module, "SPEEDS",
                     Py_BuildValue("{Oi si si si}", Py_None, CW_SPEED_DEFAULT, "reference",
                                   CW_SPEED_REFERENCE, "exact", CW_SPEED_EXACT, "turbo",
                                   CW_SPEED_TURBO)) &&
           add_names(module, "TERMS",
                     Py_BuildValue("{si si si si si}", "change", CW_TERM_CHANGE, "increase",
                                   CW_TERM_INCREASE, "decrease", CW_TERM_DECREASE, "record",
                                   CW_TERM_RECORD, "novelty", CW_TERM_NOVELTY)) &&
           add_names(module, "COMPARISONS",
                     Py_BuildValue("{si si si si si si}", "==", CW_EQUAL, "!=", CW_BELOW | CW_ABOVE,
                                   "<", CW_BELOW, "<=", CW_BELOW | CW_EQUAL, ">", CW_ABOVE,
                                   ">=", CW_ABOVE | CW_EQUAL)) &&
           add_names(module, "AUTORESETS",
                     Py_BuildValue("{si si si}", "NextStep", CW_AUTORESET_NEXT_STEP, "SameStep",
                                   CW_AUTORESET_SAME_STEP, "Disabled", CW_AUTORESET_DISABLED));
}

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "cartwright._native", .m_size = -1};
    g_autoptr(PyObject) module = PyModule_Create(&definition);
    bool made = module && add_type(module, &cw_py_snapshot_spec, &cw_py_snapshot_type) &&
                add_type(module, &cw_py_play_spec, NULL) &&
                add_type(module, &cw_py_batch_spec, NULL) && add_enumerations(module) &&
                PyModule_AddStringConstant(module, "VERSION", cw_version()) == 0;
    return made ? g_steal_pointer(&module) : NULL;
}
