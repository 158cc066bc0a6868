/* The entry points of device memory, streams and events. */
#include <xd/device.h>

#include "jit/gpu/lease.h"
#include "jit/vulkan/tiers.h"
#include "lib/api/runtime.h"

#include <stdlib.h>

enum { READ_BYTES = 16 << 20, WORD = 4 };

struct xd_event_t {
    xd_device_t *device;
    xd_mark_t mark;
};

/* A call's stay on a device. */
typedef struct {
    xd_visit_t visit;
    xd_device_t *device;
    const xd_operations_t *operations;
    xd_queue_t queue; /* the thread's stream */
    xd_reason_t reason;
} call_t;

static xd_status_t begin(call_t *call, xd_device_t *device) {
    *call = (call_t){
        .device = device, .operations = device->operations, .queue.stream = xd_thread_stream};
    return xd_device_open(device, &call->reason) &&
                   xd_device_enter(device, &call->visit, &call->reason)
               ? XD_OK
               : xd_fail_with(&call->reason);
}

static xd_status_t end(call_t *call, bool success) {
    xd_device_leave(&call->visit);
    return success ? XD_OK : xd_fail_with(&call->reason);
}

static xd_status_t begin_on(call_t *call, xd_placement_t placement) {
    xd_status_t status = xd_start();
    if (status == XD_OK)
        status = xd_check_placement(placement);
    if (status != XD_OK)
        return status;
    if (placement == XD_PLACEMENT_HOST)
        return xd_fail(XD_ERROR_ARGUMENT, "placement is XD_PLACEMENT_HOST, but must name a device");
    return begin(call, xd_device_for(placement));
}

static bool holds(call_t *call, const char *name, const void *pointer, size_t bytes,
                  xd_span_t *allocation) {
    const xd_address_t address = (xd_address_t)pointer;
    xd_reason_t cause;
    *allocation = (xd_span_t){0, 0};
    return xd_device_holds(call->device, (xd_span_t){address, address + bytes}, allocation,
                           &cause) ||
           xd_give_up(&call->reason, cause.status, "%s is %p: %s", name, pointer, cause.text);
}

/* On the device that holds these bytes. */
static xd_status_t begin_at(call_t *call, const char *name, const void *pointer, size_t bytes,
                            xd_span_t *allocation) {
    if (!pointer)
        return xd_fail_null(name);
    xd_device_t *device = xd_device_for(
        xd_is_vulkan_address((xd_address_t)pointer) ? XD_PLACEMENT_VULKAN : XD_PLACEMENT_CUDA);
    const xd_status_t status = begin(call, device);
    if (status == XD_ERROR_UNAVAILABLE && !device->opened)
        return xd_fail(XD_ERROR_PLACEMENT, "%s is %p, which is no device's address: %s", name,
                       pointer, call->reason.text);
    return status || holds(call, name, pointer, bytes, allocation) ? status : end(call, false);
}

static bool has_stream(call_t *call) {
    return xd_check_stream(call->device, &call->reason);
}

static xd_lease_t *take_lease(call_t *call) {
    return has_stream(call) ? xd_lease_take(call->device, XD_LEASE_RESIDENT, &call->reason) : NULL;
}

void *xd_device_alloc(xd_placement_t placement, size_t bytes) {
    call_t call;
    xd_memory_t memory = {.address = 0};
    if (begin_on(&call, placement) != XD_OK ||
        end(&call, call.operations->allocate(bytes ? bytes : 1, false, &memory, &call.reason)) !=
            XD_OK)
        return NULL;
    return xd_pointer(memory.address);
}

xd_status_t xd_device_free(void *buffer) {
    if (!buffer)
        return XD_OK;
    call_t call;
    xd_span_t whole;
    const xd_status_t status = begin_at(&call, "buffer", buffer, 1, &whole);
    if (status != XD_OK)
        return status;
    if (whole.begin != (xd_address_t)buffer)
        return end(&call, xd_give_up(&call.reason, XD_ERROR_ARGUMENT,
                                     "buffer is %p, but must be the start of one", buffer));
    return end(&call,
               call.operations->finish(NULL, &call.reason) &&
                   call.operations->release(&(xd_memory_t){.address = whole.begin}, &call.reason));
}

xd_status_t xd_device_write(void *device, const void *host, size_t bytes) {
    if (bytes == 0)
        return XD_OK;
    call_t call;
    xd_span_t whole;
    const xd_status_t status =
        host ? begin_at(&call, "device", device, bytes, &whole) : xd_fail_null("host");
    if (status != XD_OK)
        return status;
    xd_lease_t *lease = take_lease(&call);
    return end(&call, lease && xd_lease_return(
                                   lease, xd_upload(lease, (xd_address_t)device, host, bytes) &&
                                              xd_flush(lease)));
}

static bool read_parts(xd_lease_t *lease, char *host, xd_address_t from, size_t bytes) {
    for (size_t done = 0; done < bytes; done += READ_BYTES) {
        const size_t part = bytes - done < READ_BYTES ? bytes - done : READ_BYTES;
        const void *landed = xd_download(lease, from + done, part);
        if (!landed)
            return false;
        memcpy(host + done, landed, part);
    }
    return true;
}

xd_status_t xd_device_read(void *host, const void *device, size_t bytes) {
    if (bytes == 0)
        return XD_OK;
    call_t call;
    xd_span_t whole;
    const xd_status_t status =
        host ? begin_at(&call, "device", device, bytes, &whole) : xd_fail_null("host");
    if (status != XD_OK)
        return status;
    xd_lease_t *lease = take_lease(&call);
    return end(&call, lease && xd_lease_return(
                                   lease, read_parts(lease, host, (xd_address_t)device, bytes)));
}

xd_status_t xd_device_copy(void *to, const void *from, size_t bytes) {
    if (bytes == 0)
        return XD_OK;
    call_t call;
    xd_span_t whole;
    const xd_address_t target = (xd_address_t)to, source = (xd_address_t)from;
    const xd_status_t status =
        from ? begin_at(&call, "to", to, bytes, &whole) : xd_fail_null("from");
    if (status != XD_OK)
        return status;
    if (target - source < bytes || source - target < bytes)
        return end(&call, xd_give_up(&call.reason, XD_ERROR_ARGUMENT,
                                     "to and from overlap, but must not"));
    return end(&call, holds(&call, "from", from, bytes, &whole) && has_stream(&call) &&
                          call.operations->copy(&call.queue, target, source, bytes, &call.reason));
}

/* A fill takes whole words, so the bytes at either end are uploaded. */
static bool zero(xd_lease_t *lease, xd_span_t span) {
    static const char zeros[2 * WORD];
    xd_span_t words = {(span.begin + WORD - 1) / WORD * WORD, span.end / WORD * WORD};
    if (words.begin >= words.end)
        words = (xd_span_t){span.end, span.end};
    return xd_upload(lease, span.begin, zeros, words.begin - span.begin) &&
           xd_upload(lease, words.end, zeros, span.end - words.end) && xd_flush(lease) &&
           (words.begin == words.end ||
            lease->operations->fill(&lease->queue, words, lease->reason));
}

xd_status_t xd_device_zero(void *device, size_t bytes) {
    if (bytes == 0)
        return XD_OK;
    call_t call;
    xd_span_t whole;
    const xd_status_t status = begin_at(&call, "device", device, bytes, &whole);
    if (status != XD_OK)
        return status;
    xd_lease_t *lease = take_lease(&call);
    return end(&call, lease && xd_lease_return(
                                   lease, zero(lease, (xd_span_t){(xd_address_t)device,
                                                                  (xd_address_t)device + bytes})));
}

void xd_device_use_stream(void *stream) {
    xd_thread_stream = stream;
}

xd_status_t xd_device_wait(xd_placement_t placement) {
    call_t call;
    const xd_status_t status = begin_on(&call, placement);
    return status ? status
                  : end(&call,
                        has_stream(&call) && call.operations->finish(&call.queue, &call.reason));
}

xd_event_t *xd_event_record(xd_placement_t placement) {
    call_t call;
    if (begin_on(&call, placement) != XD_OK)
        return NULL;
    xd_event_t *event = calloc(1, sizeof *event);
    if (!event) {
        end(&call, xd_give_up(&call.reason, XD_ERROR_MEMORY, "out of memory for an event"));
        return NULL;
    }
    event->device = call.device;
    if (end(&call, has_stream(&call) &&
                       call.operations->record(&call.queue, &event->mark, &call.reason)) == XD_OK)
        return event;
    xd_event_release(event);
    return NULL;
}

static xd_status_t begin_with(call_t *call, const xd_event_t *event) {
    return event ? begin(call, event->device) : xd_fail_null("event");
}

xd_status_t xd_event_wait(const xd_event_t *event) {
    call_t call;
    const xd_status_t status = begin_with(&call, event);
    return status ? status : end(&call, call.operations->wait(&event->mark, NULL, &call.reason));
}

xd_status_t xd_event_query(const xd_event_t *event, int *reached) {
    call_t call;
    bool there = false;
    xd_status_t status = reached ? begin_with(&call, event) : xd_fail_null("reached");
    if (status == XD_OK &&
        (status = end(&call, call.operations->wait(&event->mark, &there, &call.reason))) == XD_OK)
        *reached = there;
    return status;
}

xd_status_t xd_event_follow(const xd_event_t *event) {
    call_t call;
    const xd_status_t status = begin_with(&call, event);
    return status
               ? status
               : end(&call, !call.operations->follow ||
                                (has_stream(&call) &&
                                 call.operations->follow(&call.queue, &event->mark, &call.reason)));
}

void xd_event_release(xd_event_t *event) {
    xd_visit_t visit;
    xd_reason_t ignored;
    if (event && event->device->operations->forget &&
        xd_device_enter(event->device, &visit, &ignored)) {
        event->device->operations->forget(&event->mark);
        xd_device_leave(&visit);
    }
    free(event);
}
