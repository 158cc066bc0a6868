/* libxdxsmm: LIBXSMM's functions for a fixed sparse matrix, on xd's bound operands. It has the six
 * that PyFR looks up; docs/operators.md describes them. Programs take their prototypes from
 * LIBXSMM's own header, and those here mirror its binary interface. */
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <xd/packed.h>

enum { XSMM_F64, XSMM_F32 };

typedef unsigned long long tick_t;

XD_API void libxsmm_init(void);
XD_API void libxsmm_finalize(void);
XD_API tick_t libxsmm_timer_tick(void);
XD_API xd_gemm_packed_t *libxsmm_fsspmdm_create(int datatype, int m, int n, int k, int lda, int ldb,
                                                int ldc, const void *alpha, const void *beta,
                                                const void *a, int c_is_nt, tick_t (*timer)(void));
XD_API void libxsmm_fsspmdm_execute(const xd_gemm_packed_t *handle, const void *b, void *c);
XD_API void libxsmm_fsspmdm_destroy(xd_gemm_packed_t *handle);

/* xd starts by itself, and a handle may still be destroyed after libxsmm_finalize. So these two
 * have nothing to do. */
void libxsmm_init(void) {
}

void libxsmm_finalize(void) {
}

tick_t libxsmm_timer_tick(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (tick_t)now.tv_sec * 1000000000 + (tick_t)now.tv_nsec;
}

/* C = alpha A B + beta C with row-major matrices is C' = alpha B' A' + beta C' with column-major
 * ones, so the fixed matrix is xd's B. As in LIBXSMM, a NULL beta is 1. xd times its kernels by its
 * own clock. */
xd_gemm_packed_t *libxsmm_fsspmdm_create(int datatype, int m, int n, int k, int lda, int ldb,
                                         int ldc, const void *alpha, const void *beta,
                                         const void *a, int c_is_nt, tick_t (*timer)(void)) {
    (void)timer;
    if (datatype != XSMM_F64 && datatype != XSMM_F32)
        return NULL;
    const bool wide = datatype == XSMM_F64;
    static const double one_f64 = 1;
    static const float one_f32 = 1;
    const void *one = wide ? (const void *)&one_f64 : &one_f32;
    xd_gemm_config_t config;
    if (!xd_gemm_dispatch_cpy(&config, wide ? XD_DATATYPE_F64 : XD_DATATYPE_F32, 'N', 'N', n, m, k,
                              ldb, lda, ldc, alpha, beta ? beta : one, NULL))
        return NULL;
    config.flags |= c_is_nt ? XD_GEMM_FLAG_STREAM : 0;
    return xd_gemm_bind_b(&config, a);
}

/* It has no status to return, and silence would leave the program with a C that was never computed.
 */
void libxsmm_fsspmdm_execute(const xd_gemm_packed_t *handle, const void *b, void *c) {
    if (xd_gemm_call_packed(handle, b, c) != XD_OK)
        fprintf(stderr, "XD ERROR: libxsmm_fsspmdm_execute: %s\n", xd_last_error());
}

void libxsmm_fsspmdm_destroy(xd_gemm_packed_t *handle) {
    xd_gemm_release_packed(handle);
}
