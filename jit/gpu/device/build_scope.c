#include "jit/gpu/device/build_scope.h"

#include "jit/gpu/device/process.h"
#include "jit/gpu/device/sleep.h"
#include "registry/host/thread.h"

bool xd_in_build_scope(xd_device_t *device, bool awaited, xd_build_scope_fn *work, void *context,
                       xd_reason_t *reason) {
    if (!xd_may_use_drivers(reason))
        return false;
    xd_builds_lock();
    xd_device_scope_t scope;
    bool ok = (awaited || !xd_exiting() || xd_decline(reason, "the process is exiting")) &&
              xd_device_wake(device, reason) && xd_device_enter_briefly(device, &scope, reason);
    if (ok) {
        xd_lease_t *lease = xd_lease_take(device, XD_LEASE_OWN, reason);
        if (lease)
            lease->profiled = false;
        ok = lease && work(lease, context);
        if (lease && awaited && !lease->only_asks)
            device->stays_awake = true;
        if (lease)
            xd_lease_return(lease, ok);
        xd_device_leave(&scope);
    }
    xd_device_sleep(device);
    xd_builds_unlock();
    return ok;
}

typedef struct {
    xd_device_t *device;
    xd_build_scope_fn *work;
    void *context;
    xd_reason_t *reason;
    bool ok;
} build_call_t;

static void run_build_call(void *context) {
    build_call_t *call = context;
    call->ok = xd_in_build_scope(call->device, true, call->work, call->context, call->reason);
}

bool xd_in_build_scope_on_new_thread(xd_device_t *device, xd_build_scope_fn *work, void *context,
                                     xd_reason_t *reason) {
    build_call_t call = {device, work, context, reason, false};
    if (xd_device_open(device, reason) && !xd_run_on_new_thread(run_build_call, &call))
        return xd_give_up(reason, XD_ERROR_MEMORY, "no thread could be started for the probe");
    return call.ok;
}
