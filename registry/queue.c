#include "registry/queue.h"

#include "registry/host/spare_core.h"

static xd_job_t *queued, *parked;
static double tuning_budget;
static bool history_is_needed;
/* The builds that the latest xd_queue_choose found not to be due, if it found no job; else 0. */
static int waiting_builds;
static int queued_builds; /* for xd_queue_builds */

void xd_queue_remove(xd_job_t *job) {
    if (job->place)
        *job->place = job->next;
    if (job->place && job->next)
        job->next->place = job->place;
    job->place = NULL;
    job->parked = false;
}

static void move_to(xd_job_t **list, xd_job_t *job) {
    xd_queue_remove(job);
    job->next = *list;
    if (job->next)
        job->next->place = &job->next;
    *list = job;
    job->place = list;
    job->parked = list == &parked;
}

/* While builds wait for their budget, the worker looks at them all after each nap. Waking it for
 * each further one would take time that grows with the square of their number. */
static bool is_worth_waking(const xd_job_t *job) {
    return !waiting_builds || job->urgent || !job->payback || job->payback->ready;
}

bool xd_queue_unpark(xd_job_t *job) {
    if (job->parked || (job->urgent && job->place))
        move_to(&queued, job);
    return is_worth_waking(job);
}

xd_job_t *xd_queue_next(const xd_job_t *job) {
    xd_job_t *next = job ? job->next : queued;
    return next || (job && job->parked) ? next : parked;
}

/* Completes the job's account from the history. Returns false if that has yet to be loaded. */
static bool look_up(xd_job_t *job) {
    xd_payback_t *own = job->payback;
    if (own && !xd_payback_look_up(own))
        return false;
    if (own && job->shared && !own->ready) {
        xd_payback_look_up(job->shared);
        job->shared->uses += own->uses;
        job->payback = job->shared;
    }
    job->shared = NULL;
    return true;
}

/* Parks a job that has been looked up, if it cannot be due yet. Returns whether it has. */
static bool park(xd_job_t *job, bool spare_core) {
    if (!job->payback || xd_payback_may_be_due(job->payback) || job->urgent ||
        xd_has_free_builds(spare_core))
        return false;
    move_to(&parked, job);
    return true;
}

bool xd_queue_add(xd_job_t *job) {
    move_to(&queued, job);
    if (look_up(job))
        return !park(job, xd_may_have_spare_core()) && !job->tunes && is_worth_waking(job);
    const bool first = !history_is_needed;
    history_is_needed = true;
    return first;
}

bool xd_queue_needs_history(void) {
    return history_is_needed;
}

typedef enum { NOT_DUE, DUE_TO_TUNE, DUE_TO_OFFLOAD, DUE, READY, URGENT } rank_t;

/* No kernel of the CPU waits behind the slow builds of a GPU, and none that only has to be loaded
 * waits behind a compile. Those that are READY are taken as they come, since searching the queue
 * for the best of thousands would take longer than loading them. */
static rank_t rank(const xd_job_t *job, xd_budget_t budget) {
    if (job->urgent || (!job->payback && !job->tunes))
        return URGENT;
    if (job->tunes)
        return tuning_budget >= XD_TUNING_COST ? DUE_TO_TUNE : NOT_DUE;
    const xd_prospect_t prospect = xd_payback_prospect(job->payback);
    if (!xd_policy_builds(&prospect, budget))
        return NOT_DUE;
    return prospect.ready ? READY : prospect.offloads ? DUE_TO_OFFLOAD : DUE;
}

static double value(const xd_job_t *job) {
    if (job->tunes)
        return (double)job->uses * job->cost;
    const xd_prospect_t prospect = xd_payback_prospect(job->payback);
    return (prospect.missed + prospect.earlier) / prospect.price;
}

xd_job_t *xd_queue_choose(bool spare_core) {
    xd_budget_t budget = xd_current_budget(spare_core);
    budget.balance -= xd_policy_reserve(waiting_builds);
    xd_job_t *best = NULL;
    rank_t highest = NOT_DUE;
    double most = 0;
    int waiting = waiting_builds = queued_builds = 0;
    history_is_needed = false;
    for (xd_job_t *job = queued, *next; job; job = next) {
        next = job->next;
        if (!look_up(job)) {
            history_is_needed = true;
            return NULL;
        }
        const rank_t own = park(job, spare_core) ? NOT_DUE : rank(job, budget);
        if (own >= READY)
            return job;
        waiting += !job->parked && !job->tunes;
        if (own > highest || (best && own == highest && value(job) >= most)) {
            best = job;
            highest = own;
            most = value(job);
        }
    }
    if (highest == DUE_TO_TUNE && waiting && !spare_core) /* a build gains more for its time */
        best = NULL;
    waiting_builds = best ? 0 : waiting;
    queued_builds = waiting;
    return best;
}

int xd_queue_builds(void) {
    return queued_builds;
}

bool xd_queue_has_work_ahead(bool computing) {
    for (const xd_job_t *job = queued; job; job = job->next)
        if (!job->tunes || computing)
            return true;
    return false;
}

void xd_queue_refill_tuning(double busy, bool spare_core) {
    tuning_budget = xd_policy_refill_tuning(tuning_budget, busy, spare_core);
}

void xd_queue_charge_tuning(double time) {
    tuning_budget -= time;
}
