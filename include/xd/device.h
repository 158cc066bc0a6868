/* Operands that stay on a GPU.
 *
 * A config whose descriptor has a placement other than XD_PLACEMENT_HOST takes device addresses in
 * xd_gemm_call and in every form of batch, and so does a stack with such a descriptor. The dispatch
 * waits for the kernel, and fails if the device has none. A call checks its operands, queues the
 * work and returns. In a _task form, task 0 queues the whole batch or stack.
 *
 * Arrays of pointers or indices in host or managed memory are read before the call returns. They
 * may also lie on the device, where they are read when the work runs. Then nothing that they hold
 * is checked, and items that update the same C must be consecutive. The first such call for a size
 * waits for a kernel. Where no kernel can read the arrays, as for pointers on Vulkan, each call
 * copies them to the host, and waits for that.
 *
 * A device address comes from xd_device_alloc or, with CUDA, from the program's own allocations in
 * the primary context. It may be advanced like any pointer, but not dereferenced on the host.
 *
 * Work that one thread queues on a device runs in order. A failure of queued work is returned by a
 * later call, at the latest by the next that waits. After XD_ERROR_DEVICE or XD_ERROR_MEMORY, what
 * the failed work was to write is undefined. No device can be used in the child of a fork if the
 * parent had opened it.
 *
 * A call that only queues work may be made while the thread's stream is capturing a CUDA graph. The
 * graph needs the config's registry and the operands to outlive its last launch, and keeps a copy
 * of whatever the call read on the host. A call that would wait for the stream returns
 * XD_ERROR_UNAVAILABLE instead, and leaves the capture valid. CUDA lets no thread wait for the
 * whole device during a capture, as xd_device_free and xd_gemm_release_registry do. */
#ifndef XD_DEVICE_H
#define XD_DEVICE_H

#include <xd/gemm.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Uninitialised, and aligned to at least 256 bytes. NULL on error. */
XD_API void *xd_device_alloc(xd_placement_t placement, size_t bytes);

/* Waits for the device's work, and frees a buffer. NULL does nothing. */
XD_API xd_status_t xd_device_free(void *buffer);

/* Queues a copy from the host, whose memory may be reused as soon as this returns. */
XD_API xd_status_t xd_device_write(void *device, const void *host, size_t bytes);

/* Copies to the host, after the work that is queued, and waits for that. */
XD_API xd_status_t xd_device_read(void *host, const void *device, size_t bytes);

/* Queues a copy between two ranges of one device, which must not overlap. */
XD_API xd_status_t xd_device_copy(void *to, const void *from, size_t bytes);
/* Queues a fill with zeros. */
XD_API xd_status_t xd_device_zero(void *device, size_t bytes);

/* Sets the CUstream or cudaStream_t to which this thread's later calls queue their CUDA work. NULL,
 * as at first, is the legacy default stream. Vulkan has one queue for all threads. */
XD_API void xd_device_use_stream(void *stream);

/* Waits for the work that this thread's stream holds. */
XD_API xd_status_t xd_device_wait(xd_placement_t placement);

/* A point in a device's work. Any thread may use it. */
typedef struct xd_event_t xd_event_t;

/* The point after the work that this thread's stream holds now. NULL on error. */
XD_API xd_event_t *xd_event_record(xd_placement_t placement);

/* Waits until the device has reached the event. */
XD_API xd_status_t xd_event_wait(const xd_event_t *event);
/* Sets `*reached` to 1 if the device has reached the event, and to 0 otherwise. */
XD_API xd_status_t xd_event_query(const xd_event_t *event, int *reached);
/* Makes this thread's later work on the device wait for the event, and returns at once. */
XD_API xd_status_t xd_event_follow(const xd_event_t *event);

/* Frees an event, reached or not. NULL does nothing. */
XD_API void xd_event_release(xd_event_t *event);

#ifdef __cplusplus
}
#endif
#endif
