/* Each call uploads its plan's tables along with its data, so that the device keeps nothing for a
 * particular length. */
#include "jit/gpu/ops/fft.h"

#include "jit/gpu/device/build_scope.h"
#include "jit/gpu/device/process.h"
#include "jit/gpu/ops/fixed_kernel.h"
#include "jit/gpu/run/sample.h"
#include "jit/gpu/select/promote.h"
#include "jit/gpu/select/race.h"
#include "jit/gpu/select/route.h"
#include "registry/base/settings.h"
#include "registry/slot.h"

#include <math.h>
#include <stdlib.h>

enum { ROUNDS = 3 };

/* An FFT does about 5 n log2(n) flops, and transfers 16 n bytes. */
bool xd_fft_passes_gates(int n) {
    return 5 * (xd_fft_levels(n) - 1) >= 16 * XD_LEAST_INTENSITY &&
           (double)n * xd_fft_levels(n) >= xd_settings()->gpu_threshold && n <= XD_GPU_LONGEST_FFT;
}

bool xd_gpu_accept_fft(const xd_request_t *request, xd_reason_t *reason) {
    (void)reason;
    return request->chain->tiers.pinned || xd_fft_passes_gates(request->problem.fft.n);
}

static xd_address_range_t span_of(const xd_lease_t *lease, int buffer, int64_t first,
                                  int64_t floats) {
    const xd_address_t begin = lease->buffers[buffer].address + (uint64_t)first * sizeof(float);
    return (xd_address_range_t){begin, begin + (uint64_t)floats * sizeof(float)};
}

/* The buffer that a step reads. Steps alternate between the lease's buffers for A and for C. */
static int buffer_before(int step) {
    return step % 2 ? XD_OPERAND_C : XD_OPERAND_A;
}

static bool launch_step(xd_lease_t *lease, const xd_fft_plan_t *plan, int index) {
    const xd_fft_step_t *step = &plan->steps[index];
    const xd_address_range_t source = span_of(lease, buffer_before(index), 0, 2 * plan->pitch),
                             table = span_of(lease, XD_OPERAND_B, step->table, 2 * step->length),
                             target = span_of(lease, buffer_before(index + 1), 0, 2 * plan->pitch);
    const xd_launch_t launch = {
        {.fft = {(int64_t)source.begin, (int64_t)table.begin, (int64_t)target.begin,
                 .pitch = plan->pitch, .table_pitch = step->length, .count = (int)step->count,
                 .stride = (int)step->stride, .radix = step->radix, .twiddles = (int)step->twiddles,
                 .first = index == 0, .last = index == plan->step_count - 1,
                 .conjugate = step->conjugate}},
        {source, table, target},
        xd_ceil_div(step->count * xd_max(1, step->radix), XD_FIXED_THREADS)};
    return xd_fixed_kernel_launch(&lease->device->fixed_kernels[XD_FIXED_FFT], lease, &launch);
}

/* Runs a whole FFT. On failure, `out` is untouched. */
static bool transform(xd_lease_t *lease, const xd_fft_plan_t *plan, const float *in, float *out) {
    const size_t bytes = 2 * (size_t)plan->n * sizeof(float),
                 tables = (size_t)plan->table_floats * sizeof(float);
    const int64_t buffer = 2 * plan->pitch * (int64_t)sizeof(float);
    if (buffer > lease->device->limits.range)
        return xd_decline(lease->reason, "its buffers are beyond the range of a binding");
    bool ok = xd_lease_reserve(lease, XD_OPERAND_A, (size_t)buffer) &&
              xd_lease_reserve(lease, XD_OPERAND_C, (size_t)buffer) &&
              xd_lease_reserve(lease, XD_OPERAND_B, tables) &&
              xd_upload(lease, lease->buffers[XD_OPERAND_A].address, in, bytes) &&
              xd_flush(lease) &&
              xd_upload(lease, lease->buffers[XD_OPERAND_B].address, plan->floats, tables) &&
              xd_flush(lease);
    for (int i = 0; ok && i < plan->step_count; i++)
        ok = launch_step(lease, plan, i);
    const void *result =
        ok ? xd_download(lease, lease->buffers[buffer_before(plan->step_count)].address, bytes)
           : NULL;
    if (result)
        memcpy(out, result, bytes);
    return result != NULL;
}

static xd_status_t call_on_cpu(const xd_chain_t *chain, xd_fft_plan_t *plan, const float *in,
                               float *out) {
    return ((xd_fft_call_fn *)xd_entry_point(&chain->fallback.kernel, XD_ENTRY_CALL))(NULL, plan,
                                                                                      in, out);
}

static xd_status_t call(xd_slot_t *slot, xd_fft_plan_t *plan, const float *in, float *out) {
    const xd_chain_t *chain = slot->request.chain;
    xd_device_t *device = slot->built_offload.state;
    xd_reason_t reason = {.text = ""};
    xd_device_scope_t scope;
    if (xd_device_enter_unless_exiting(device, chain->tiers.pinned, &scope, &reason)) {
        xd_lease_t *lease =
            xd_lease_take(device, chain->tiers.pinned ? XD_LEASE_OWN : XD_LEASE_IF_FREE, &reason);
        const bool ok = lease && transform(lease, plan, in, out);
        if (lease)
            xd_lease_return(lease, ok);
        xd_device_leave(&scope);
        if (ok)
            return XD_OK;
    }
    xd_status_t status = XD_OK;
    return xd_fall_back(slot, &slot->request.problem, device, &reason, &status)
               ? call_on_cpu(chain, plan, in, out)
               : status;
}

static bool agrees(const float *cpu, const float *gpu, int64_t floats, xd_reason_t *reason) {
    double error = 0, size = 0;
    for (int64_t i = 0; i < floats; i++) {
        error += ((double)gpu[i] - cpu[i]) * ((double)gpu[i] - cpu[i]);
        size += (double)cpu[i] * cpu[i];
    }
    return sqrt(error) <= 0x1p-20 * sqrt(size) ||
           xd_decline(reason, "the probe did not get the CPU's FFT to 20 bits");
}

/* Runs the FFT on the device and on the CPU by turns, and compares their results and best times.
 * `floats` has room for the input and for both outputs. */
static bool probe_and_race(xd_lease_t *lease, const xd_request_t *request, xd_fft_plan_t *plan,
                           float *floats) {
    const int64_t count = 2 * (int64_t)plan->n;
    uint64_t state = 1;
    for (int64_t i = 0; i < count; i++)
        floats[i] = (float)(xd_sample_random(&state) - 1.5);
    double best[2] = {INFINITY, INFINITY};
    for (int turn = 0;
         turn < (request->chain->tiers.pinned ? 2 : 2 * ROUNDS) && (turn < 2 || !xd_exiting());
         turn++) {
        const bool on_cpu = turn % 2;
        const double start = xd_race_clock(on_cpu);
        if (on_cpu)
            call_on_cpu(request->chain, plan, floats, floats + count);
        else if (!transform(lease, plan, floats, floats + 2 * count))
            return false;
        best[on_cpu] = fmin(best[on_cpu], xd_race_clock(on_cpu) - start);
    }
    return agrees(floats + count, floats + 2 * count, count, lease->reason) &&
           (request->chain->tiers.pinned || best[0] < best[1] ||
            xd_decline(lease->reason,
                       "it is slower than the CPU: %.0f us with its transfers, against %.0f",
                       best[0] / 1e3, best[1] / 1e3));
}

static bool try_size(xd_lease_t *lease, void *context) {
    const xd_request_t *request = context;
    const xd_gpu_plan_t kernel =
        xd_fixed_kernel_plan(lease->device, XD_DATATYPE_F32, lease->device->fft_shader, 1);
    if (!xd_fixed_kernel_prepare(&lease->device->fixed_kernels[XD_FIXED_FFT], &kernel, NULL, NULL,
                                 lease))
        return false;
    xd_fft_plan_t *plan = request->problem.fft.create_plan(request->problem.fft.n);
    float *floats = calloc(6 * (size_t)request->problem.fft.n, sizeof *floats);
    const bool ok = plan && floats ? probe_and_race(lease, request, plan, floats)
                                   : xd_give_up(lease->reason, XD_ERROR_MEMORY,
                                                "out of memory for the probe's operands");
    free(plan);
    free(floats);
    return ok;
}

bool xd_gpu_build_fft(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    kernel->entry[XD_ENTRY_CALL] = (xd_entry_fn *)call;
    kernel->state = kernel->tier->context;
    return xd_in_build_scope(kernel->state, request->chain->tiers.pinned, try_size, (void *)request,
                             reason);
}
