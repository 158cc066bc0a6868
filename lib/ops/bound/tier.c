/* The compiled kernel of a sparse matrix gains on some patterns and cores and loses on others, so
 * each is timed beside the table's kernel as soon as it is built. */
#include "lib/ops/bound/tier.h"

#include "lib/cpu/kernel.h"
#include "lib/ops/bound/panels.h"
#include "lib/tiers/links.h"

#include "lib/tiers/chains.h"
#include "lib/tiers/cpu/flat.h"
#include "lib/tiers/cpu/llvm.h"
#include "registry/base/clock.h"
#include "registry/base/signals.h"
#include "registry/slot.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MULTIPLY_ADD_COMPILE_NS = 35000 };

/* A pinned chain skips every gate but the size of the table. */
static bool accept(const xd_request_t *request, xd_reason_t *reason) {
    const xd_bound_problem_t *p = &request->problem.bound;
    if (!XD_LLVM)
        return xd_decline(reason, "xd was built without LLVM");
    if (!p->table)
        return xd_decline(reason, "an operand with over %d nonzeros or rows is not compiled",
                          XD_MOST_COMPILED_ENTRIES);
    if (!request->chain->tiers.pinned && xd_sparse_code_size(p, xd_cpu_isa()) > XD_MOST_SPARSE_CODE)
        return xd_decline(reason, "its code would have over %d multiply-adds", XD_MOST_SPARSE_CODE);
    return xd_request_passes_gate(request, reason);
}

static xd_estimate_t estimate(const xd_request_t *request, int place) {
    (void)place;
    const xd_problem_t *problem = &request->problem;
    const xd_layout_t layout = xd_bound_layout(&problem->bound.shape, problem->bound.operand);
    const double saved_share = xd_suits_table(&layout) ? 0.25 : 0.5;
    const int64_t price = XD_COMPILE_COST / 2 + xd_sparse_code_size(&problem->bound, xd_cpu_isa()) *
                                                    MULTIPLY_ADD_COMPILE_NS;
    return (xd_estimate_t){(float)price,
                           (float)(problem->kind->cost(problem).nanoseconds * saved_share),
                           xd_flat_kernel_id(problem)};
}

/* The caller frees `bytes`, which is NULL without memory. */
static xd_flat_plan_t make_plan(const xd_bound_problem_t *problem) {
    const size_t size = sizeof(xd_sparse_plan_t) + (size_t)problem->table->bytes;
    xd_sparse_plan_t *plan = malloc(size);
    if (plan) {
        *plan = xd_plan_sparse(problem, xd_cpu_isa());
        memcpy(plan + 1, problem->table, (size_t)problem->table->bytes);
    }
    return (xd_flat_plan_t){plan, size};
}

/* The least nanoseconds of a panel that several turns have seen, on the table's kernel and on the
 * job's. */
static void time_panel(const xd_panel_job_t *compiled, xd_sides_t at, double least[2]) {
    enum { TURNS = 40, TURN_MULTIPLY_ADDS = 100000 };
    const int width = compiled->layout->panel;
    const int64_t calls =
        2 + TURN_MULTIPLY_ADDS / (xd_round_up(width, 8) * (compiled->table->entries + 100));
    xd_panel_job_t jobs[2] = {*compiled, *compiled};
    jobs[0].kernel = NULL;
    least[0] = least[1] = INFINITY;
    for (int turn = 0; turn < TURNS; turn++) {
        xd_run_panels(&jobs[turn % 2], at, width, at); /* brings its code back into the caches */
        const int64_t start = xd_now_ns();
        for (int64_t i = 0; i < calls; i++)
            xd_run_panels(&jobs[turn % 2], at, width, at);
        least[turn % 2] = fmin(least[turn % 2], (double)(xd_now_ns() - start) / (double)calls);
    }
}

/* The bytes that one panel of a side spans, in whole cache lines. It is capped near 2^46, so that
 * sums of it cannot overflow. */
static int64_t panel_bytes(const xd_layout_t *l, const xd_side_t *side) {
    const int64_t last = (side->rows - 1) * side->strides.row + (l->panel - 1) * side->strides.col;
    return xd_round_up(xd_min(last + 1, (int64_t)1 << 43) * l->size, XD_CACHE_LINE);
}

/* Replaces the estimate of the kernel's saving by a measurement, which is negative if it clearly
 * loses. The estimate stays if operands with these leading dimensions take too much memory. */
static void measure_saving(const xd_bound_problem_t *p, xd_kernel_t *kernel) {
    enum { MOST_BYTES = 16 << 20 };
    const xd_layout_t l = xd_bound_layout(&p->shape, p->operand);
    const int64_t x_bytes = panel_bytes(&l, &l.x), bytes = x_bytes + panel_bytes(&l, &l.y);
    void *memory = NULL;
    if (bytes > MOST_BYTES || posix_memalign(&memory, XD_CACHE_LINE, (size_t)bytes) != 0)
        return;
    memset(memory, 0, (size_t)bytes);
    double times[2];
    time_panel(&(xd_panel_job_t){p->table, &p->shape, &l, kernel, false, false},
               (xd_sides_t){memory, (char *)memory + x_bytes}, times);
    free(memory);
    const int64_t panels = l.width / l.panel;
    const double noise = times[0] / 16, saving = times[0] - times[1];
    kernel->saving = (float)((saving < -noise ? saving : fmax(0, saving)) * (double)panels);
}

/* The tier's `tune`. */
static bool keeps_up(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    return kernel->saving >= 0 || request->chain->tiers.pinned ||
           xd_decline(reason, "the generic kernel was timed faster, by %.1f ns", -kernel->saving);
}

/* As for a GEMM, a promotion by call always gets the generated kernel, and tuning then takes the
 * slot back to the generic one if that is faster. */
static bool build(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    const xd_bound_problem_t *p = &request->problem.bound;
    const xd_flat_plan_t plan = make_plan(p);
    char name[96];
    snprintf(name, sizeof name, "xd_%s_bound_%s_%dx%dx%d_%08" PRIx32,
             xd_type(p->shape.datatype)->name, xd_operand_name(p->operand), p->shape.m, p->shape.n,
             p->shape.k, (uint32_t)(p->hash >> 32));
    if (!plan.bytes)
        return xd_decline(reason, "out of memory");
    const bool built = xd_build_flat(request, plan, name, kernel, reason);
    if (built && ((const xd_sparse_plan_t *)plan.bytes)->masked)
        kernel->entry[XD_ENTRY_IN_PLACE] = xd_entry_point(kernel, XD_ENTRY_CALL);
    free((void *)plan.bytes);
    if (!built || request->chain->tiers.pinned)
        return built;
    measure_saving(p, kernel);
    kernel->provisional = !keeps_up(request, kernel, reason);
    if (!kernel->provisional || request->slot->promoted_by_call)
        return true;
    xd_discard_flat(kernel);
    return false;
}

static bool describe(const xd_tier_t *tier, const xd_request_t *request, FILE *out,
                     xd_reason_t *reason) {
    (void)tier, (void)reason;
    const xd_sparse_plan_t plan = xd_plan_sparse(&request->problem.bound, xd_cpu_isa());
    xd_describe_sparse(&plan, out);
    return true;
}

static bool list(const xd_tier_t *tier, const xd_request_t *request, xd_listing_t listing,
                 char **code, xd_reason_t *reason) {
    (void)tier;
    const xd_flat_plan_t plan = make_plan(&request->problem.bound);
    const bool listed = plan.bytes ? xd_list_flat(plan, listing, code, reason)
                                   : xd_decline(reason, "out of memory");
    free((void *)plan.bytes);
    return listed;
}

const xd_tier_t xd_sparse_llvm_tier = {.name = "llvm",
                                       .accept = accept,
                                       .open = xd_open_llvm_tier,
                                       .build = build,
                                       .tune = keeps_up,
                                       .estimate = estimate,
                                       .discard = xd_discard_flat,
                                       .describe = describe,
                                       .list = list};

static xd_chain_t chain;
static bool usable;

static void set_up(void) {
    usable = xd_link_llvm_only(&chain, &xd_sparse_llvm_tier);
}

xd_chain_t *xd_sparse_chain(void) {
    static xd_once_t once;
    xd_once(&once, set_up);
    return usable ? &chain : NULL;
}
