#include "registry/slot.h"

#include "registry/base/clock.h"
#include "registry/base/settings.h"
#include "registry/host/openmp.h"
#include "registry/policy.h"
#include "registry/trace/profile.h"
#include "registry/trace/trace.h"

#include <assert.h>
#include <fenv.h>
#include <inttypes.h>
#include <stdlib.h>

static xd_slot_t *slot_of(xd_job_t *job) {
    void *start = (char *)job - offsetof(xd_slot_t, job);
    return start;
}

static void discard(xd_kernel_t *kernel) {
    if (!kernel->tier)
        return;
    if (kernel->tier->discard)
        kernel->tier->discard(kernel);
    kernel->tier = NULL;
    xd_kernel_count--;
}

void xd_slot_discard_cpu_kernel(xd_slot_t *slot) {
    discard(&slot->built);
}

void xd_slot_destroy(xd_slot_t *slot) {
    discard(&slot->built);
    discard(&slot->built_offload);
    free(slot->refusal);
    free(slot);
}

/* Notes that `tier` will not serve this slot. An empty reason is not traced. */
static void refuse(xd_slot_t *slot, const xd_tier_t *tier, const char *reason) {
    if (*reason)
        xd_trace_refusal(&slot->request.problem, tier->name, xd_slot_cpu_kernel(slot)->tier->name,
                         reason);
    if (slot->request.chain->tiers.pinned && !slot->refusal)
        slot->refusal = strdup(reason);
}

static xd_slot_t *slot_of_tuning(xd_job_t *job) {
    void *start = (char *)job - offsetof(xd_slot_t, tuning);
    return start;
}

static bool run_tuning(xd_job_t *job) {
    xd_slot_t *slot = slot_of_tuning(job);
    const xd_tier_t *tier = slot->built.tier;
    xd_reason_t reason;
    const double start = xd_now();
    if (!tier->tune(&slot->request, &slot->built, &reason) && !job->chain->tiers.pinned) {
        slot->kernel = &job->chain->fallback.kernel;
        refuse(slot, tier, reason.text);
    }
    xd_profile_add(XD_STAGE_BUILD, start);
    return false;
}

static void finish_tuning(xd_job_t *job, xd_job_end_t end) {
    (void)end;
    xd_slot_t *slot = slot_of_tuning(job);
    if (!slot->counting && !slot->offload)
        slot->entry = xd_entry_point(xd_slot_cpu_kernel(slot), XD_ENTRY_CALL);
}

/* Its `link` is past the last tier, since it needs none to be opened. */
static void queue_tuning(xd_slot_t *slot) {
    slot->tuning = (xd_job_t){run_tuning,
                              finish_tuning,
                              slot->job.registry,
                              slot->job.chain,
                              .link = XD_MAX_TIERS,
                              .tunes = true,
                              .wanted = slot->promoted_by_call,
                              .uses = slot->job.uses,
                              .cost = slot->job.cost};
    xd_worker_enqueue(&slot->tuning);
}

/* Ends the counting, and points calls straight at the active kernel. Call with the lock held. */
static void settle(xd_slot_t *slot) {
    assert(slot->state != XD_SLOT_SETTLED && !slot->job.pending);
    if (!xd_tracing() && (xd_slot_is_built(slot) || !slot->request.chain->tiers.pinned)) {
        slot->entry = xd_entry_point(xd_slot_active_kernel(slot), XD_ENTRY_CALL);
        slot->counting = false;
    }
    slot->state = XD_SLOT_SETTLED;
    if (slot->built.tier && slot->built.provisional && slot->job.registry)
        queue_tuning(slot);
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

static void build_with(xd_slot_t *slot, const xd_tier_t *tier) {
    xd_reason_t reason;
    xd_kernel_t kernel = {.tier = tier};
    const double start = xd_now();
    const bool built = tier->build(&slot->request, &kernel, &reason);
    if (!tier->offloads) /* a GPU tier profiles its build and its probe itself */
        xd_profile_add(XD_STAGE_BUILD, start);
    if (!built) {
        refuse(slot, tier, reason.text);
        return;
    }
    assert(kernel.tier && kernel.entry[XD_ENTRY_CALL]);
    xd_kernel_count++;
    if (tier->offloads) {
        slot->built_offload = kernel;
        slot->offload = &slot->built_offload;
    } else {
        slot->built = kernel;
        slot->kernel = &slot->built;
    }
    const uint64_t uses = slot->job.uses;
    if (xd_tracing_events())
        xd_trace_line("promote", &slot->request.problem,
                      "tier=%s reason=\"%s\" uses=%" PRIu64 " build_us=%.0f", kernel.tier->name,
                      uses < (uint64_t)xd_settings()->warmup ? "warm-up skipped" : "hot", uses,
                      (xd_now() - start) / 1e3);
}

/* Builds on one tier. If that has yet to be opened, the job goes back for the worker to do so. */
static bool run_build(xd_job_t *job) {
    xd_slot_t *slot = slot_of(job);
    if (!find_accepting_tier(slot))
        return false;
    if (!job->chain->tiers.links[job->link].tried)
        return true;
    build_with(slot, job->chain->tiers.links[job->link].tier);
    job->link++;
    return find_accepting_tier(slot);
}

static void finish_build(xd_job_t *job, xd_job_end_t end) {
    xd_slot_t *slot = slot_of(job);
    if (end == XD_JOB_NO_THREAD)
        refuse(slot, job->chain->tiers.links[0].tier,
               "no thread could be started for the compiler");
    (end == XD_JOB_ABANDONED ? xd_slot_destroy : settle)(slot);
}

static void begin_warm_up(xd_slot_t *slot) {
    const xd_fallback_t *fallback = &slot->request.chain->fallback;
    slot->kernel = &fallback->kernel;
    slot->entry = fallback->counting;
    slot->counting = true;
    slot->state = XD_SLOT_COLD;
    slot->job.urgent = false;
    slot->job.link = 0;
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
    begin_warm_up(slot);
    return slot;
}

void xd_slot_promote(xd_slot_t *slot, bool wait) {
    if (slot->state == XD_SLOT_SETTLED)
        return;
    fenv_t callers; /* the gates' arithmetic is not to show in the caller's flags */
    feholdexcept(&callers);
    if (!xd_worker_running())
        xd_find_openmp_places();
    xd_lock();
    /* The tiers are asked on this thread, so that a program whose shapes are all declined never
     * starts the worker. */
    if (slot->state == XD_SLOT_COLD && find_accepting_tier(slot)) {
        slot->state = XD_SLOT_QUEUED;
        xd_worker_enqueue(&slot->job);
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
        xd_unlock();
    }
    xd_slot_promote(slot, true);
}

void xd_slot_demote(xd_slot_t *slot) {
    xd_lock();
    xd_worker_pause();
    if (slot->built.tier == slot->request.chain->tiers.links[0].tier) {
        xd_worker_drop(&slot->tuning);
        begin_warm_up(slot);
        discard(&slot->built);
    }
    slot->job.link = (int)xd_max(1, slot->job.link);
    xd_unlock();
}

void xd_slot_stop_offloading(xd_slot_t *slot) {
    slot->offload = NULL;
    if (!xd_slot_is_counting(slot))
        slot->entry = xd_entry_point(xd_slot_cpu_kernel(slot), XD_ENTRY_CALL);
}

void xd_slot_count(xd_slot_t *slot, uint64_t uses) {
    const xd_slot_state_t state = slot->state;
    if (state == XD_SLOT_SETTLED)
        return;
    uses += atomic_fetch_add_explicit(&slot->job.uses, uses, memory_order_relaxed);
    const xd_settings_t *settings = xd_settings();
    const bool pinned = slot->request.chain->tiers.pinned, wait = pinned || settings->wait;
    /* A queued slot has no worker in the child of a fork, or if the worker ended because no budget
     * would admit the slot at the heat that it had then. */
    const bool unserved = !xd_worker_running() && xd_policy_builds((double)uses * slot->job.cost,
                                                                   XD_FULL_BUDGET, xd_kernel_count);
    if (state == XD_SLOT_COLD ? pinned || xd_policy_hot(uses, slot->job.cost, settings->warmup)
                              : wait || unserved)
        xd_slot_promote(slot, wait);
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
