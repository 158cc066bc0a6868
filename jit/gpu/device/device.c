#include "jit/gpu/device/device.h"

#include "jit/gpu/device/process.h"
#include "jit/gpu/device/sleep.h"
#include "registry/base/settings.h"
#include "registry/host/loaded.h"
#include "registry/host/openmp.h"
#include "registry/host/thread.h"
#include "registry/worker.h"

#include <pthread.h>
#include <signal.h>

const xd_tier_t *xd_device_tier(const xd_device_t *device, const char *name) {
    for (const xd_variant_t *variant = device->variants; variant->tier; variant++)
        if (strcmp(variant->tier->name, name) == 0)
            return variant->tier;
    return NULL;
}

/* Runs on a helper thread. The build lock lets only the first of several racing callers open the
 * device. */
static void open_in_turn(void *context) {
    xd_device_t *device = context;
    xd_builds_lock();
    if (!device->tried) {
        device->opened = device->operations->open(device, &device->failure);
        xd_watch_forks();
    }
    device->tried = true;
    xd_builds_unlock();
}

bool xd_device_open(xd_device_t *device, xd_reason_t *reason) {
    if (!device->operations)
        return xd_decline(reason, "xd was built without %s", device->interface);
    if (!xd_may_use_drivers(reason) || (!device->tried && !xd_may_load_libraries(reason)))
        return false;
    if (!device->tried)
        xd_find_openmp_places();
    if (!device->tried && !xd_run_on_new_thread(open_in_turn, device))
        return xd_give_up(reason, XD_ERROR_MEMORY, "no thread could be started for the driver");
    if (!device->opened)
        *reason = device->failure;
    return device->opened;
}

bool xd_device_choose(xd_device_t *device, int count, int best, xd_reason_t *reason) {
    const xd_settings_t *settings = xd_settings();
    device->count = count;
    if (count == 0)
        return xd_decline(reason, "there is no %s device", device->interface);
    device->index = settings->gpu_device >= 0 ? settings->gpu_device : settings->local_rank % best;
    return device->index < count ||
           xd_decline(reason, "XD_GPU_DEVICE=%d, but the %s devices are numbered from 0 to %d",
                      device->index, device->interface, count - 1);
}

void xd_device_lose(xd_device_t *device, const xd_reason_t *reason) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!device->lost)
        xd_give_up(&device->loss, XD_ERROR_DEVICE, "the %s device is lost: %s", device->interface,
                   reason->text);
    device->lost = true;
    pthread_mutex_unlock(&lock);
}

/* Whether this thread is between xd_device_enter and xd_device_leave. */
static _Thread_local volatile sig_atomic_t entered;

static void restore(const xd_device_scope_t *scope) {
    entered = false;
    fesetenv(&scope->environment);
    pthread_setcancelstate(scope->cancel_state, NULL);
}

static bool enter(xd_device_t *device, bool for_good, xd_device_scope_t *scope,
                  xd_reason_t *reason) {
    if (!xd_may_use_drivers(reason))
        return false;
    if (device->lost) {
        *reason = device->loss;
        return false;
    }
    if (entered)
        return xd_decline(reason, "a signal handler has interrupted this thread's call on a GPU");
    entered = true;
    scope->device = device;
    scope->holds_exit = false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &scope->cancel_state);
    fegetenv(&scope->environment);
    fesetenv(FE_DFL_ENV);
    if ((!for_good || xd_device_wake_for_good(device, reason)) &&
        (!device->operations->enter || device->operations->enter(reason)))
        return true;
    restore(scope);
    return false;
}

bool xd_device_enter(xd_device_t *device, xd_device_scope_t *scope, xd_reason_t *reason) {
    return enter(device, true, scope, reason);
}

bool xd_device_enter_briefly(xd_device_t *device, xd_device_scope_t *scope, xd_reason_t *reason) {
    return enter(device, false, scope, reason);
}

void xd_device_leave(const xd_device_scope_t *scope) {
    if (scope->device->operations->leave)
        scope->device->operations->leave();
    if (scope->holds_exit)
        xd_release_exit();
    restore(scope);
}

bool xd_device_enter_unless_exiting(xd_device_t *device, bool needed, xd_device_scope_t *scope,
                                    xd_reason_t *reason) {
    if (!needed && !xd_device_is_worth_waking(device, reason))
        return false;
    const bool held = xd_hold_exit(),
               inside = (held || needed) && xd_device_enter(device, scope, reason);
    scope->holds_exit = held;
    if (held && !inside)
        xd_release_exit();
    return inside;
}

bool xd_device_holds(const xd_device_t *device, xd_address_range_t span, xd_address_range_t *known,
                     xd_reason_t *reason) {
    if (span.end < span.begin)
        return xd_give_up(reason, XD_ERROR_ARGUMENT, "its extent overflows");
    const xd_operations_t *operations = device->operations;
    for (xd_address_t at = span.begin; at < span.end; at = known->end) {
        /* A span may run on into the next allocation only if that is a mapping. Ordinary
         * allocations can be adjacent too, but only by chance. */
        if (at > span.begin && !(operations->is_mapping && operations->is_mapping(at)))
            return xd_give_up(reason, XD_ERROR_ARGUMENT,
                              "it reaches %zu bytes past the end of its buffer",
                              (size_t)(span.end - at));
        if ((at < known->begin || at >= known->end) && !operations->locate(at, known, reason))
            return false;
    }
    return true;
}

bool xd_device_holds_elements(const xd_device_t *device, xd_address_range_t span, int64_t alignment,
                              xd_address_range_t *known, xd_reason_t *reason) {
    return span.begin % (uint64_t)alignment == 0
               ? xd_device_holds(device, span, known, reason)
               : xd_give_up(reason, XD_ERROR_ARGUMENT, "it is not aligned to its element");
}
