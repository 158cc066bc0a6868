/* Reports errors to xerbla or cblas_xerbla, which belong to the program or to another BLAS. The
 * drop-in defines neither, since under LD_PRELOAD its own would displace them. */
#include "lib/blas/calls.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef void handler_fn(const char *name, const int *place, size_t length);

__attribute__((weak)) handler_fn xerbla_, xerbla_64_;
/* `place` travels in a register, and so also suits a handler that takes an int. */
__attribute__((weak)) void cblas_xerbla(int64_t place, const char *name, const char *format, ...);

/* These are non-NULL if the process has MKL or OpenBLAS. mkl_set_xerbla returns the handler that it
 * replaces. */
__attribute__((weak)) handler_fn *mkl_set_xerbla(handler_fn *handler);
__attribute__((weak)) void openblas_get_config(void);

/* While this is set, the reference's handlers undo the exchange of a row-major call's arguments. */
extern int RowMajorStrg __attribute__((weak));

/* xd_process_function looks this symbol up to tell the drop-in's routines from another BLAS's. */
__attribute__((visibility("default"))) extern const char xd_blas_mark;
const char xd_blas_mark = 0;

/* In MKL and OpenBLAS, CBLAS routines report to xerbla. MKL's cblas_xerbla takes other arguments,
 * and that of OpenBLAS, which OpenBLAS itself never calls, ends the process. */
static bool uses_cblas_xerbla(void) {
    return cblas_xerbla && !mkl_set_xerbla && !openblas_get_config;
}

static void print_mistake(const char *name, const int *place, size_t length) {
    fprintf(stderr, "XD ERROR: argument %d of %.*s has an illegal value\n", *place, (int)length,
            name);
}

/* Whether a function lies in one of MKL's libraries. The file's name is not enough, since MKL's
 * interface library may be installed as libblas. */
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
 * called from outside MKL, and ignores a handler that the program has set with mkl_set_xerbla. The
 * program's handler can be read only by replacing it for a moment. */
static handler_fn *find_xerbla(void) {
    if (!xerbla_ || !mkl_set_xerbla || !belongs_to_mkl(xerbla_))
        return xerbla_;
    handler_fn *set = mkl_set_xerbla(print_mistake);
    mkl_set_xerbla(set);
    return set && set != print_mistake && !belongs_to_mkl(set) ? set : NULL;
}

static bool tell_handler(xd_callee_t routine, int place, int reference_place) {
    const bool suffixed = routine.wide && xerbla_64_ && !belongs_to_mkl(xerbla_64_);
    if (routine.layout && !suffixed && uses_cblas_xerbla()) {
        cblas_xerbla(&RowMajorStrg && RowMajorStrg ? reference_place : place, routine.name, "");
        return true;
    }
    /* The handler of a routine with 64-bit integers reads 64 bits. */
    const int64_t wide_place = place;
    handler_fn *handler = suffixed ? xerbla_64_ : find_xerbla();
    if (handler)
        handler(routine.name, routine.wide ? (const void *)&wide_place : &place,
                strlen(routine.name));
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
