#include "jit/gpu/ops/specialised.h"

#include "jit/gpu/device/build_scope.h"
#include "jit/gpu/ops/fixed_kernel.h"

#include <stdlib.h>

/* Call in a device scope. If the device has failed, what it holds is left to it. */
static void release(const xd_specialised_t *kernel, xd_queue_t *queue) {
    const xd_operations_t *operations = kernel->device->operations;
    xd_reason_t ignored;
    if (!kernel->code || !operations->finish(queue, &ignored))
        return;
    operations->discard(kernel->code);
    if (kernel->table.address)
        operations->release(&kernel->table, &ignored);
}

static void discard(xd_kernel_t *kernel) {
    xd_specialised_t *state = kernel->state;
    xd_device_scope_t scope;
    xd_reason_t ignored;
    if (xd_device_enter_unless_exiting(state->device, false, &scope, &ignored)) {
        release(state, NULL);
        xd_device_leave(&scope);
    }
    free(state);
}

static const xd_tier_t tiers[] = {[XD_DATATYPE_F64] = {.name = "cuda-f64", .discard = discard},
                                  [XD_DATATYPE_F32] = {.name = "cuda-f32", .discard = discard}};

const char *xd_specialised_tier(xd_data_t type) {
    assert(xd_is_plain(type));
    return tiers[type].name;
}

typedef struct {
    const xd_specialiser_t *how;
    xd_specialised_t *kernel;
    char **listing; /* NULL for a build */
} job_t;

static bool compile(const job_t *job, xd_lease_t *lease) {
    const xd_specialiser_t *how = job->how;
    xd_specialised_t *kernel = job->kernel;
    char *text = NULL;
    size_t length = 0;
    FILE *source = open_memstream(&text, &length);
    bool ok = source && how->generate(how->context, kernel, source, lease->reason);
    const bool starved = !source || ferror(source);
    if ((source && fclose(source) != 0) || starved || !text)
        ok = xd_give_up(lease->reason, XD_ERROR_MEMORY, "out of memory for the kernel's source");
    kernel->plan.generated = text;
    if (ok && job->listing)
        ok = lease->operations->list(&kernel->plan, job->listing, lease->reason);
    else if (ok)
        ok = lease->operations->build(&kernel->plan, &kernel->code, lease->reason);
    kernel->plan.generated = NULL;
    free(text);
    return ok;
}

static bool run_job(xd_lease_t *lease, void *context) {
    const job_t *job = context;
    xd_specialised_t *kernel = job->kernel;
    lease->only_asks = job->listing != NULL;
    kernel->device = lease->device;
    kernel->plan = xd_fixed_kernel_plan(lease->device, job->how->type, job->how->shader, 1);
    const bool ok = lease->operations->supports(kernel->plan.variant, lease->reason) &&
                    compile(job, lease) &&
                    (job->listing || job->how->probe(job->how->context, kernel, lease));
    if (!ok)
        release(kernel, &lease->queue);
    return ok;
}

bool xd_specialised_build(const xd_specialiser_t *how, xd_kernel_t *kernel, xd_reason_t *reason) {
    xd_specialised_t *state = calloc(1, sizeof *state);
    if (!state)
        return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory");
    if (!xd_in_build_scope(kernel->tier->context, true, run_job, &(job_t){how, state, NULL},
                           reason)) {
        free(state);
        return false;
    }
    /* Callers pass the kernel to the function that runs its kind of problem. */
    *kernel = (xd_kernel_t){&tiers[how->type], .entry = {xd_unused_entry}, .state = state};
    return true;
}

bool xd_specialised_list(const xd_specialiser_t *how, xd_device_t *device, char **code,
                         xd_reason_t *reason) {
    xd_specialised_t kernel = {.code = NULL};
    return xd_in_build_scope(device, true, run_job, &(job_t){how, &kernel, code}, reason);
}

bool xd_specialised_launch(const xd_specialised_t *kernel, xd_queue_t *queue, xd_args_t args,
                           int64_t count, xd_reason_t *reason) {
    const xd_launch_t launch = {args, .blocks = xd_ceil_div(count, kernel->per_block)};
    return kernel->device->operations->launch(queue, &kernel->plan, kernel->code, &launch, reason);
}
