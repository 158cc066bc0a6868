/* The entry points of batches, which check every argument before any item runs. Three of them
 * begin in short_batch.c. */
#include "lib/api/gemm/batch.h"

#include "jit/gpu/stack/lists.h"
#include "lib/api/gemm/lists.h"
#include "lib/api/runtime.h"
#include "lib/api/strides.h"
#include "lib/batch/batch_run.h"
#include "lib/batch/plan.h"

#include <inttypes.h>
#include <xd/batch.h>

static xd_status_t begin(xd_batch_t *batch, xd_batch_form_t form, int64_t batchsize,
                         const xd_gemm_config_t *config, const xd_task_t *task) {
    /* The list of an operand that the product never touches. Its `step` stays 0, so every item
     * reads its pointer or index from here. */
    static const uintptr_t nothing;
    const bool distinct = config && config->flags & XD_GEMM_FLAG_NOLOCK;
    xd_status_t status = xd_resolve_config(&config);
    if (status == XD_OK)
        status = xd_check_batchsize(batchsize, task);
    if (status != XD_OK)
        return status;
    *batch = (xd_batch_t){.config = config,
                          .form = form,
                          .count = batchsize < 0 ? -batchsize : batchsize,
                          .distinct = distinct};
    for (int operand = 0; operand < XD_OPERANDS; operand++)
        batch->source[operand].list = (const char *)&nothing;
    return XD_OK;
}

static bool needs(const xd_batch_t *batch, xd_operand_t operand) {
    return batch->count > 0 && xd_config_needs(batch->config, operand);
}

/* Whether a list has a NULL. Each task asks this of the whole batch, so the loop has no branch. */
static bool has_null(const void *const *list, int64_t count) {
    uintptr_t signs = 0;
    for (int64_t i = 0; i < count; i++)
        signs |= ((uintptr_t)list[i] - 1) & ~(uintptr_t)list[i];
    return signs > UINTPTR_MAX / 2;
}

static xd_status_t add_pointers(xd_batch_t *batch, xd_operand_t operand, const void *const *list) {
    if (!list)
        return xd_fail_null(xd_operand_name(operand));
    if (has_null(list, batch->count)) {
        int64_t i = 0;
        while (list[i])
            i++;
        return xd_fail(XD_ERROR_ARGUMENT, "%s[%" PRId64 "] is NULL, but the call needs it",
                       xd_operand_name(operand), i);
    }
    batch->source[operand] = xd_pointer_source(list);
    return XD_OK;
}

static xd_status_t add_stride(xd_batch_t *batch, xd_operand_t operand, const void *base,
                              int64_t stride) {
    const xd_status_t status = xd_check_strided(batch->config, operand, xd_operand_name(operand),
                                                base, stride, batch->count);
    if (status == XD_OK)
        batch->source[operand] = xd_stride_source(base, batch->count == 1 ? 0 : stride,
                                                  xd_element_size(batch->config, operand));
    return status;
}

static xd_status_t add_indices(xd_batch_t *batch, xd_operand_t operand, const void *base,
                               const int *list, int index_stride, int index_base) {
    const int64_t size = xd_element_size(batch->config, operand);
    if (!list)
        return xd_fail(XD_ERROR_ARGUMENT, "stride_%s is NULL, but the call needs it",
                       xd_operand_name(operand));
    if (index_stride == 0)
        return add_stride(batch, operand, base, list[0]);
    if (!base)
        return xd_fail_null(xd_operand_name(operand));
    batch->source[operand] = xd_index_source(base, list, index_stride, index_base, size);
    return XD_OK;
}

static xd_status_t finish(xd_batch_t *batch, const xd_task_t *task) {
    /* In a strided batch no C repeats unless its stride is 0, so xd's own threads can take
     * contiguous ranges of items. A _task call still assigns each C by its address, because the
     * caller may rely on a block going to the same task in every batch. */
    if (!task && batch->form == XD_BATCH_STRIDES)
        batch->distinct = batch->source[XD_OPERAND_C].step != 0;
    return xd_batch_run(batch, task);
}

/* The arguments of a batch of pointers or indices. */
typedef struct {
    const void *lists[XD_OPERANDS];
    const void *bases[XD_OPERANDS]; /* with `index_stride` and `index_base`, only for indices */
    int index_stride, index_base;
    const xd_task_t *task;
    xd_gemm_plan_t **plan; /* NULL to run the batch; else it receives a plan of it */
} listed_t;

/* Runs or plans a batch whose lists the host can read. */
static xd_status_t from_host_lists(xd_batch_t *batch, const listed_t *call,
                                   const void *const lists[XD_OPERANDS]) {
    xd_status_t status = XD_OK;
    for (xd_operand_t x = 0; x < XD_OPERANDS && status == XD_OK; x++)
        if (needs(batch, x))
            status = batch->form == XD_BATCH_POINTERS
                         ? add_pointers(batch, x, (const void *const *)lists[x])
                         : add_indices(batch, x, call->bases[x], lists[x], call->index_stride,
                                       call->index_base);
    if (status != XD_OK || !call->plan)
        return status ? status : finish(batch, call->task);
    *call->plan = xd_plan_of_batch(batch);
    return XD_OK;
}

/* Leaves the lists to a kernel, if all that the call needs lie on the device and a kernel can take
 * them. Returns whether it has dealt with the call, whose result is then `*status`. */
static bool from_device_lists(xd_batch_t batch, const listed_t *call, const xd_lists_t *lists,
                              xd_status_t *status) {
    const bool indexed = batch.form == XD_BATCH_INDICES;
    if (call->plan || batch.form == XD_BATCH_STRIDES)
        return false;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        if (!needs(&batch, x))
            continue;
        if (!lists->on_device[x] || (indexed && !call->bases[x]))
            return false;
        batch.source[x] = indexed
                              ? xd_index_source(call->bases[x], lists->at[x], call->index_stride,
                                                call->index_base, xd_element_size(batch.config, x))
                              : xd_pointer_source((const void *const *)lists->at[x]);
    }
    xd_reason_t reason;
    if (xd_run_device_lists(&batch, call->bases, &reason))
        return true;
    if (reason.status != XD_ERROR_UNAVAILABLE)
        *status = xd_fail_with(&reason);
    return reason.status != XD_ERROR_UNAVAILABLE;
}

/* For operands on a device, where the lists may lie too. */
static xd_status_t from_any_lists(xd_batch_t *batch, const listed_t *call) {
    static const char *const pointer_names[] = {"a", "b", "c"}, *const index_names[] = {"stride_a",
                                                                                        "stride_b",
                                                                                        "stride_c"};
    const bool pointers = batch->form == XD_BATCH_POINTERS;
    const size_t bytes = pointers ? (size_t)batch->count * sizeof(void *)
                                  : (size_t)((batch->count - 1) * call->index_stride) + sizeof(int);
    xd_lists_t lists = {.names = pointers ? pointer_names : index_names};
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        lists.at[x] = needs(batch, x) ? call->lists[x] : NULL;
    xd_status_t status = xd_lists_locate(&lists, batch->config);
    const bool any = lists.on_device[0] || lists.on_device[1] || lists.on_device[2];
    if (status != XD_OK || (any && call->task && call->task->tid > 0) ||
        from_device_lists(*batch, call, &lists, &status))
        return status;
    if ((status = xd_lists_fetch(&lists, bytes)) == XD_OK)
        status = from_host_lists(batch, call, lists.at);
    xd_lists_free(&lists);
    return status;
}

static xd_status_t by_lists(xd_batch_form_t form, const listed_t *call, int batchsize,
                            const xd_gemm_config_t *config) {
    xd_batch_t batch = {.count = 0};
    const xd_status_t status = begin(&batch, form, batchsize, config, call->task);
    if (status != XD_OK)
        return status;
    return needs(&batch, XD_OPERAND_C) && xd_config_chain(batch.config)->options.resident
               ? from_any_lists(&batch, call)
               : from_host_lists(&batch, call, call->lists);
}

static xd_status_t by_pointers(const void *a[], const void *b[], void *c[], int batchsize,
                               const xd_gemm_config_t *config, const xd_task_t *task,
                               xd_gemm_plan_t **plan) {
    const listed_t call = {
        {(const void *)a, (const void *)b, (const void *)c}, .task = task, .plan = plan};
    return by_lists(XD_BATCH_POINTERS, &call, batchsize, config);
}

static xd_status_t by_indices(const listed_t *call, int batchsize, const xd_gemm_config_t *config) {
    if (call->index_stride != 0 && call->index_stride < (int)sizeof(int))
        return xd_fail(XD_ERROR_ARGUMENT,
                       "index_stride is %d, but counts bytes: it must be 0 or at least sizeof(int)",
                       call->index_stride);
    return by_lists(call->index_stride ? XD_BATCH_INDICES : XD_BATCH_STRIDES, call, batchsize,
                    config);
}

static xd_status_t by_strides(const void *const bases[XD_OPERANDS],
                              const int64_t strides[XD_OPERANDS], int64_t batchsize,
                              const xd_gemm_config_t *config, const xd_task_t *task) {
    xd_batch_t batch = {.count = 0};
    xd_status_t status = begin(&batch, XD_BATCH_STRIDES, batchsize, config, task);
    for (xd_operand_t x = 0; x < XD_OPERANDS && status == XD_OK; x++)
        if (needs(&batch, x))
            status = add_stride(&batch, x, bases[x], strides[x]);
    return status ? status : finish(&batch, task);
}

xd_status_t xd_checked_pointers(const void *a[], const void *b[], void *c[], int batchsize,
                                const xd_gemm_config_t *config) {
    return by_pointers(a, b, c, batchsize, config, NULL, NULL);
}

xd_status_t xd_gemm_batch_task(const void *a[], const void *b[], void *c[], int batchsize,
                               const xd_gemm_config_t *config, int tid, int ntasks) {
    return by_pointers(a, b, c, batchsize, config, &(xd_task_t){tid, ntasks}, NULL);
}

xd_status_t xd_checked_index(const void *a, const int stride_a[], const void *b,
                             const int stride_b[], void *c, const int stride_c[], int index_stride,
                             int index_base, int batchsize, const xd_gemm_config_t *config) {
    const listed_t call = {
        {stride_a, stride_b, stride_c}, {a, b, c}, index_stride, index_base, .task = NULL};
    return by_indices(&call, batchsize, config);
}

xd_status_t xd_gemm_index_task(const void *a, const int stride_a[], const void *b,
                               const int stride_b[], void *c, const int stride_c[],
                               int index_stride, int index_base, int batchsize,
                               const xd_gemm_config_t *config, int tid, int ntasks) {
    const listed_t call = {{stride_a, stride_b, stride_c},
                           {a, b, c},
                           index_stride,
                           index_base,
                           .task = &(xd_task_t){tid, ntasks}};
    return by_indices(&call, batchsize, config);
}

xd_status_t xd_checked_strided(const void *a, int64_t stride_a, const void *b, int64_t stride_b,
                               void *c, int64_t stride_c, int64_t batchsize,
                               const xd_gemm_config_t *config) {
    return by_strides((const void *[]){a, b, c}, (int64_t[]){stride_a, stride_b, stride_c},
                      batchsize, config, NULL);
}

xd_status_t xd_gemm_strided_task(const void *a, int64_t stride_a, const void *b, int64_t stride_b,
                                 void *c, int64_t stride_c, int64_t batchsize,
                                 const xd_gemm_config_t *config, int tid, int ntasks) {
    return by_strides((const void *[]){a, b, c}, (int64_t[]){stride_a, stride_b, stride_c},
                      batchsize, config, &(xd_task_t){tid, ntasks});
}

xd_gemm_plan_t *xd_gemm_plan_batch(const void *a[], const void *b[], void *c[], int batchsize,
                                   const xd_gemm_config_t *config) {
    xd_gemm_plan_t *plan = NULL;
    by_pointers(a, b, c, batchsize, config, NULL, &plan);
    return plan;
}

xd_gemm_plan_t *xd_gemm_plan_index(const int stride_a[], const int stride_b[], const int stride_c[],
                                   int index_stride, int index_base, int batchsize,
                                   const xd_gemm_config_t *config) {
    const void *const origin = xd_pointer(XD_PLAN_ORIGIN);
    xd_gemm_plan_t *plan = NULL;
    const listed_t call = {{stride_a, stride_b, stride_c},
                           {origin, origin, origin},
                           index_stride,
                           index_base,
                           .plan = &plan};
    by_indices(&call, batchsize, config);
    return plan;
}
