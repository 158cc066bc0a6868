#include "lib/ops/bound/resident.h"

#include "jit/gpu/bound/operator.h"
#include "jit/gpu/bound/plan.h"
#include "lib/tiers/cuda_only.h"
#include "registry/base/memory.h"
#include "registry/registry.h"
#include "registry/trace/trace.h"

xd_problem_t xd_resident_problem(const xd_gemm_config_t *config, xd_operand_t operand) {
    xd_problem_t problem = {&xd_bound_kind, .bound = {config->shape, operand, .table = NULL}};
    xd_shape_tighten(&problem.bound.shape, operand);
    return problem;
}

static xd_status_t note(const xd_resident_bound_t *bound, const xd_gemm_config_t *config,
                        const char *event, uint64_t items) {
    return xd_note_use(&(xd_use_t){event, xd_config_registry(config), bound->slot->request.chain,
                                   bound->slot, &bound->slot->request.problem, items, false});
}

/* Whether a kernel of its own may run the operand. If not, it traces why. */
static bool passes_gates(const xd_gemm_config_t *config, const xd_problem_t *problem, bool sparse,
                         xd_reason_t *reason) {
    if (!xd_pin_admits_cuda_only(config->shape.datatype))
        xd_decline(reason, "XD_REQUIRE_TIER names a tier that has no kernel for a bound operand");
    else if (sparse || xd_dense_operator_pays(&problem->bound, reason))
        return true;
    xd_trace_refusal(problem, "cuda", sparse ? "none" : xd_config_active_kernel(config)->tier->name,
                     reason->text);
    return false;
}

static xd_resident_bound_t *create(const xd_gemm_config_t *config, xd_problem_t problem,
                                   const xd_dense_t *matrix, bool sparse) {
    xd_resident_bound_t *bound = xd_calloc(1, sizeof *bound);
    if (bound && (bound->table = xd_make_table(matrix, xd_order(&problem.bound.shape), !sparse))) {
        problem.bound.table = bound->table;
        problem.bound.hash = xd_table_hash(bound->table);
        bound->skips_zeros = sparse;
        xd_link_cuda_only(&bound->chain, &xd_cuda_operator_tier);
        bound->chain.options.epilogue = xd_config_chain(config)->options.epilogue;
        if ((bound->slot = xd_slot_create(NULL, &bound->chain, &problem, 0)))
            return bound;
    }
    xd_unbind_resident(bound);
    return NULL;
}

xd_status_t xd_bind_resident(const xd_gemm_config_t *config, xd_operand_t operand,
                             const xd_dense_t *matrix, xd_resident_bound_t **bound) {
    const int64_t nonzeros = xd_count_nonzeros(matrix);
    const bool sparse = xd_is_sparse(matrix, nonzeros);
    xd_problem_t problem = xd_resident_problem(config, operand);
    problem.bound.entries = sparse ? nonzeros : (int64_t)matrix->rows * matrix->cols;
    xd_reason_t reason;
    *bound = NULL;
    if (!passes_gates(config, &problem, sparse, &reason))
        return sparse ? xd_fail_with(&reason) : XD_OK;
    xd_resident_bound_t *made = create(config, problem, matrix, sparse);
    if (!made)
        return xd_fail(XD_ERROR_MEMORY, "out of memory for the table of the bound %s",
                       xd_operand_name(operand));
    xd_slot_promote(made->slot, true);
    const bool built = xd_slot_is_built(made->slot);
    const xd_status_t status = built || sparse ? note(made, config, "bind", 0) : XD_OK;
    if (built)
        *bound = made;
    else
        xd_unbind_resident(made);
    return status;
}

void xd_unbind_resident(xd_resident_bound_t *bound) {
    if (!bound)
        return;
    if (bound->slot)
        xd_slot_destroy(bound->slot);
    xd_free(bound->table);
    xd_free(bound);
}

xd_status_t xd_run_resident(const xd_resident_bound_t *bound, const xd_gemm_config_t *config,
                            const char *event, const xd_bound_items_t *items) {
    const xd_problem_t *problem = &bound->slot->request.problem;
    const xd_kernel_t *kernel = xd_slot_active_kernel(bound->slot);
    const xd_source_t other = {(uintptr_t)items->other, .step = items->other_step};
    const xd_batch_t batch = {
        .config = config,
        .form = XD_BATCH_STRIDES,
        .source = {other, other, {(uintptr_t)items->c, .step = items->c_step}},
        .count = items->count};
    const xd_status_t status = note(bound, config, event, (uint64_t)items->count);
    xd_reason_t reason;
    xd_set_last_tier(kernel->tier->name);
    if (status != XD_OK || xd_gpu_run_operator(kernel, problem->bound.operand, &batch, &reason))
        return status;
    xd_trace_refusal(problem, kernel->tier->name, "none", reason.text);
    return xd_fail_with(&reason);
}
