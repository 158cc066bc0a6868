/* What the sources of the extension module xd._xd share. They use libxd's exported functions alone.
 */
#ifndef XD_LIB_PYTHON_EXTENSION_H
#define XD_LIB_PYTHON_EXTENSION_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL xd_numpy_array_api
#define PY_UFUNC_UNIQUE_SYMBOL xd_numpy_ufunc_api
#ifndef XD_IMPORTS_NUMPY /* module.c owns NumPy's tables of functions */
#define NO_IMPORT_ARRAY
#define NO_IMPORT_UFUNC
#endif
#include <numpy/arrayobject.h>
#include <numpy/ufuncobject.h>

#include <fenv.h>
#include <stdbool.h>
#include <xd/xd.h>

/* The floating-point exceptions that NumPy reports after a loop. */
enum { XD_NOTICED_EXCEPTIONS = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW };

/* Sets a Python exception for a status other than XD_OK, with xd_last_error as its message. The
 * caller may or may not hold the GIL. Returns NULL. */
PyObject *xd_python_fail(xd_status_t status);

/* Sets numpy.linalg.LinAlgError, with or without the GIL. */
void xd_python_fail_in_linalg(const char *message);

/* Whether xd multiplies NumPy's type `number`. If so, it sets `type`. */
bool xd_python_datatype(int number, xd_data_t *type);

/* Inner loops of generalised ufuncs, which may run without the GIL. They report an error by setting
 * an exception.
 *
 * matmul.c has (n?,k),(k,m?)->(n?,m?), whose `data` points to an xd_data_t. linalg.c has
 * (m,m),(m,n)->(m,n) for solve and (m,m)->(m,m) for the others, whose `data` points to F64 or F32.
 */
void xd_matmul_loop(char **args, const npy_intp *sizes, const npy_intp *steps, void *data);
void xd_solve_loop(char **args, const npy_intp *sizes, const npy_intp *steps, void *data);
void xd_inv_loop(char **args, const npy_intp *sizes, const npy_intp *steps, void *data);
void xd_cholesky_loop(char **args, const npy_intp *sizes, const npy_intp *steps, void *data);

/* In shortcut.c: makes the ufunc xd.matmul go straight to its loop for two small matrices. */
void xd_add_shortcut(PyUFuncObject *matmul);

/* The module's functions, from bound.c and queries.c. xd/_xd.pyi has their contracts. */
extern PyMethodDef xd_bound_methods[], xd_query_methods[];

#endif
