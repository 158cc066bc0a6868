#include "lib/tiers/cuda_only.h"

#include "jit/cuda/tiers.h"
#include "jit/gpu/bound/operator.h"
#include "jit/gpu/select/promote.h"
#include "jit/gpu/solve/solve.h"
#include "lib/cpu/kernel.h"
#include "lib/tiers/chains.h"
#include "registry/trace/trace.h"

const xd_tier_t xd_cuda_solve_tier = {.name = "cuda",
                                      .accept = xd_gpu_accept_solve,
                                      .open = xd_gpu_open,
                                      .build = xd_gpu_build_solve,
                                      .describe = xd_gpu_describe_solve,
                                      .list = xd_gpu_list_solve,
                                      .offloads = true,
                                      .context = &xd_cuda_device};

const xd_tier_t xd_cuda_operator_tier = {.name = "cuda",
                                         .accept = xd_gpu_accept_operator,
                                         .open = xd_gpu_open,
                                         .build = xd_gpu_build_operator,
                                         .describe = xd_gpu_describe_operator,
                                         .list = xd_gpu_list_operator,
                                         .offloads = true,
                                         .context = &xd_cuda_device};

void xd_link_cuda_only(xd_chain_t *chain, const xd_tier_t *tier) {
    static const xd_tier_t none = {.name = "none"};
    chain->fallback.kernel.tier = &none;
    chain->options.isa = xd_cpu_isa();
    chain->options.resident = true;
    chain->tiers = (xd_tier_list_t){.count = 1, .links = {{.tier = tier}}, .pinned = true};
}

xd_status_t xd_require_cuda(const xd_device_t *device, const xd_problem_t *problem,
                            const char *what) {
    xd_reason_t reason;
    if (device == &xd_cuda_device)
        return XD_OK;
    xd_decline(&reason, "the placement is a %s device, but %s run only on the host and on CUDA",
               device->interface, what);
    xd_trace_refusal(problem, "vulkan", "none", reason.text);
    return xd_fail_with(&reason);
}

bool xd_pin_admits_cuda_only(xd_data_t type) {
    const xd_tier_list_t *tiers = &xd_own_chains[XD_ACCURACY_DEFAULT].tiers;
    return !tiers->required || strcmp(tiers->named->name, xd_specialised_tier(type)) == 0;
}
