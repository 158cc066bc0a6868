/* A build compiles the planner's first candidate, or its compact form. No model of a core is right
 * on every CPU, so tuning later compiles the others, and times them all beside the generic kernel.
 */
#include "lib/tiers/cpu/llvm.h"

#include "jit/llvm/module/symbols.h"
#include "lib/cpu/blocking.h"
#include "lib/cpu/kernel.h"
#include "lib/tiers/cpu/estimate.h"
#include "lib/tiers/cpu/generated.h"
#include "lib/tiers/cpu/timing.h"
#include "registry/base/settings.h"
#include "registry/trace/trace.h"
#include "registry/worker.h"

#include <stdio.h>
#include <stdlib.h>

/* The share of the first plan's time that another must take to replace it. A smaller gain may come
 * from a neighbour on the core, and is not worth the memory of a second kernel. */
static const float plan_margin = 0.985F;

/* The same for the generic kernel against the best plan. */
static const float generic_margin = 0.985F;

/* The same for batches beyond L2, which the timing does not show. A generated loop spreads its
 * prefetches through the work, and can then take half the time of the generic kernel. */
static const float prefetching_margin = 0.8F;

/* The `state` of a kernel. */
typedef struct {
    xd_timing_t timing;
    /* All code that has been loaded: a function for calls and five loops over batches, and those by
     * which tuning has replaced them. The old ones stay, since nothing tells when the last call has
     * left them. */
    xd_llvm_object_t *objects[2 * (1 + 5)];
    int object_count;
} state_t;

static bool accept(const xd_request_t *request, xd_reason_t *reason) {
    if (!XD_LLVM)
        return xd_decline(reason, "xd was built without LLVM");
    if (request->problem.gemm.product.m == 0 && !request->chain->tiers.pinned)
        return xd_decline(reason, "the product leaves C as it is");
    return xd_request_passes_gate(request, reason);
}

bool xd_open_llvm_tier(const xd_tier_t *tier, const xd_chain_t *chain, xd_reason_t *reason) {
    (void)tier, (void)chain;
    const xd_isa_id_t isa = xd_cpu_isa()->id;
    char features[256];
    int length = snprintf(features, sizeof features, "%s", xd_cpu_features(isa));
    for (xd_dot_id_t dot = 0; dot < XD_DOT_COUNT && xd_settings()->dot; dot++)
        if (xd_cpu_dot_features(isa, dot))
            length += snprintf(features + length, sizeof features - (size_t)length, "%s",
                               xd_cpu_dot_features(isa, dot));
    return xd_llvm_open(features, reason);
}

static float best_time(const xd_timing_t *timing) {
    return timing->candidates[timing->winner];
}

/* Declines if the timing has shown the generic kernel to be faster than every candidate. Sets
 * the kernel's `decisive_entries`. */
static bool keeps_up(xd_kernel_t *kernel, xd_reason_t *reason) {
    const xd_timing_t *timing = &((const state_t *)kernel->state)->timing;
    const bool close = timing->generic >= prefetching_margin * best_time(timing);
    kernel->decisive_entries = close ? kernel->lazy_entries & 1U << XD_ENTRY_PREFETCHING : 0;
    return timing->generic >= generic_margin * best_time(timing) ||
           xd_decline(reason, "the generic kernel was timed faster: %.1f ns against %.1f",
                      timing->generic, best_time(timing));
}

static void discard(xd_kernel_t *kernel) {
    state_t *state = kernel->state;
    for (int i = 0; i < state->object_count; i++)
        xd_llvm_discard(state->objects[i]);
    free(state);
}

/* Takes over code that has been loaded, and names it if XD_JIT_SYMBOLS asks for that. */
static void keep(state_t *state, const xd_request_t *request, const xd_plans_t *plans,
                 const xd_loaded_t *loaded) {
    static const char *const endings[] = {[XD_ROLE_CALL] = "",
                                          [XD_ROLE_BATCH] = "_batch",
                                          [XD_ROLE_SHORT_BATCH] = "_short_batch",
                                          [XD_ROLE_BLOCK] = "_block"};
    const xd_gemm_shape_t *s = &request->problem.gemm.shape;
    state->objects[state->object_count++] = loaded->object;
    for (int i = 0; i < plans->count && loaded->sizes[i]; i++) {
        char name[128], lds[48] = "any_ld";
        if (!request->problem.gemm.product.any_ld)
            snprintf(lds, sizeof lds, "ld%d_%d_%d", s->lda, s->ldb, s->ldc);
        snprintf(name, sizeof name, "xd_%s_%c%c_%dx%dx%d_%s%s", xd_type(s->datatype)->name,
                 s->transa, s->transb, s->m, s->n, s->k, lds, endings[plans->plan[i].role]);
        xd_name_code(name, (uintptr_t)loaded->functions[i], loaded->sizes[i]);
    }
}

/* Where the candidates have been timed, that replaces the estimate. */
static void note_saving(xd_kernel_t *kernel, const xd_timing_t *timing) {
    if (xd_is_timed(timing))
        kernel->saving = fmaxf(0, timing->generic - best_time(timing));
}

/* xd_gemm_promote always gets a generated kernel, whatever the disk cache says of it, and tuning
 * then takes the slot back to the generic one. */
static bool build(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    const xd_product_t *product = &request->problem.gemm.product;
    xd_choice_t choice;
    xd_plan_choice(product, &choice);
    xd_loaded_t loaded;
    state_t *state = kernel->state = calloc(1, sizeof *state);
    if (!state)
        return xd_decline(reason, "out of memory");
    /* The compact plan is a little slower in a loop of its own, but faster among kernels that
     * overfill L2, and quicker to compile. */
    if (xd_kernel_count + xd_queue_builds() >= XD_FEW_KERNELS && !request->slot->promoted_by_call)
        state->timing.winner = choice.compact;
    if (!xd_load_best(&choice, &state->timing, &loaded, reason)) {
        free(state);
        return false;
    }
    const xd_plans_t *plans = &choice.plans[state->timing.winner];
    keep(state, request, plans, &loaded);
    kernel->lazy_entries = xd_batch_entries(plans);
    const bool slower = !request->chain->tiers.pinned && !keeps_up(kernel, reason);
    if (slower && !request->slot->promoted_by_call &&
        !(kernel->decisive_entries & request->slot->wanted_entries)) {
        discard(kernel);
        return false;
    }
    xd_set_generated_entries(kernel, product, plans, &loaded);
    note_saving(kernel, &state->timing);
    kernel->provisional =
        slower || (!xd_is_timed(&state->timing) && !product->any_ld && xd_can_time(request));
    return true;
}

/* Adds a loop over a batch that goes with the best candidate known. */
static bool extend(const xd_request_t *request, xd_kernel_t *kernel, int place,
                   xd_reason_t *reason) {
    state_t *state = kernel->state;
    xd_choice_t choice;
    xd_plan_choice(&request->problem.gemm.product, &choice);
    const xd_plans_t plans = choice.plans[state->timing.winner];
    xd_plan_batch_choice(&request->problem.gemm.product, &plans, place, &choice);
    xd_loaded_t loaded;
    if (!xd_load_best(&choice, &(xd_timing_t){.winner = 0}, &loaded, reason))
        return false;
    keep(state, request, &choice.plans[0], &loaded);
    xd_set_batch_entries(kernel, &plans, place, &loaded);
    return true;
}

typedef struct {
    const xd_request_t *request;
    const xd_choice_t *choice;
    const xd_kernel_t *kernel; /* of the candidate that has been built */
} rivals_t;

/* Compiles the other candidates, and times them. */
static bool time_rivals(const void *context, xd_timing_t *timing, xd_reason_t *reason) {
    _Static_assert(XD_MOST_TIMED - XD_MAX_CANDIDATES > 0, "the generic kernel is timed too");
    const rivals_t *rivals = context;
    const xd_request_t *request = rivals->request;
    const int count = rivals->choice->count;
    xd_kernel_t kernels[XD_MAX_CANDIDATES] = {{.tier = NULL}};
    xd_loaded_t loaded[XD_MAX_CANDIDATES] = {{.object = NULL}};
    const xd_kernel_t *timed[XD_MOST_TIMED];
    bool done = true;
    for (int i = 0; i < count && done; i++) {
        const xd_plans_t *plans = &rivals->choice->plans[i];
        timed[i] = i == timing->winner ? rivals->kernel : &kernels[i];
        if (i == timing->winner)
            continue;
        done = xd_load_uncached(plans, &loaded[i], reason);
        if (done)
            xd_set_generated_entries(&kernels[i], &request->problem.gemm.product, plans,
                                     &loaded[i]);
    }
    timed[count] = &request->chain->fallback.kernel;
    float times[XD_MOST_TIMED];
    done = done && xd_time_kernels(request, timed, count + 1, times, reason);
    for (int i = count - 1; i >= 0; i--)
        if (loaded[i].object)
            xd_llvm_discard(loaded[i].object);
    if (!done)
        return false;
    *timing = (xd_timing_t){.generic = times[count]};
    for (int i = 0; i < count; i++) {
        timing->candidates[i] = times[i];
        if (times[i] < plan_margin * times[0] && times[i] < best_time(timing))
            timing->winner = i;
    }
    return true;
}

/* If the timing fails, the kernel stays as it is. */
static bool tune(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    state_t *state = kernel->state;
    if (xd_is_timed(&state->timing))
        return keeps_up(kernel, reason);
    xd_choice_t choice;
    xd_plan_choice(&request->problem.gemm.product, &choice);
    xd_timing_t timing = state->timing;
    xd_loaded_t loaded = {.object = NULL};
    if (!xd_load_winner(&choice, time_rivals, &(rivals_t){request, &choice, kernel}, &timing,
                        &loaded, reason)) {
        if (xd_tracing_events())
            xd_trace_line("timing", &request->problem, "reason=\"%s\"", reason->text);
        return true;
    }
    state->timing = timing;
    note_saving(kernel, &timing);
    if (loaded.object) {
        keep(state, request, &choice.plans[timing.winner], &loaded);
        xd_set_generated_entries(kernel, &request->problem.gemm.product,
                                 &choice.plans[timing.winner], &loaded);
    }
    /* The loop at XD_ENTRY_PREFETCHING also serves XD_ENTRY_BATCH. */
    for (int place = XD_ENTRY_PREFETCHING; loaded.object && place <= XD_ENTRY_STRIDED; place++)
        if (xd_entry_point(kernel, place))
            extend(request, kernel, place, reason);
    if (xd_tracing_events())
        xd_trace_line("timing", &request->problem,
                      "plan=%d plans=%d ns=%.1f first_ns=%.1f generic_ns=%.1f", timing.winner + 1,
                      choice.count, best_time(&timing), timing.candidates[0], timing.generic);
    return keeps_up(kernel, reason);
}

static void describe_candidate(const xd_plans_t *plans, xd_candidate_t *candidate) {
    FILE *out = fmemopen(candidate->plan, sizeof candidate->plan - 1, "w");
    if (!out)
        return;
    xd_describe_plan(&plans->plan[0], out);
    fclose(out);
}

void xd_llvm_candidates(const xd_slot_t *slot, xd_candidates_t *list) {
    if (slot->built.tier != &xd_llvm_tier)
        return;
    const xd_timing_t *timing = &((const state_t *)slot->built.state)->timing;
    xd_choice_t choice;
    const xd_problem_t *problem = slot->borrows ? &slot->shared->problem : &slot->request.problem;
    xd_plan_choice(&problem->gemm.product, &choice);
    for (int i = 0; i < choice.count; i++) {
        describe_candidate(&choice.plans[i], &list->candidates[i]);
        list->candidates[i].nanoseconds = timing->candidates[i];
    }
    const bool generated = xd_slot_cpu_kernel(slot) == &slot->built;
    list->candidates[timing->winner].chosen = generated;
    list->candidates[choice.count] =
        (xd_candidate_t){"the generic kernel", timing->generic, !generated};
    list->count = choice.count + 1;
}

static xd_plans_t first_candidate(const xd_request_t *request) {
    xd_choice_t choice;
    xd_plan_choice(&request->problem.gemm.product, &choice);
    return choice.plans[0];
}

static bool describe(const xd_tier_t *tier, const xd_request_t *request, FILE *out,
                     xd_reason_t *reason) {
    (void)tier, (void)reason;
    const xd_plans_t plans = first_candidate(request);
    xd_describe_plan(&plans.plan[0], out);
    return true;
}

static bool list(const xd_tier_t *tier, const xd_request_t *request, xd_listing_t listing,
                 char **code, xd_reason_t *reason) {
    (void)tier;
    const xd_plans_t plans = first_candidate(request);
    const xd_llvm_form_t form = listing == XD_LISTING_IR ? XD_LLVM_IR : XD_LLVM_ASSEMBLY;
    xd_bytes_t text;
    *code = xd_llvm_emit(&plans, form, &text, reason) ? text.data : NULL;
    return *code != NULL;
}

const xd_tier_t xd_llvm_tier = {.name = "llvm",
                                .accept = accept,
                                .open = xd_open_llvm_tier,
                                .build = build,
                                .tune = tune,
                                .extend = extend,
                                .estimate = xd_estimate_kernel,
                                .generalise = xd_generalise_product,
                                .discard = discard,
                                .describe = describe,
                                .list = list};
