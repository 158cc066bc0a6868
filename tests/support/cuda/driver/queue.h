/* Stream work, put off for as long as the rules allow, so that a missing wait shows every time. */
#ifndef XD_TESTS_CUDA_QUEUE_H
#define XD_TESTS_CUDA_QUEUE_H

#include "tests/support/cuda/driver/driver.h"

/* Operations are numbered from 1 in the order of their submission. */
typedef uint64_t ticket_t;

typedef enum { NON_BLOCKING, BLOCKING, LEGACY } stream_kind_t;

typedef struct {
    stream_kind_t kind;
    int device;
    ticket_t last;
} stream_t;

/* All may be 0, which leaves a mark in the stream. */
typedef struct {
    void (*run)(const void *arguments);
    void *arguments;     /* the queue frees it */
    const void *uses[2]; /* what must outlive it */
    ticket_t awaited;
} work_t;

/* Accepts the default streams too, which need a current context. */
CUresult find_stream(CUstream handle, stream_t **stream);

/* Likewise, for work that must be in the current context. */
CUresult find_own_stream(CUstream handle, stream_t **stream);

ticket_t submit(stream_t *stream, work_t work);

/* These run what is named and what it depends on, and return the sticky error. */
CUresult finish(ticket_t ticket);
CUresult finish_device(int device);

/* CUDA_ERROR_NOT_READY the first time that a pending operation is asked about; then as finish. */
CUresult query(ticket_t ticket);

/* A sticky fault if pending work uses this. */
CUresult check_unused(const void *resource);

#endif
