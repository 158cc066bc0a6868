/* The FFT of n complex numbers in f32 as a kind of problem. Its kernels have the type
 * xd_fft_call_fn. */
#include "registry/problem/problem.h"

#include <stdio.h>

static xd_status_t check(const xd_problem_t *problem) {
    return problem->fft.n < 0 ? xd_refuse_size("n", problem->fft.n) : XD_OK;
}

static xd_key_t key(const xd_problem_t *problem, bool exact) {
    return (void)exact, (xd_key_t){.word = {(uint64_t)problem->fft.n}};
}

/* At each level, an element takes a complex multiply-add, and is read and written once. */
static xd_cost_t cost(const xd_problem_t *problem) {
    const double steps = (double)problem->fft.n * xd_fft_levels(problem->fft.n);
    return (xd_cost_t){xd_flops_cost(XD_DATATYPE_F32, 8 * steps) + 16 * steps / 64, 8 * steps,
                       16 * steps};
}

/* The trace gives an FFT the keys of a GEMM. Its readers, such as `xd warm`, tell the two apart by
 * trans=FT. */
static void describe(const xd_problem_t *problem, char *text, size_t size) {
    const int n = problem->fft.n;
    snprintf(text, size, "type=c32 trans=FT mnk=%dx1x%d ld=%d,1,%d alpha=1 beta=0", n,
             xd_fft_levels(n), n, n);
}

const xd_problem_kind_t xd_fft_kind = {XD_KIND_FFT, check, key, cost, describe};
