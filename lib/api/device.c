/* The entry points of device memory, streams and events. */
#include <xd/device.h>

#include "jit/gpu/device/lease.h"
#include "jit/vulkan/tiers.h"
#include "lib/api/runtime.h"
#include "registry/base/memory.h"

enum { READ_BYTES = 16 << 20, WORD = 4 };

struct xd_event_t {
    xd_device_t *device;
    xd_mark_t mark;
};

/* The state of one public call. It starts out zeroed, and the call must finish with `end` whether
 * or not `begin` succeeded. */
typedef struct {
    xd_device_t *device; /* NULL until `begin` has entered it */
    const xd_operations_t *operations;
    xd_device_scope_t scope;
    xd_queue_t queue;              /* the thread's stream */
    xd_address_range_t allocation; /* the one that `holds` found last */
    xd_reason_t reason;
} call_t;

/* Opens the device and makes it current. Like the other helpers that take a call_t, it fills in
 * `call->reason` when it returns false. */
static bool begin(call_t *call, xd_device_t *device) {
    if (!xd_device_open(device, &call->reason) ||
        !xd_device_enter(device, &call->scope, &call->reason))
        return false;
    call->device = device;
    call->operations = device->operations;
    call->queue.stream = xd_thread_stream;
    return true;
}

/* Leaves the device, if it was entered. Without `success`, sets the last error to
 * `call->reason`. */
static xd_status_t end(call_t *call, bool success) {
    if (call->device)
        xd_device_leave(&call->scope);
    return success ? XD_OK : xd_fail_with(&call->reason);
}

/* Whether `status` is XD_OK. If not, copies the last error, which a check has set, to
 * `call->reason`. */
static bool passed(call_t *call, xd_status_t status) {
    if (status != XD_OK)
        xd_give_up(&call->reason, status, "%s", xd_last_error());
    return status == XD_OK;
}

static bool is_given(call_t *call, const char *name, const void *pointer) {
    if (!pointer)
        passed(call, xd_fail_null(name));
    return pointer != NULL;
}

static bool begin_on(call_t *call, xd_placement_t placement) {
    if (placement != XD_PLACEMENT_HOST)
        return passed(call, xd_start()) && passed(call, xd_check_placement(placement)) &&
               begin(call, xd_device_for(placement));
    xd_give_up(&call->reason, XD_ERROR_ARGUMENT,
               "placement is XD_PLACEMENT_HOST, but must name a device");
    return false;
}

/* Whether `bytes` bytes at `pointer` lie in memory of the call's device. */
static bool holds(call_t *call, const char *name, const void *pointer, size_t bytes) {
    const xd_address_t address = (xd_address_t)pointer;
    xd_reason_t cause;
    return xd_device_holds(call->device, (xd_address_range_t){address, address + bytes},
                           &call->allocation, &cause) ||
           xd_give_up(&call->reason, cause.status, "%s is %p: %s", name, pointer, cause.text);
}

/* Calls `begin` for the device that `pointer` belongs to, and checks that it holds all the
 * bytes. */
static bool begin_at(call_t *call, const char *name, const void *pointer, size_t bytes) {
    const bool vulkan = xd_is_vulkan_address((xd_address_t)pointer);
    xd_device_t *device = xd_device_for(vulkan ? XD_PLACEMENT_VULKAN : XD_PLACEMENT_CUDA);
    if (!is_given(call, name, pointer))
        return false;
    if (begin(call, device))
        return holds(call, name, pointer, bytes);
    const xd_reason_t cause = call->reason;
    if (cause.status == XD_ERROR_UNAVAILABLE && !device->opened)
        xd_give_up(&call->reason, XD_ERROR_PLACEMENT, "%s is %p, which is no device's address: %s",
                   name, pointer, cause.text);
    return false;
}

static bool has_stream(call_t *call) {
    return xd_check_stream(call->device, &call->reason);
}

static bool can_wait(call_t *call) {
    return xd_check_stream_can_wait(call->device, &call->reason);
}

void *xd_device_alloc(xd_placement_t placement, size_t bytes) {
    call_t call = {.device = NULL};
    xd_memory_t memory = {.address = 0};
    const bool ok = begin_on(&call, placement) &&
                    call.operations->allocate(bytes ? bytes : 1, false, &memory, &call.reason);
    return end(&call, ok) == XD_OK ? xd_pointer(memory.address) : NULL;
}

static bool free_buffer(call_t *call, const void *buffer) {
    const xd_memory_t memory = {.address = (xd_address_t)buffer};
    if (call->allocation.begin != memory.address)
        return xd_give_up(&call->reason, XD_ERROR_ARGUMENT,
                          "buffer is %p, but must be the start of one", buffer);
    return call->operations->finish(NULL, &call->reason) &&
           call->operations->release(&memory, &call->reason);
}

xd_status_t xd_device_free(void *buffer) {
    call_t call = {.device = NULL};
    return end(&call,
               !buffer || (begin_at(&call, "buffer", buffer, 1) && free_buffer(&call, buffer)));
}

/* A transfer or a fill of `bytes` bytes at the address `device`, with a lease's queue and
 * buffers. */
typedef bool job_fn(xd_lease_t *lease, xd_address_t device, void *host, size_t bytes);

static xd_status_t run_job(job_fn *job, const void *device, const void *host, size_t bytes) {
    call_t call = {.device = NULL};
    xd_lease_t *lease = NULL;
    if (bytes == 0)
        return XD_OK;
    if (is_given(&call, "host", host) && begin_at(&call, "device", device, bytes))
        lease = xd_lease_take(call.device, XD_LEASE_RESIDENT, &call.reason);
    return end(&call, lease && xd_lease_return(
                                   lease, job(lease, (xd_address_t)device, (void *)host, bytes)));
}

static bool write_all(xd_lease_t *lease, xd_address_t to, void *host, size_t bytes) {
    return xd_upload(lease, to, host, bytes) && xd_flush(lease);
}

xd_status_t xd_device_write(void *device, const void *host, size_t bytes) {
    return run_job(write_all, device, host, bytes);
}

static bool read_parts(xd_lease_t *lease, xd_address_t from, void *host, size_t bytes) {
    for (size_t done = 0; done < bytes; done += READ_BYTES) {
        const size_t part = bytes - done < READ_BYTES ? bytes - done : READ_BYTES;
        const void *landed = xd_download(lease, from + done, part);
        if (!landed)
            return false;
        memcpy((char *)host + done, landed, part);
    }
    return true;
}

xd_status_t xd_device_read(void *host, const void *device, size_t bytes) {
    return run_job(read_parts, device, host, bytes);
}

/* The device's `fill` writes only whole, aligned words, so any bytes before and after those words
 * are uploaded from `zeros`. */
static bool zero(xd_lease_t *lease, xd_address_t device, void *zeros, size_t bytes) {
    const xd_address_t past = device + bytes;
    const xd_address_range_t words = {(device + WORD - 1) / WORD * WORD, past / WORD * WORD};
    if (words.begin >= words.end)
        return write_all(lease, device, zeros, bytes);
    return write_all(lease, device, zeros, words.begin - device) &&
           write_all(lease, words.end, zeros, past - words.end) &&
           lease->operations->fill(&lease->queue, words, lease->reason);
}

xd_status_t xd_device_zero(void *device, size_t bytes) {
    static const char zeros[2 * WORD];
    return run_job(zero, device, zeros, bytes);
}

static bool copy(call_t *call, xd_address_t to, xd_address_t from, size_t bytes) {
    if (to - from < bytes || from - to < bytes)
        return xd_give_up(&call->reason, XD_ERROR_ARGUMENT, "to and from overlap, but must not");
    return has_stream(call) && call->operations->copy(&call->queue, to, from, bytes, &call->reason);
}

xd_status_t xd_device_copy(void *to, const void *from, size_t bytes) {
    call_t call = {.device = NULL};
    if (bytes == 0)
        return XD_OK;
    return end(&call, is_given(&call, "from", from) && begin_at(&call, "to", to, bytes) &&
                          holds(&call, "from", from, bytes) &&
                          copy(&call, (xd_address_t)to, (xd_address_t)from, bytes));
}

void xd_device_use_stream(void *stream) {
    xd_thread_stream = stream;
}

xd_status_t xd_device_wait(xd_placement_t placement) {
    call_t call = {.device = NULL};
    return end(&call, begin_on(&call, placement) && can_wait(&call) &&
                          call.operations->finish(&call.queue, &call.reason));
}

xd_event_t *xd_event_record(xd_placement_t placement) {
    call_t call = {.device = NULL};
    xd_event_t *event = xd_calloc(1, sizeof *event);
    if (!event) {
        xd_fail(XD_ERROR_MEMORY, "out of memory for an event");
        return NULL;
    }
    const bool ok = begin_on(&call, placement) && has_stream(&call) &&
                    call.operations->record(&call.queue, &event->mark, &call.reason);
    event->device = call.device;
    if (end(&call, ok) == XD_OK)
        return event;
    xd_event_release(event);
    return NULL;
}

static bool begin_with(call_t *call, const xd_event_t *event) {
    return is_given(call, "event", event) && begin(call, event->device);
}

xd_status_t xd_event_wait(const xd_event_t *event) {
    call_t call = {.device = NULL};
    return end(&call,
               begin_with(&call, event) && call.operations->wait(&event->mark, NULL, &call.reason));
}

xd_status_t xd_event_query(const xd_event_t *event, int *reached) {
    call_t call = {.device = NULL};
    bool there = false;
    const bool ok = is_given(&call, "reached", reached) && begin_with(&call, event) &&
                    call.operations->wait(&event->mark, &there, &call.reason);
    if (ok)
        *reached = there;
    return end(&call, ok);
}

xd_status_t xd_event_follow(const xd_event_t *event) {
    call_t call = {.device = NULL};
    return end(&call, begin_with(&call, event) && has_stream(&call) &&
                          (!call.operations->follow ||
                           call.operations->follow(&call.queue, &event->mark, &call.reason)));
}

void xd_event_release(xd_event_t *event) {
    call_t call = {.device = NULL};
    if (event && event->mark.handle && begin(&call, event->device))
        call.operations->forget(&event->mark);
    end(&call, true);
    xd_free(event);
}
