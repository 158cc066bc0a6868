/* Runs the steps of an FFT plan, which registry/problem/fft_plan.h defines. It is compiled under
 * the name XD_FFT, for the same ISAs as convert_tmpl.c. No multiply-add is fused, so every build
 * gives the same bits. */
#include "lib/cpu/kernel.h"

#ifdef __AVX2__
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
enum { MAX_RADIX = 7 };
_Static_assert(XD_FFT_WIDE / LANES >= 1, "a wide pass fills its vectors");

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));

/* LANES complex numbers x + iy. */
typedef struct {
    vector x, y;
} numbers_t;

/* A buffer or a table: the real parts are at x, and the imaginary parts at y. */
typedef struct {
    float *x, *y;
} planes_t;

XD_INLINE numbers_t load(planes_t from, int64_t at, int64_t count) {
    numbers_t z = {{0}, {0}};
    memcpy(&z.x, from.x + at, (size_t)count * sizeof(float));
    memcpy(&z.y, from.y + at, (size_t)count * sizeof(float));
    return z;
}

XD_INLINE numbers_t repeated(planes_t from, int64_t at) {
    return (numbers_t){from.x[at] - (vector){0}, from.y[at] - (vector){0}};
}

XD_INLINE numbers_t plus(numbers_t a, numbers_t b) {
    return (numbers_t){a.x + b.x, a.y + b.y};
}

XD_INLINE numbers_t minus(numbers_t a, numbers_t b) {
    return (numbers_t){a.x - b.x, a.y - b.y};
}

XD_INLINE numbers_t times(numbers_t a, numbers_t b) {
    return (numbers_t){a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

XD_INLINE numbers_t times_i(numbers_t a) {
    return (numbers_t){-a.y, a.x};
}

/* Inputs k and radix - k meet conjugate roots, so their sum takes the cosine and their difference
 * the sine. */
XD_INLINE void odd_butterfly(numbers_t z[], planes_t roots, const int radix) {
    numbers_t sums[MAX_RADIX / 2 + 1], differences[MAX_RADIX / 2 + 1];
    const numbers_t first = z[0];
#pragma GCC unroll 3
    for (int k = 1; k <= radix / 2; k++) {
        sums[k] = plus(z[k], z[radix - k]);
        differences[k] = times_i(minus(z[k], z[radix - k]));
        z[0] = plus(z[0], sums[k]);
    }
#pragma GCC unroll 3
    for (int j = 1; j <= radix / 2; j++) {
        numbers_t even = first, odd = {{0}, {0}};
#pragma GCC unroll 3
        for (int k = 1; k <= radix / 2; k++) {
            const numbers_t root = repeated(roots, j * k % radix);
            even = plus(even, (numbers_t){sums[k].x * root.x, sums[k].y * root.x});
            odd = plus(odd, (numbers_t){differences[k].x * root.y, differences[k].y * root.y});
        }
        z[j] = plus(even, odd);
        z[radix - j] = minus(even, odd);
    }
}

XD_INLINE void butterfly(numbers_t z[], planes_t roots, const int radix) {
    if (radix % 2) {
        odd_butterfly(z, roots, radix);
        return;
    }
    const numbers_t sum = plus(z[0], z[radix / 2]), difference = minus(z[0], z[radix / 2]);
    if (radix == 2) {
        z[0] = sum;
        z[1] = difference;
        return;
    }
    const numbers_t other = plus(z[1], z[3]), rotated = times_i(minus(z[1], z[3]));
    z[0] = plus(sum, other);
    z[1] = minus(difference, rotated);
    z[2] = minus(sum, other);
    z[3] = plus(difference, rotated);
}

typedef struct {
    xd_fft_step_t step;
    planes_t from, to, table;
} pass_t;

/* Computes `count` butterflies from t on into z, one in each lane. If `wide`, they all share the
 * twiddles of run p; otherwise each has its own. */
XD_INLINE void butterflies(const pass_t *pass, int64_t t, int64_t count, int64_t p, numbers_t z[],
                           const int radix, const bool wide) {
#pragma GCC unroll 7
    for (int k = 0; k < radix; k++)
        z[k] = load(pass->from, t + k * pass->step.count, count);
    butterfly(z, pass->table, radix);
#pragma GCC unroll 7
    for (int j = 1; j < radix; j++) {
        const int64_t twiddles = radix + (j - 1) * pass->step.twiddles;
        z[j] = times(z[j], wide ? repeated(pass->table, twiddles + p)
                                : load(pass->table, twiddles + t, count));
    }
}

/* A pass whose stride is at least XD_FFT_WIDE, so that a vector lies within one run of `stride`
 * butterflies. The last vector of a run overlaps its neighbour. */
XD_INLINE void wide_pass(const pass_t pass, const int radix) {
    const int64_t stride = pass.step.stride;
    for (int64_t p = 0; p < pass.step.twiddles; p++)
        for (int64_t next = 0; next < stride; next += LANES) {
            const int64_t q = xd_min(next, stride - LANES);
            numbers_t z[MAX_RADIX];
            butterflies(&pass, q + stride * p, LANES, p, z, radix, true);
#pragma GCC unroll 7
            for (int j = 0; j < radix; j++) {
                memcpy(pass.to.x + q + stride * (radix * p + j), &z[j].x, sizeof(vector));
                memcpy(pass.to.y + q + stride * (radix * p + j), &z[j].y, sizeof(vector));
            }
        }
}

/* Stores the real or imaginary parts of z in output order. `stride` must divide LANES, which makes
 * the results contiguous. The compiler turns the loops into shuffles. */
XD_INLINE void interleave(float *to, const numbers_t z[], bool imaginary, const int radix,
                          const int stride) {
    float rows[MAX_RADIX][LANES], mixed[MAX_RADIX * LANES];
    for (int j = 0; j < radix; j++)
        memcpy(rows[j], imaginary ? &z[j].y : &z[j].x, sizeof(vector));
#pragma GCC unroll 1
    for (int64_t i = 0; i < LANES; i += stride)
        for (int64_t j = 0; j < radix; j++)
            for (int q = 0; q < stride; q++)
                mixed[radix * i + j * stride + q] = rows[j][i + q];
    memcpy(to, mixed, (size_t)radix * sizeof(vector));
}

XD_INLINE void narrow_pass(const pass_t pass, const int radix) {
    const int64_t stride = pass.step.stride;
    numbers_t z[MAX_RADIX];
    int64_t t = 0;
    for (; radix == 4 && t + LANES <= pass.step.count;
         t += LANES) { /* passes of radix 4 come first, so the stride is 1 or 4 */
        butterflies(&pass, t, LANES, 0, z, radix, false);
#pragma GCC unroll 2
        for (int part = 0; part < 2; part++)
            if (stride == 1)
                interleave((part ? pass.to.y : pass.to.x) + 4 * t, z, part, radix, 1);
            else
                interleave((part ? pass.to.y : pass.to.x) + 4 * t, z, part, radix, 4);
    }
    for (int64_t q = 0, run = radix * t; t < pass.step.count; t += LANES) {
        const int64_t count = xd_min(LANES, pass.step.count - t);
        if (count == LANES)
            butterflies(&pass, t, LANES, 0, z, radix, false);
        else
            butterflies(&pass, t, count, 0, z, radix, false);
        for (int64_t i = 0; i < count; i++) {
#pragma GCC unroll 7
            for (int j = 0; j < radix; j++) {
                pass.to.x[run + j * stride + q] = z[j].x[i];
                pass.to.y[run + j * stride + q] = z[j].y[i];
            }
            q = q + 1 < stride ? q + 1 : 0;
            run += q ? 0 : radix * stride;
        }
    }
}

XD_INLINE void run_pass(const pass_t *pass, const int radix) {
    if (pass->step.stride >= XD_FFT_WIDE)
        wide_pass(*pass, radix);
    else
        narrow_pass(*pass, radix);
}

/* Runs a step of radix 0. `in` and `out` are the floats from one element to the next: 2 for the
 * caller's interleaved arrays, and 1 for planes. */
XD_INLINE void run_pointwise(const pass_t pass, const int64_t in, const int64_t out) {
    const float *restrict from = pass.from.x, *restrict from_y = in == 2 ? from + 1 : pass.from.y;
    float *to = pass.to.x, *to_y = out == 2 ? to + 1 : pass.to.y;
    const float sign = pass.step.conjugate ? -1 : 1;
    for (int64_t i = 0; !pass.step.length && i < pass.step.stride; i++) {
        to[out * i] = from[in * i];
        to_y[out * i] = from_y[in * i];
    }
    for (int64_t i = 0; i < pass.step.length; i++) {
        const float x = from[in * i], y = sign * from_y[in * i], u = pass.table.x[i],
                    v = pass.table.y[i];
        to[out * i] = x * u - y * v;
        to_y[out * i] = x * v + y * u;
    }
    for (int64_t i = pass.step.stride; i < pass.step.count; i++)
        to[out * i] = to_y[out * i] = 0;
}

xd_fft_fn XD_FFT;
void XD_FFT(xd_fft_plan_t *plan, const float *in, float *out) {
    float *const buffers[] = {plan->floats + plan->table_floats,
                              plan->floats + plan->table_floats + 2 * plan->pitch};
    for (int i = 0; i < plan->step_count; i++) {
        const bool last = i == plan->step_count - 1;
        const xd_fft_step_t *step = &plan->steps[i];
        float *from = buffers[i % 2], *to = buffers[1 - i % 2], *table = plan->floats + step->table;
        const pass_t pass = {*step,
                             {i ? from : (float *)in, from + plan->pitch},
                             {last ? out : to, to + plan->pitch},
                             {table, table + step->length}};
        switch (step->radix) {
        case 2: run_pass(&pass, 2); break;
        case 3: run_pass(&pass, 3); break;
        case 4: run_pass(&pass, 4); break;
        case 5: run_pass(&pass, 5); break;
        case 7: run_pass(&pass, 7); break;
        default:
            if (i == 0)
                run_pointwise(pass, 2, 1);
            else if (last)
                run_pointwise(pass, 1, 2);
            else
                run_pointwise(pass, 1, 1);
        }
    }
}
