#include "jit/gpu/device/sleep.h"

#include "jit/gpu/device/lease.h"
#include "jit/gpu/device/process.h"
#include "registry/base/clock.h"
#include "registry/host/loaded.h"
#include "registry/host/thread.h"

#include <pthread.h>

enum { MOST_FAILED_WAKING_NS = 2000000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct {
    xd_device_t *device;
    xd_reason_t *reason;
} waking_t;

static void wake(void *context) {
    const waking_t *waking = context;
    waking->device->asleep = !waking->device->operations->wake(waking->reason);
}

bool xd_device_wake_for_good(xd_device_t *device, xd_reason_t *reason) {
    if (device->stays_awake)
        return true;
    pthread_mutex_lock(&lock);
    const double start = xd_now();
    if (device->asleep && xd_may_load_libraries(reason) &&
        !xd_run_on_new_thread(wake, &(waking_t){device, reason}))
        xd_give_up(reason, XD_ERROR_MEMORY, "no thread could be started for the driver");
    const bool awake = !device->asleep;
    if (awake)
        device->stays_awake = true;
    else
        device->failed_waking_ns += (int64_t)(xd_now() - start);
    pthread_mutex_unlock(&lock);
    return awake;
}

bool xd_device_is_worth_waking(const xd_device_t *device, xd_reason_t *reason) {
    return device->stays_awake || device->failed_waking_ns < MOST_FAILED_WAKING_NS ||
           xd_decline(reason, "the %s device has failed too often to give xd a context",
                      device->interface);
}

bool xd_device_wake(xd_device_t *device, xd_reason_t *reason) {
    pthread_mutex_lock(&lock);
    if (device->asleep) {
        xd_note_driver_loaded(); /* it may add exit handlers again */
        wake(&(waking_t){device, reason});
    }
    const bool awake = !device->asleep;
    pthread_mutex_unlock(&lock);
    return awake;
}

void xd_device_sleep(xd_device_t *device) {
    xd_device_scope_t scope;
    xd_reason_t ignored;
    pthread_mutex_lock(&lock);
    if (!device->stays_awake && !device->asleep && device->operations->sleep && !xd_exiting() &&
        xd_device_enter_briefly(device, &scope, &ignored)) {
        device->asleep = xd_free_leases(device);
        xd_device_leave(&scope);
        if (device->asleep)
            device->operations->sleep();
    }
    pthread_mutex_unlock(&lock);
}

bool xd_discard_unused_kernels(xd_device_t *device, void *const kernels[], size_t count) {
    xd_device_scope_t scope;
    xd_reason_t ignored;
    if (device->stays_awake || !xd_may_use_drivers(&ignored) || !xd_hold_exit())
        return false;
    pthread_mutex_lock(&lock);
    const bool unused = !device->stays_awake &&
                        (device->asleep || xd_device_enter_briefly(device, &scope, &ignored));
    for (size_t i = 0; unused && i < count; i++)
        if (kernels[i])
            device->operations->discard(kernels[i]);
    if (unused && !device->asleep)
        xd_device_leave(&scope);
    pthread_mutex_unlock(&lock);
    xd_release_exit();
    return unused;
}
