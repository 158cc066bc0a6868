/* What xd knows of the machine and of this process's calls, as Python's dicts and lists. */
#include "lib/python/extension.h"

#include <xd/unstable/summary.h>

static PyObject *tier_dict(const xd_tier_caps_t *tier) {
    return Py_BuildValue("{sN ss}", "usable", PyBool_FromLong(tier->usable), "reason",
                         tier->reason);
}

static PyObject *device_dict(const xd_device_caps_t *device) {
    return Py_BuildValue("{sN sN si si ss ss ss}", "usable", PyBool_FromLong(device->usable),
                         "software", PyBool_FromLong(device->software), "index", device->index,
                         "count", device->count, "name", device->name, "driver", device->driver,
                         "reason", device->reason);
}

static PyObject *capabilities(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    PyThreadState *thread = PyEval_SaveThread();
    const xd_caps_t *caps = xd_caps();
    PyEval_RestoreThread(thread);
    const char *isa = xd_isa();
    if (!isa)
        return xd_python_fail(XD_ERROR_UNAVAILABLE);
    return Py_BuildValue(
        "{ss si ss s{sN sN} s{sN sN sN sN sN sN sN sN sN}}", "isa", isa, "threads",
        xd_get_num_threads(), "threads_source", xd_num_threads_source(), "devices", "cuda",
        device_dict(&caps->cuda), "vulkan", device_dict(&caps->vulkan), "tiers", "llvm",
        tier_dict(&caps->llvm), "cublas", tier_dict(&caps->cublas), "cuda-f64",
        tier_dict(&caps->cuda_f64), "cuda-f32", tier_dict(&caps->cuda_f32), "cuda-wmma",
        tier_dict(&caps->cuda_wmma), "vulkan-f64", tier_dict(&caps->vulkan_f64), "vulkan-df64",
        tier_dict(&caps->vulkan_df64), "vulkan-f32", tier_dict(&caps->vulkan_f32), "vulkan-coopmat",
        tier_dict(&caps->vulkan_coopmat));
}

/* Takes over the reference to a figure, and returns None in its place unless uses are counted. */
static PyObject *if_counted(const xd_summary_t *summary, PyObject *figure) {
    if (summary->counted || !figure)
        return figure;
    Py_DECREF(figure);
    return Py_NewRef(Py_None);
}

static PyObject *row_dict(const xd_summary_t *summary, const xd_summary_row_t *row) {
    return Py_BuildValue("{ss ss sd sN sN sN sN}", "problem", row->problem, "tier", row->tier,
                         "compile_ms", row->compile_ms, "calls",
                         if_counted(summary, PyLong_FromUnsignedLongLong(row->calls)), "flops",
                         if_counted(summary, PyFloat_FromDouble(row->flops)), "time_ms",
                         if_counted(summary, PyFloat_FromDouble(row->time_ms)), "saved_ms",
                         if_counted(summary, PyFloat_FromDouble(row->saved_ms)));
}

static PyObject *summary(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    PyThreadState *thread = PyEval_SaveThread();
    xd_summary_t *taken = xd_summary(NULL);
    PyEval_RestoreThread(thread);
    if (!taken)
        return PyErr_NoMemory();
    PyObject *list = PyList_New((Py_ssize_t)taken->count);
    for (size_t i = 0; list && i < taken->count; i++) {
        PyObject *row = row_dict(taken, &taken->rows[i]);
        if (!row || PyList_SetItem(list, (Py_ssize_t)i, row) < 0)
            Py_CLEAR(list);
    }
    free(taken);
    return list;
}

static PyObject *wait_for_kernels(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    PyThreadState *thread = PyEval_SaveThread();
    xd_registry_wait(NULL);
    PyEval_RestoreThread(thread);
    return Py_NewRef(Py_None);
}

static PyObject *last_tier(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    return PyUnicode_FromString(xd_last_tier());
}

static PyObject *get_num_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    return PyLong_FromLong(xd_get_num_threads());
}

static PyObject *set_num_threads(PyObject *Py_UNUSED(module), PyObject *args) {
    int count;
    if (!PyArg_ParseTuple(args, "i:set_num_threads", &count))
        return NULL;
    const xd_status_t status = xd_set_num_threads(count);
    return status == XD_OK ? Py_NewRef(Py_None) : xd_python_fail(status);
}

PyMethodDef xd_query_methods[] = {
    {"capabilities", capabilities, METH_NOARGS, NULL},
    {"summary", summary, METH_NOARGS, NULL},
    {"wait", wait_for_kernels, METH_NOARGS, "Wait until every hot shape has its final kernel."},
    {"last_tier", last_tier, METH_NOARGS, "The tier of this thread's latest product or stack."},
    {"get_num_threads", get_num_threads, METH_NOARGS, "The most threads that a call would use."},
    {"set_num_threads", set_num_threads, METH_VARARGS,
     "Set the number of threads for the process, from 1 to 1024. 0 restores the default."},
    {NULL, NULL, 0, NULL}};
