/* cartwright._native: the public C API as Python objects. cartwright/_native.pyi declares it.
 * A function here that fails has set a Python exception. */
#ifndef CW_PYTHON_NATIVE_H
#define CW_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "cartwright_batch.h"

#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PyObject, Py_DecRef)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_rom, cw_rom_close)

/* Runs a statement with the GIL released. */
#define WITHOUT_GIL(...)                                                                           \
    do {                                                                                           \
        PyThreadState *suspended = PyEval_SaveThread();                                            \
        __VA_ARGS__;                                                                               \
        PyEval_RestoreThread(suspended);                                                           \
    } while (0)

/* ---- module.c ---- */

/* The head of an object that owns a cw_play or a cw_batch. Python threads take turns with it. */
typedef struct cw_py_handle {
    PyObject ob_base;
    void *resource; /* NULL once it is closed */
    void (*close)(void *resource);
    PyThread_type_lock lock;
    unsigned long holder;
} cw_py_handle;

cw_py_handle *cw_py_handle_new(PyTypeObject *type, void (*close)(void *resource));
void cw_py_handle_dealloc(PyObject *self);
PyObject *cw_py_handle_close(PyObject *self, PyObject *unused);

/* The calling thread's turn with an open handle, or NULL. It ends with its g_autoptr. */
typedef cw_py_handle cw_py_turn;
cw_py_turn *cw_py_turn_begin(PyObject *handle);
void cw_py_turn_end(cw_py_turn *turn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_py_turn, cw_py_turn_end)

/* A new Refusal. `fields` is JSON, or NULL. */
PyObject *cw_py_refusal(const cw_error *error, const char *fields);
/* Raises that, unless an exception such as KeyboardInterrupt is set already. Returns NULL. */
PyObject *cw_py_refuse(const cw_error *error, const char *fields);

/* An "O&" converter from bytes or None to a borrowed const char *. */
int cw_py_optional_bytes(PyObject *object, void *text);

/* ---- snapshot.c ---- */

extern PyType_Spec cw_py_snapshot_spec;
extern PyTypeObject *cw_py_snapshot_type;

PyObject *cw_py_take_snapshot(cw_play *play);
/* An "O&" converter from a Snapshot to a borrowed cw_snapshot *. */
int cw_py_snapshot(PyObject *object, void *snapshot);

/* ---- play.c ---- */

extern PyType_Spec cw_py_play_spec;

/* An "O&" converter from a tuple to cw_play_options, which borrow from it. */
int cw_py_play_options(PyObject *tuple, void *out);
/* A new (bytearray, height, width). */
PyObject *cw_py_copy_screen(const cw_play *play);

/* ---- batch.c and batch_options.c ---- */

extern PyType_Spec cw_py_batch_spec;

/* The options borrow from the arguments, and from blocks that are added to `blocks`. */
bool cw_py_batch_options(PyObject *arguments, PyObject *keywords, const char **rom,
                         cw_batch_options *options, GPtrArray *blocks);

#endif
