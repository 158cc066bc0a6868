/* A lease is one caller's use of a queue and its buffers. A device has a few, made on demand. */
#ifndef XD_JIT_GPU_DEVICE_LEASE_H
#define XD_JIT_GPU_DEVICE_LEASE_H

#include "jit/gpu/device/device.h"
#include "registry/trace/profile.h"

/* Its buffers: one for each binding of a launch, and then pinned ones. */
enum { XD_BUFFER_DOWNLOAD = XD_BINDINGS, XD_BUFFER_UPLOAD, XD_BUFFER_OTHER_UPLOAD, XD_BUFFERS };

/* A larger buffer goes back after its call. */
enum { XD_KEPT_BYTES = 128 << 20 };

typedef struct xd_lease {
    xd_device_t *device;
    const xd_operations_t *operations;
    xd_reason_t *reason; /* its holder's; filled in by whatever fails */
    bool profiled;
    xd_queue_t queue;
    xd_memory_t buffers[XD_BUFFERS];

    /* Uploads fill one upload while the other is on its way. */
    int upload;
    size_t filled;
    xd_address_t target;
    xd_mark_t sent[2];

    xd_mark_t done; /* the end of its last holder's work */
    bool taken, queue_open;
} xd_lease_t;

typedef enum {
    XD_LEASE_OWN,      /* on a stream of its own */
    XD_LEASE_IF_FREE,  /* the same, but it does not wait for one */
    XD_LEASE_RESIDENT, /* on the thread's stream, which must pass xd_check_stream */
} xd_lease_mode_t;

/* The calling thread's stream, which is the program's to set. */
extern _Thread_local void *xd_thread_stream;

/* Fails unless that stream is the device's. */
bool xd_check_stream(const xd_device_t *device, xd_reason_t *reason);

/* During a visit. NULL on failure; with an empty reason if it is only that none is free. */
xd_lease_t *xd_lease_take(xd_device_t *device, xd_lease_mode_t mode, xd_reason_t *reason);

/* `success` is that of the holder's work; it is returned unless this fails too. */
bool xd_lease_return(xd_lease_t *lease, bool success);

/* Makes a buffer at least this large. If it grows, its contents are lost. */
bool xd_lease_reserve(xd_lease_t *lease, int buffer, size_t bytes);

bool xd_lease_finish(xd_lease_t *lease);

/* Under XD_PROFILE, waits for the queue, books the time since `start` and renews it. */
bool xd_lease_profile(xd_lease_t *lease, xd_stage_t stage, double *start);

/* Gathers bytes for the device; consecutive ones go together. xd_flush queues what is left. */
bool xd_upload(xd_lease_t *lease, xd_address_t to, const void *from, size_t bytes);
bool xd_flush(xd_lease_t *lease);

/* Waits for the queue and the copy. The result lies in the lease until its next download. */
const void *xd_download(xd_lease_t *lease, xd_address_t from, size_t bytes);

#endif
