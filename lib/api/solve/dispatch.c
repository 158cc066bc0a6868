/* The entry points that make the config of a solve, promote it, and tell what xd does with it. */
#include "lib/ops/solve/config.h"

#include "lib/api/listing.h"
#include "lib/api/runtime.h"
#include "lib/api/solve/device.h"
#include "lib/ops/solve/solve.h"
#include "lib/tiers/links.h"
#include "lib/tiers/solve/llvm.h"
#include "registry/base/signals.h"

static xd_chain_t host_chain;
static bool chain_can_run; /* whatever tier is pinned */

static void set_up_chain(void) {
    chain_can_run = xd_link_llvm_only(&host_chain, &xd_llvm_solve_tier);
}

/* Sets up the library, finds the chain, and reads the problems of single calls and of batches. */
static xd_status_t admit(const xd_solve_desc_t *desc, xd_problem_t problems[2],
                         xd_chain_t **chain) {
    static xd_once_t once;
    xd_placement_t placement = XD_PLACEMENT_HOST;
    *chain = &host_chain;
    problems[0] = (xd_problem_t){.kind = &xd_solve_kind};
    xd_status_t status = xd_start();
    if (status == XD_OK)
        status = xd_solve_read_desc(desc, &problems[0].solve, &placement);
    problems[1] = problems[0];
    problems[1].solve.grouped = true;
    if (status != XD_OK)
        return status;
    if (placement != XD_PLACEMENT_HOST) {
        problems[0] = problems[1];
        return xd_solve_device_chain(placement, &problems[1], chain);
    }
    xd_once(&once, set_up_chain);
    return chain_can_run ? XD_OK : xd_refuse_pin("only generic and llvm run solves on the host");
}

/* The checks of a batch and its first group take as long as about 4 single calls that factor A, and
 * as 7 that only substitute or are tiny. With larger items the checks do not count. */
static int most_in_short_batch(const xd_solve_config_t *config) {
    enum { TINY = 3, SMALL = 16 };
    const xd_solve_problem_t *p = &config->problems[0].solve;
    const int64_t size = xd_max(p->n, xd_solve_has_b(p) ? p->nrhs : 0);
    if (!config->needs_a || config->resident || size > SMALL)
        return 0;
    return size <= TINY || !config->needs_info ? 7 : 4;
}

/* Completes `config` and adds it to the registry. Returns NULL if memory is exhausted, even if only
 * for a slot, since that config would stay on the generic kernel for good. */
static xd_handle_t *add_config(xd_solve_config_t *config, const xd_key_t *key) {
    const xd_solve_problem_t *p = &config->problems[0].solve;
    for (int i = 0; i < 2; i++) {
        config->slots[i] = xd_registry_slot(config->registry, config->chain, &config->problems[i]);
        if (!config->slots[i] && config->registry->slots.count < XD_MAX_SLOTS)
            return NULL;
    }
    config->resident = config->chain->options.resident;
    config->needs_info = p->n > 0 && p->steps.factor != XD_FACTOR_NONE;
    config->needs_b = p->n > 0 && xd_solve_has_b(p);
    config->needs_a = config->needs_info || config->needs_b;
    config->needs_ipiv = config->needs_a && xd_solve_has_ipiv(p);
    config->workspace = xd_solve_workspace(p);
    config->most_in_short_batch = most_in_short_batch(config);
    return xd_registry_intern(config->registry, key, config, sizeof *config);
}

const xd_solve_config_t *xd_solve_dispatch(const xd_solve_desc_t *desc, xd_registry_t *registry) {
    xd_solve_config_t fresh = {.registry = xd_registry_or_default(registry)};
    if (admit(desc, fresh.problems, &fresh.chain) != XD_OK)
        return NULL;
    const xd_key_t key = xd_problem_key(&fresh.problems[0], fresh.chain->number, true);
    xd_handle_t *handle = xd_table_find(&fresh.registry->handles, &key);
    if (!handle && !(handle = add_config(&fresh, &key))) {
        xd_fail(XD_ERROR_MEMORY, "out of memory for a config");
        return NULL;
    }
    const xd_solve_config_t *config = (const void *)handle->data;
    return !config->needs_a || xd_note_solve("dispatch", config, false, 0) == XD_OK ? config : NULL;
}

xd_status_t xd_solve_promote(const xd_solve_config_t *config) {
    if (!config)
        return xd_fail_null("config");
    for (int i = 0; i < 2; i++)
        if (config->slots[i])
            xd_slot_promote_now(config->slots[i]);
    return XD_OK;
}

const char *xd_solve_tier(const xd_solve_config_t *config) {
    if (!config) {
        xd_fail_null("config");
        return "";
    }
    const xd_slot_t *batches = config->slots[1];
    return xd_active_kernel(config->chain,
                            batches && xd_slot_is_built(batches) ? batches : config->slots[0])
        ->tier->name;
}

xd_status_t xd_solve_check_datatype(const xd_solve_config_t *config, xd_data_t given) {
    return config ? xd_check_datatype(config->problems[0].solve.type, given)
                  : xd_fail_null("config");
}

xd_status_t xd_solve_explain(const xd_solve_desc_t *desc, xd_explanation_t *explanation) {
    if (!explanation)
        return xd_fail_null("explanation");
    xd_problem_t problems[2];
    xd_chain_t *chain;
    xd_status_t status = admit(desc, problems, &chain);
    if (status == XD_OK)
        status = xd_explain_problem(chain, &problems[1], explanation);
    if (status != XD_OK || explanation->count == 0 || chain->options.resident)
        return status;
    const xd_gate_t of_batches = explanation->gates[0];
    status = xd_explain_problem(chain, &problems[0], explanation);
    if (status == XD_OK)
        explanation->gates[explanation->count++] = of_batches;
    return status;
}

char *xd_solve_listing(const xd_solve_desc_t *desc, xd_listing_t listing) {
    xd_problem_t problems[2];
    xd_chain_t *chain = NULL;
    if (admit(desc, problems, &chain) != XD_OK)
        return NULL;
    const bool resident = chain->options.resident;
    if (resident ? listing != XD_LISTING_PTX : (unsigned)listing > XD_LISTING_ASSEMBLY) {
        xd_fail(XD_ERROR_ARGUMENT, "listing is %d, but for a solve %s", (int)listing,
                resident ? "on a device it must be XD_LISTING_PTX"
                         : "it must be XD_LISTING_IR or XD_LISTING_ASSEMBLY");
        return NULL;
    }
    const xd_request_t batch_then_single[] = {{problems[1], chain, NULL},
                                              {problems[0], chain, NULL}};
    return xd_list_kernel(resident ? chain->tiers.links[0].tier : &xd_llvm_solve_tier,
                          batch_then_single, 2, listing);
}
