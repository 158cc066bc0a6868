#include "jit/gpu/ops/fixed_kernel.h"

xd_gpu_plan_t xd_routine_plan(const xd_device_t *device, xd_data_t lane, const char *shader,
                              int across) {
    xd_gpu_plan_t plan = {
        device->variants, shader, {.datatype = lane}, .threads = XD_ROUTINE_THREADS};
    while (plan.variant->engine != XD_ENGINE_FMA || plan.variant->type != lane)
        plan.variant++;
    for (int i = 0; i < XD_GPU_CONSTANTS; i++)
        plan.constant[i] = i != XD_GPU_HALVES && i != XD_GPU_NARROW_C;
    plan.constant[XD_GPU_TX] = across;
    plan.constant[XD_GPU_TY] = XD_ROUTINE_THREADS / across;
    return plan;
}

bool xd_routine_prepare(xd_routine_t *routine, const xd_gpu_plan_t *plan,
                        bool (*probe)(const xd_routine_t *, xd_lease_t *), xd_lease_t *lease) {
    const xd_operations_t *operations = lease->operations;
    xd_verdict_t *verdict = &routine->verdict;
    if (!verdict->tried) {
        xd_reason_t ignored;
        routine->plan = *plan;
        routine->kernel = NULL;
        verdict->passed = operations->supports(plan->variant, lease->reason) &&
                          operations->build(plan, &routine->kernel, lease->reason) &&
                          (!probe || probe(routine, lease));
        if (!verdict->passed && routine->kernel && operations->finish(&lease->queue, &ignored))
            operations->discard(routine->kernel);
        routine->ready = verdict->passed;
        xd_note_verdict(verdict, lease->reason);
    }
    return xd_tell_verdict(verdict, lease->reason);
}
