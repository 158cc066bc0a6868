#include "jit/gpu/device/lease.h"

#include "registry/base/clock.h"

#include <pthread.h>
#include <stdlib.h>

/* An upload buffer is large enough to hide the latency of a copy. */
enum { UPLOAD_BYTES = 4 << 20, LEAST_BYTES = 64 << 10 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t returned = PTHREAD_COND_INITIALIZER;

_Thread_local void *xd_thread_stream;

static bool inspect_stream(const xd_device_t *device, bool *capturing, xd_reason_t *reason) {
    *capturing = false;
    return !device->operations->inspect_stream ||
           device->operations->inspect_stream(xd_thread_stream, capturing, reason);
}

static bool refuse_wait(xd_reason_t *reason) {
    return xd_decline(reason, "this call waits for the device, so it cannot be made while the "
                              "thread's stream is capturing a graph");
}

bool xd_check_stream(const xd_device_t *device, xd_reason_t *reason) {
    bool capturing;
    return inspect_stream(device, &capturing, reason);
}

bool xd_check_stream_can_wait(const xd_device_t *device, xd_reason_t *reason) {
    bool capturing;
    return inspect_stream(device, &capturing, reason) && (!capturing || refuse_wait(reason));
}

/* Waits for a free lease whose queue has its `library`. Returns NULL if no lease has one, but the
 * library's probe leaves one that has. Call under the lock. */
static xd_lease_t **await_library(xd_device_t *device) {
    for (;;) {
        bool exists = false;
        for (xd_lease_t **at = device->leases; at < device->leases + XD_LEASES && *at; at++) {
            if ((*at)->has_library && !(*at)->taken)
                return at;
            exists |= (*at)->has_library;
        }
        if (!exists)
            return NULL;
        pthread_cond_wait(&returned, &lock);
    }
}

/* Returns the entry of device->leases to use, which holds NULL if the lease has yet to be made; or
 * NULL if all are taken. A lease's next work waits for its previous work. So the best lease is one
 * that was last used on the same stream, and a new one is better than one that would make this
 * stream wait for another. */
static xd_lease_t **best_free(xd_device_t *device, xd_lease_mode_t mode) {
    xd_lease_t **best = NULL;
    for (xd_lease_t **at = device->leases; at < device->leases + XD_LEASES; at++) {
        if (!*at)
            return at;
        if ((*at)->taken)
            continue;
        if ((*at)->queue.stream ==
            (mode == XD_LEASE_RESIDENT ? xd_thread_stream : (*at)->queue.own))
            return at;
        best = at;
    }
    return best;
}

static xd_lease_t *claim(xd_device_t *device, xd_lease_mode_t mode, bool needs_library,
                         xd_reason_t *reason) {
    pthread_mutex_lock(&lock);
    xd_lease_t **at = needs_library ? await_library(device) : NULL;
    while (!at && !(at = best_free(device, mode)) && mode != XD_LEASE_IF_FREE)
        pthread_cond_wait(&returned, &lock);
    if (!at)
        xd_decline(reason, "%s", "");
    else if (!*at && !(*at = calloc(1, sizeof **at)))
        xd_give_up(reason, XD_ERROR_MEMORY, "out of memory");
    xd_lease_t *lease = at ? *at : NULL;
    if (lease)
        lease->taken = true;
    pthread_mutex_unlock(&lock);
    return lease;
}

static void unclaim(xd_lease_t *lease) {
    pthread_mutex_lock(&lock);
    lease->taken = false;
    lease->has_library = lease->queue.library != NULL;
    pthread_cond_broadcast(&returned);
    pthread_mutex_unlock(&lock);
}

static void begin_capture(xd_lease_t *lease) {
    memcpy(lease->set_aside.buffers, lease->buffers, sizeof lease->buffers);
    memset(lease->buffers, 0, sizeof lease->buffers);
    lease->set_aside.stream = lease->queue.stream;
    lease->queue.stream = xd_thread_stream;
}

static void end_capture(xd_lease_t *lease) {
    memcpy(lease->buffers, lease->set_aside.buffers, sizeof lease->buffers);
    lease->queue.stream = lease->set_aside.stream;
}

static xd_lease_t *take(xd_device_t *device, xd_lease_mode_t mode, bool uses_library,
                        xd_reason_t *reason) {
    const xd_operations_t *operations = device->operations;
    bool capturing = false;
    if (mode == XD_LEASE_RESIDENT && !inspect_stream(device, &capturing, reason))
        return NULL;
    xd_lease_t *lease = claim(device, mode, capturing && uses_library, reason);
    if (!lease)
        return NULL;
    lease->device = device;
    lease->operations = operations;
    lease->reason = reason;
    lease->profiled = xd_profiling() && !capturing;
    lease->only_asks = false;
    lease->filled = 0;
    lease->capturing = capturing;
    if (capturing) {
        begin_capture(lease);
        return lease;
    }
    if (!lease->queue_open)
        lease->queue_open =
            !operations->open_queue || operations->open_queue(&lease->queue, reason);
    lease->queue.stream = mode == XD_LEASE_RESIDENT ? xd_thread_stream : lease->queue.own;
    if (lease->queue_open &&
        (!operations->follow || operations->follow(&lease->queue, &lease->done, reason)))
        return lease;
    unclaim(lease);
    return NULL;
}

xd_lease_t *xd_lease_take(xd_device_t *device, xd_lease_mode_t mode, xd_reason_t *reason) {
    return take(device, mode, false, reason);
}

xd_lease_t *xd_lease_take_for(xd_device_t *device, const xd_variant_t *variant,
                              xd_reason_t *reason) {
    return take(device, XD_LEASE_RESIDENT, variant->engine == XD_ENGINE_BLAS, reason);
}

/* Frees a buffer once the queue is idle. If the driver fails, the buffer leaks, which is no reason
 * to fail the call. */
static void drop(xd_lease_t *lease, int buffer) {
    xd_reason_t ignored;
    if (lease->buffers[buffer].address && lease->operations->finish(&lease->queue, &ignored))
        lease->operations->release(&lease->buffers[buffer], &ignored);
    lease->buffers[buffer] = (xd_memory_t){.address = 0};
}

bool xd_lease_return(xd_lease_t *lease, bool success) {
    const xd_operations_t *operations = lease->operations;
    xd_reason_t later;
    assert(lease->taken);
    if (lease->capturing) {
        end_capture(lease);
        unclaim(lease);
        return success;
    }
    /* The next user waits for `done` before it touches the buffers. If that mark is not recorded,
     * the queue has to be finished now. */
    if ((!success || !operations->record(&lease->queue, &lease->done, &later)) &&
        !operations->finish(&lease->queue, &later)) {
        xd_device_lose(lease->device, &later);
        if (success)
            *lease->reason = later;
        success = false;
    }
    const bool starved = !success && lease->reason->status == XD_ERROR_MEMORY;
    for (int buffer = 0; buffer < XD_BUFFERS; buffer++)
        if (starved || lease->buffers[buffer].bytes > XD_KEPT_BYTES)
            drop(lease, buffer);
    unclaim(lease);
    return success;
}

static bool free_lease(xd_lease_t *lease) {
    const xd_operations_t *operations = lease->operations;
    xd_reason_t ignored;
    assert(!lease->taken);
    if (lease->queue_open && !operations->finish(&lease->queue, &ignored))
        return false;
    for (int buffer = 0; buffer < XD_BUFFERS; buffer++)
        if (lease->buffers[buffer].address)
            operations->release(&lease->buffers[buffer], &ignored);
    xd_mark_t *const marks[] = {&lease->sent[0], &lease->sent[1], &lease->done};
    for (size_t i = 0; operations->forget && i < XD_COUNT(marks); i++)
        operations->forget(marks[i]);
    if (lease->queue_open && operations->close_queue)
        operations->close_queue(&lease->queue);
    free(lease);
    return true;
}

bool xd_free_leases(xd_device_t *device) {
    for (int i = XD_LEASES; i-- > 0;) {
        if (device->leases[i] && !free_lease(device->leases[i]))
            return false;
        device->leases[i] = NULL;
    }
    return true;
}

bool xd_lease_reserve(xd_lease_t *lease, int buffer, size_t bytes) {
    if (bytes <= lease->buffers[buffer].bytes)
        return true;
    if (lease->capturing)
        return lease->operations->allocate_for_graph(&lease->queue, bytes,
                                                     buffer >= XD_BUFFER_DOWNLOAD,
                                                     &lease->buffers[buffer], lease->reason);
    size_t size = LEAST_BYTES;
    while (size < bytes && size < XD_KEPT_BYTES)
        size *= 2;
    drop(lease, buffer);
    xd_memory_t memory;
    if (!lease->operations->allocate(size < bytes ? bytes : size, buffer >= XD_BUFFER_DOWNLOAD,
                                     &memory, lease->reason))
        return false;
    lease->buffers[buffer] = memory;
    return true;
}

bool xd_lease_can_wait(xd_lease_t *lease) {
    return !lease->capturing || refuse_wait(lease->reason);
}

bool xd_lease_finish(xd_lease_t *lease) {
    return xd_lease_can_wait(lease) && lease->operations->finish(&lease->queue, lease->reason);
}

bool xd_lease_profile(xd_lease_t *lease, xd_stage_t stage, double *start) {
    if (!lease->profiled)
        return true;
    if (!xd_lease_finish(lease))
        return false;
    xd_profile_add(stage, *start);
    *start = xd_now();
    return true;
}

bool xd_flush(xd_lease_t *lease) {
    const size_t bytes = lease->filled;
    const int upload = lease->upload;
    if (bytes == 0)
        return true;
    lease->filled = 0;
    lease->upload = 1 - upload;
    return lease->operations->copy(&lease->queue, lease->target,
                                   lease->buffers[XD_BUFFER_UPLOAD + upload].address, bytes,
                                   lease->reason) &&
           lease->operations->record(&lease->queue, &lease->sent[upload], lease->reason);
}

/* The graph keeps the bytes as they are now, and copies them at each of its launches. */
static bool capture_upload(xd_lease_t *lease, xd_address_t to, const void *from, size_t bytes) {
    xd_memory_t kept;
    if (!lease->operations->allocate_for_graph(&lease->queue, bytes, true, &kept, lease->reason))
        return false;
    memcpy(kept.host, from, bytes);
    return lease->operations->copy(&lease->queue, to, kept.address, bytes, lease->reason);
}

bool xd_upload(xd_lease_t *lease, xd_address_t to, const void *from, size_t bytes) {
    if (lease->capturing)
        return bytes == 0 || capture_upload(lease, to, from, bytes);
    for (size_t done = 0, part; done < bytes; done += part) {
        if ((lease->filled == UPLOAD_BYTES || to + done != lease->target + lease->filled) &&
            !xd_flush(lease))
            return false;
        const int upload = XD_BUFFER_UPLOAD + lease->upload;
        if (lease->filled == 0) {
            lease->target = to + done;
            if (!xd_lease_reserve(lease, upload, UPLOAD_BYTES) ||
                !lease->operations->wait(&lease->sent[lease->upload], NULL, lease->reason))
                return false;
        }
        part = (size_t)xd_min((int64_t)(bytes - done), (int64_t)(UPLOAD_BYTES - lease->filled));
        memcpy((char *)lease->buffers[upload].host + lease->filled, (const char *)from + done,
               part);
        lease->filled += part;
    }
    return true;
}

const void *xd_download(xd_lease_t *lease, xd_address_t from, size_t bytes) {
    const xd_memory_t *pinned = &lease->buffers[XD_BUFFER_DOWNLOAD];
    return xd_lease_can_wait(lease) && xd_lease_reserve(lease, XD_BUFFER_DOWNLOAD, bytes) &&
                   lease->operations->copy(&lease->queue, pinned->address, from, bytes,
                                           lease->reason) &&
                   xd_lease_finish(lease)
               ? pinned->host
               : NULL;
}
