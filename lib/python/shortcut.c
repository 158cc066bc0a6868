/* A shortcut in xd.matmul for two small matrices. Setting up a ufunc's iterator takes several times
 * as long as their product. */
#include "lib/python/extension.h"

/* The product is so short that keeping the GIL does no harm. */
enum { MAX_SIZE = 32 };

static vectorcallfunc general_call;

static bool is_small_matrix(PyObject *object) {
    PyArrayObject *x = (PyArrayObject *)object;
    return PyArray_CheckExact(object) && PyArray_NDIM(x) == 2 && PyArray_ISBEHAVED_RO(x) &&
           PyArray_DIM(x, 0) <= MAX_SIZE && PyArray_DIM(x, 1) <= MAX_SIZE;
}

static PyObject *call(PyObject *ufunc, PyObject *const *args, size_t count, PyObject *keywords) {
    if (keywords || PyVectorcall_NARGS(count) != 2 || !is_small_matrix(args[0]) ||
        !is_small_matrix(args[1]))
        return general_call(ufunc, args, count, keywords);
    PyArrayObject *a = (PyArrayObject *)args[0], *b = (PyArrayObject *)args[1];
    xd_data_t type;
    if (PyArray_TYPE(a) != PyArray_TYPE(b) || !xd_python_datatype(PyArray_TYPE(a), &type) ||
        PyArray_DIM(a, 1) != PyArray_DIM(b, 0) || fetestexcept(XD_NOTICED_EXCEPTIONS))
        return general_call(ufunc, args, count, keywords);
    npy_intp shape[] = {PyArray_DIM(a, 0), PyArray_DIM(b, 1)};
    PyArrayObject *c = (PyArrayObject *)PyArray_SimpleNew(2, shape, PyArray_TYPE(a));
    if (!c)
        return NULL;
    const npy_intp *x = PyArray_STRIDES(a), *y = PyArray_STRIDES(b), *z = PyArray_STRIDES(c);
    xd_matmul_loop((char *[]){PyArray_BYTES(a), PyArray_BYTES(b), PyArray_BYTES(c)},
                   (npy_intp[]){1, shape[0], PyArray_DIM(a, 1), shape[1]},
                   (npy_intp[]){0, 0, 0, x[0], x[1], y[0], y[1], z[0], z[1]}, &type);
    if (!PyErr_Occurred() && !fetestexcept(XD_NOTICED_EXCEPTIONS))
        return (PyObject *)c;
    Py_DECREF(c);
    /* Only NumPy knows what numpy.errstate asks for, so it repeats a product that raised a flag. */
    return PyErr_Occurred() ? NULL : general_call(ufunc, args, count, keywords);
}

void xd_add_shortcut(PyUFuncObject *matmul) {
    general_call = matmul->vectorcall;
    matmul->vectorcall = call;
}
