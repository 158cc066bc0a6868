/* Bound operands, in capsules, for xd.Operator. NumPy's matrices are row-major, so xd computes the
 * transposed product, in which the operands have changed sides. */
#include "lib/python/extension.h"

static const char capsule_name[] = "xd.bound";

typedef struct {
    xd_gemm_packed_t *packed;
    int type_number;
    npy_intp other_size, result_size; /* the elements of one item */
} bound_t;

static void release(PyObject *capsule) {
    bound_t *bound = PyCapsule_GetPointer(capsule, capsule_name);
    xd_gemm_release_packed(bound->packed);
    PyMem_Free(bound);
}

static xd_gemm_packed_t *bind_matrix(xd_data_t type, const void *matrix, int rows, int columns,
                                     bool on_left, int width) {
    const int m = on_left ? width : columns, n = on_left ? rows : width,
              k = on_left ? columns : rows;
    const xd_gemm_desc_t desc = {.size = sizeof desc,
                                 .shape = {type, 'N', 'N', m, n, k, m, k, m, .alpha = 1},
                                 .accuracy = XD_ACCURACY_FULL};
    xd_gemm_config_t config;
    if (!xd_gemm_dispatch_desc_cpy(&config, &desc, NULL))
        return NULL;
    return on_left ? xd_gemm_bind_b(&config, matrix) : xd_gemm_bind_a(&config, matrix);
}

static PyObject *bind_operand(PyObject *Py_UNUSED(module), PyObject *args) {
    PyArrayObject *matrix;
    int on_left, width;
    xd_data_t type;
    if (!PyArg_ParseTuple(args, "O!pi", &PyArray_Type, &matrix, &on_left, &width))
        return NULL;
    if (PyArray_NDIM(matrix) != 2 || !PyArray_ISCARRAY_RO(matrix) ||
        !xd_python_datatype(PyArray_TYPE(matrix), &type) || PyArray_SIZE(matrix) > INT_MAX)
        return PyErr_Format(PyExc_ValueError, "xd binds contiguous real or complex matrices of "
                                              "fewer than 2**31 elements");
    const int rows = (int)PyArray_DIM(matrix, 0), columns = (int)PyArray_DIM(matrix, 1);
    bound_t *bound = PyMem_Malloc(sizeof *bound);
    if (!bound)
        return PyErr_NoMemory();
    PyThreadState *thread = PyEval_SaveThread();
    *bound = (bound_t){bind_matrix(type, PyArray_DATA(matrix), rows, columns, on_left, width),
                       PyArray_TYPE(matrix), (npy_intp)width * (on_left ? columns : rows),
                       (npy_intp)width * (on_left ? rows : columns)};
    PyEval_RestoreThread(thread);
    PyObject *capsule = bound->packed ? PyCapsule_New(bound, capsule_name, release)
                                      : xd_python_fail(XD_ERROR_UNAVAILABLE);
    if (!capsule) {
        xd_gemm_release_packed(bound->packed);
        PyMem_Free(bound);
    }
    return capsule;
}

static PyObject *apply(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule;
    PyArrayObject *other, *result;
    if (!PyArg_ParseTuple(args, "OO!O!", &capsule, &PyArray_Type, &other, &PyArray_Type, &result))
        return NULL;
    const bound_t *bound = PyCapsule_GetPointer(capsule, capsule_name);
    if (!bound)
        return NULL;
    const npy_intp count = PyArray_SIZE(other) / bound->other_size;
    if (!PyArray_ISCARRAY_RO(other) || !PyArray_ISCARRAY(result) ||
        PyArray_TYPE(other) != bound->type_number || PyArray_TYPE(result) != bound->type_number ||
        PyArray_SIZE(result) / bound->result_size != count)
        return PyErr_Format(PyExc_ValueError, "the arrays do not suit the bound matrix");
    PyThreadState *thread = PyEval_SaveThread();
    const xd_status_t status =
        xd_gemm_strided_packed(bound->packed, PyArray_DATA(other), bound->other_size,
                               PyArray_DATA(result), bound->result_size, count);
    PyEval_RestoreThread(thread);
    return status == XD_OK ? Py_NewRef(Py_None) : xd_python_fail(status);
}

PyMethodDef xd_bound_methods[] = {{"bind", bind_operand, METH_VARARGS, NULL},
                                  {"apply", apply, METH_VARARGS, NULL},
                                  {NULL, NULL, 0, NULL}};
