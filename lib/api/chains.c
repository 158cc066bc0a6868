#include "lib/api/chains.h"

#include "lib/api/runtime.h"
#include "lib/cpu/tiers.h"
#include "lib/provider/provider.h"
#include "registry/settings.h"
#include "registry/worker.h"

#include <stdlib.h>

/* In the order in which a shape falls back. Those up to the BLAS are providers. */
enum { MKL, XSMM, BLAS, LLVM, GENERIC, ABSENT, UNKNOWN };
enum { OWN = BLAS + 1 };
static const xd_tier_t *const tiers[] = {&xd_mkl_tier, &xd_xsmm_tier, &xd_blas_tier, &xd_llvm_tier,
                                         &xd_generic_tier};

/* Names that the settings may hold although no tier of this release answers to them. */
static const char *const absent_tiers[] = {"cublas",     "cuda-f64",      "cuda-f32",
                                           "cuda-wmma",  "vulkan-f64",    "vulkan-df64",
                                           "vulkan-f32", "vulkan-coopmat"};

enum { MAX_CHAINS = 1024, CALLBACKS = sizeof(xd_gemm_backend_t) / sizeof(uintptr_t) };

typedef struct provided {
    xd_chain_t chain;
    xd_gemm_backend_t backend;
    xd_data_t type;
    struct provided *next;
} provided_t;

xd_chain_t xd_own_chain;
static xd_chain_t own_tile_chain;
static _Atomic(provided_t *) provided;
static _Atomic uintptr_t offered[CALLBACKS];
static int start;
static bool pinned, asks_for_providers;

static int find_tier(const char *name) {
    for (int i = 0; i <= GENERIC; i++)
        if (strcmp(name, tiers[i]->name) == 0)
            return i;
    for (size_t i = 0; i < XD_COUNT(absent_tiers); i++)
        if (strcmp(name, absent_tiers[i]) == 0)
            return ABSENT;
    return UNKNOWN;
}

/* ABSENT leaves the choice to xd. */
static int find_backend(const char *name) {
    static const int numbered[] = {ABSENT, MKL, XSMM, BLAS, GENERIC};
    if (name[0] >= '0' && name[0] <= '4' && !name[1])
        return numbered[name[0] - '0'];
    const int tier = *name && strcmp(name, "auto") != 0 ? find_tier(name) : ABSENT;
    if (tier == UNKNOWN)
        xd_settings_warn("XD_GEMM_BACKEND", name, "0 to 4 or the name of a tier");
    return tier;
}

/* False if the pinned tier is a provider that the backend lacks. */
static bool link_tiers(xd_chain_t *chain, const xd_gemm_backend_t *backend, xd_data_t type) {
    chain->floor = (xd_kernel_t){&xd_generic_tier, xd_generic_call, xd_generic_batch, NULL};
    chain->counting = xd_counting_call;
    chain->context = backend;
    for (int i = start; i < (pinned ? start + 1 : GENERIC); i++) {
        if (i < OWN && !(backend && xd_provides(backend, tiers[i], type)))
            continue;
        if (i == BLAS)
            chain->floor = (xd_kernel_t){&xd_blas_tier, xd_blas_call, NULL, NULL};
        if (i == BLAS || i == GENERIC)
            return true;
        chain->exact |= i == MKL;
        chain->pinned = pinned;
        chain->links[chain->count++].tier = tiers[i];
    }
    return !pinned || chain->count > 0;
}

bool xd_chains_set_up(xd_reason_t *reason) {
    const char *pin = xd_settings()->tier;
    const int named = *pin ? find_tier(pin) : find_backend(xd_settings()->backend);
    pinned = *pin && named <= GENERIC;
    start = named <= GENERIC ? named : 0;
    asks_for_providers = named < OWN;
    own_tile_chain = (xd_chain_t){.number = 1, .sequential = true};
    link_tiers(&xd_own_chain, NULL, XD_DATATYPE_F64);
    link_tiers(&own_tile_chain, NULL, XD_DATATYPE_F64);
    return pinned || !*pin ||
           xd_decline(reason,
                      "XD_REQUIRE_TIER=%s: %s; the choices are generic, llvm, blas, libxsmm and "
                      "mkl-jit",
                      pin,
                      named == ABSENT ? "this release lacks that tier" : "no tier has that name");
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

static xd_chain_t *find_provided(const xd_gemm_backend_t *backend, xd_data_t type, bool tiles) {
    for (provided_t *p = provided; p; p = p->next)
        if (p->type == type && p->chain.sequential == tiles &&
            memcmp(&p->backend, backend, sizeof *backend) == 0)
            return &p->chain;
    return NULL;
}

/* Under the lock. Chains last as long as the process, since registries share them. */
static xd_status_t add_provided(const xd_gemm_backend_t *backend, xd_data_t type, bool tiles) {
    const int number = (provided ? provided->chain.number : own_tile_chain.number) + 1;
    if (number == MAX_CHAINS)
        return xd_fail(XD_ERROR_UNAVAILABLE, "backend is one of too many different ones");
    provided_t *p = malloc(sizeof *p);
    if (!p)
        return xd_fail(XD_ERROR_MEMORY, "out of memory for a backend");
    *p = (provided_t){{.number = number, .sequential = tiles}, *backend, type, provided};
    if (!link_tiers(&p->chain, &p->backend, type)) {
        free(p);
        return xd_fail(
            XD_ERROR_UNAVAILABLE,
            "XD_REQUIRE_TIER=%s cannot be honoured: the program supplies no such provider",
            tiers[start]->name);
    }
    provided = p;
    return XD_OK;
}

xd_status_t xd_chain_for(const xd_gemm_backend_t *backend, xd_data_t type, bool tiles,
                         xd_chain_t **chain) {
    *chain = tiles ? &own_tile_chain : &xd_own_chain;
    if (!asks_for_providers && (!backend || start >= OWN))
        return XD_OK;
    const xd_gemm_backend_t chosen = backend ? *backend : offered_backend();
    if (!asks_for_providers && !xd_provides(&chosen, tiers[MKL], type) &&
        !xd_provides(&chosen, tiers[XSMM], type) && !xd_provides(&chosen, tiers[BLAS], type))
        return XD_OK;
    if ((*chain = find_provided(&chosen, type, tiles)))
        return XD_OK;
    xd_lock();
    const xd_status_t status =
        find_provided(&chosen, type, tiles) ? XD_OK : add_provided(&chosen, type, tiles);
    xd_unlock();
    *chain = find_provided(&chosen, type, tiles);
    return status;
}
