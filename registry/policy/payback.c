#include "registry/policy/payback.h"

#include "registry/base/arith.h"
#include "registry/base/clock.h"
#include "registry/cache/history.h"
#include "registry/host/spare_core.h"
#include "registry/target/isa.h"

#include <math.h>

static int builds;
static _Atomic int64_t spent, saved;

bool xd_has_free_builds(bool spare_core) {
    return xd_policy_builds_freely((xd_budget_t){spare_core, builds, 0});
}

xd_budget_t xd_current_budget(bool spare_core) {
    const double computed = xd_read_clock(CLOCK_PROCESS_CPUTIME_ID);
    return (xd_budget_t){spare_core, builds,
                         xd_policy_balance(computed, xd_policy_surplus(saved, spent))};
}

void xd_payback_open(xd_payback_t *payback, xd_estimate_t estimate, bool offloads) {
    payback->estimate = estimate;
    payback->earlier = 0;
    payback->ready = false;
    payback->offloads = offloads;
    payback->looked_up = estimate.id == 0;
    payback->uses = payback->due = 0;
    payback->unpaid_uses = 0;
}

bool xd_payback_look_up(xd_payback_t *payback) {
    if (!payback->looked_up && xd_history_is_loaded()) {
        const xd_history_t history = xd_history_find(payback->estimate.id);
        payback->earlier = history.missed;
        payback->ready |= history.cached;
        payback->looked_up = true;
    }
    return payback->looked_up;
}

xd_prospect_t xd_payback_prospect(const xd_payback_t *payback) {
    const uint64_t uses = atomic_load_explicit(&payback->uses, memory_order_relaxed);
    return (xd_prospect_t){payback->estimate.price, (double)uses * payback->estimate.saving,
                           payback->earlier, payback->ready, payback->offloads};
}

/* It assumes a spare core wherever there can be one, since that may change at any time. */
bool xd_payback_may_be_due(xd_payback_t *payback) {
    const xd_prospect_t prospect = xd_payback_prospect(payback);
    const double break_even = xd_policy_break_even(&prospect, xd_may_have_spare_core());
    payback->due = (uint64_t)ceil(fmax(0, break_even) / payback->estimate.saving);
    return payback->uses >= payback->due;
}

bool xd_payback_count(xd_payback_t *payback, uint64_t uses) {
    return atomic_fetch_add_explicit(&payback->uses, uses, memory_order_relaxed) + uses >=
           payback->due;
}

void xd_payback_charge(xd_payback_t *payback, double time, bool is_free) {
    builds++;
    if (is_free || payback->offloads)
        return;
    spent += (int64_t)time;
    if (!xd_policy_credits(builds, xd_cpu_second_cache()))
        return;
    const double debt = XD_REPAYMENTS * (double)payback->estimate.price;
    payback->whole_saving = (int64_t)fmin(debt, ceilf(payback->estimate.saving));
    if (payback->unpaid_uses == 0)
        payback->unpaid_uses = (int64_t)ceil(debt / payback->estimate.saving);
}

bool xd_payback_repay(xd_payback_t *payback, uint64_t uses) {
    const int64_t counted = (int64_t)(uses < INT32_MAX ? uses : INT32_MAX);
    const int64_t unpaid = atomic_fetch_sub(&payback->unpaid_uses, counted);
    saved += xd_max(0, xd_min(unpaid, counted)) * payback->whole_saving;
    return unpaid > counted && xd_policy_surplus(saved, spent) < XD_SURPLUS;
}

void xd_payback_close(xd_payback_t *payback) {
    if (payback->estimate.id && !payback->ready)
        xd_history_add(payback->estimate.id, xd_payback_prospect(payback).missed);
    payback->uses = 0;
}
