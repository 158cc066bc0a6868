#include "lib/api/listing.h"

#include "registry/worker.h"

typedef struct {
    const xd_tier_t *tier;
    const xd_request_t *requests;
    int count;
    xd_listing_t listing;
    char *code;
    xd_reason_t reason; /* why `code` is NULL */
} job_t;

/* The tier's `accept` is given a pinned chain, so that it skips its speed gates. */
static void list(void *context) {
    job_t *job = context;
    const xd_tier_t *tier = job->tier;
    xd_chain_t pinned = {.tiers.pinned = true};
    for (const xd_request_t *r = job->requests; r < job->requests + job->count && !job->code; r++)
        if (tier->accept(&(xd_request_t){r->problem, &pinned, NULL}, &job->reason) &&
            tier->open(tier, &pinned, &job->reason))
            tier->list(tier, r, job->listing, &job->code, &job->reason);
}

char *xd_list_kernel(const xd_tier_t *tier, const xd_request_t requests[], int count,
                     xd_listing_t listing) {
    job_t job = {tier, requests, count, listing, .code = NULL};
    if (!xd_worker_call(list, &job, &job.reason) || !job.code)
        xd_fail_with(&job.reason);
    return job.code;
}
