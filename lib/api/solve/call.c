/* The entry points that run solves. */
#include "lib/api/solve/device.h"
#include "lib/api/strides.h"
#include "lib/ops/solve/run.h"

#include <inttypes.h>

XD_INLINE xd_status_t check_arrays(const xd_solve_config_t *config, const void *a, const int ipiv[],
                                   const void *b, const int info[]) {
    if (!a && config->needs_a)
        return xd_fail_null("a");
    if (!ipiv && config->needs_ipiv)
        return xd_fail_null("ipiv");
    if (!b && config->needs_b)
        return xd_fail_null("b");
    return !info && config->needs_info ? xd_fail_null("info") : XD_OK;
}

__attribute__((cold)) static xd_status_t refuse_pivots(const int ipiv[], int n, int64_t first) {
    int64_t i = first * n;
    while (ipiv[i] >= 1 && ipiv[i] <= n)
        i++;
    return xd_fail(XD_ERROR_ARGUMENT,
                   "ipiv[%" PRId64 "], a pivot of item %" PRId64
                   ", is %d, but must be from 1 to n, which is %d",
                   i, i / n, ipiv[i], n);
}

/* Checks the pivots that a GETRS is given for the items from `first` until `end`. */
XD_INLINE xd_status_t check_pivots(const xd_solve_config_t *config, const int ipiv[], int64_t first,
                                   int64_t end) {
    if (!config->needs_ipiv || config->needs_info)
        return XD_OK;
    const int n = config->problems[0].solve.n;
    unsigned outside = 0; /* its top bit is set by a pivot that is too low or too high */
    for (int64_t i = first * n; i < end * n; i++)
        outside |= ((unsigned)ipiv[i] - 1) | ((unsigned)n - (unsigned)ipiv[i]);
    return outside >> 31 ? refuse_pivots(ipiv, n, first) : XD_OK;
}

/* Refuses a stride by which neighbouring items would write the same element. A larger one may still
 * put them side by side, within the leading dimension. */
XD_INLINE xd_status_t check_stride(const char *name, int64_t stride, int rows, int cols, int ld) {
    const uint64_t distance = stride < 0 ? 0 - (uint64_t)stride : (uint64_t)stride;
    if (distance >= (uint64_t)cols * (uint64_t)ld)
        return XD_OK;
    const int64_t col = (int64_t)distance / ld, row = (int64_t)distance % ld;
    if (row >= rows && (ld - row >= rows || col + 1 == cols))
        return XD_OK;
    return xd_fail(XD_ERROR_ARGUMENT,
                   "%s is %" PRId64 ", so items of %d x %d with a leading dimension of %d overlap, "
                   "but the operation writes them",
                   name, stride, rows, cols, ld);
}

static xd_status_t check_strides(const xd_solve_config_t *config, const xd_solve_batch_t *batch) {
    const xd_solve_problem_t *p = batch->problem;
    const int64_t size = xd_solve_element_size(p);
    xd_status_t status = xd_check_reach("a", batch->count, batch->stride_a, 0, size);
    if (status == XD_OK && config->needs_b)
        status = xd_check_reach("b", batch->count, batch->stride_b, 0, size);
    if (status == XD_OK && config->needs_info && (batch->count > 1 || batch->stride_a == 0))
        status = check_stride("stride_a", batch->stride_a, p->n, p->n, p->lda);
    if (status == XD_OK && config->needs_b && batch->count > 1)
        status = check_stride("stride_b", batch->stride_b, p->steps.by_rows ? p->nrhs : p->n,
                              p->steps.by_rows ? p->n : p->nrhs, p->ldb);
    return status;
}

__attribute__((noinline)) static xd_status_t
call_on_device(const xd_solve_config_t *config, void *a, int ipiv[], void *b, int *info) {
    xd_solve_batch_t batch = {.first = {.a = a, .b = b}, .count = 1};
    batch.first.ipiv = ipiv;
    batch.info = info;
    return xd_solve_on_device("call", config, &batch);
}

xd_status_t xd_solve_call(const xd_solve_config_t *config, void *a, int ipiv[], void *b,
                          int *info) {
    if (!config)
        return xd_fail_null("config");
    xd_status_t status = check_arrays(config, a, ipiv, b, info);
    if (status == XD_OK && config->resident)
        return call_on_device(config, a, ipiv, b, info);
    if (status == XD_OK)
        status = check_pivots(config, ipiv, 0, 1);
    int result = 0;
    if (status == XD_OK && config->needs_a)
        status = xd_run_solve(config, a, ipiv, b, &result);
    if (status == XD_OK && info)
        *info = result;
    return status;
}

static xd_status_t check_and_run(const xd_solve_config_t *config, xd_solve_batch_t *batch,
                                 xd_task_t task) {
    if (!config)
        return xd_fail_null("config");
    if (batch->count < 0)
        return xd_fail(XD_ERROR_ARGUMENT, "batchsize is %" PRId64 ", but must not be negative",
                       batch->count);
    xd_status_t status = xd_check_task(task);
    if (status != XD_OK || batch->count == 0)
        return status;
    batch->problem = &config->problems[1].solve;
    /* Strides that are not used may be anything, and must not enter any arithmetic. */
    batch->stride_a = batch->count > 1 ? batch->stride_a : batch->stride_a != 0;
    batch->stride_b = batch->count > 1 && config->needs_b ? batch->stride_b : 0;
    const bool whole = task.ntasks == 1;
    const int64_t first = whole ? 0 : xd_solve_share(batch, task.tid, task.ntasks),
                  end = whole ? batch->count : xd_solve_share(batch, task.tid + 1, task.ntasks);
    status = check_arrays(config, batch->first.a, batch->first.ipiv, batch->first.b, batch->info);
    if (status == XD_OK)
        status = check_strides(config, batch);
    if (status == XD_OK && config->resident)
        return task.tid == 0 ? xd_solve_on_device("batch", config, batch) : XD_OK;
    if (status == XD_OK)
        status = batch->stride_a ? check_pivots(config, batch->first.ipiv, first, end)
                                 : check_pivots(config, batch->first.ipiv, 0, 1);
    if (status != XD_OK || first == end)
        return status;
    if (config->needs_a)
        return xd_run_solves(config, batch, first, end);
    if (batch->info)
        memset(batch->info + first, 0, (size_t)(end - first) * sizeof(int));
    return XD_OK;
}

/* Whether a batch is so short that its items take less time than check_and_run and a group would,
 * and is plainly valid but for its pivots. */
XD_INLINE bool is_short(const xd_solve_config_t *config, const void *a, int64_t stride_a,
                        const int ipiv[], const void *b, int64_t stride_b, const int info[],
                        int64_t count) {
    if (!config || count < 1 || count > config->most_in_short_batch || !a ||
        (!ipiv && config->needs_ipiv) || (!b && config->needs_b) || (!info && config->needs_info))
        return false;
    const xd_solve_problem_t *p = &config->problems[0].solve;
    return (stride_a >= (int64_t)p->lda * p->n || (stride_a == 0 && !config->needs_info)) &&
           (!config->needs_b || stride_b >= (int64_t)p->ldb * (p->steps.by_rows ? p->n : p->nrhs));
}

// NOLINTBEGIN(readability-non-const-parameter): it misses their use in an initialiser

xd_status_t xd_solve_strided(void *a, int64_t stride_a, int ipiv[], void *b, int64_t stride_b,
                             int info[], int64_t batchsize, const xd_solve_config_t *config) {
    if (is_short(config, a, stride_a, ipiv, b, stride_b, info, batchsize)) {
        const xd_status_t status = check_pivots(config, ipiv, 0, stride_a ? batchsize : 1);
        return status ? status
                      : xd_run_few_solves(config, a, stride_a, ipiv, b, stride_b, info, batchsize);
    }
    xd_solve_batch_t batch = {
        NULL, {a, ipiv, b, .serial = false}, stride_a, stride_b, info, .count = batchsize};
    return check_and_run(config, &batch, (xd_task_t){0, 1});
}

xd_status_t xd_solve_strided_task(void *a, int64_t stride_a, int ipiv[], void *b, int64_t stride_b,
                                  int info[], int64_t batchsize, const xd_solve_config_t *config,
                                  int tid, int ntasks) {
    xd_solve_batch_t batch = {
        NULL, {a, ipiv, b, .serial = true}, stride_a, stride_b, info, .count = batchsize};
    return check_and_run(config, &batch, (xd_task_t){tid, ntasks});
}

// NOLINTEND(readability-non-const-parameter)
