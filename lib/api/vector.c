/* The entry points of GEMV and the reductions. */
#include <xd/vector.h>

#include "jit/gpu/ops/gemv.h"
#include "lib/api/runtime.h"
#include "lib/ops/real_gemv.h"
#include "lib/ops/vectors.h"

#include <stdlib.h>

/* `shape` and `operands` describe the call as a GEMM whose A is the vector x, so that
 * xd_check_resident can check that the device holds them. */
static xd_status_t run_on_device(xd_placement_t placement, xd_vector_call_t *call,
                                 xd_gemm_shape_t shape, xd_operands_t operands) {
    xd_status_t status = xd_start();
    if (status != XD_OK || (status = xd_shape_check(&shape)) != XD_OK ||
        (status = xd_check_device(placement)) != XD_OK)
        return status;
    const xd_gemm_config_t config =
        xd_config(&shape, &xd_default_registry, &xd_own_chains[0], NULL);
    const xd_batch_t blocks = xd_batch_of_one(&config, operands.a, operands.b, operands.c);
    xd_reason_t reason;
    call->blocks = &blocks;
    const bool ok = xd_gpu_run_vectors(xd_device_for(placement), call, &reason);
    call->blocks = NULL;
    return ok ? XD_OK : xd_fail_with(&reason);
}

/* The GEMM y' = x' op(A)'. Its rows x' and y' have their increments as leading dimensions. */
XD_INLINE xd_gemm_shape_t as_gemm(xd_data_t type, bool plain, int m, int n, int lda, int incx,
                                  int incy, xd_scalars_t scalars) {
    return xd_shape(type, 'N', plain ? 'T' : 'N', 1, plain ? m : n, plain ? n : m, incx, lda, incy,
                    scalars.alpha, scalars.beta);
}

__attribute__((noinline)) static xd_status_t check_and_run(xd_placement_t placement,
                                                           xd_data_t datatype, char trans, int m,
                                                           int n, const void *alpha, const void *a,
                                                           int lda, const void *x, int incx,
                                                           const void *beta, void *y, int incy) {
    const bool only_conjugated = (trans | 0x20) == 'r';
    trans = xd_transpose_letter(datatype, (char)(only_conjugated ? 'N' : trans));
    xd_problem_t problem; /* not zeroed, which would take as long as a tiny GEMV */
    problem.gemv = (xd_gemv_problem_t){datatype, trans, m, n, lda, incx, incy};
    xd_status_t status = xd_gemv_kind.check(&problem);
    if (status == XD_OK && placement != XD_PLACEMENT_HOST)
        status = xd_check_placement(placement);
    if (status != XD_OK || m == 0 || n == 0)
        return status;
    xd_scalars_t scalars = xd_read_scalars(datatype, alpha, beta);
    const bool plain = trans == 'N',
               multiplies = scalars.alpha != 0 || scalars.alpha_imaginary != 0;
    const int rows = plain ? m : n, steps = !multiplies ? 0 : plain ? n : m;
    if (!y || (multiplies && (!a || !x)))
        return xd_fail_null(!y ? "y" : a ? "x" : "a");
    if (!multiplies && scalars.beta == 1 && scalars.beta_imaginary == 0)
        return XD_OK;
    xd_gemm_shape_t shape = as_gemm(datatype, plain, m, n, lda, abs(incx), abs(incy), scalars);
    if (xd_is_complex(datatype))
        shape.alpha = multiplies;
    if (placement == XD_PLACEMENT_HOST && xd_is_plain(datatype) && incx > 0 && incy > 0 &&
        !xd_gains_from_copies(shape))
        return xd_gemv_as_gemm(shape, x, a, y);
    const xd_gemv_t g = {datatype,
                         rows,
                         steps,
                         (uintptr_t)a,
                         xd_strides(trans, lda),
                         trans == 'C' || (only_conjugated && xd_is_complex(datatype)),
                         xd_vector(x, steps, incx, datatype),
                         xd_vector(y, rows, incy, datatype),
                         scalars};
    if (placement != XD_PLACEMENT_HOST)
        return run_on_device(
            placement,
            &(xd_vector_call_t){XD_GPU_GEMV, g, .names = (const char *[]){"x", "a", "y"}}, shape,
            (xd_operands_t){x, a, y});
    if (xd_is_plain(datatype))
        return xd_gemv_on_copies(&g, shape);
    if ((status = xd_start()) != XD_OK)
        return status;
    xd_set_last_tier("generic");
    xd_complex_gemv(&g, !plain);
    return XD_OK;
}

/* Runs a GEMV on the host if it is plainly valid and has the usual form. The full checks would take
 * a quarter of the time of a tiny one. Returns false, with y as it was, if they are needed. It
 * sets `*status` only if it has one from a GEMM. */
XD_INLINE bool runs_at_once(const xd_data_t type, char trans, int m, int n, const void *alpha,
                            const void *a, int lda, const void *x, int incx, const void *beta,
                            void *y, int incy, xd_status_t *status) {
    const bool plain = trans == 'N';
    if ((!plain && trans != 'T' && trans != 'C') || m <= 0 || n <= 0 || lda < m || incx <= 0 ||
        incy <= 0 || !alpha || !beta || !a || !x || !y ||
        !atomic_load_explicit(&xd_started, memory_order_acquire))
        return false;
    const xd_scalars_t scalars = xd_read_scalars(type, alpha, beta);
    const int rows = plain ? m : n, steps = plain ? n : m;
    if (scalars.alpha == 0)
        return false;
    if (xd_is_plain(type)) {
        const xd_gemm_shape_t shape = as_gemm(type, plain, m, n, lda, incx, incy, scalars);
        if (xd_gains_from_copies(shape))
            return false;
        *status = xd_gemv_as_gemm(shape, x, a, y);
        return true;
    }
    xd_complex_gemv(&(xd_gemv_t){type,
                                 rows,
                                 steps,
                                 (uintptr_t)a,
                                 xd_strides(trans, lda),
                                 trans == 'C',
                                 {(uintptr_t)x, incx},
                                 {(uintptr_t)y, incy},
                                 scalars},
                    !plain);
    xd_set_last_tier("generic");
    return true;
}

xd_status_t xd_gemv(xd_placement_t placement, xd_data_t datatype, char trans, int m, int n,
                    const void *alpha, const void *a, int lda, const void *x, int incx,
                    const void *beta, void *y, int incy) {
    xd_status_t status = XD_OK;
#pragma GCC unroll 4
    for (xd_data_t type = 0; type <= XD_DATATYPE_C32; type++) /* so that `type` is a constant */
        if (datatype == type && placement == XD_PLACEMENT_HOST &&
            runs_at_once(type, trans, m, n, alpha, a, lda, x, incx, beta, y, incy, &status))
            return status;
    return check_and_run(placement, datatype, trans, m, n, alpha, a, lda, x, incx, beta, y, incy);
}

/* Runs a dot product or a norm. A norm ignores `y` and `incy`. */
static xd_status_t reduce(xd_vector_operation_t operation, xd_placement_t placement, xd_data_t type,
                          int n, const void *x, int incx, const void *y, int incy, void *result) {
    const bool dot = operation == XD_GPU_DOT;
    xd_status_t status = xd_reduction_kind.check(
        &(xd_problem_t){&xd_reduction_kind, .reduction = {type, !dot, n, incx, incy}});
    if (status != XD_OK || (status = xd_check_placement(placement)) != XD_OK ||
        (status = xd_start()) != XD_OK)
        return status;
    if (!result || (n > 0 && (!x || (dot && !y))))
        return xd_fail_null(!result ? "result" : x ? "y" : "x");
    const xd_vector_t first = xd_vector(x, n, incx, type),
                      second = xd_vector(y, n, dot ? incy : 0, type);
    xd_vector_call_t call = {operation,
                             {type, 1, n, first.first, {0, incx}, .x = second},
                             .names = (const char *[]){"x", dot ? "y" : NULL, NULL}};
    xd_set_last_tier("generic");
    if (placement == XD_PLACEMENT_HOST || n == 0)
        call.result = dot ? xd_host_dot(type, n, first, second) : xd_host_norm(type, n, first);
    else
        status = run_on_device(placement, &call,
                               xd_shape(type, 'N', 'T', 1, 1, n, abs(incx), abs(incy), 1, 1, 0),
                               (xd_operands_t){x, y, NULL});
    if (status == XD_OK)
        xd_put_number(type, result, 0, call.result);
    return status;
}

xd_status_t xd_dot(xd_placement_t placement, xd_data_t datatype, int n, const void *x, int incx,
                   const void *y, int incy, void *result) {
    return reduce(XD_GPU_DOT, placement, datatype, n, x, incx, y, incy, result);
}

xd_status_t xd_norm(xd_placement_t placement, xd_data_t datatype, int n, const void *x, int incx,
                    void *result) {
    return reduce(XD_GPU_NORM, placement, datatype, n, x, incx, NULL, 1, result);
}
