/* Builds FFT plans. A size with no prime factor above 7 takes one pass for each radix in its
 * factorisation. Any other size uses Bluestein's algorithm: a convolution with a chirp, by two FFTs
 * of a longer size that has only such factors. */
#include "lib/ops/fft.h"

#include "lib/cpu/kernel.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* GAP floats separate the planes of real and imaginary parts, which could otherwise map to the same
 * cache sets. */
enum { LINE = XD_CACHE_LINE / sizeof(float), GAP = 5 * LINE };

static const int radices[] = {4, 2, 3, 5, 7};

static bool is_smooth(int64_t n) {
    for (size_t i = 0; i < XD_COUNT(radices); i++)
        while (n % radices[i] == 0)
            n /= radices[i];
    return n == 1;
}

/* The length of Bluestein's convolution, at least 2 n - 1. It is a power of two times 4, 5, 6 or 7,
 * so that nearly all passes have the fast radix 4. */
static int64_t convolution_length(int64_t n) {
    int64_t unit = 1;
    while (7 * unit < 2 * n - 1)
        unit *= 2;
    return xd_round_up(2 * n - 1, unit);
}

static void add_step(xd_fft_plan_t *plan, xd_fft_step_t step) {
    assert(plan->step_count < XD_FFT_MAX_STEPS);
    step.table = plan->table_floats;
    plan->table_floats += xd_round_up(2 * step.length, LINE);
    plan->steps[plan->step_count++] = step;
}

static void add_passes(xd_fft_plan_t *plan, int64_t length) {
    int64_t stride = 1;
    for (size_t i = 0; i < XD_COUNT(radices); i++)
        for (const int radix = radices[i]; length / stride % radix == 0; stride *= radix) {
            const int64_t count = length / radix,
                          twiddles = stride < XD_FFT_WIDE ? count : count / stride;
            add_step(plan,
                     (xd_fft_step_t){count, stride, twiddles,
                                     .length = radix + (radix - 1) * twiddles, .radix = radix});
        }
}

/* Fills in the plan's steps, but not their tables. In a convolution, the second FFT shares the
 * tables of the first FFT, and the plan's last step shares the chirp of step 0. */
static void lay_out(xd_fft_plan_t *plan, int n, int64_t length) {
    const bool direct = length == n;
    *plan = (xd_fft_plan_t){.n = n, .pitch = xd_round_up(length, LINE) + GAP};
    add_step(plan, (xd_fft_step_t){length, n, .length = direct ? 0 : n});
    add_passes(plan, length);
    if (!direct) {
        const int passes = plan->step_count - 1;
        add_step(plan, (xd_fft_step_t){length, length, .length = length, .conjugate = true});
        for (int i = 1; i <= passes; i++)
            plan->steps[plan->step_count++] = plan->steps[i];
    }
    plan->steps[plan->step_count++] =
        (xd_fft_step_t){n, n, .length = plan->steps[0].length, .conjugate = !direct};
}

/* Stores exp(-2 pi i turns / whole) at `index` of the step's table. Quarter turns are exact. */
static void put_root(xd_fft_plan_t *plan, const xd_fft_step_t *step, int64_t index, int64_t turns,
                     int64_t whole) {
    const int64_t quarter = 4 * turns / whole;
    const double angle = M_PI_2 * (double)(4 * turns - quarter * whole) / (double)whole,
                 cosine = cos(angle), sine = sin(angle);
    const double rotated[] = {cosine, -sine, -cosine, sine, cosine};
    plan->floats[step->table + index] = (float)rotated[quarter];
    plan->floats[step->table + step->length + index] = (float)rotated[quarter + 1];
}

static void put_twiddles(xd_fft_plan_t *plan, const xd_fft_step_t *step) {
    const int64_t runs = step->count / step->stride, each = step->twiddles / runs;
    for (int j = 0; j < step->radix; j++)
        put_root(plan, step, j, j, step->radix);
    for (int64_t j = 1; j < step->radix; j++)
        for (int64_t t = 0; t < step->twiddles; t++)
            put_root(plan, step, step->radix + (j - 1) * step->twiddles + t, t / each * j,
                     runs * step->radix);
}

/* Fills the tables of step 0, which is the chirp, and of step `middle`. The latter is the conjugate
 * of the FFT of the chirp's conjugate, divided by the length, which makes the second FFT an inverse
 * one. To compute it, the plan is briefly cut down to its first FFT and run in place. */
static void put_chirp(xd_fft_plan_t *plan, int middle) {
    const xd_fft_step_t first = plan->steps[0], filter = plan->steps[middle];
    const int64_t n = plan->n, length = filter.count;
    const int step_count = plan->step_count;
    float *table = plan->floats + filter.table, *buffer = plan->floats + plan->table_floats;
    memset(table, 0, 2 * (size_t)length * sizeof *table);
    for (int64_t j = 0; j < n; j++) {
        put_root(plan, &first, j, j * j % (2 * n), 2 * n);
        for (int part = 0; part < 2; part++)
            table[2 * j + part] = table[2 * ((length - j) % length) + part] =
                plan->floats[first.table + part * n + j] * (part ? -1.0F : 1);
    }
    plan->steps[0] = plan->steps[middle] = (xd_fft_step_t){length, length, .radix = 0};
    plan->step_count = middle + 1;
    xd_cpu_fft()(plan, table, table);
    plan->steps[0] = first;
    plan->steps[middle] = filter;
    plan->step_count = step_count;
    memcpy(buffer, table, 2 * (size_t)length * sizeof *table);
    for (int64_t j = 0; j < length; j++) {
        table[j] = (float)(buffer[2 * j] / (double)length);
        table[length + j] = (float)(-buffer[2 * j + 1] / (double)length);
    }
}

xd_fft_plan_t *xd_fft_plan_create(int n) {
    xd_fft_plan_t head;
    lay_out(&head, n, is_smooth(n) ? n : convolution_length(n));
    void *memory = NULL;
    if (posix_memalign(&memory, XD_CACHE_LINE, xd_fft_plan_bytes(&head)) != 0)
        return NULL;
    xd_fft_plan_t *plan = memory;
    *plan = head;
    int index = 1;
    for (; plan->steps[index].radix; index++)
        put_twiddles(plan, &plan->steps[index]);
    if (index < plan->step_count - 1)
        put_chirp(plan, index);
    return plan;
}

xd_status_t xd_fft_call(struct xd_slot *slot, xd_fft_plan_t *plan, const float *in, float *out) {
    (void)slot;
    xd_cpu_fft()(plan, in, out);
    return XD_OK;
}
