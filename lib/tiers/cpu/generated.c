#include "lib/tiers/cpu/generated.h"

#include "lib/cpu/finish.h"
#include "lib/cpu/kernel.h"
#include "lib/threads/threads.h"
#include "lib/tiers/cpu/generic.h"

static bool later_blocks_differ(const xd_product_t *product, const xd_blocking_t *blocking) {
    return xd_block(product, blocking, false).beta != xd_block(product, blocking, true).beta;
}

/* Adds the candidates for a whole product, up to a count of `most`. */
static void add_whole(const xd_product_t *product, xd_choice_t *choice, int most) {
    const xd_plan_list_t list = xd_plan_candidates(product, xd_cpu_isa(), XD_ROLE_CALL);
    for (int i = 0; i < list.count && choice->count < most; i++)
        choice->plans[choice->count++] = (xd_plans_t){{list.plan[i]}, 1};
    choice->compact = list.compact;
}

/* Adds the candidates for the driver's blocks, up to a count of `most`. */
static void add_blocks(const xd_product_t *product, xd_choice_t *choice, int most) {
    const xd_blocking_t blocking = xd_blocking(product, xd_cpu_isa());
    const bool two = later_blocks_differ(product, &blocking) && product->k / 2 >= blocking.kc;
    const xd_product_t block = xd_block(product, &blocking, false);
    const xd_plan_list_t list = xd_plan_candidates(&block, xd_cpu_isa(), XD_ROLE_BLOCK);
    for (int i = 0; i < list.count && choice->count < most; i++) {
        xd_plans_t *plans = &choice->plans[choice->count++];
        *plans = (xd_plans_t){{list.plan[i], list.plan[i]}, two ? 2 : 1};
        plans->plan[1].product = xd_block(product, &blocking, true);
    }
}

bool xd_is_generated_whole(const xd_product_t *product) {
    return (xd_is_small(product) || xd_is_long(product)) && xd_can_plan(product, xd_cpu_isa());
}

/* Packing may pay for a long product, so its last candidate is the driver. */
void xd_plan_choice(const xd_product_t *product, xd_choice_t *choice) {
    const bool whole = xd_is_generated_whole(product), small = whole && xd_is_small(product);
    choice->count = choice->compact = 0;
    choice->id = xd_kernel_id(product, xd_cpu_isa(), XD_ENTRY_CALL);
    if (whole)
        add_whole(product, choice, XD_MAX_CANDIDATES - !small);
    if (!small && !product->any_ld)
        add_blocks(product, choice, whole ? choice->count + 1 : XD_MAX_CANDIDATES);
}

static xd_status_t call_and_map(const xd_gemm_config_t *config, const void *a, const void *b,
                                void *c) {
    const xd_slot_t *slot = xd_config_slot(config);
    xd_call_fn *unmapped =
        (xd_call_fn *)xd_entry_point(xd_slot_cpu_kernel(slot), XD_ENTRY_UNMAPPED);
    if (!unmapped) /* the slot has just gone back to the generic kernel */
        return xd_generic_serial(config, a, b, c);
    unmapped(config, a, b, c);
    const xd_product_t *product = &slot->request.problem.gemm.product;
    xd_map_region(&(xd_region_t){product, config, 0, 0, product->m, product->n, c});
    return XD_OK;
}

void xd_set_generated_entries(xd_kernel_t *kernel, const xd_product_t *product,
                              const xd_plans_t *plans, const xd_loaded_t *loaded) {
    xd_llvm_fn *const *functions = loaded->functions;
    if (plans->plan[0].role == XD_ROLE_BLOCK) {
        const xd_blocking_t blocking = xd_blocking(product, xd_cpu_isa());
        kernel->entry[XD_ENTRY_FIRST_BLOCK] = functions[0];
        kernel->entry[XD_ENTRY_LATER_BLOCK] = functions[later_blocks_differ(product, &blocking)];
        kernel->entry[XD_ENTRY_WHOLE] = NULL;
        xd_set_gemm_entries(kernel, xd_generic_call, xd_generic_serial);
        return;
    }
    xd_call_fn *whole = product->epilogue.mapped ? call_and_map : (xd_call_fn *)functions[0];
    const bool shared = xd_may_share(xd_product_cost(product));
    kernel->entry[XD_ENTRY_UNMAPPED] = product->any_ld ? NULL : functions[0];
    kernel->entry[XD_ENTRY_WHOLE] = shared ? (xd_entry_fn *)whole : NULL;
    xd_set_gemm_entries(kernel, shared ? xd_generic_call : whole, whole);
}

_Static_assert(XD_ENTRY_INDEXED - XD_ENTRY_POINTERS == XD_BATCH_INDICES &&
                   XD_ENTRY_STRIDED - XD_ENTRY_POINTERS == XD_BATCH_STRIDES,
               "the loops for short batches are in the order of their forms");

static const unsigned general_places = 1U << XD_ENTRY_BATCH | 1U << XD_ENTRY_PREFETCHING;

unsigned xd_batch_entries(const xd_plans_t *plans) {
    const xd_plan_t *call = &plans->plan[0];
    if (!xd_has_batch_loop(call))
        return 0;
    const bool spreads = xd_plan_batch(call, xd_cpu_isa(), false).loop == XD_LOOP_SPREADS;
    const unsigned general =
        1U << XD_ENTRY_FROM_L2 | (spreads ? 1U << XD_ENTRY_PREFETCHING : general_places);
    if (!xd_has_short_loops(call))
        return general;
    return general | 1U << XD_ENTRY_POINTERS | 1U << XD_ENTRY_INDEXED | 1U << XD_ENTRY_STRIDED;
}

bool xd_is_general_loop(int place) {
    return general_places >> place & 1;
}

uint64_t xd_loop_id(const xd_product_t *product, int place) {
    return xd_kernel_id(product, xd_cpu_isa(), xd_is_general_loop(place) ? XD_ENTRY_BATCH : place);
}

void xd_plan_batch_choice(const xd_product_t *product, const xd_plans_t *plans, int place,
                          xd_choice_t *choice) {
    const xd_plan_t *call = &plans->plan[0];
    const xd_plan_t loop =
        place < XD_ENTRY_POINTERS
            ? xd_plan_batch(call, xd_cpu_isa(),
                            xd_is_general_loop(place) && xd_cpu_core().fetches_to_l2)
            : xd_plan_short_batch(call, xd_cpu_isa(), (xd_batch_form_t)(place - XD_ENTRY_POINTERS));
    choice->plans[0] = (xd_plans_t){{loop}, 1};
    choice->count = 1;
    choice->compact = 0;
    choice->id = xd_loop_id(product, place);
}

void xd_set_batch_entries(xd_kernel_t *kernel, const xd_plans_t *plans, int place,
                          const xd_loaded_t *loop) {
    const unsigned places =
        xd_is_general_loop(place) ? xd_batch_entries(plans) & general_places : 1U << place;
    for (int i = 0; i < XD_GEMM_ENTRY_POINTS; i++)
        if (places >> i & 1)
            kernel->entry[i] = loop->functions[0];
}
