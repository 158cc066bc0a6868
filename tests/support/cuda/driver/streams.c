/* Streams and events. */
#include <stdlib.h>

#include "tests/support/cuda/driver/capture.h"

/* The toolkit makes the handles of the default streams from integers. */
/* NOLINTBEGIN(performance-no-int-to-ptr) */
static struct CUstream_st *const legacy_handle = CU_STREAM_LEGACY;
static struct CUstream_st *const per_thread_handle = CU_STREAM_PER_THREAD;
/* NOLINTEND(performance-no-int-to-ptr) */

CUresult look_up_stream(CUstream handle, stream_t **stream) {
    static stream_t legacy[MAX_DEVICES];
    static _Thread_local stream_t per_thread[MAX_DEVICES];
    if (handle && handle != legacy_handle && handle != per_thread_handle) {
        object_t *object;
        TRY(find_object(handle, STREAM, &object));
        *stream = object->body;
        return CUDA_SUCCESS;
    }
    const int device = current_device();
    if (device < 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    *stream = handle == per_thread_handle ? &per_thread[device] : &legacy[device];
    (*stream)->kind = handle == per_thread_handle ? BLOCKING : LEGACY;
    (*stream)->device = device;
    return CUDA_SUCCESS;
}

CUresult find_stream(CUstream handle, stream_t **stream) {
    TRY(look_up_stream(handle, stream));
    return check_usable(*stream);
}

CUresult find_own_stream(CUstream handle, stream_t **stream) {
    TRY(find_stream(handle, stream));
    if ((*stream)->device != current_device())
        return misuse(CUDA_ERROR_INVALID_HANDLE, "the stream belongs to another context");
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *handle, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    if (flags != CU_STREAM_DEFAULT && flags != CU_STREAM_NON_BLOCKING)
        return misuse(CUDA_ERROR_INVALID_VALUE, "unknown flags");
    stream_t *stream = allocate(sizeof *stream);
    *stream = (stream_t){.kind = flags ? NON_BLOCKING : BLOCKING, .device = current_device()};
    *handle = create_object(STREAM, stream, free);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream handle) {
    ENTER(NEEDS_HEALTH);
    object_t *object;
    TRY(find_object(handle, STREAM, &object));
    if (((const stream_t *)object->body)->capture)
        return misuse(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the stream is capturing");
    destroy_object(object);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream handle) {
    ENTER(NEEDS_HEALTH);
    stream_t *stream;
    TRY(find_stream(handle, &stream));
    TRY(check_stream_is_real(stream));
    /* A mark in the legacy stream waits for the blocking streams too. */
    return finish(stream->kind == LEGACY ? submit(stream, (work_t){0}) : stream->last);
}

CUresult cuStreamQuery(CUstream handle) {
    ENTER(NEEDS_HEALTH);
    stream_t *stream;
    TRY(find_stream(handle, &stream));
    TRY(check_stream_is_real(stream));
    return query(stream->last);
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *context) {
    ENTER(NEEDS_HEALTH);
    stream_t *stream;
    TRY(look_up_stream(handle, &stream));
    TRY(check_stream_is_real(stream)); /* no document allows this call in a capture */
    *context = context_of(stream->device);
    return CUDA_SUCCESS;
}

static CUresult find_record(CUevent handle, ticket_t *ticket) {
    object_t *event;
    TRY(find_object(handle, EVENT, &event));
    *ticket = ((const event_t *)event->body)->ticket;
    return check_event_is_real(event->body);
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags) {
    ENTER(NEEDS_HEALTH);
    if (flags)
        return misuse(CUDA_ERROR_INVALID_VALUE, "unknown flags");
    stream_t *stream;
    object_t *object;
    TRY(find_stream(handle, &stream));
    TRY(find_object(event, EVENT, &object));
    const event_t *recorded = object->body;
    if (stream->capture || recorded->capture)
        return capture_wait(stream, recorded);
    submit(stream, (work_t){.awaited = recorded->ticket});
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *handle, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    if (flags & ~(unsigned)(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING))
        return misuse(CUDA_ERROR_INVALID_VALUE, "unknown flags");
    *handle = create_object(EVENT, allocate(sizeof(event_t)), free);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent handle) {
    ENTER(NEEDS_HEALTH);
    return destroy_handle(handle, EVENT);
}

CUresult cuEventRecord(CUevent handle, CUstream stream_handle) {
    ENTER(NEEDS_HEALTH);
    stream_t *stream;
    object_t *event;
    TRY(find_stream(stream_handle, &stream));
    TRY(find_object(handle, EVENT, &event));
    if (event->device != stream->device)
        return misuse(CUDA_ERROR_INVALID_HANDLE, "the event belongs to another context");
    if (stream->capture)
        capture_record(stream, event->body);
    else
        *(event_t *)event->body = (event_t){.ticket = submit(stream, (work_t){0})};
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent handle) {
    ENTER(NEEDS_HEALTH);
    ticket_t ticket;
    TRY(find_record(handle, &ticket));
    return query(ticket);
}

CUresult cuEventSynchronize(CUevent handle) {
    ENTER(NEEDS_HEALTH);
    ticket_t ticket;
    TRY(find_record(handle, &ticket));
    return finish(ticket);
}
