/* The jobs that improve a slot's CPU kernel while it is in use: its tuning, and the extension that
 * adds entry points which callers have missed. Their `link` is past the last tier, since they need
 * none to be opened. */
#include "registry/slot.h"

#include "registry/base/clock.h"
#include "registry/trace/profile.h"
#include "registry/trace/trace.h"

#include <fenv.h>

static xd_slot_t *slot_of(xd_job_t *job) {
    void *start =
        (char *)job - (job->tunes ? offsetof(xd_slot_t, tuning) : offsetof(xd_slot_t, extension));
    return start;
}

static void add_build_time(xd_slot_t *slot, double start) {
    xd_profile_add(XD_STAGE_BUILD, start);
    slot->build_ns += (int64_t)(xd_now() - start);
}

/* For a kernel that its tuning has found slower. Returns whether the slot has left it. */
static bool give_way(xd_slot_t *slot) {
    xd_lock();
    slot->decisive_entries = slot->built.decisive_entries;
    const bool leaves = !(slot->decisive_entries & slot->wanted_entries);
    if (leaves)
        slot->kernel = &slot->request.chain->fallback.kernel;
    xd_unlock();
    return leaves;
}

static bool run_tuning(xd_job_t *job) {
    xd_slot_t *slot = slot_of(job);
    const xd_tier_t *tier = slot->built.tier;
    xd_reason_t reason;
    const double start = xd_now();
    if (!tier->tune(&slot->request, &slot->built, &reason) && !job->chain->tiers.pinned &&
        give_way(slot))
        xd_trace_refusal(&slot->request.problem, tier->name, xd_slot_cpu_kernel(slot)->tier->name,
                         reason.text);
    add_build_time(slot, start);
    return false;
}

static bool run_extension(xd_job_t *job) {
    xd_slot_t *slot = slot_of(job);
    const xd_tier_t *tier = slot->built.tier;
    xd_reason_t reason = {.text = ""};
    const double start = xd_now();
    if (xd_slot_cpu_kernel(slot) != &slot->built) /* tuning has gone back to the fallback */
        return false;
    const bool extended = tier->extend(&slot->request, &slot->built, slot->extending, &reason);
    add_build_time(slot, start);
    if (xd_tracing_events())
        xd_trace_line("extend", &slot->request.problem, "tier=%s reason=\"%s\" build_us=%.0f",
                      tier->name, extended ? "used in batches" : reason.text,
                      (xd_now() - start) / 1e3);
    return false;
}

static void queue_extension(xd_slot_t *slot, bool urgent);

static void finish(xd_job_t *job, xd_job_end_t end) {
    xd_slot_t *slot = slot_of(job);
    if (!job->tunes && end == XD_JOB_DONE)
        queue_extension(slot, job->urgent);
    xd_slot_route(slot);
}

/* Callers may be reading the job's atomic members, so it is not assigned as a whole. */
static void prepare(const xd_slot_t *slot, xd_job_t *job, bool (*run)(xd_job_t *)) {
    job->run = run;
    job->finish = finish;
    job->registry = slot->job.registry;
    job->chain = slot->job.chain;
    job->link = XD_MAX_TIERS;
    job->uses = slot->job.uses;
    job->cost = slot->job.cost;
}

/* The first entry point that a caller has missed and that the tier may yet add, or else
 * XD_ENTRY_CALL. */
static int missed_entry(const xd_slot_t *slot) {
    const unsigned open = slot->built.lazy_entries & slot->wanted_entries & ~slot->tried_entries;
    for (int place = 0; place < XD_MAX_ENTRY_POINTS; place++)
        if (open >> place & 1 && !xd_entry_point(&slot->built, place))
            return place;
    return XD_ENTRY_CALL;
}

static void queue_extension(xd_slot_t *slot, bool urgent) {
    if (slot->extension.pending || xd_slot_cpu_kernel(slot) != &slot->built)
        return;
    const int place = missed_entry(slot);
    if (place == XD_ENTRY_CALL)
        return;
    slot->extending = place;
    slot->tried_entries |= 1U << place;
    prepare(slot, &slot->extension, run_extension);
    xd_payback_open(&slot->extension_payback, slot->built.tier->estimate(&slot->request, place),
                    false);
    slot->extension.payback = &slot->extension_payback;
    slot->extension.urgent = urgent || slot->promoted_by_call;
    xd_worker_enqueue(&slot->extension);
}

void xd_slot_queue_upgrades(xd_slot_t *slot, bool urgent) {
    if (!slot->built.tier || !slot->job.registry)
        return;
    queue_extension(slot, urgent);
    if (!slot->built.provisional || slot->tuning.tunes)
        return;
    prepare(slot, &slot->tuning, run_tuning);
    slot->tuning.tunes = true;
    slot->tuning.wanted = slot->promoted_by_call;
    xd_worker_enqueue(&slot->tuning);
}

/* If the kernel has not been built yet, xd_slot_queue_upgrades will find the bit in
 * `wanted_entries` after the build. */
void xd_slot_request_entry(xd_slot_t *slot, int place) {
    slot->wanted_entries |= 1U << place;
    const xd_kernel_t *kernel = slot->kernel;
    if (!((kernel->lazy_entries | slot->decisive_entries) >> place & 1))
        return;
    fenv_t callers;
    feholdexcept(&callers);
    xd_lock();
    if (slot->decisive_entries >> place & 1)
        slot->kernel = &slot->built;
    queue_extension(slot, false);
    xd_slot_route(slot);
    xd_worker_start();
    if (xd_chain_is_eager(slot->request.chain))
        xd_worker_await(&slot->extension);
    xd_unlock();
    fesetenv(&callers);
}
