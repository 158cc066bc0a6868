/* A lease gives one thread exclusive use of a queue and a set of buffers, from xd_lease_take to
 * xd_lease_return. A device owns up to XD_LEASES of them, which are made on demand and reused with
 * their buffers.
 *
 * If the program's stream is capturing a graph, the work will run at times that xd never learns. So
 * it shares nothing with the lease's other users: it waits for no mark and leaves none, and any
 * buffer that it asks for is new and belongs to the graph. Nothing can wait for such work.
 *
 * Call these functions in a device scope. One that takes a lease reports failure by returning false
 * or NULL, and fills in lease->reason. */
#ifndef XD_JIT_GPU_DEVICE_LEASE_H
#define XD_JIT_GPU_DEVICE_LEASE_H

#include "jit/gpu/device/device.h"
#include "registry/trace/profile.h"

/* The indices of a lease's buffers: one in device memory for each binding of a launch, and then the
 * pinned ones through which data is copied. */
enum { XD_BUFFER_DOWNLOAD = XD_BINDINGS, XD_BUFFER_UPLOAD, XD_BUFFER_OTHER_UPLOAD, XD_BUFFERS };

/* A buffer larger than this is freed when its lease is returned. */
enum { XD_KEPT_BYTES = 128 << 20 };

typedef struct xd_lease {
    xd_device_t *device;
    const xd_operations_t *operations;
    xd_reason_t *reason; /* the one passed to xd_lease_take */
    /* Whether xd_lease_profile records anything. */
    bool profiled;
    /* A build scope's work sets this if it only answers a question, so that the device may sleep.
     */
    bool only_asks;
    xd_queue_t queue;
    xd_memory_t buffers[XD_BUFFERS];

    /* xd_upload fills one of the two upload buffers while the other is being copied. `upload` is
     * the one being filled, which holds `filled` bytes for the address `target`. sent[i] marks the
     * end of the latest copy from upload buffer i. */
    int upload;
    size_t filled;
    xd_address_t target;
    xd_mark_t sent[2];

    xd_mark_t done; /* the end of the work queued by its previous user */
    bool taken, queue_open;
    bool has_library; /* whether queue.library was set when the lease was last returned */

    /* While `capturing`, `buffers` are the graph's, and `set_aside` has the lease's own state. */
    bool capturing;
    struct {
        xd_memory_t buffers[XD_BUFFERS];
        void *stream;
    } set_aside;
} xd_lease_t;

typedef enum {
    XD_LEASE_OWN,      /* work goes to the lease's own stream */
    XD_LEASE_IF_FREE,  /* likewise, but fails at once if all leases are taken */
    XD_LEASE_RESIDENT, /* work goes to xd_thread_stream, which must pass xd_check_stream */
} xd_lease_mode_t;

/* The stream that the program has set for this thread; NULL for the default one. */
extern _Thread_local void *xd_thread_stream;

/* Fails if xd_thread_stream belongs to another device, or if using it would invalidate another
 * stream's capture. */
bool xd_check_stream(const xd_device_t *device, xd_reason_t *reason);
/* Like xd_check_stream, for a call that will wait. It also fails if the stream is capturing a
 * graph, which a wait would invalidate. */
bool xd_check_stream_can_wait(const xd_device_t *device, xd_reason_t *reason);

/* Takes a lease, and waits for one unless the mode is XD_LEASE_IF_FREE. Returns NULL on failure;
 * the reason's text is empty if it is only that no lease was free. `reason` must outlive the
 * lease. */
xd_lease_t *xd_lease_take(xd_device_t *device, xd_lease_mode_t mode, xd_reason_t *reason);

/* Like xd_lease_take with XD_LEASE_RESIDENT, for a call that runs `variant`. The vendor's library
 * must not create a handle during a capture, so there it waits for a lease that has one. */
xd_lease_t *xd_lease_take_for(xd_device_t *device, const xd_variant_t *variant,
                              xd_reason_t *reason);

/* Gives a lease back. `success` says whether the caller's work succeeded. Returns `success`, or
 * false if the device was lost while its queue was being finished. */
bool xd_lease_return(xd_lease_t *lease, bool success);

/* Frees all of a device's leases, with their queues and buffers. No thread may hold one or ask for
 * one meanwhile. Returns false if a queue could not be finished, and then some are left. */
bool xd_free_leases(xd_device_t *device);

/* Makes a buffer at least `bytes` large. If it has to grow, its contents and its address are
 * lost. */
bool xd_lease_reserve(xd_lease_t *lease, int buffer, size_t bytes);

/* Fails if the lease is capturing. xd_lease_finish and xd_download check this themselves; call it
 * first to keep the work before them out of the graph. */
bool xd_lease_can_wait(xd_lease_t *lease);

/* Waits for all the work in the lease's queue. */
bool xd_lease_finish(xd_lease_t *lease);

/* If the lease is profiled: waits for the queue, adds the time since `*start` to `stage`, and sets
 * `*start` to now. */
bool xd_lease_profile(xd_lease_t *lease, xd_stage_t stage, double *start);

/* Copies host bytes towards the device; `from` may be reused at once. Uploads to consecutive
 * addresses are gathered into one copy, so the last may not be queued until xd_flush. */
bool xd_upload(xd_lease_t *lease, xd_address_t to, const void *from, size_t bytes);
/* Queues the copy of whatever xd_upload has gathered. */
bool xd_flush(xd_lease_t *lease);

/* Copies device memory to the host, and waits for the queue. The result lies in a buffer of the
 * lease, and is valid until the next download or xd_lease_return. */
const void *xd_download(xd_lease_t *lease, xd_address_t from, size_t bytes);

#endif
