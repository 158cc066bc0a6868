/* Makes the module xd._xd and its ufuncs, and turns xd's errors into exceptions. */
#define XD_IMPORTS_NUMPY
#include "lib/python/extension.h"

static PyObject *linalg_error;

/* The `data` of the loops. Each datatype lies at its own value. */
static xd_data_t datatypes[] = {XD_DATATYPE_F64, XD_DATATYPE_F32, XD_DATATYPE_C64, XD_DATATYPE_C32};

static void set_exception(PyObject *type, const char *message) {
    const PyGILState_STATE state = PyGILState_Ensure();
    if (!PyErr_Occurred())
        PyErr_SetString(type, message);
    PyGILState_Release(state);
}

PyObject *xd_python_fail(xd_status_t status) {
    if (status == XD_ERROR_MEMORY)
        set_exception(PyExc_MemoryError, "xd is out of memory for a working copy");
    else
        set_exception(status == XD_ERROR_ARGUMENT ? PyExc_ValueError : PyExc_RuntimeError,
                      xd_last_error());
    return NULL;
}

void xd_python_fail_in_linalg(const char *message) {
    set_exception(linalg_error, message);
}

bool xd_python_datatype(int number, xd_data_t *type) {
    switch (number) {
    case NPY_DOUBLE: *type = XD_DATATYPE_F64; return true;
    case NPY_FLOAT: *type = XD_DATATYPE_F32; return true;
    case NPY_CDOUBLE: *type = XD_DATATYPE_C64; return true;
    case NPY_CFLOAT: *type = XD_DATATYPE_C32; return true;
    default: return false;
    }
}

/* Adds a ufunc of one output to the module, and takes over the reference. `model` is numpy.matmul,
 * whose flags make NumPy copy an output that is also an input. */
static bool add_ufunc(PyObject *module, PyObject *object, const PyUFuncObject *model) {
    if (!object)
        return false;
    PyUFuncObject *ufunc = (PyUFuncObject *)object;
    ufunc->op_flags[ufunc->nin] = model->op_flags[model->nin];
    const bool added = PyModule_AddObjectRef(module, ufunc->name, object) == 0;
    Py_DECREF(object);
    return added;
}

/* It has the types of `model` and its rule of promotion, and its loops for the types that xd lacks.
 * NumPy keeps pointers to the tables. */
static PyObject *make_matmul(const PyUFuncObject *model) {
    enum { MAX_LOOPS = 64 };
    static PyUFuncGenericFunction loops[MAX_LOOPS];
    static void *data[MAX_LOOPS];
    if (model->ntypes < 1 || model->ntypes > MAX_LOOPS || !model->functions)
        return PyErr_Format(PyExc_ImportError, "xd does not know this NumPy's matmul");
    for (int i = 0; i < model->ntypes; i++) {
        xd_data_t type;
        const bool ours = xd_python_datatype(model->types[i * model->nargs], &type);
        loops[i] = ours ? xd_matmul_loop : model->functions[i];
        data[i] = ours ? &datatypes[type] : model->data ? model->data[i] : NULL;
    }
    PyObject *ufunc = PyUFunc_FromFuncAndDataAndSignature(
        loops, data, (char *)model->types, model->ntypes, 2, 1, PyUFunc_None, "matmul",
        "The matrix product of two arrays or stacks, as numpy.matmul gives it.", 0,
        model->core_signature);
    if (!ufunc)
        return NULL;
    ((PyUFuncObject *)ufunc)->type_resolver = model->type_resolver;
    xd_add_shortcut((PyUFuncObject *)ufunc);
    return ufunc;
}

static bool add_linalg(PyObject *module, const PyUFuncObject *model) {
    static char unary[] = {NPY_FLOAT, NPY_FLOAT, NPY_DOUBLE, NPY_DOUBLE},
                binary[] = {NPY_FLOAT, NPY_FLOAT, NPY_FLOAT, NPY_DOUBLE, NPY_DOUBLE, NPY_DOUBLE};
    static void *data[] = {&datatypes[XD_DATATYPE_F32], &datatypes[XD_DATATYPE_F64]};
    static struct {
        const char *name, *signature;
        int inputs;
        PyUFuncGenericFunction loops[2];
    } rows[] = {{"solve", "(m,m),(m,n)->(m,n)", 2, {xd_solve_loop, xd_solve_loop}},
                {"inv", "(m,m)->(m,m)", 1, {xd_inv_loop, xd_inv_loop}},
                {"cholesky", "(m,m)->(m,m)", 1, {xd_cholesky_loop, xd_cholesky_loop}}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        PyObject *ufunc = PyUFunc_FromFuncAndDataAndSignature(
            rows[i].loops, data, rows[i].inputs == 2 ? binary : unary, 2, rows[i].inputs, 1,
            PyUFunc_None, rows[i].name, NULL, 0, rows[i].signature);
        if (!add_ufunc(module, ufunc, model))
            return false;
    }
    return true;
}

static PyObject *import_from(const char *module_name, const char *name) {
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *object = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return object;
}

/* The references to numpy.matmul and LinAlgError are kept for the life of the process. */
static bool fill_module(PyObject *module) {
    linalg_error = import_from("numpy.linalg", "LinAlgError");
    PyObject *matmul = linalg_error ? import_from("numpy", "matmul") : NULL;
    if (!matmul)
        return false;
    if (!PyObject_TypeCheck(matmul, &PyUFunc_Type)) {
        PyErr_SetString(PyExc_ImportError, "numpy.matmul has been replaced: import xd before that");
        return false;
    }
    const PyUFuncObject *model = (const PyUFuncObject *)matmul;
    return add_ufunc(module, make_matmul(model), model) && add_linalg(module, model) &&
           PyModule_AddFunctions(module, xd_bound_methods) == 0 &&
           PyModule_AddFunctions(module, xd_query_methods) == 0 &&
           PyModule_AddStringConstant(module, "version", xd_version()) == 0;
}

PyMODINIT_FUNC PyInit__xd(void);
PyMODINIT_FUNC PyInit__xd(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "xd._xd", .m_size = -1};
    if (_import_array() < 0 || _import_umath() < 0)
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill_module(module))
        Py_CLEAR(module);
    return module;
}
