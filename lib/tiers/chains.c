#include "lib/tiers/chains.h"

#include "lib/tiers/configs.h"
#include "lib/tiers/custom_chains.h"
#include "lib/tiers/provider.h"

enum { CALLBACKS = sizeof(xd_gemm_backend_t) / sizeof(uintptr_t) };

xd_chain_t xd_own_chains[XD_OWN_CHAINS];
static _Atomic uintptr_t offered[CALLBACKS];

static xd_chain_t *resident_chain(int device, xd_accuracy_t accuracy) {
    return &xd_own_chains[(1 + device - XD_TIER_CUDA) * XD_ACCURACIES + (int)accuracy];
}

bool xd_chains_set_up(xd_reason_t *reason) {
    const bool known = xd_read_choice(reason);
    for (int i = 0; i < XD_OWN_CHAINS; i++) {
        xd_chain_t *chain = &xd_own_chains[i];
        chain->number = i;
        chain->options.accuracy = (xd_accuracy_t)(i % XD_ACCURACIES);
        chain->options.sequential = i >= XD_TILE_CHAIN;
        if (i >= XD_ACCURACIES && i < XD_TILE_CHAIN)
            xd_link_resident(chain, XD_TIER_CUDA + i / XD_ACCURACIES - 1);
        else
            xd_link_cpu_tiers(chain, NULL, XD_DATATYPE_F64);
        if (i < XD_ACCURACIES)
            xd_link_devices(chain, xd_tiers);
    }
    return known;
}

static int device_number(xd_placement_t placement) {
    xd_reason_t unused;
    if (placement != XD_PLACEMENT_DEVICE)
        return placement == XD_PLACEMENT_CUDA ? XD_TIER_CUDA : XD_TIER_VULKAN;
    if (xd_choice.start == XD_TIER_VULKAN || (xd_choice.pinned && xd_choice.start == XD_TIER_CUDA))
        return xd_choice.start;
    return xd_device_open(xd_devices[XD_TIER_CUDA], &unused) ? XD_TIER_CUDA : XD_TIER_VULKAN;
}

xd_device_t *xd_device_for(xd_placement_t placement) {
    return xd_devices[device_number(placement)];
}

void xd_gemm_backend_offer(const xd_gemm_backend_t *backend) {
    uintptr_t callbacks[CALLBACKS] = {0};
    if (backend)
        memcpy(callbacks, backend, sizeof callbacks);
    for (int i = 0; i < CALLBACKS; i++)
        if (callbacks[i] && offered[i] != callbacks[i])
            offered[i] = callbacks[i];
}

static xd_gemm_backend_t offered_backend(void) {
    uintptr_t callbacks[CALLBACKS];
    for (int i = 0; i < CALLBACKS; i++)
        callbacks[i] = offered[i];
    xd_gemm_backend_t backend;
    memcpy(&backend, callbacks, sizeof backend);
    return backend;
}

static xd_status_t fused_chain(xd_call_options_t options, int device, xd_chain_t **chain) {
    const xd_epilogue_kind_t epilogue = xd_epilogue_kind_of(options.fused);
    const char *option = xd_is_imaginary(epilogue)         ? "an imaginary scalar"
                         : xd_requantises(epilogue.output) ? "requantisation"
                                                           : "epilogue";
    if (options.purpose == XD_FOR_TILES)
        return xd_fail(XD_ERROR_UNAVAILABLE, "%s is set, but SYRK and SYR2K take none", option);
    if (device && !xd_suits_devices(epilogue))
        return xd_fail(XD_ERROR_UNAVAILABLE, "%s is set, but no tier of a device fuses one",
                       epilogue.mapped ? "epilogue.map" : "requantisation");
    if (xd_choice.pinned && xd_choice.start != XD_TIER_LLVM && xd_choice.start != XD_TIER_GENERIC &&
        !(xd_names_a_device() && xd_suits_devices(epilogue)))
        return xd_refuse_pin(xd_names_a_device()
                                 ? "only generic and llvm fuse a map or a requantisation"
                                 : "no provider fuses an epilogue or an imaginary scalar");
    return xd_custom_chain(
        &(xd_recipe_t){.epilogue = epilogue, .accuracy = options.accuracy, .device = device},
        chain);
}

/* Replaces `*chain` by one with providers if the settings name a provider, or if they name no other
 * CPU tier, pin nothing, and `backend` has a provider for this type. */
static xd_status_t provided_chain(const xd_gemm_backend_t *backend, xd_data_t type, bool tiles,
                                  xd_chain_t **chain) {
    const bool asked = xd_choice.start < XD_PROVIDERS;
    if (!asked && (!backend || xd_choice.start <= XD_TIER_GENERIC || xd_choice.pinned))
        return XD_OK;
    const xd_gemm_backend_t chosen = backend ? *backend : offered_backend();
    if (!asked && !xd_provides(&chosen, xd_tiers[XD_TIER_MKL], type) &&
        !xd_provides(&chosen, xd_tiers[XD_TIER_XSMM], type) &&
        !xd_provides(&chosen, xd_tiers[XD_TIER_BLAS], type))
        return XD_OK;
    return xd_custom_chain(&(xd_recipe_t){chosen, type, .tiles = tiles}, chain);
}

static xd_status_t required_chain(xd_call_options_t options, xd_chain_t **chain) {
    const int device =
        xd_device_tier(xd_devices[XD_TIER_CUDA], options.tier) ? XD_TIER_CUDA : XD_TIER_VULKAN;
    const xd_tier_t *tier = xd_device_tier(xd_devices[device], options.tier);
    if (xd_choice.pinned && xd_choice.named != tier)
        return xd_refuse_pin("the call names another tier");
    return xd_custom_chain(
        &(xd_recipe_t){.accuracy = options.accuracy, .required = device, .tier = tier}, chain);
}

static xd_status_t fft_chain(xd_entry_fn *fallback, xd_chain_t **chain) {
    if (xd_choice.pinned && xd_names_a_device() &&
        strcmp(xd_choice.named->name, xd_fft_tiers[xd_choice.start]->name) != 0)
        return xd_refuse_pin("of the GPU tiers, only cuda-f32 and vulkan-f32 have an FFT");
    return xd_custom_chain(&(xd_recipe_t){.fft = fallback}, chain);
}

xd_status_t xd_check_device(xd_placement_t placement) {
    return placement != XD_PLACEMENT_HOST && xd_choice.pinned &&
                   xd_choice.start != device_number(placement)
               ? xd_refuse_pin("the operands lie elsewhere")
               : XD_OK;
}

xd_status_t xd_chain_for(xd_call_options_t options, xd_data_t type, xd_chain_t **chain) {
    if (options.tier || options.purpose == XD_FOR_FFT)
        return options.tier ? required_chain(options, chain) : fft_chain(options.fallback, chain);
    const bool resident = options.placement != XD_PLACEMENT_HOST;
    if (options.purpose != XD_FOR_GEMM && resident)
        return xd_fail(XD_ERROR_UNAVAILABLE,
                       "placement is %d, but SYRK and SYR2K take only operands on the host",
                       (int)options.placement);
    if (options.purpose != XD_FOR_GEMM && xd_choice.pinned && xd_names_a_device())
        return xd_refuse_pin("SYRK, SYR2K and stacks on the host run only on the CPU");
    const int device = resident ? device_number(options.placement) : 0;
    if (options.fused || resident) {
        *chain = resident ? resident_chain(device, options.accuracy) : NULL;
        const xd_status_t status = options.fused ? fused_chain(options, device, chain) : XD_OK;
        return status ? status : xd_check_device(options.placement);
    }
    const bool tiles = options.purpose == XD_FOR_TILES;
    if (options.accuracy != XD_ACCURACY_REPRODUCIBLE && options.accuracy != XD_ACCURACY_FULL) {
        *chain = &xd_own_chains[tiles ? XD_TILE_CHAIN : (int)options.accuracy];
        return provided_chain(options.backend, type, tiles, chain);
    }
    *chain = &xd_own_chains[tiles ? XD_REPRODUCIBLE_TILE_CHAIN : (int)options.accuracy];
    return xd_choice.pinned && xd_choice.start < XD_PROVIDERS
               ? xd_refuse_pin("a provider is neither reproducible nor sure of full accuracy")
               : XD_OK;
}
