#include "registry/registry.h"

#include "registry/base/settings.h"
#include "registry/policy/policy.h"

typedef struct {
    xd_request_t request;
    xd_explanation_t *explanation;
} explain_t;

static bool describe(const xd_tier_t *tier, const xd_request_t *request, xd_gate_t *gate,
                     xd_reason_t *reason) {
    FILE *out = fmemopen(gate->plan, sizeof gate->plan - 1, "w");
    if (!out)
        return xd_decline(reason, "out of memory");
    const bool described = tier->describe(tier, request, out, reason);
    fclose(out);
    return described;
}

/* Runs on the worker, since only that may open a tier. */
static void pass_gates(void *context) {
    const xd_request_t *request = &((explain_t *)context)->request;
    xd_explanation_t *e = ((explain_t *)context)->explanation;
    const xd_tier_list_t *tiers = &request->chain->tiers;
    const xd_settings_t *settings = xd_settings();
    const double cost = request->problem.kind->cost(&request->problem).nanoseconds;
    *e = (xd_explanation_t){
        xd_problem_intensity(&request->problem), settings->jit_max,
        tiers->pinned || xd_policy_hot(1, cost, settings->warmup) ? 1 : settings->warmup,
        .count = (int)xd_min(tiers->count, XD_COUNT(e->gates))};
    for (int i = 0; i < e->count; i++) {
        const xd_link_t *link = &tiers->links[i];
        xd_gate_t *gate = &e->gates[i];
        xd_reason_t reason = {.text = ""};
        if (link->tier->accept(request, &reason)) {
            xd_chain_open(request->chain, i);
            reason = link->failure;
            gate->passed = link->opened &&
                           (!link->tier->describe || describe(link->tier, request, gate, &reason));
        }
        snprintf(gate->tier, sizeof gate->tier, "%s", link->tier->name);
        snprintf(gate->reason, sizeof gate->reason, "%s", gate->passed ? "" : reason.text);
    }
}

xd_status_t xd_explain_problem(xd_chain_t *chain, const xd_problem_t *problem,
                               xd_explanation_t *explanation) {
    xd_reason_t reason;
    return xd_worker_call(pass_gates, &(explain_t){{*problem, chain, NULL}, explanation}, &reason)
               ? XD_OK
               : xd_fail_with(&reason);
}
