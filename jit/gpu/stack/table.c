#include "jit/gpu/stack/table.h"

#include "jit/gpu/device/lease.h"

bool xd_device_table_upload(xd_device_t *device, const void *table, size_t bytes,
                            xd_memory_t *memory, xd_reason_t *reason) {
    xd_device_scope_t scope;
    if (bytes == 0)
        return true;
    if (!xd_device_enter_unless_exiting(device, true, &scope, reason))
        return false;
    xd_lease_t *lease = device->operations->allocate(bytes, false, memory, reason)
                            ? xd_lease_take(device, XD_LEASE_OWN, reason)
                            : NULL;
    const bool ok =
        lease && xd_lease_return(lease, xd_upload(lease, memory->address, table, bytes) &&
                                            xd_flush(lease) && xd_lease_finish(lease));
    xd_device_leave(&scope);
    return ok;
}

/* If the device cannot be entered, it is lost, inherited by a fork or about to go with the
 * process. */
void xd_device_table_release(xd_device_t *device, const xd_memory_t *memory) {
    xd_device_scope_t scope;
    xd_reason_t ignored;
    if (!memory->address || !xd_device_enter_unless_exiting(device, false, &scope, &ignored))
        return;
    if (device->operations->finish(NULL, &ignored))
        device->operations->release(memory, &ignored);
    xd_device_leave(&scope);
}
