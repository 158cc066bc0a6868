#include "jit/gpu/ops/fixed_kernel.h"

xd_gpu_plan_t xd_fixed_kernel_plan(const xd_device_t *device, xd_data_t lane, const char *shader,
                                   int across) {
    xd_gpu_plan_t plan = {
        device->variants, shader, {.datatype = lane}, .threads = XD_FIXED_THREADS};
    while (plan.variant->engine != XD_ENGINE_FMA || plan.variant->type != lane)
        plan.variant++;
    for (int i = 0; i < XD_GPU_CONSTANTS; i++)
        plan.constant[i] = i != XD_GPU_HALVES && i != XD_GPU_NARROW_C;
    plan.constant[XD_GPU_TX] = across;
    plan.constant[XD_GPU_TY] = XD_FIXED_THREADS / across;
    return plan;
}

bool xd_fixed_kernel_prepare(xd_fixed_kernel_t *fixed, const xd_gpu_plan_t *plan,
                             xd_fixed_probe_fn *probe, const void *context, xd_lease_t *lease) {
    const xd_operations_t *operations = lease->operations;
    xd_verdict_t *verdict = &fixed->verdict;
    if (!verdict->tried) {
        xd_reason_t ignored;
        fixed->plan = *plan;
        fixed->kernel = NULL;
        verdict->passed = operations->supports(plan->variant, lease->reason) &&
                          operations->build(plan, &fixed->kernel, lease->reason) &&
                          (!probe || probe(fixed, context, lease));
        if (!verdict->passed && fixed->kernel && operations->finish(&lease->queue, &ignored))
            operations->discard(fixed->kernel);
        fixed->ready = verdict->passed;
        xd_note_verdict(verdict, lease->reason);
    }
    return xd_tell_verdict(verdict, lease->reason);
}
