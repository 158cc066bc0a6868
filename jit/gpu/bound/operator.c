#include "jit/gpu/bound/operator.h"

#include "jit/config.h"
#include "jit/gpu/bound/probe.h"
#include "jit/gpu/bound/source.h"
#include "jit/gpu/device/process.h"
#include "jit/gpu/run/resident.h"

#include <stdlib.h>

enum { WARP = 32 };

typedef struct {
    const xd_bound_problem_t *problem;
    xd_epilogue_kind_t epilogue;
    xd_operator_plan_t plan;
    xd_rows_t rows;
} build_t;

static bool generate(void *context, xd_specialised_t *kernel, FILE *source, xd_reason_t *reason) {
    build_t *b = context;
    if (!xd_plan_operator(b->problem, &kernel->device->limits, &b->plan, reason))
        return false;
    if (!xd_sort_into_rows(b->problem->table, &b->rows))
        return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory for the operand's table");
    kernel->plan.threads = b->plan.warps * WARP;
    kernel->plan.shared = b->plan.shared;
    kernel->plan.asks_for_shared = true;
    kernel->per_block = b->plan.per_lane * WARP;
    /* With B bound, Y is the transpose of C. */
    if (b->problem->operand == XD_OPERAND_B)
        b->epilogue.bias = xd_transposed_bias(b->epilogue.bias);
    xd_plan_epilogue(&kernel->plan, b->epilogue);
    xd_write_operator(&b->plan, &b->rows, source);
    return true;
}

static bool upload(xd_specialised_t *kernel, xd_lease_t *lease, const void *table, size_t bytes) {
    xd_memory_t memory;
    if (!lease->operations->allocate(bytes, false, &memory, lease->reason))
        return false;
    kernel->table = memory;
    return xd_upload(lease, memory.address, table, bytes) && xd_flush(lease);
}

/* Group by group, and then column by column, with zeros for rows that the last group lacks. */
static bool upload_dense(const build_t *b, xd_specialised_t *kernel, xd_lease_t *lease) {
    const xd_sparse_t *s = b->problem->table;
    const int64_t size = xd_type_size(s->type), step = xd_dense_step_bytes(&b->plan, s->type);
    const size_t bytes = (size_t)(xd_ceil_div(s->rows, b->plan.group) * s->cols * step);
    char *table = calloc(1, bytes);
    if (!table)
        return xd_give_up(lease->reason, XD_ERROR_MEMORY, "out of memory for the operand's table");
    for (int64_t row = 0; row < s->rows; row++)
        for (int64_t col = 0; col < s->cols; col++)
            memcpy(table + (row / b->plan.group * s->cols + col) * step +
                       row % b->plan.group * size,
                   (const char *)b->rows.values + (row * s->cols + col) * size, (size_t)size);
    const bool ok = upload(kernel, lease, table, bytes);
    free(table);
    return ok;
}

/* The probe waits for the device, so the table is there for any stream afterwards. */
static bool upload_and_probe(void *context, xd_specialised_t *kernel, xd_lease_t *lease) {
    const build_t *b = context;
    return (b->plan.form != XD_OPERATOR_DENSE || upload_dense(b, kernel, lease)) &&
           (b->plan.form != XD_OPERATOR_SPARSE ||
            upload(kernel, lease, b->rows.starts, b->rows.bytes)) &&
           xd_probe_operator(&b->plan, &b->rows, kernel, lease);
}

static xd_specialiser_t specialiser(build_t *b) {
    return (xd_specialiser_t){"cuda/operator.cu", b->problem->shape.datatype, generate,
                              upload_and_probe, b};
}

bool xd_gpu_accept_operator(const xd_request_t *request, xd_reason_t *reason) {
    (void)request, (void)reason;
    xd_watch_for_exit();
    return true;
}

bool xd_gpu_build_operator(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    build_t b = {&request->problem.bound, .epilogue = request->chain->options.epilogue};
    const xd_specialiser_t how = specialiser(&b);
    const bool ok = xd_specialised_build(&how, kernel, reason);
    free(b.rows.starts);
    return ok;
}

bool xd_gpu_list_operator(const xd_tier_t *tier, const xd_request_t *request, xd_listing_t listing,
                          char **code, xd_reason_t *reason) {
    build_t b = {&request->problem.bound, .epilogue = request->chain->options.epilogue};
    const xd_specialiser_t how = specialiser(&b);
    const bool ok = xd_specialised_list(&how, tier->context, code, reason);
    (void)listing;
    free(b.rows.starts);
    return ok;
}

bool xd_gpu_describe_operator(const xd_tier_t *tier, const xd_request_t *request, FILE *out,
                              xd_reason_t *reason) {
    static const char *const forms[] = {[XD_OPERATOR_COMPILED] = "compiled in",
                                        [XD_OPERATOR_DENSE] = "a dense table",
                                        [XD_OPERATOR_SPARSE] = "a sparse table"};
    const xd_bound_problem_t *p = &request->problem.bound;
    xd_operator_plan_t plan;
    if (!xd_plan_operator(p, &((const xd_device_t *)tier->context)->limits, &plan, reason))
        return false;
    fprintf(out, "%s: %s; groups of %d rows, %d columns to a block of %d threads; %s shared memory",
            xd_specialised_tier(p->shape.datatype), forms[plan.form], plan.group,
            plan.per_lane * WARP, plan.warps * WARP,
            plan.stages_x ? (plan.stages_y ? "the data and C in" : "the data in")
                          : (plan.stages_y ? "C in" : "nothing in"));
    return true;
}

static xd_operator_side_t side_of(const xd_source_t *source, xd_strides_t strides, int size) {
    return (xd_operator_side_t){source->base, strides.row == 1 ? strides.col : strides.row,
                                source->step / size};
}

bool xd_gpu_run_operator(const xd_kernel_t *kernel, xd_operand_t bound, const xd_batch_t *batch,
                         xd_reason_t *reason) {
    const xd_specialised_t *own = kernel->state;
    const xd_gemm_shape_t *shape = &batch->config->shape;
    const xd_operand_t other = XD_OPERAND_A + XD_OPERAND_B - bound;
    const xd_layout_t layout = xd_bound_layout(shape, bound);
    const xd_operator_batch_t items = {
        side_of(&batch->source[other], layout.x.strides, layout.size),
        side_of(&batch->source[XD_OPERAND_C], layout.y.strides, layout.size),
        (int)layout.width,
        batch->count,
        shape->alpha,
        shape->beta,
        (xd_address_t)xd_config_state(batch->config)->values.bias,
        {xd_pair_value(batch->config, 0), xd_pair_value(batch->config, 1)}};
    const char *names[XD_OPERANDS] = {[XD_OPERAND_C] = "c"};
    names[other] = "other";
    xd_device_scope_t scope;
    if (!xd_device_enter(own->device, &scope, reason))
        return false;
    const bool ok =
        xd_check_resident(own->device, batch, names, reason) &&
        xd_check_bias(own->device, batch->config, reason) && xd_check_stream(own->device, reason) &&
        xd_launch_operator(own, &(xd_queue_t){.stream = xd_thread_stream}, &items, reason);
    xd_device_leave(&scope);
    return ok;
}
