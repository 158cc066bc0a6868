/* Stream work, put off for as long as CUDA's rules allow, so that a missing wait shows every time.
 * Call with the lock of control.h held. */
#ifndef XD_TESTS_CUDA_QUEUE_H
#define XD_TESTS_CUDA_QUEUE_H

#include "tests/support/cuda/driver/driver.h"

/* Operations are numbered from 1 in the order of their submission. */
typedef uint64_t ticket_t;

typedef enum { NON_BLOCKING, BLOCKING, LEGACY } stream_kind_t;

enum { MAX_CAPTURED_STREAMS = 8 };

/* A point in a capture: how many nodes of each of its streams come before it. */
typedef struct {
    int nodes[MAX_CAPTURED_STREAMS];
} progress_t;

typedef struct {
    stream_kind_t kind;
    int device;
    ticket_t last;
    struct capture *capture; /* NULL unless it is capturing */
    progress_t progress;
} stream_t;

/* One operation. If every member is 0, it only marks a position in the stream. */
typedef struct {
    void (*run)(const void *arguments);
    void *arguments;     /* the queue passes it to `release`, or to free() if that is NULL */
    const void *uses[2]; /* resources that must outlive the operation */
    ticket_t awaited;
    void (*release)(void *arguments);
} work_t;

/* Accepts the default streams too, which need a current context. */
CUresult look_up_stream(CUstream handle, stream_t **stream);

/* Like look_up_stream, but the rules of stream capture must allow the stream to be used. */
CUresult find_stream(CUstream handle, stream_t **stream);

/* Like find_stream, but the stream must belong to the current context. */
CUresult find_own_stream(CUstream handle, stream_t **stream);

/* Returns 0 if the stream is capturing, and the work has gone into its graph. */
ticket_t submit(stream_t *stream, work_t work);

/* Runs the operation and all that it depends on. Returns the sticky error, if any. */
CUresult finish(ticket_t ticket);

/* Runs all of the device's pending work. Returns the sticky error, if any. */
CUresult finish_device(int device);

/* CUDA_ERROR_NOT_READY the first time that a pending operation is asked about; then as finish. */
CUresult query(ticket_t ticket);

/* Call before freeing `resource`. Reports a sticky fault if pending work uses it. */
CUresult check_unused(const void *resource);

#endif
