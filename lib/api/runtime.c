#include "lib/api/runtime.h"

#include "lib/cpu/kernel.h"
#include "lib/cpu/tiers.h"
#include "registry/trace.h"
#include "registry/worker.h"

#include <pthread.h>
#include <stdlib.h>

/* The tiers that a hot shape may move to, best first. */
static const xd_tier_t *const tiers[] = {&xd_llvm_tier};

/* Names that the settings may hold although no tier of this release answers to them. */
static const char *const absent_tiers[] = {
    "mkl-jit",   "libxsmm",    "blas",        "cublas",     "cuda-f64",      "cuda-f32",
    "cuda-wmma", "vulkan-f64", "vulkan-df64", "vulkan-f32", "vulkan-coopmat"};

enum { FLOOR = XD_COUNT(tiers), ABSENT, UNKNOWN };

xd_registry_t xd_default_registry;

static xd_chain_t chain = {.floor = {&xd_generic_tier, xd_generic_call, xd_generic_batch, NULL},
                           .counting = xd_counting_call};
static xd_reason_t failure;

/* A tier's place in the list, or FLOOR, ABSENT or UNKNOWN. */
static size_t find_tier(const char *name) {
    for (size_t i = 0; i < XD_COUNT(tiers); i++)
        if (strcmp(name, tiers[i]->name) == 0)
            return i;
    for (size_t i = 0; i < XD_COUNT(absent_tiers); i++)
        if (strcmp(name, absent_tiers[i]) == 0)
            return ABSENT;
    return strcmp(name, xd_generic_tier.name) == 0 ? FLOOR : UNKNOWN;
}

/* A chain that is to start at a tier which is absent starts at the first that is here. */
static size_t chain_start(const char *backend) {
    if (backend[0] >= '0' && backend[0] <= '4' && !backend[1])
        return backend[0] == '4' ? FLOOR : 0;
    const size_t start = *backend && strcmp(backend, "auto") != 0 ? find_tier(backend) : 0;
    if (start == UNKNOWN)
        xd_settings_warn("XD_GEMM_BACKEND", backend, "0 to 4 or the name of a tier");
    return start <= FLOOR ? start : 0;
}

static void set_up(void) {
    const xd_settings_t *settings = xd_settings();
    const char *pin = settings->tier;
    const size_t start = *pin ? find_tier(pin) : chain_start(settings->backend);
    if (start > FLOOR)
        xd_decline(&failure, "XD_REQUIRE_TIER=%s: %s; the choices are generic and llvm", pin,
                   start == ABSENT ? "this release lacks that tier" : "no tier has that name");
    chain.pinned = *pin && start < FLOOR;
    for (size_t i = start; i < (chain.pinned ? start + 1 : FLOOR); i++)
        chain.links[chain.count++].tier = tiers[i];
    xd_cpu_select(xd_isa_choose(settings->isa, &failure));
    xd_registry_open(&xd_default_registry, &chain);
}

static void set_up_once(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
}

xd_status_t xd_start(void) {
    set_up_once();
    return failure.text[0] ? xd_fail(XD_ERROR_UNAVAILABLE, "%s", failure.text) : XD_OK;
}

xd_status_t xd_admit(const xd_gemm_shape_t *shape) {
    const xd_status_t status = xd_start();
    return status ? status : xd_shape_check(shape);
}

xd_status_t xd_check_config(const char *name, const xd_gemm_config_t *config) {
    if (!config)
        return xd_fail_null(name);
    if (!xd_config_registry(config))
        return xd_fail(XD_ERROR_ARGUMENT, "%s is empty, but must come from a dispatch", name);
    return XD_OK;
}

xd_status_t xd_note_use(const char *event, const xd_gemm_config_t *config, uint64_t items) {
    const xd_slot_t *slot = xd_config_slot(config);
    if (slot && !xd_slot_is_counting(slot))
        return XD_OK;
    const xd_status_t status = xd_registry_use(config, items ? items : 1);
    if (status == XD_OK)
        xd_trace_use(event, config, items);
    return status;
}

xd_registry_t *xd_registry_create(void) {
    set_up_once();
    xd_registry_t *registry = calloc(1, sizeof *registry);
    if (registry)
        xd_registry_open(registry, &chain);
    else
        xd_fail(XD_ERROR_MEMORY, "out of memory for a registry");
    return registry;
}

void xd_registry_wait(xd_registry_t *registry) {
    xd_lock();
    xd_worker_await_registry(xd_registry_or_default(registry));
    xd_unlock();
}

void xd_gemm_release_registry(xd_registry_t *registry) {
    if (registry)
        xd_registry_close(registry);
    free(registry);
}

const char *xd_isa(void) {
    return xd_start() == XD_OK || xd_cpu_isa() ? xd_cpu_isa()->name : NULL;
}

const char *xd_version(void) {
    return XD_VERSION;
}
