/* What linking the stand-in changes in a program. */
#include <libxs/libxs_gemm.h>
#include <xd/unstable/libxs.h>

/* The program's BLAS, if it has one. */
__attribute__((weak)) void dgemm_(void), sgemm_(void);

/* It runs before the program's own constructors, which might use xd. */
__attribute__((constructor(101))) void xd_libxs_start(void) {
    xd_accept_libxs_settings();
    xd_gemm_backend_offer(&(xd_gemm_backend_t){.dgemm_blas = (xd_gemm_dblas_t)dgemm_,
                                               .sgemm_blas = (xd_gemm_sblas_t)sgemm_});
}

/* With LIBXS, CP2K and DBCSR link with --wrap=_gfortran_runtime_warning_at to silence gfortran's
 * warnings of array temporaries, and expect the library to have the wrapper. This one is weak, and
 * so gives way to a real LIBXS's. */
XD_API __attribute__((weak)) void
xd_libxs_ignore_warning(void) __asm__("__wrap__gfortran_runtime_warning_at");
void xd_libxs_ignore_warning(void) {
}
