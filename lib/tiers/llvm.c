/* A small product becomes one generated function for single calls, and another for batches. A large
 * one keeps the driver, which packs and threads, and gets generated kernels for its blocks. A small
 * one that is worth several threads goes through the driver too, which calls the generated function
 * whenever it has only one thread. */
#include "lib/tiers/llvm.h"

#include "jit/llvm/module/loader.h"
#include "lib/cpu/finish.h"
#include "lib/cpu/kernel.h"
#include "lib/threads/threads.h"
#include "lib/tiers/generic.h"
#include "registry/base/settings.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    xd_call_fn *unmapped; /* a small product's function, which leaves out the epilogue's `map` */
    xd_llvm_object_t *object;
} generated_t;

static bool accept(const xd_request_t *request, xd_reason_t *reason) {
    if (!XD_LLVM)
        return xd_decline(reason, "xd was built without LLVM");
    if (request->problem.gemm.product.m == 0 && !request->chain->tiers.pinned)
        return xd_decline(reason, "the product leaves C as it is");
    return xd_request_passes_gate(request, reason);
}

static bool open_module(const xd_tier_t *tier, const xd_chain_t *chain, xd_reason_t *reason) {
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

static xd_status_t call_and_map(const xd_gemm_config_t *config, const void *a, const void *b,
                                void *c) {
    const xd_slot_t *slot = xd_config_slot(config);
    ((const generated_t *)slot->built.state)->unmapped(config, a, b, c);
    const xd_product_t *product = &slot->request.problem.gemm.product;
    xd_map_region(&(xd_region_t){product, config, 0, 0, product->m, product->n, c});
    return XD_OK;
}

static void map_each(const xd_gemm_config_t *config, const xd_operands_t *items,
                     const xd_operands_t *later, int64_t count) {
    (void)later;
    for (const xd_operands_t *item = items; item < items + count; item++)
        call_and_map(config, item->a, item->b, item->c);
}

static xd_plans_t plan_small(const xd_product_t *product) {
    return (xd_plans_t){{xd_plan_candidates(product, xd_cpu_isa(), XD_ROLE_CALL).plan[0],
                         xd_plan_candidates(product, xd_cpu_isa(), XD_ROLE_BATCH).plan[0]},
                        product->epilogue.mapped ? 1 : 2};
}

static bool later_blocks_differ(const xd_product_t *product, const xd_blocking_t *blocking) {
    return xd_block(product, blocking, false).beta != xd_block(product, blocking, true).beta;
}

static xd_plans_t plan_blocks(const xd_product_t *product) {
    const xd_blocking_t blocking = xd_blocking(product, xd_cpu_isa());
    const bool two = later_blocks_differ(product, &blocking) && product->k / 2 >= blocking.kc;
    xd_plans_t plans = {.count = two ? 2 : 1};
    for (int i = 0; i < plans.count; i++) {
        const xd_product_t block = xd_block(product, &blocking, i > 0);
        plans.plan[i] = xd_plan_candidates(&block, xd_cpu_isa(), XD_ROLE_BLOCK).plan[0];
    }
    return plans;
}

static xd_plans_t plan_kernel(const xd_product_t *product) {
    return xd_is_small(product) && xd_can_plan(product, xd_cpu_isa()) ? plan_small(product)
                                                                      : plan_blocks(product);
}

static bool build(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    const xd_product_t *product = &request->problem.gemm.product;
    const xd_plans_t plans = plan_kernel(product);
    xd_llvm_fn *functions[XD_MAX_PLANS] = {NULL, NULL};
    generated_t *generated = kernel->state = calloc(1, sizeof *generated);
    if (!generated)
        return xd_decline(reason, "out of memory");
    if (!(generated->object = xd_llvm_build(&plans, functions, reason))) {
        free(generated);
        return false;
    }
    if (plans.plan[0].role == XD_ROLE_BLOCK) {
        const xd_blocking_t blocking = xd_blocking(product, xd_cpu_isa());
        kernel->entry[XD_ENTRY_FIRST_BLOCK] = functions[0];
        kernel->entry[XD_ENTRY_LATER_BLOCK] = functions[later_blocks_differ(product, &blocking)];
        xd_set_gemm_entries(kernel, xd_generic_call, xd_generic_batch);
        return true;
    }
    generated->unmapped = (xd_call_fn *)functions[0];
    if (product->epilogue.mapped)
        xd_set_gemm_entries(kernel, call_and_map, map_each);
    else
        xd_set_gemm_entries(kernel, generated->unmapped, (xd_batch_fn *)functions[1]);
    if (xd_may_share(xd_product_cost(product))) {
        kernel->entry[XD_ENTRY_WHOLE] = xd_entry_point(kernel, XD_ENTRY_CALL);
        kernel->entry[XD_ENTRY_CALL] = (xd_entry_fn *)xd_generic_call;
    }
    return true;
}

static void discard(xd_kernel_t *kernel) {
    xd_llvm_discard(((generated_t *)kernel->state)->object);
    free(kernel->state);
}

static bool describe(const xd_tier_t *tier, const xd_request_t *request, FILE *out,
                     xd_reason_t *reason) {
    (void)tier, (void)reason;
    const xd_plans_t plans = plan_kernel(&request->problem.gemm.product);
    xd_describe_plan(&plans.plan[0], out);
    return true;
}

static bool list(const xd_tier_t *tier, const xd_request_t *request, xd_listing_t listing,
                 char **code, xd_reason_t *reason) {
    (void)tier;
    const xd_plans_t plans = plan_kernel(&request->problem.gemm.product);
    const xd_llvm_form_t form = listing == XD_LISTING_IR ? XD_LLVM_IR : XD_LLVM_ASSEMBLY;
    xd_bytes_t text;
    *code = xd_llvm_emit(&plans, form, &text, reason) ? text.data : NULL;
    return *code != NULL;
}

const xd_tier_t xd_llvm_tier = {.name = "llvm",
                                .accept = accept,
                                .open = open_module,
                                .build = build,
                                .discard = discard,
                                .describe = describe,
                                .list = list};
