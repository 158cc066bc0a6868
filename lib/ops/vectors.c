#include "lib/ops/vectors.h"

#include "lib/cpu/kernel.h"
#include "lib/cpu/scratch.h"
#include "lib/threads/threads.h"
#include "registry/problem/gemv.h"

#include <math.h>

typedef struct {
    xd_gemv_t gemv;
    bool by_rows;
} job_t;

XD_INLINE void copy_elements(xd_vector_t to, xd_vector_t from, int64_t count, const int64_t size) {
    char *target = xd_pointer(to.first);
    const char *source = xd_pointer(from.first);
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(target + i * to.step * size, source + i * from.step * size, (size_t)size);
}

void xd_copy_vector(xd_vector_t to, xd_vector_t from, int64_t count, xd_data_t type) {
    if (type == XD_DATATYPE_F32)
        copy_elements(to, from, count, sizeof(float));
    else if (type == XD_DATATYPE_C64)
        copy_elements(to, from, count, 2 * sizeof(double));
    else
        copy_elements(to, from, count, sizeof(double));
}

/* For an x with gaps that is too long for the kernel to copy at once, so that it would copy it
 * again for every few rows. Without a scratch buffer, it does just that. */
__attribute__((noinline)) static void run_on_copy_of_x(xd_gemv_t g) {
    char *room = xd_scratch_take(XD_SCRATCH_PANELS, (size_t)g.steps * (size_t)xd_type_size(g.type));
    if (room) {
        const xd_vector_t copy = {(uintptr_t)room, 1};
        xd_copy_vector(copy, g.x, g.steps, g.type);
        g.x = copy;
    }
    xd_cpu_kernel(g.type)->gemv(&g, true);
    xd_scratch_return(XD_SCRATCH_PANELS, room);
}

XD_INLINE void run_here(const xd_gemv_t *g, bool by_rows) {
    if (by_rows && g->steps > XD_KC_DOT && g->x.step != 1 && g->rows > 1)
        run_on_copy_of_x(*g);
    else
        xd_gemv_kernel(g, by_rows)->gemv(g, by_rows);
}

static void run_rows(const void *shared, int tid, int ntasks) {
    const job_t *job = shared;
    const int64_t first = xd_part_start(job->gemv.rows, tid, ntasks),
                  end = xd_part_start(job->gemv.rows, tid + 1, ntasks);
    const xd_gemv_t part = xd_gemv_part(job->gemv, first, end - first, 0, INT32_MAX);
    run_here(&part, job->by_rows);
}

void xd_large_complex_gemv(const xd_gemv_t *g, bool by_rows) {
    const double cost = xd_gemv_nanoseconds(g->type, g->rows, g->steps);
    if (xd_may_share(cost))
        xd_run_tasks(run_rows, &(job_t){*g, by_rows}, cost, g->rows);
    else
        run_here(g, by_rows);
}

/* The dot product of at most XD_KC_DOT elements. */
static double short_dot(xd_data_t type, int64_t n, xd_vector_t x, xd_vector_t y) {
    const xd_product_t product = {.m = 1,
                                  .n = 1,
                                  .k = (int)n,
                                  .a = {1, x.step},
                                  .b = {y.step, 1},
                                  .c = {1, 1},
                                  .order = {XD_KC_DOT, XD_DOT_BYTES / xd_type_size(type)}};
    union {
        double f64;
        float f32;
    } sum;
    xd_cpu_kernel(type)->multiply(&product, 1, 0, xd_pointer(x.first), xd_pointer(y.first), &sum);
    return type == XD_DATATYPE_F64 ? sum.f64 : sum.f32;
}

double xd_host_dot(xd_data_t type, int64_t n, xd_vector_t x, xd_vector_t y) {
    double sum = 0;
    for (int64_t i = 0; i < n; i += XD_KC_DOT)
        sum += short_dot(type, xd_min(XD_KC_DOT, n - i), xd_vector_from(x, i, type),
                         xd_vector_from(y, i, type));
    return sum;
}

/* The high 32 bits of the largest magnitude among n elements, `step` bytes apart. Magnitudes are
 * compared as integers, so a NaN is the largest. The low 32 bits of an f64 only set bit 0 of the
 * result, if any of them is set. */
XD_INLINE int32_t largest_word(const char *x, int64_t n, const int64_t step, const bool f64) {
    int32_t most = 0;
    for (int64_t i = 0; i < n; i++) {
        uint32_t words[2] = {0, 0};
        memcpy(words + !f64, x + i * step, f64 ? sizeof(double) : sizeof(float));
        const int32_t magnitude = (int32_t)((words[1] & INT32_MAX) | (words[0] != 0));
        most = magnitude > most ? magnitude : most;
    }
    return most;
}

/* The largest magnitude in x. For f64 it is approximate, but has the right exponent, and is zero,
 * infinite or NaN just when the true value is. */
static double largest_of(xd_data_t type, int64_t n, xd_vector_t x) {
    const char *data = xd_pointer(x.first);
    if (type == XD_DATATYPE_F32) {
        const union {
            int32_t bits;
            float value;
        } most = {x.step == 1 ? largest_word(data, n, 4, false)
                              : largest_word(data, n, 4 * x.step, false)};
        return most.value;
    }
    const union {
        uint64_t bits;
        double value;
    } most = {(uint64_t)(x.step == 1 ? largest_word(data, n, 8, true)
                                     : largest_word(data, n, 8 * x.step, true))
              << 32};
    return most.value;
}

/* If the largest element's exponent is within this of 0, no scaling is needed: no square that
 * affects the sum overflows or underflows, in f32 or f64. */
enum { SAFE_EXPONENT = 30 };

double xd_host_norm(xd_data_t type, int64_t n, xd_vector_t x) {
    const double largest = largest_of(type, n, x);
    if (!isfinite(largest) || largest == 0)
        return isnan(largest) ? NAN : largest;
    const int exponent = xd_norm_exponent(type, largest);
    if (exponent > -SAFE_EXPONENT && exponent < SAFE_EXPONENT)
        return sqrt(xd_host_dot(type, n, x, x));
    double scaled[XD_KC_DOT], sum = 0;
    const xd_vector_t copy = {(uintptr_t)scaled, 1};
    const double factor = ldexp(1, -exponent);
    for (int64_t first = 0; first < n; first += XD_KC_DOT) {
        const int64_t count = xd_min(XD_KC_DOT, n - first);
        for (int64_t i = 0; i < count; i++)
            scaled[i] = factor * xd_number_at(type, xd_pointer(x.first), (first + i) * x.step);
        sum += short_dot(XD_DATATYPE_F64, count, copy, copy);
    }
    return ldexp(sqrt(sum), exponent);
}
