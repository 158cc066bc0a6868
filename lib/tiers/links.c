#include "lib/tiers/links.h"

#include "jit/cuda/tiers.h"
#include "jit/vulkan/tiers.h"
#include "lib/cpu/kernel.h"
#include "lib/threads/threads.h"
#include "lib/tiers/configs.h"
#include "lib/tiers/cpu/generic.h"
#include "lib/tiers/cpu/llvm.h"
#include "lib/tiers/provider.h"
#include "registry/base/settings.h"

const xd_tier_t *const xd_tiers[] = {&xd_mkl_tier,     &xd_xsmm_tier, &xd_blas_tier,  &xd_llvm_tier,
                                     &xd_generic_tier, &xd_cuda_tier, &xd_vulkan_tier};
const xd_tier_t *const xd_fft_tiers[] = {
    [XD_TIER_CUDA] = &xd_cuda_fft_tier, [XD_TIER_VULKAN] = &xd_vulkan_fft_tier};
xd_device_t *const xd_devices[] = {
    [XD_TIER_CUDA] = &xd_cuda_device, [XD_TIER_VULKAN] = &xd_vulkan_device};

xd_choice_t xd_choice;

/* Returns the index in xd_tiers for a tier's name, or XD_TIER_UNKNOWN. It also sets
 * xd_choice.named. */
static int find_tier(const char *name) {
    for (int i = 0; i <= XD_TIER_VULKAN; i++) {
        xd_choice.named = i <= XD_TIER_GENERIC ? xd_tiers[i] : xd_device_tier(xd_devices[i], name);
        if (xd_choice.named && strcmp(name, xd_choice.named->name) == 0)
            return i;
    }
    return XD_TIER_UNKNOWN;
}

static int find_backend(const char *name) {
    static const int numbered[] = {XD_TIER_AUTO, XD_TIER_MKL, XD_TIER_XSMM, XD_TIER_BLAS,
                                   XD_TIER_GENERIC};
    if (name[0] >= '0' && name[0] <= '4' && !name[1])
        return numbered[name[0] - '0'];
    const int tier = *name && strcmp(name, "auto") != 0 ? find_tier(name) : XD_TIER_AUTO;
    if (tier == XD_TIER_UNKNOWN)
        xd_settings_warn("XD_GEMM_BACKEND", name, "0 to 4 or the name of a tier");
    return tier;
}

bool xd_read_choice(xd_reason_t *reason) {
    const char *pin = xd_settings()->tier;
    xd_choice.start = *pin ? find_tier(pin) : find_backend(xd_settings()->backend);
    xd_choice.start = xd_choice.start == XD_TIER_UNKNOWN ? XD_TIER_AUTO : xd_choice.start;
    xd_choice.pinned = *pin && xd_choice.start != XD_TIER_AUTO;
    return xd_choice.pinned || !*pin ||
           xd_decline(reason,
                      "XD_REQUIRE_TIER=%s: no tier has that name; the choices are generic, llvm, "
                      "blas, libxsmm, mkl-jit, cublas, cuda-f64, cuda-f32, cuda-wmma, vulkan-f64, "
                      "vulkan-df64, vulkan-f32 and vulkan-coopmat",
                      pin);
}

bool xd_names_a_device(void) {
    return xd_choice.start == XD_TIER_CUDA || xd_choice.start == XD_TIER_VULKAN;
}

static void begin_chain(xd_chain_t *chain) {
    chain->fallback = (xd_fallback_t){{.tier = &xd_generic_tier},
                                      (xd_entry_fn *)xd_counting_call,
                                      (xd_entry_fn *)xd_sampling_call,
                                      (xd_entry_fn *)xd_generic_sampling,
                                      (xd_entry_fn *)xd_summarising_call};
    xd_set_gemm_entries(&chain->fallback.kernel, xd_generic_call, xd_generic_serial);
    chain->fallback.kernel.entry[XD_ENTRY_BATCH] = (xd_entry_fn *)xd_generic_batch;
    chain->threads = xd_threads_for;
    chain->options.isa = xd_cpu_isa();
    chain->tiers.named = xd_choice.named;
    chain->tiers.required = xd_choice.pinned;
}

bool xd_link_cpu_tiers(xd_chain_t *chain, const xd_gemm_backend_t *backend, xd_data_t type) {
    begin_chain(chain);
    chain->context = backend;
    if (xd_choice.pinned && xd_names_a_device())
        return true;
    const int first = xd_choice.start <= XD_TIER_GENERIC ? xd_choice.start : 0;
    for (int i = first; i < (xd_choice.pinned ? first + 1 : XD_TIER_GENERIC); i++) {
        if (i < XD_PROVIDERS && !(backend && xd_provides(backend, xd_tiers[i], type)))
            continue;
        if (i == XD_TIER_BLAS) {
            chain->fallback.sampling_kernel = NULL;
            chain->fallback.kernel = (xd_kernel_t){
                &xd_blas_tier,
                .entry = {(xd_entry_fn *)xd_blas_call, [XD_ENTRY_SERIAL] =
                                                           (xd_entry_fn *)xd_blas_call}};
        }
        if (i == XD_TIER_BLAS || i == XD_TIER_GENERIC)
            return true;
        chain->options.exact |= i == XD_TIER_MKL;
        chain->tiers.pinned = xd_choice.pinned;
        chain->tiers.links[chain->tiers.count++].tier = xd_tiers[i];
    }
    return !xd_choice.pinned || chain->tiers.count > 0;
}

void xd_link_devices(xd_chain_t *chain, const xd_tier_t *const links[]) {
    if (xd_choice.start != XD_TIER_AUTO && !xd_names_a_device())
        return;
    for (int i = xd_choice.start == XD_TIER_VULKAN ? XD_TIER_VULKAN : XD_TIER_CUDA;
         i <= XD_TIER_VULKAN; i++)
        if (xd_choice.pinned ? i == xd_choice.start : xd_devices[i]->operations != NULL) {
            chain->tiers.pinned = xd_choice.pinned;
            chain->tiers.links[chain->tiers.count++].tier = links[i];
        }
}

void xd_link_resident(xd_chain_t *chain, int device) {
    begin_chain(chain);
    chain->options.resident = chain->tiers.pinned = true;
    chain->tiers.links[chain->tiers.count++].tier = xd_tiers[device];
}

void xd_link_ffts(xd_chain_t *chain, xd_entry_fn *fallback) {
    begin_chain(chain);
    chain->fallback = (xd_fallback_t){{&xd_generic_tier, .entry = {fallback}}, .counting = NULL};
    xd_link_devices(chain, xd_fft_tiers);
}

void xd_link_required(xd_chain_t *chain, int device, const xd_tier_t *tier) {
    begin_chain(chain);
    chain->tiers.named = tier;
    chain->tiers.required = chain->tiers.pinned = true;
    chain->tiers.links[chain->tiers.count++].tier = xd_tiers[device];
}

/* A slot's meter is on only if its chain has a `sampling`, though the callers of this one do not
 * read a slot's `entry`. */
bool xd_link_llvm_only(xd_chain_t *chain, const xd_tier_t *llvm) {
    chain->fallback = (xd_fallback_t){{.tier = &xd_generic_tier}, .sampling = xd_unused_entry};
    chain->threads = xd_threads_for;
    chain->options.isa = xd_cpu_isa();
    chain->tiers = (xd_tier_list_t){.count = xd_choice.start != XD_TIER_GENERIC,
                                    .links = {{.tier = llvm}},
                                    .named = xd_choice.named,
                                    .required = xd_choice.pinned,
                                    .pinned = xd_choice.pinned && xd_choice.start == XD_TIER_LLVM};
    return !xd_choice.pinned || xd_choice.start == XD_TIER_LLVM ||
           xd_choice.start == XD_TIER_GENERIC;
}
