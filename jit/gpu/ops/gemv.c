#include "jit/gpu/ops/gemv.h"

#include "jit/gpu/device/build_scope.h"
#include "jit/gpu/ops/gemv_launch.h"
#include "jit/gpu/run/resident.h"
#include "jit/gpu/run/sample.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

/* The probe's matrix has enough columns to be cut into several chunks, in either layout. Its buffer
 * holds A, then x, then y. */
enum { ROWS = 37, STEPS = 300, X_AT = ROWS * STEPS, Y_AT = X_AT + STEPS, NUMBERS = Y_AT + ROWS };

/* Makes two passes, so that no square overflows: one finds the largest element, and the other sums
 * the squares of the elements scaled by it. */
static bool norm(const xd_fixed_kernel_t *fixed, xd_lease_t *lease, const xd_gemv_t *row,
                 double *result) {
    if (!xd_launch_reduction(fixed, lease, *row, XD_GEMV_LARGEST, 0, result))
        return false;
    if (!isfinite(*result))
        return true;
    const int exponent = xd_norm_exponent(row->type, *result);
    const bool ok =
        xd_launch_reduction(fixed, lease, *row, XD_GEMV_SQUARES, ldexp(1, -exponent), result);
    *result = ldexp(sqrt(*result), exponent);
    return ok;
}

static long double complex number_at(xd_data_t type, const void *data, int64_t index) {
    const xd_type_t *t = xd_type(type);
    return t->parts == 1 ? xd_number_at(type, data, index)
                         : xd_number_at(t->lane, data, 2 * index) +
                               xd_number_at(t->lane, data, 2 * index + 1) * I;
}

static bool is_close(xd_data_t type, long double complex got, long double complex expected,
                     xd_reason_t *reason) {
    const double allowed = xd_type(type)->lane == XD_DATATYPE_F64 ? 0x1p-48 : 0x1p-19;
    return cabsl(got - expected) <= allowed * cabsl(expected) ||
           xd_decline(reason, "the probe of its GEMV did not get the type's precision");
}

/* Checks a GEMV and, for a real type, a norm against sums in long double. `data` holds A, x and y,
 * and the device has a copy at g->a. */
static bool check_probe(const xd_fixed_kernel_t *fixed, xd_lease_t *lease, const xd_gemv_t *g,
                        const void *data) {
    const void *y = xd_launch_gemv(fixed, lease, g)
                        ? xd_download(lease, g->y.first, ROWS * (size_t)xd_type_size(g->type))
                        : NULL;
    long double squares = 0;
    for (int i = 0; y && i < ROWS; i++) {
        long double complex sum = 0;
        for (int p = 0; p < STEPS; p++) {
            const long double complex a =
                number_at(g->type, data, i * g->strides.row + p * g->strides.col);
            sum += a * number_at(g->type, data, X_AT + p);
            squares += i == 0 ? creall(a * a) : 0;
        }
        if (!is_close(g->type, number_at(g->type, y, i),
                      0.75 * sum + 300 * number_at(g->type, data, Y_AT + i), lease->reason))
            return false;
    }
    const xd_gemv_t row = {g->type, 1, STEPS, g->a, .strides = g->strides};
    double length = 0;
    return y &&
           (xd_is_complex(g->type) || (norm(fixed, lease, &row, &length) &&
                                       is_close(g->type, length, sqrtl(squares), lease->reason)));
}

/* `context` is the xd_gemv_t that the kernel was built for. */
static bool probe(const xd_fixed_kernel_t *fixed, const void *context, xd_lease_t *lease) {
    const xd_data_t type = ((const xd_gemv_t *)context)->type;
    const int *constant = fixed->plan.constant, parts = constant[XD_GPU_RM];
    const xd_data_t lane = fixed->plan.piece.datatype;
    const size_t bytes = NUMBERS * (size_t)xd_type_size(type);
    void *data = calloc(1, bytes);
    if (!data)
        return xd_give_up(lease->reason, XD_ERROR_MEMORY, "out of memory for the probe's operands");
    uint64_t state = 1;
    for (int i = 0; i < NUMBERS * parts; i++)
        xd_put_number(lane, data, i, xd_sample_random(&state));
    bool ok = xd_lease_reserve(lease, XD_OPERAND_C, bytes);
    const xd_vector_t all = {lease->buffers[XD_OPERAND_C].address, 1};
    const xd_gemv_t g = {type,
                         ROWS,
                         STEPS,
                         all.first,
                         constant[XD_GPU_A_ALONG_K] ? (xd_strides_t){STEPS, 1}
                                                    : (xd_strides_t){1, ROWS},
                         false,
                         xd_vector_from(all, X_AT, type),
                         xd_vector_from(all, Y_AT, type),
                         {0.75, 300, 0, 0}};
    ok = ok && xd_upload(lease, all.first, data, bytes) && xd_flush(lease) &&
         check_probe(fixed, lease, &g, data);
    free(data);
    return ok;
}

/* Whether adjacent threads should read along a row of A, rather than down a column. They read
 * whichever way A is contiguous. */
static bool is_along_k(const xd_gemv_t *g) {
    return g->rows == 1 || g->strides.row != 1;
}

static xd_fixed_kernel_t *fixed_kernel_for(const xd_device_t *device, const xd_gemv_t *g) {
    return &device->fixed_kernels[2 * g->type + is_along_k(g)];
}

static bool prepare(xd_lease_t *lease, void *context) {
    const xd_gemv_t *g = context;
    const xd_type_t *type = xd_type(g->type);
    xd_gpu_plan_t plan = xd_fixed_kernel_plan(
        lease->device, type->lane, lease->device->gemv_shaders[type->lane], is_along_k(g) ? 4 : 32);
    plan.constant[XD_GPU_A_ALONG_K] = is_along_k(g);
    plan.constant[XD_GPU_RM] = type->parts;
    return xd_fixed_kernel_prepare(fixed_kernel_for(lease->device, g), &plan, probe, g, lease);
}

static bool run(const xd_fixed_kernel_t *fixed, xd_lease_t *lease, xd_vector_call_t *call) {
    xd_set_last_tier(fixed->plan.variant->tier->name);
    switch (call->operation) {
    case XD_GPU_GEMV: return xd_launch_gemv(fixed, lease, &call->gemv);
    case XD_GPU_DOT:
        return xd_launch_reduction(fixed, lease, call->gemv, XD_GEMV_PLAIN, 0, &call->result);
    default: return norm(fixed, lease, &call->gemv, &call->result);
    }
}

bool xd_gpu_run_vectors(xd_device_t *device, xd_vector_call_t *call, xd_reason_t *reason) {
    const xd_fixed_kernel_t *fixed = fixed_kernel_for(device, &call->gemv);
    xd_device_scope_t scope;
    if ((!fixed->ready && !xd_in_build_scope_on_new_thread(device, prepare, &call->gemv, reason)) ||
        !xd_device_enter(device, &scope, reason))
        return false;
    xd_lease_t *lease = xd_check_resident(device, call->blocks, call->names, reason)
                            ? xd_lease_take(device, XD_LEASE_RESIDENT, reason)
                            : NULL;
    const bool ok = lease && xd_lease_return(lease, run(fixed, lease, call));
    xd_device_leave(&scope);
    return ok;
}
