/* The entry points that tell what this machine can do. They find out by trying each tier. */
#include <xd/caps.h>

#include "jit/gpu/select/promote.h"
#include "lib/api/runtime.h"
#include "lib/tiers/cpu/generic.h"
#include "lib/tiers/cpu/llvm.h"

#include <pthread.h>
#include <stdio.h>

static xd_caps_t caps;

static xd_tier_caps_t verdict(bool usable, const char *reason) {
    xd_tier_caps_t tier = {.usable = usable};
    snprintf(tier.reason, sizeof tier.reason, "%s", usable ? "" : reason);
    return tier;
}

/* A probe needs the CPU's kernels, which cannot be relied on if xd_start has failed. */
static bool has_started(xd_reason_t *reason) {
    const xd_reason_t *failure = xd_start_failure();
    if (failure)
        *reason = *failure;
    return !failure;
}

static xd_tier_caps_t try_gpu_tier(xd_placement_t placement, const char *name) {
    xd_reason_t reason = {.text = ""};
    const bool usable = has_started(&reason) && xd_gpu_tier_works(xd_device_for(placement), name,
                                                                  &xd_own_chains[0], &reason);
    return verdict(usable, reason.text);
}

static xd_tier_caps_t try_llvm(void) {
    static xd_chain_t chain = {.tiers = {1, {{.tier = &xd_llvm_tier}}, .pinned = true},
                               .fallback.kernel.tier = &xd_generic_tier};
    const xd_gemm_shape_t shape = xd_shape(XD_DATATYPE_F64, 'N', 'N', 2, 2, 2, 2, 2, 2, 1, 0);
    const xd_problem_t problem = xd_gemm_problem(&shape, &chain.options);
    xd_reason_t reason = {.text = ""};
    const bool usable = has_started(&reason) && xd_try_chain(&chain, &problem, &reason);
    return verdict(usable, reason.text);
}

static void describe(xd_placement_t placement, xd_device_caps_t *out) {
    xd_device_t *device = xd_device_for(placement);
    xd_reason_t reason;
    if (!xd_device_open(device, &reason)) {
        snprintf(out->reason, sizeof out->reason, "%s", reason.text);
        return;
    }
    *out = (xd_device_caps_t){
        .usable = 1, .software = device->software, .index = device->index, .count = device->count};
    memcpy(out->name, device->name, sizeof out->name);
    memcpy(out->driver, device->driver, sizeof out->driver);
}

static void try_all(void) {
    describe(XD_PLACEMENT_CUDA, &caps.cuda);
    describe(XD_PLACEMENT_VULKAN, &caps.vulkan);
    caps.llvm = try_llvm();
    caps.cublas = try_gpu_tier(XD_PLACEMENT_CUDA, "cublas");
    caps.cuda_f64 = try_gpu_tier(XD_PLACEMENT_CUDA, "cuda-f64");
    caps.cuda_f32 = try_gpu_tier(XD_PLACEMENT_CUDA, "cuda-f32");
    caps.cuda_wmma = try_gpu_tier(XD_PLACEMENT_CUDA, "cuda-wmma");
    caps.vulkan_f64 = try_gpu_tier(XD_PLACEMENT_VULKAN, "vulkan-f64");
    caps.vulkan_df64 = try_gpu_tier(XD_PLACEMENT_VULKAN, "vulkan-df64");
    caps.vulkan_f32 = try_gpu_tier(XD_PLACEMENT_VULKAN, "vulkan-f32");
    caps.vulkan_coopmat = try_gpu_tier(XD_PLACEMENT_VULKAN, "vulkan-coopmat");
}

const xd_caps_t *xd_caps(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, try_all);
    return &caps;
}

int xd_df64_usable(void) {
    return try_gpu_tier(XD_PLACEMENT_VULKAN, "vulkan-df64").usable;
}

int xd_coopmat_usable(void) {
    return try_gpu_tier(XD_PLACEMENT_VULKAN, "vulkan-coopmat").usable;
}
