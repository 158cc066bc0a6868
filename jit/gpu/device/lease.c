#include "jit/gpu/device/lease.h"

#include "registry/base/clock.h"

#include <pthread.h>
#include <stdlib.h>

/* An upload buffer is large enough to hide the latency of a copy. */
enum { UPLOAD_BYTES = 4 << 20, LEAST_BYTES = 64 << 10 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t returned = PTHREAD_COND_INITIALIZER;

_Thread_local void *xd_thread_stream;

bool xd_check_stream(const xd_device_t *device, xd_reason_t *reason) {
    return !xd_thread_stream || !device->operations->owns_stream ||
           device->operations->owns_stream(xd_thread_stream, reason);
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

static xd_lease_t *claim(xd_device_t *device, xd_lease_mode_t mode, xd_reason_t *reason) {
    pthread_mutex_lock(&lock);
    xd_lease_t **at;
    while (!(at = best_free(device, mode)) && mode != XD_LEASE_IF_FREE)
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
    pthread_cond_broadcast(&returned);
    pthread_mutex_unlock(&lock);
}

xd_lease_t *xd_lease_take(xd_device_t *device, xd_lease_mode_t mode, xd_reason_t *reason) {
    const xd_operations_t *operations = device->operations;
    if (mode == XD_LEASE_RESIDENT && !xd_check_stream(device, reason))
        return NULL;
    xd_lease_t *lease = claim(device, mode, reason);
    if (!lease)
        return NULL;
    lease->device = device;
    lease->operations = operations;
    lease->reason = reason;
    lease->profiled = xd_profiling();
    lease->filled = 0;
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

bool xd_lease_reserve(xd_lease_t *lease, int buffer, size_t bytes) {
    if (bytes <= lease->buffers[buffer].bytes)
        return true;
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

bool xd_lease_finish(xd_lease_t *lease) {
    return lease->operations->finish(&lease->queue, lease->reason);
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

bool xd_upload(xd_lease_t *lease, xd_address_t to, const void *from, size_t bytes) {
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
    return xd_lease_reserve(lease, XD_BUFFER_DOWNLOAD, bytes) &&
                   lease->operations->copy(&lease->queue, pinned->address, from, bytes,
                                           lease->reason) &&
                   xd_lease_finish(lease)
               ? pinned->host
               : NULL;
}
