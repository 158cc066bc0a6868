/* The handlers are the program's, or another BLAS's. The drop-in exports none, which under
 * LD_PRELOAD would displace them. */
#include "lib/blas/calls.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef void handler_fn(const char *name, const int *place, size_t length);

__attribute__((weak)) handler_fn xerbla_;
__attribute__((weak)) void cblas_xerbla(int place, const char *name, const char *format, ...);

/* These show that the process has MKL or OpenBLAS. The first returns the handler that it replaces.
 */
__attribute__((weak)) handler_fn *mkl_set_xerbla(handler_fn *handler);
__attribute__((weak)) void openblas_get_config(void);

/* While this is set, the reference's handlers undo the exchange of a row-major call's arguments. */
extern int RowMajorStrg __attribute__((weak));

/* By this, libxd knows the drop-in's routines from those of another BLAS. */
__attribute__((visibility("default"))) extern const char xd_blas_mark;
const char xd_blas_mark = 0;

/* The CBLAS of those two reports to xerbla. MKL's cblas_xerbla takes other arguments, and
 * OpenBLAS's, which it never calls itself, ends the process. */
static bool uses_cblas_xerbla(void) {
    return cblas_xerbla && !mkl_set_xerbla && !openblas_get_config;
}

static void print_mistake(const char *name, const int *place, size_t length) {
    fprintf(stderr, "XD ERROR: argument %d of %.*s has an illegal value\n", *place, (int)length,
            name);
}

/* Whether a function lies in one of MKL's libraries. The one with its interface may go by the name
 * libblas. */
static bool belongs_to_mkl(handler_fn *function) {
    void *address;
    memcpy((void *)&address, (const void *)&function, sizeof address);
    Dl_info home, other;
    if (!dladdr(address, &home))
        return false;
    void *library = dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    const bool found = library && dladdr(dlsym(library, "mkl_set_xerbla"), &other) &&
                       other.dli_fbase == home.dli_fbase;
    if (library)
        dlclose(library);
    return found || strstr(home.dli_fname, "/libmkl_");
}

/* The handler for Fortran's routines, or NULL. MKL's own xerbla reports "INTERNAL ERROR" when it is
 * called from outside, and ignores a handler that the program has set with mkl_set_xerbla. That one
 * can be read only by replacing it for a moment. */
static handler_fn *find_xerbla(void) {
    if (!xerbla_ || !mkl_set_xerbla || !belongs_to_mkl(xerbla_))
        return xerbla_;
    handler_fn *set = mkl_set_xerbla(print_mistake);
    mkl_set_xerbla(set);
    return set && set != print_mistake && !belongs_to_mkl(set) ? set : NULL;
}

static bool tell_handler(xd_callee_t routine, int place, int reference_place) {
    if (routine.layout && uses_cblas_xerbla()) {
        cblas_xerbla(&RowMajorStrg && RowMajorStrg ? reference_place : place, routine.name, "");
        return true;
    }
    handler_fn *handler = find_xerbla();
    if (handler)
        handler(routine.name, &place, strlen(routine.name));
    return handler != NULL;
}

void xd_blas_reject(xd_callee_t routine, int place, int reference_place) {
    if (!tell_handler(routine, place, reference_place))
        print_mistake(routine.name, &place, strlen(routine.name));
}

void xd_blas_fail(xd_callee_t routine) {
    fprintf(stderr, "XD ERROR: %s: %s\n", routine.name, xd_last_error());
    tell_handler(routine, 0, 0);
}
