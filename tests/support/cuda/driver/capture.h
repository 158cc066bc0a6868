/* Stream capture, by the rules in cuda.h and in the programming guide's section on graphs. A call
 * that breaks one returns the documented error and invalidates the captures that it touches. That
 * is no fault, since a real driver survives it. Call with the lock of control.h held. */
#ifndef XD_TESTS_CUDA_CAPTURE_H
#define XD_TESTS_CUDA_CAPTURE_H

#include "tests/support/cuda/driver/queue.h"

/* The body of an event: where it was last recorded. */
typedef struct {
    ticket_t ticket;            /* 0 if that was never, or in a capture */
    unsigned long long capture; /* the capture's id, or 0 */
    progress_t progress;        /* within that capture */
} event_t;

/* Whether work may be given to the stream: not if its capture is invalidated, or if it is the
 * legacy stream while a blocking one captures. */
CUresult check_usable(const stream_t *stream);

/* For a call that waits for, or asks about, a stream, an event, or all of a device's work. */
CUresult check_stream_is_real(const stream_t *stream);
CUresult check_event_is_real(const event_t *event);
CUresult check_no_capture(int device);

/* For a call that cuda.h names potentially unsafe, such as an allocation. Whether it is allowed
 * depends on the capture modes of the thread and of the captures. */
CUresult check_unsafe_call(void);

/* Makes the work a node of the graph that the stream is capturing. */
void capture_work(stream_t *stream, work_t work);

/* cuEventRecord for a stream that is capturing. */
void capture_record(const stream_t *stream, event_t *event);

/* cuStreamWaitEvent, if the stream is capturing or the event was recorded in a capture. */
CUresult capture_wait(stream_t *stream, const event_t *event);

#endif
