#include "lib/tiers/chains.h"

#include "jit/cuda/tiers.h"
#include "jit/vulkan/tiers.h"
#include "lib/cpu/kernel.h"
#include "lib/threads/threads.h"
#include "lib/tiers/configs.h"
#include "lib/tiers/cpu/generic.h"
#include "lib/tiers/cpu/llvm.h"
#include "lib/tiers/provider.h"
#include "registry/base/settings.h"

#include <stdlib.h>

/* Indices of `tiers`, in the order in which tiers are tried. Those below PROVIDERS are providers.
 * CUDA and VULKAN each stand for all the tiers of that device, which are tried once the CPU has its
 * kernel. AUTO and UNKNOWN are only results of reading the settings. */
enum { MKL, XSMM, BLAS, LLVM, GENERIC, CUDA, VULKAN, AUTO, UNKNOWN };
enum { PROVIDERS = BLAS + 1 };
static const xd_tier_t *const tiers[] = {&xd_mkl_tier,   &xd_xsmm_tier,    &xd_blas_tier,
                                         &xd_llvm_tier,  &xd_generic_tier, &xd_cuda_tier,
                                         &xd_vulkan_tier};
static const xd_tier_t *const fft_tiers[] = {
    [CUDA] = &xd_cuda_fft_tier, [VULKAN] = &xd_vulkan_fft_tier};
static xd_device_t *const devices[] = {[CUDA] = &xd_cuda_device, [VULKAN] = &xd_vulkan_device};

/* xd_own_chains has a chain for each accuracy on the host, then on CUDA, then on Vulkan. Two more
 * are for the tiles of SYRK and SYR2K, which stay on the CPU: TILE_CHAIN for default and reduced
 * accuracy, and REPRODUCIBLE_TILE_CHAIN for reproducible and full. */
enum { ACCURACIES = XD_ACCURACY_FULL + 1, TILE_CHAIN = 3 * ACCURACIES };
enum { REPRODUCIBLE_TILE_CHAIN = TILE_CHAIN + XD_ACCURACY_REPRODUCIBLE, OWN_CHAINS };
enum { MAX_CHAINS = 4096, CALLBACKS = sizeof(xd_gemm_backend_t) / sizeof(uintptr_t) };

/* What identifies a chain that is made on demand: for providers, for an epilogue, for a tier that
 * the call requires, or for FFTs. */
typedef struct {
    xd_gemm_backend_t backend;
    xd_data_t type;
    bool tiles;
    xd_epilogue_kind_t epilogue;
    xd_accuracy_t accuracy;
    int device;            /* on which its operands lie; 0 for the host */
    int required;          /* the device of `tier` */
    const xd_tier_t *tier; /* NULL unless the call requires one */
    xd_entry_fn *fft;      /* NULL for GEMMs; else the fallback of a chain of FFTs */
} recipe_t;

typedef struct custom_chain {
    xd_chain_t chain;
    recipe_t recipe;
    struct custom_chain *next;
} custom_chain_t;

xd_chain_t xd_own_chains[OWN_CHAINS];
static _Atomic(custom_chain_t *) custom_chains;
static _Atomic uintptr_t offered[CALLBACKS];

/* From the settings: the index in `tiers` at which chains start, or AUTO; the tier that a setting
 * names, or NULL; and whether XD_REQUIRE_TIER requires that tier. */
static int start;
static const xd_tier_t *named;
static bool pinned;

/* Returns the index in `tiers` for a tier's name, or UNKNOWN. It also sets `named`. */
static int find_tier(const char *name) {
    for (int i = 0; i <= VULKAN; i++) {
        named = i <= GENERIC ? tiers[i] : xd_device_tier(devices[i], name);
        if (named && strcmp(name, named->name) == 0)
            return i;
    }
    return UNKNOWN;
}

static int find_backend(const char *name) {
    static const int numbered[] = {AUTO, MKL, XSMM, BLAS, GENERIC};
    if (name[0] >= '0' && name[0] <= '4' && !name[1])
        return numbered[name[0] - '0'];
    const int tier = *name && strcmp(name, "auto") != 0 ? find_tier(name) : AUTO;
    if (tier == UNKNOWN)
        xd_settings_warn("XD_GEMM_BACKEND", name, "0 to 4 or the name of a tier");
    return tier;
}

static bool names_a_device(void) {
    return start == CUDA || start == VULKAN;
}

static void begin_chain(xd_chain_t *chain) {
    chain->fallback = (xd_fallback_t){{.tier = &xd_generic_tier},
                                      (xd_entry_fn *)xd_counting_call,
                                      (xd_entry_fn *)xd_sampling_call,
                                      (xd_entry_fn *)xd_generic_sampling};
    xd_set_gemm_entries(&chain->fallback.kernel, xd_generic_call, xd_generic_serial);
    chain->fallback.kernel.entry[XD_ENTRY_BATCH] =
        chain->fallback.kernel.entry[XD_ENTRY_PREFETCHING] = (xd_entry_fn *)xd_generic_batch;
    chain->threads = xd_threads_for;
    chain->options.isa = xd_cpu_isa();
    chain->tiers.named = named;
    chain->tiers.required = pinned;
}

/* Begins a chain, and links the CPU's tiers from `start` on. `backend` may be NULL. False if the
 * pinned tier is a provider that `backend` lacks for this type. */
static bool link_cpu_tiers(xd_chain_t *chain, const xd_gemm_backend_t *backend, xd_data_t type) {
    begin_chain(chain);
    chain->context = backend;
    if (pinned && names_a_device())
        return true;
    const int first = start <= GENERIC ? start : 0;
    for (int i = first; i < (pinned ? first + 1 : GENERIC); i++) {
        if (i < PROVIDERS && !(backend && xd_provides(backend, tiers[i], type)))
            continue;
        if (i == BLAS) {
            chain->fallback.sampling_kernel = NULL;
            chain->fallback.kernel = (xd_kernel_t){
                &xd_blas_tier,
                .entry = {(xd_entry_fn *)xd_blas_call, [XD_ENTRY_SERIAL] =
                                                           (xd_entry_fn *)xd_blas_call}};
        }
        if (i == BLAS || i == GENERIC)
            return true;
        chain->options.exact |= i == MKL;
        chain->tiers.pinned = pinned;
        chain->tiers.links[chain->tiers.count++].tier = tiers[i];
    }
    return !pinned || chain->tiers.count > 0;
}

static void link_devices(xd_chain_t *chain, const xd_tier_t *const links[]) {
    if (start != AUTO && !names_a_device())
        return;
    for (int i = start == VULKAN ? VULKAN : CUDA; i <= VULKAN; i++)
        if (pinned ? i == start : devices[i]->operations != NULL) {
            chain->tiers.pinned = pinned;
            chain->tiers.links[chain->tiers.count++].tier = links[i];
        }
}

static void link_resident(xd_chain_t *chain, int device) {
    begin_chain(chain);
    chain->options.resident = chain->tiers.pinned = true;
    chain->tiers.links[chain->tiers.count++].tier = tiers[device];
}

static xd_chain_t *resident_chain(int device, xd_accuracy_t accuracy) {
    return &xd_own_chains[(1 + device - CUDA) * ACCURACIES + (int)accuracy];
}

bool xd_chains_set_up(xd_reason_t *reason) {
    const char *pin = xd_settings()->tier;
    start = *pin ? find_tier(pin) : find_backend(xd_settings()->backend);
    start = start == UNKNOWN ? AUTO : start;
    pinned = *pin && start != AUTO;
    for (int i = 0; i < OWN_CHAINS; i++) {
        xd_chain_t *chain = &xd_own_chains[i];
        chain->number = i;
        chain->options.accuracy = (xd_accuracy_t)(i % ACCURACIES);
        chain->options.sequential = i >= TILE_CHAIN;
        if (i >= ACCURACIES && i < TILE_CHAIN)
            link_resident(chain, CUDA + i / ACCURACIES - 1);
        else
            link_cpu_tiers(chain, NULL, XD_DATATYPE_F64);
        if (i < ACCURACIES)
            link_devices(chain, tiers);
    }
    return pinned || !*pin ||
           xd_decline(reason,
                      "XD_REQUIRE_TIER=%s: no tier has that name; the choices are generic, llvm, "
                      "blas, libxsmm, mkl-jit, cublas, cuda-f64, cuda-f32, cuda-wmma, vulkan-f64, "
                      "vulkan-df64, vulkan-f32 and vulkan-coopmat",
                      pin);
}

/* A slot's meter is on only if its chain has a `sampling`. This one is never called, because the
 * callers of such a chain do not read a slot's `entry`. */
static void never_called(void) {
}

bool xd_link_llvm_only(xd_chain_t *chain, const xd_tier_t *llvm) {
    chain->fallback = (xd_fallback_t){{.tier = &xd_generic_tier}, .sampling = never_called};
    chain->threads = xd_threads_for;
    chain->options.isa = xd_cpu_isa();
    chain->tiers = (xd_tier_list_t){.count = start != GENERIC,
                                    .links = {{.tier = llvm}},
                                    .named = named,
                                    .required = pinned,
                                    .pinned = pinned && start == LLVM};
    return !pinned || start == LLVM || start == GENERIC;
}

static int device_number(xd_placement_t placement) {
    xd_reason_t unused;
    if (placement != XD_PLACEMENT_DEVICE)
        return placement == XD_PLACEMENT_CUDA ? CUDA : VULKAN;
    if (start == VULKAN || (pinned && start == CUDA))
        return start;
    return xd_device_open(devices[CUDA], &unused) ? CUDA : VULKAN;
}

xd_device_t *xd_device_for(xd_placement_t placement) {
    return devices[device_number(placement)];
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

static bool is_same(const recipe_t *x, const recipe_t *y) {
    return xd_epilogue_code(x->epilogue) == xd_epilogue_code(y->epilogue) && x->type == y->type &&
           x->tiles == y->tiles && x->accuracy == y->accuracy && x->device == y->device &&
           x->tier == y->tier && x->fft == y->fft &&
           memcmp(&x->backend, &y->backend, sizeof x->backend) == 0;
}

static xd_chain_t *find_custom(const recipe_t *recipe) {
    for (custom_chain_t *p = custom_chains; p; p = p->next)
        if (is_same(&p->recipe, recipe))
            return &p->chain;
    return NULL;
}

/* Whether there is an epilogue, and the GPU tiers can fuse it. */
static bool suits_devices(xd_epilogue_kind_t epilogue) {
    return xd_epilogue_code(epilogue) && !epilogue.mapped && !xd_requantises(epilogue.output);
}

static void link_ffts(xd_chain_t *chain, xd_entry_fn *fallback) {
    begin_chain(chain);
    chain->fallback = (xd_fallback_t){{&xd_generic_tier, .entry = {fallback}}, .counting = NULL};
    link_devices(chain, fft_tiers);
}

static void link_required(xd_chain_t *chain, int device, const xd_tier_t *tier) {
    begin_chain(chain);
    chain->tiers.named = tier;
    chain->tiers.required = chain->tiers.pinned = true;
    chain->tiers.links[chain->tiers.count++].tier = tiers[device];
}

/* Call with the lock held. The chain is never freed, since all registries share it. */
static xd_status_t add_custom(const recipe_t *r) {
    const int number = custom_chains ? custom_chains->chain.number + 1 : OWN_CHAINS;
    if (number == MAX_CHAINS)
        return xd_fail(XD_ERROR_UNAVAILABLE, "backend is one of too many different ones");
    custom_chain_t *p = malloc(sizeof *p);
    if (!p)
        return xd_fail(XD_ERROR_MEMORY, "out of memory for a chain of tiers");
    *p = (custom_chain_t){
        {.number = number,
         .options = {r->accuracy, .sequential = r->tiles, .epilogue = r->epilogue}},
        *r,
        custom_chains};
    if (r->fft) {
        link_ffts(&p->chain, r->fft);
    } else if (r->tier) {
        link_required(&p->chain, r->required, r->tier);
    } else if (r->device) {
        link_resident(&p->chain, r->device);
    } else if (!link_cpu_tiers(&p->chain, xd_epilogue_code(r->epilogue) ? NULL : &p->recipe.backend,
                               r->type)) {
        free(p);
        return xd_refuse_pin(xd_is_plain(r->type) ? "the program supplies no such provider"
                                                  : "providers take only f64 and f32");
    } else if (suits_devices(r->epilogue)) {
        link_devices(&p->chain, tiers);
    }
    custom_chains = p;
    return XD_OK;
}

static xd_status_t custom_chain(const recipe_t *recipe, xd_chain_t **chain) {
    if ((*chain = find_custom(recipe)))
        return XD_OK;
    xd_lock();
    const xd_status_t status = find_custom(recipe) ? XD_OK : add_custom(recipe);
    xd_unlock();
    *chain = find_custom(recipe);
    return status;
}

static xd_status_t fused_chain(xd_call_options_t options, int device, xd_chain_t **chain) {
    const xd_epilogue_kind_t epilogue = xd_epilogue_kind_of(options.fused);
    const char *option = xd_is_imaginary(epilogue)         ? "an imaginary scalar"
                         : xd_requantises(epilogue.output) ? "requantisation"
                                                           : "epilogue";
    if (options.purpose == XD_FOR_TILES)
        return xd_fail(XD_ERROR_UNAVAILABLE, "%s is set, but SYRK and SYR2K take none", option);
    if (device && !suits_devices(epilogue))
        return xd_fail(XD_ERROR_UNAVAILABLE, "%s is set, but no tier of a device fuses one",
                       epilogue.mapped ? "epilogue.map" : "requantisation");
    if (pinned && start != LLVM && start != GENERIC &&
        !(names_a_device() && suits_devices(epilogue)))
        return xd_refuse_pin(names_a_device()
                                 ? "only generic and llvm fuse a map or a requantisation"
                                 : "no provider fuses an epilogue or an imaginary scalar");
    return custom_chain(
        &(recipe_t){.epilogue = epilogue, .accuracy = options.accuracy, .device = device}, chain);
}

/* Replaces `*chain` by one with providers if the settings name a provider, or if they name no other
 * CPU tier, pin nothing, and `backend` has a provider for this type. */
static xd_status_t provided_chain(const xd_gemm_backend_t *backend, xd_data_t type, bool tiles,
                                  xd_chain_t **chain) {
    const bool asked = start < PROVIDERS;
    if (!asked && (!backend || start <= GENERIC || pinned))
        return XD_OK;
    const xd_gemm_backend_t chosen = backend ? *backend : offered_backend();
    if (!asked && !xd_provides(&chosen, tiers[MKL], type) &&
        !xd_provides(&chosen, tiers[XSMM], type) && !xd_provides(&chosen, tiers[BLAS], type))
        return XD_OK;
    return custom_chain(&(recipe_t){chosen, type, .tiles = tiles}, chain);
}

static xd_status_t required_chain(xd_call_options_t options, xd_chain_t **chain) {
    const int device = xd_device_tier(devices[CUDA], options.tier) ? CUDA : VULKAN;
    const xd_tier_t *tier = xd_device_tier(devices[device], options.tier);
    if (pinned && named != tier)
        return xd_refuse_pin("the call names another tier");
    return custom_chain(&(recipe_t){.accuracy = options.accuracy, .required = device, .tier = tier},
                        chain);
}

static xd_status_t fft_chain(xd_entry_fn *fallback, xd_chain_t **chain) {
    if (pinned && names_a_device() && strcmp(named->name, fft_tiers[start]->name) != 0)
        return xd_refuse_pin("of the GPU tiers, only cuda-f32 and vulkan-f32 have an FFT");
    return custom_chain(&(recipe_t){.fft = fallback}, chain);
}

xd_status_t xd_check_device(xd_placement_t placement) {
    return placement != XD_PLACEMENT_HOST && pinned && start != device_number(placement)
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
    if (options.purpose != XD_FOR_GEMM && pinned && names_a_device())
        return xd_refuse_pin("SYRK, SYR2K and stacks on the host run only on the CPU");
    const int device = resident ? device_number(options.placement) : 0;
    if (options.fused || resident) {
        *chain = resident ? resident_chain(device, options.accuracy) : NULL;
        const xd_status_t status = options.fused ? fused_chain(options, device, chain) : XD_OK;
        return status ? status : xd_check_device(options.placement);
    }
    const bool tiles = options.purpose == XD_FOR_TILES;
    if (options.accuracy != XD_ACCURACY_REPRODUCIBLE && options.accuracy != XD_ACCURACY_FULL) {
        *chain = &xd_own_chains[tiles ? TILE_CHAIN : (int)options.accuracy];
        return provided_chain(options.backend, type, tiles, chain);
    }
    *chain = &xd_own_chains[tiles ? REPRODUCIBLE_TILE_CHAIN : (int)options.accuracy];
    return pinned && start < PROVIDERS
               ? xd_refuse_pin("a provider is neither reproducible nor sure of full accuracy")
               : XD_OK;
}
