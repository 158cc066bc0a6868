#include "registry/slot.h"

#include "registry/base/clock.h"
#include "registry/base/memory.h"
#include "registry/base/settings.h"
#include "registry/host/spare_core.h"
#include "registry/trace/profile.h"
#include "registry/trace/trace.h"

#include <assert.h>
#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { FREQUENT_USES = 8000 }; /* more than one sample stands for */

static xd_slot_t *slot_of(xd_job_t *job) {
    void *start = (char *)job - offsetof(xd_slot_t, job);
    return start;
}

void xd_kernel_discard(xd_kernel_t *kernel) {
    if (!kernel->tier)
        return;
    if (kernel->tier->discard)
        kernel->tier->discard(kernel);
    kernel->tier = NULL;
    xd_kernel_count--;
}

void xd_slot_discard_cpu_kernel(xd_slot_t *slot) {
    if (slot->borrows)
        slot->built.tier = NULL;
    xd_kernel_discard(&slot->built);
}

void xd_slot_keep_borrowed_kernel(xd_slot_t *slot) {
    if (slot->borrows)
        slot->shared->kernel.tier = NULL;
    slot->borrows = false;
}

void xd_slot_destroy(xd_slot_t *slot) {
    xd_slot_discard_cpu_kernel(slot);
    xd_kernel_discard(&slot->built_offload);
    xd_free(slot->refusal);
    xd_free(slot);
}

/* Notes that `tier` will not serve this slot. An empty reason is not traced. */
static void refuse(xd_slot_t *slot, const xd_tier_t *tier, const char *reason) {
    if (*reason)
        xd_trace_refusal(&slot->request.problem, tier->name, xd_slot_cpu_kernel(slot)->tier->name,
                         reason);
    if (slot->request.chain->tiers.pinned && !slot->refusal)
        slot->refusal = strdup(reason);
}

static xd_entry_fn *sampling_entry(const xd_slot_t *slot) {
    const xd_fallback_t *fallback = &slot->request.chain->fallback;
    xd_entry_fn *quicker = slot->meter.summarised   ? fallback->summarising
                           : xd_slot_is_built(slot) ? NULL
                                                    : fallback->sampling_kernel;
    return quicker ? quicker : fallback->sampling;
}

void xd_slot_route(xd_slot_t *slot) {
    const xd_chain_t *chain = slot->request.chain;
    const xd_slot_state_t state = slot->state;
    const bool watched = state != XD_SLOT_SETTLED || slot->extension.pending || slot->repaying ||
                         slot->meter.summarised;
    const bool counting =
        state == XD_SLOT_COLD || xd_tracing_events() || (watched && !chain->fallback.sampling) ||
        (state == XD_SLOT_QUEUED ? xd_chain_is_eager(chain)
                                 : chain->tiers.pinned && !xd_slot_is_built(slot));
    slot->meter.on = chain->fallback.sampling && (slot->meter.summarised || (watched && !counting));
    slot->active_entry = xd_entry_point(xd_slot_active_kernel(slot), XD_ENTRY_CALL);
    slot->entry = counting  ? chain->fallback.counting
                  : watched ? sampling_entry(slot)
                            : slot->active_entry;
    slot->counting = counting;
}

/* The account of the slot's CPU kernel. */
static xd_payback_t *cpu_payback(xd_slot_t *slot) {
    return slot->borrows ? &slot->shared->payback : &slot->payback;
}

/* Call with the lock held. */
static void settle(xd_slot_t *slot) {
    assert(slot->state != XD_SLOT_SETTLED && !slot->job.pending);
    slot->state = XD_SLOT_SETTLED;
    slot->rank = slot->built.tier ? XD_RANK_PROMOTED : XD_RANK_FREQUENT;
    if (slot->built.tier && !slot->job.urgent && cpu_payback(slot)->unpaid_uses > 0)
        slot->repaying = cpu_payback(slot);
    xd_slot_queue_upgrades(slot, slot->job.urgent);
    xd_slot_route(slot);
}

/* For a tier that gives no estimate of its own. A provider generates its code without a compiler.
 */
static xd_estimate_t default_estimate(const xd_slot_t *slot, const xd_tier_t *tier) {
    enum { PROVIDER_COST = 100000 };
    const float cost = (float)fmax(1, slot->job.cost);
    return tier->offloads ? (xd_estimate_t){(float)XD_OFFLOAD_COST, cost / 2, 0}
                          : (xd_estimate_t){PROVIDER_COST, cost / 8, 0};
}

/* Opens the account of the kernel that the job is to build next. Call with the lock held. */
static void open_account(xd_slot_t *slot) {
    const xd_tier_t *tier = slot->job.chain->tiers.links[slot->job.link].tier;
    xd_payback_t *payback = tier->offloads ? &slot->offload_payback : &slot->payback;
    xd_payback_open(payback,
                    tier->estimate ? tier->estimate(&slot->request, XD_ENTRY_CALL)
                                   : default_estimate(slot, tier),
                    tier->offloads);
    slot->job.payback = payback;
    xd_shared_kernel_t *shared = slot->job.link == 0 ? slot->shared : NULL;
    slot->job.shared = shared ? &shared->payback : NULL;
    if (shared && tier->estimate && shared->payback.estimate.price == 0)
        xd_payback_open(
            &shared->payback,
            tier->estimate(&(xd_request_t){shared->problem, slot->job.chain, slot}, XD_ENTRY_CALL),
            false);
}

/* Moves the job's link on to the first tier that accepts the slot. Returns whether there is one. */
static bool find_accepting_tier(xd_slot_t *slot) {
    const xd_tier_list_t *tiers = &slot->request.chain->tiers;
    for (; slot->job.link < tiers->count; slot->job.link++) {
        const xd_link_t *next = &tiers->links[slot->job.link];
        const bool cpu_only = slot->used_on_cpu_only && !slot->used_otherwise;
        if (next->tier->offloads ? slot->built_offload.tier || cpu_only : slot->built.tier != NULL)
            continue;
        xd_reason_t reason = {.text = ""};
        if (next->tier->accept(&slot->request, &reason)) {
            if (xd_kernel_count >= XD_MAX_KERNELS)
                xd_decline(&reason, "the cap of %d kernels is reached", XD_MAX_KERNELS);
            else if (next->tried && !next->opened)
                reason = next->failure;
            else
                return true;
        }
        refuse(slot, next->tier, reason.quiet ? "" : reason.text);
    }
    return false;
}

/* `kernel` is empty, and stays so if this fails. */
static bool build_kernel(const xd_tier_t *tier, const xd_request_t *request, float saving,
                         xd_kernel_t *kernel, xd_reason_t *reason) {
    xd_kernel_t built = {.tier = tier, .saving = saving};
    const double start = xd_now();
    const bool done = tier->build(request, &built, reason);
    if (!tier->offloads) /* a GPU tier profiles its build and its probe itself */
        xd_profile_add(XD_STAGE_BUILD, start);
    if (!done)
        return false;
    assert(built.tier && built.entry[XD_ENTRY_CALL]);
    xd_kernel_count++;
    *kernel = built;
    return true;
}

/* Makes `built` a copy of the shared kernel, and first builds that if no other slot has. */
static bool borrow(xd_slot_t *slot, const xd_tier_t *tier, xd_reason_t *reason) {
    xd_shared_kernel_t *shared = slot->shared;
    if (!shared->kernel.tier &&
        !build_kernel(tier, &(xd_request_t){shared->problem, slot->job.chain, slot},
                      shared->payback.estimate.saving, &shared->kernel, reason))
        return false;
    xd_lock();
    shared->payback.ready = true;
    shared->payback.due = 0;
    xd_unlock();
    slot->built = shared->kernel;
    slot->borrows = true;
    return true;
}

static void build_with(xd_slot_t *slot, const xd_tier_t *tier) {
    const xd_payback_t *payback = slot->job.payback;
    const bool shares = slot->shared && payback == &slot->shared->payback && slot->job.link == 0;
    xd_kernel_t *kernel = tier->offloads ? &slot->built_offload : &slot->built;
    xd_reason_t reason;
    const double start = xd_now();
    const bool built =
        shares ? borrow(slot, tier, &reason)
               : build_kernel(tier, &slot->request, payback->estimate.saving, kernel, &reason);
    const double time = xd_now() - start;
    slot->build_ns += (int64_t)time;
    if (!built) {
        refuse(slot, tier, reason.text);
        return;
    }
    slot->uses_before_build = xd_slot_exact_uses(slot);
    *(tier->offloads ? &slot->offload : &slot->kernel) = kernel;
    const uint64_t uses = slot->job.uses;
    if (xd_tracing_events())
        xd_trace_line("promote", &slot->request.problem,
                      "tier=%s reason=\"%s\" uses=%" PRIu64 " build_us=%.0f%s", kernel->tier->name,
                      uses < (uint64_t)xd_settings()->warmup ? "warm-up skipped" : "hot", uses,
                      time / 1e3, shares ? " kernel=shared" : "");
}

/* Builds on one tier. The job goes back to the queue if another tier is to be tried, or if this one
 * has yet to be opened. */
static bool run_build(xd_job_t *job) {
    xd_slot_t *slot = slot_of(job);
    if (!find_accepting_tier(slot))
        return false;
    if (job->chain->tiers.links[job->link].tried) {
        build_with(slot, job->chain->tiers.links[job->link].tier);
        job->link++;
        if (!find_accepting_tier(slot))
            return false;
    }
    xd_lock();
    open_account(slot);
    if (!job->abandoned)
        xd_slot_queue_upgrades(slot, job->urgent);
    xd_slot_route(slot);
    xd_unlock();
    return true;
}

static void finish_build(xd_job_t *job, xd_job_end_t end) {
    xd_slot_t *slot = slot_of(job);
    if (end == XD_JOB_NO_THREAD)
        refuse(slot, job->chain->tiers.links[0].tier,
               "no thread could be started for the compiler");
    (end == XD_JOB_ABANDONED ? xd_slot_destroy : settle)(slot);
}

static void begin_warm_up(xd_slot_t *slot) {
    slot->kernel = &slot->request.chain->fallback.kernel;
    slot->state = XD_SLOT_COLD;
    slot->repaying = NULL;
    slot->job.urgent = slot->tuning.tunes = false;
    slot->decisive_entries = slot->tried_entries = 0;
    slot->job.link = 0;
    xd_slot_route(slot);
}

xd_slot_t *xd_slot_create(const xd_registry_t *registry, xd_chain_t *chain,
                          const xd_problem_t *problem, uint64_t uses) {
    assert(chain->fallback.kernel.tier);
    xd_slot_t *slot = calloc(1, sizeof *slot);
    if (!slot)
        return NULL;
    slot->key = xd_problem_key(problem, chain->number, chain->options.exact);
    slot->request = (xd_request_t){*problem, chain, slot};
    slot->job =
        (xd_job_t){run_build, finish_build, registry,
                   chain,     .uses = uses, .cost = problem->kind->cost(problem).nanoseconds};
    xd_meter_set_up(&slot->meter, slot->job.cost, xd_summarising());
    begin_warm_up(slot);
    return slot;
}

void xd_slot_promote(xd_slot_t *slot, bool wait) {
    if (slot->state == XD_SLOT_SETTLED)
        return;
    fenv_t callers; /* the gates' arithmetic is not to show in the caller's flags */
    feholdexcept(&callers);
    if (!xd_worker_running())
        xd_count_own_cores();
    xd_lock();
    /* The tiers are asked on this thread, so that a program whose shapes are all declined never
     * starts the worker. */
    if (slot->state == XD_SLOT_COLD && find_accepting_tier(slot)) {
        slot->state = XD_SLOT_QUEUED;
        open_account(slot);
        xd_worker_enqueue(&slot->job);
        xd_slot_route(slot);
    } else if (slot->state == XD_SLOT_COLD) {
        settle(slot);
    }
    xd_worker_start();
    if (wait)
        xd_worker_await(&slot->job);
    xd_unlock();
    fesetenv(&callers);
}

void xd_slot_promote_now(xd_slot_t *slot) {
    if (!slot->promoted_by_call) {
        xd_lock();
        slot->promoted_by_call = slot->tuning.wanted = true;
        slot->repaying = NULL;
        xd_slot_route(slot);
        if (slot->extension.pending)
            xd_worker_await(&slot->extension);
        xd_unlock();
    }
    xd_slot_promote(slot, true);
}

void xd_slot_demote(xd_slot_t *slot) {
    xd_lock();
    xd_worker_pause();
    if (slot->built.tier == slot->request.chain->tiers.links[0].tier) {
        xd_worker_drop(&slot->tuning);
        xd_worker_drop(&slot->extension);
        xd_worker_drop(&slot->job);
        begin_warm_up(slot);
        xd_slot_discard_cpu_kernel(slot);
    }
    slot->job.link = (int)xd_max(1, slot->job.link);
    xd_unlock();
}

void xd_slot_stop_offloading(xd_slot_t *slot) {
    slot->offload = NULL;
    slot->active_entry = xd_entry_point(xd_slot_cpu_kernel(slot), XD_ENTRY_CALL);
    if (!xd_slot_is_counting(slot) && !slot->meter.on)
        slot->entry = slot->active_entry;
}

/* Tells the accounts of the slot's kernels of uses after the warm-up. */
static void account_for(xd_slot_t *slot, uint64_t uses) {
    xd_worker_count(&slot->job, uses);
    xd_worker_count(&slot->extension, uses);
    xd_payback_t *repaying = slot->repaying;
    if (!repaying || xd_payback_repay(repaying, uses))
        return;
    xd_lock();
    slot->repaying = NULL;
    xd_slot_route(slot);
    xd_unlock();
}

void xd_slot_count(xd_slot_t *slot, uint64_t uses) {
    const xd_slot_state_t state = slot->state;
    if (state == XD_SLOT_SETTLED && !slot->repaying && !slot->extension.payback)
        return;
    const uint64_t all =
        uses + atomic_fetch_add_explicit(&slot->job.uses, uses, memory_order_relaxed);
    if (all >= FREQUENT_USES && slot->rank == XD_RANK_NONE)
        atomic_compare_exchange_strong(&slot->rank, &(xd_slot_rank_t){XD_RANK_NONE},
                                       XD_RANK_FREQUENT);
    const bool wait = xd_chain_is_eager(slot->request.chain);
    if (state == XD_SLOT_COLD && !slot->request.chain->tiers.pinned &&
        !xd_policy_hot(all, slot->job.cost, xd_settings()->warmup))
        return;
    if (state == XD_SLOT_COLD || wait)
        xd_slot_promote(slot, wait);
    /* If these uses have ended the warm-up and switched the meter on, the meter will count them as
     * they run, so they are not counted here too. */
    if (state != XD_SLOT_COLD || xd_slot_is_counting(slot))
        account_for(slot, uses);
}

xd_running_t xd_slot_sample(xd_slot_t *slot, uint64_t uses) {
    const uint64_t all = xd_meter_sample(&slot->meter, uses);
    if (all && !xd_slot_is_counting(slot))
        xd_slot_count(slot, all);
    return (xd_running_t){uses, all && uses && slot->meter.summarised ? xd_now_ns() : 0};
}

void xd_slot_end_sample(xd_slot_t *slot, xd_running_t running) {
    xd_meter_add_time(&slot->meter, running.count, xd_now_ns() - running.start);
}

bool xd_try_chain(xd_chain_t *chain, const xd_problem_t *problem, xd_reason_t *reason) {
    xd_slot_t *slot = xd_slot_create(NULL, chain, problem, 0);
    if (!slot)
        return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory");
    xd_slot_promote(slot, true);
    const bool built = xd_slot_is_built(slot) ||
                       xd_decline(reason, "%s", slot->refusal ? slot->refusal : "out of memory");
    xd_lock();
    xd_worker_pause();
    xd_slot_destroy(slot);
    xd_unlock();
    return built;
}
