/* cartwright.Snapshot, which never changes once it is made. */
#include "runtime/python/native/native.h"

typedef struct snapshot_object {
    PyObject ob_base;
    cw_snapshot *snapshot;
} snapshot_object;

PyTypeObject *cw_py_snapshot_type;

/* The last one freed, whose memory the next one takes without page faults. The GIL guards it. */
static cw_snapshot *spare;

static PyObject *wrap(cw_snapshot *snapshot) {
    snapshot_object *self = (snapshot_object *)PyType_GenericAlloc(cw_py_snapshot_type, 0);
    if (self)
        self->snapshot = snapshot;
    else
        cw_snapshot_free(snapshot);
    return (PyObject *)self;
}

PyObject *cw_py_take_snapshot(cw_play *play) {
    cw_snapshot *snapshot = g_steal_pointer(&spare) ?: cw_snapshot_new();
    cw_error error;
    bool taken;
    WITHOUT_GIL(taken = cw_play_snapshot(play, snapshot, &error));
    if (taken)
        return wrap(snapshot);
    cw_snapshot_free(snapshot);
    return cw_py_refuse(&error, NULL);
}

int cw_py_snapshot(PyObject *object, void *snapshot) {
    if (!PyObject_TypeCheck(object, cw_py_snapshot_type)) {
        PyErr_Format(PyExc_TypeError, "Expected a cartwright.Snapshot, not %S.", Py_TYPE(object));
        return false;
    }
    *(cw_snapshot **)snapshot = ((snapshot_object *)object)->snapshot;
    return true;
}

static PyObject *from_bytes(PyTypeObject *Py_UNUSED(type), PyObject *arguments,
                            PyObject *keywords) {
    Py_buffer data;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "y*:Snapshot", (char *[]){"data", NULL},
                                     &data))
        return NULL;
    cw_error error;
    cw_snapshot *snapshot = cw_snapshot_from_bytes(data.buf, data.len, &error);
    PyBuffer_Release(&data);
    return snapshot ? wrap(snapshot) : cw_py_refuse(&error, NULL);
}

static PyObject *to_bytes(PyObject *self, PyObject *Py_UNUSED(unused)) {
    size_t size;
    const uint8_t *bytes = cw_snapshot_bytes(((snapshot_object *)self)->snapshot, &size);
    return PyBytes_FromStringAndSize((const char *)bytes, (Py_ssize_t)size);
}

static PyObject *reduce(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return Py_BuildValue("O(N)", cw_py_snapshot_type, to_bytes(self, NULL));
}

static void dealloc(PyObject *self) {
    cw_snapshot_free(spare);
    spare = ((snapshot_object *)self)->snapshot;
    PyObject_Free(self);
    Py_DECREF(cw_py_snapshot_type);
}

static PyMethodDef methods[] = {
    {"__bytes__", to_bytes, METH_NOARGS, NULL},
    {"__reduce__", reduce, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "A console's whole state. It pickles, and Snapshot(bytes(snapshot)) copies it."},
    {Py_tp_new, from_bytes},
    {Py_tp_dealloc, dealloc},
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec cw_py_snapshot_spec = {"cartwright.Snapshot", sizeof(snapshot_object), .slots = slots};
