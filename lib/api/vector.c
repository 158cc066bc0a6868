/* The entry points of GEMV and the reductions. */
#include <xd/vector.h>

#include "jit/gpu/ops/gemv.h"
#include "lib/api/runtime.h"
#include "lib/ops/vectors.h"
#include "registry/base/memory.h"
#include "registry/problem/gemv.h"

#include <stdlib.h>
#include <xd/unstable/blas.h>

enum { STACK_BYTES = 2 << 10 };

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

/* Runs a GEMV as a GEMM of one row. Full accuracy rules out providers, since a provider may itself
 * be the caller of this GEMV. The drop-in's GEMMs are the quickest way in, but obey the thread
 * limits of other libraries, and so serve only calls too small for threads. */
XD_INLINE xd_status_t multiply(const xd_gemm_shape_t s, const void *x, const void *a, void *y) {
    if ((s.n | s.k) >= XD_BLAS_TINY)
        return xd_gemm(&(xd_gemm_desc_t){sizeof(xd_gemm_desc_t), s, .accuracy = XD_ACCURACY_FULL},
                       x, a, y);
    return s.datatype == XD_DATATYPE_F64
               ? xd_dgemm_full(s.transa, s.transb, s.m, s.n, s.k, s.alpha, x, s.lda, a, s.ldb,
                               s.beta, y, s.ldc)
               : xd_sgemm_full(s.transa, s.transb, s.m, s.n, s.k, (float)s.alpha, x, s.lda, a,
                               s.ldb, (float)s.beta, y, s.ldc);
}

static void copy_vector(xd_vector_t to, xd_vector_t from, int64_t count, xd_data_t type) {
    for (int64_t i = 0; i < count; i++)
        if (type == XD_DATATYPE_F64)
            ((double *)xd_pointer(to.first))[i * to.step] =
                ((const double *)xd_pointer(from.first))[i * from.step];
        else
            ((float *)xd_pointer(to.first))[i * to.step] =
                ((const float *)xd_pointer(from.first))[i * from.step];
}

/* Whether the sums are merged into a y with gaps after every few columns of A. Gathering and
 * scattering y so often would take longer than the arithmetic. */
XD_INLINE bool revisits_gaps(xd_gemm_shape_t shape) {
    return shape.ldc > 1 && shape.transb == 'T' && shape.k > XD_KC_STREAM &&
           xd_order(&shape).kc == XD_KC_STREAM;
}

/* Runs a real GEMV on contiguous copies of x or y: of one with a negative stride, which a GEMM does
 * not take, and of a y for which revisits_gaps holds. */
__attribute__((noinline)) static xd_status_t run_on_copies(const xd_gemv_t *g,
                                                           xd_gemm_shape_t shape) {
    _Alignas(XD_CACHE_LINE) char stack[STACK_BYTES];
    const bool copies_x = g->x.step < 0, copies_y = g->y.step < 0 || revisits_gaps(shape);
    const size_t size = (size_t)xd_type_size(g->type),
                 y_bytes = copies_y ? (size_t)g->rows * size : 0;
    const size_t bytes = y_bytes + (copies_x ? (size_t)g->steps * size : 0);
    char *copies = bytes <= sizeof stack ? stack : xd_malloc(bytes);
    if (!copies && !copies_x && g->y.step > 0)
        return multiply(shape, xd_pointer(g->x.first), xd_pointer(g->a), xd_pointer(g->y.first));
    if (!copies)
        return xd_fail(XD_ERROR_MEMORY,
                       "out of memory for a copy of a vector with a negative stride");
    const xd_vector_t x = copies_x ? (xd_vector_t){(uintptr_t)(copies + y_bytes), 1} : g->x;
    const xd_vector_t y = copies_y ? (xd_vector_t){(uintptr_t)copies, 1} : g->y;
    copy_vector(x, g->x, copies_x ? g->steps : 0, g->type);
    copy_vector(y, g->y, copies_y && shape.beta != 0 ? g->rows : 0, g->type);
    shape.lda = (int)x.step;
    shape.ldc = (int)y.step;
    const xd_status_t status =
        multiply(shape, xd_pointer(x.first), xd_pointer(g->a), xd_pointer(y.first));
    copy_vector(g->y, y, copies_y && status == XD_OK ? g->rows : 0, g->type);
    if (copies != stack)
        xd_free(copies);
    return status;
}

/* xd_gemv. With a constant `placement` and `datatype`, most of it compiles away. */
XD_INLINE xd_status_t gemv(const xd_placement_t placement, const xd_data_t datatype, char trans,
                           int m, int n, const void *alpha, const void *a, int lda, const void *x,
                           int incx, const void *beta, void *y, int incy) {
    const bool only_conjugated = (trans | 0x20) == 'r';
    trans = xd_transpose_letter(datatype, (char)(only_conjugated ? 'N' : trans));
    const xd_gemv_problem_t problem = {datatype, trans, m, n, lda, incx, incy};
    xd_status_t status = xd_gemv_check(problem);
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
    /* The GEMM y' = x' op(A)'. Its rows x' and y' have their increments as leading dimensions. */
    const xd_gemm_shape_t shape =
        xd_shape(datatype, 'N', plain ? 'T' : 'N', 1, rows, plain ? n : m, abs(incx), lda,
                 abs(incy), xd_is_complex(datatype) ? multiplies : scalars.alpha, scalars.beta);
    if (placement == XD_PLACEMENT_HOST && xd_is_plain(datatype) && incx > 0 && incy > 0 &&
        !revisits_gaps(shape))
        return multiply(shape, x, a, y);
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
        return run_on_copies(&g, shape);
    if ((status = xd_start()) != XD_OK)
        return status;
    xd_set_last_tier("generic");
    xd_complex_gemv(&g, !plain);
    return XD_OK;
}

xd_status_t xd_gemv(xd_placement_t placement, xd_data_t datatype, char trans, int m, int n,
                    const void *alpha, const void *a, int lda, const void *x, int incx,
                    const void *beta, void *y, int incy) {
    if (placement == XD_PLACEMENT_HOST && datatype == XD_DATATYPE_C64)
        return gemv(XD_PLACEMENT_HOST, XD_DATATYPE_C64, trans, m, n, alpha, a, lda, x, incx, beta,
                    y, incy);
    if (placement == XD_PLACEMENT_HOST && datatype == XD_DATATYPE_C32)
        return gemv(XD_PLACEMENT_HOST, XD_DATATYPE_C32, trans, m, n, alpha, a, lda, x, incx, beta,
                    y, incy);
    return gemv(placement, datatype, trans, m, n, alpha, a, lda, x, incx, beta, y, incy);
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
