/* The library's start-up, the checks that entry points share, and the entry points of
 * registries. */
#include "lib/api/runtime.h"

#include "jit/gpu/device/process.h"
#include "lib/cpu/kernel.h"
#include "registry/base/memory.h"
#include "registry/base/settings.h"
#include "registry/base/signals.h"
#include "registry/worker.h"

xd_registry_t xd_default_registry;
atomic_bool xd_started;
static xd_reason_t failure;

static void start_again(void) {
    xd_started = false;
}

static void set_up(void) {
    xd_cpu_select(xd_isa_choose(xd_settings()->isa, &failure));
    xd_chains_set_up(&failure);
    xd_registry_open(&xd_default_registry);
    pthread_atfork(NULL, NULL, start_again);
}

static void set_up_once(void) {
    static xd_once_t once;
    xd_once(&once, set_up);
    xd_watch_main_thread();
}

const xd_reason_t *xd_start_failure(void) {
    set_up_once();
    return failure.text[0] ? &failure : NULL;
}

xd_status_t xd_start_slowly(void) {
    if (xd_start_failure())
        return xd_fail_with(&failure);
    if (xd_main_thread_is_watched())
        xd_started = true;
    return XD_OK;
}

xd_status_t xd_admit(const xd_gemm_shape_t *shape, xd_call_options_t options, xd_chain_t **chain) {
    xd_status_t status = xd_start();
    if (status == XD_OK)
        status = xd_shape_check(shape);
    return status ? status : xd_chain_for(options, shape->datatype, chain);
}

xd_status_t xd_check_config(const char *name, const xd_gemm_config_t *config) {
    if (!config)
        return xd_fail_null(name);
    if (!xd_config_registry(config))
        return xd_fail(XD_ERROR_ARGUMENT, "%s is empty, but must come from a dispatch", name);
    return XD_OK;
}

xd_status_t xd_resolve_config(const xd_gemm_config_t **config) {
    if (!*config) /* xd_check_config tests this too, but the analyser cannot see that */
        return xd_fail_null("config");
    const xd_status_t status = xd_check_config("config", *config);
    if (status != XD_OK)
        return status;
    if ((*config)->reserved_word == XD_CONFIG_SYRK)
        return xd_fail(XD_ERROR_ARGUMENT, "config is a SYRK's or SYR2K's, but must be a GEMM's");
    *config = xd_config_target(*config);
    return XD_OK;
}

xd_registry_t *xd_registry_create(void) {
    set_up_once();
    xd_registry_t *registry = xd_calloc(1, sizeof *registry);
    if (registry)
        xd_registry_open(registry);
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
    xd_free(registry);
}

const char *xd_isa(void) {
    return xd_start() == XD_OK || xd_cpu_isa() ? xd_cpu_isa()->name : NULL;
}

const char *xd_version(void) {
    return XD_VERSION;
}
