#include "tests/support/cuda/driver/capture.h"

#include <pthread.h>
#include <stdlib.h>

#include "jit/cuda/versions.h"
#include "tests/support/cuda/driver/graph.h"

typedef struct capture {
    unsigned long long id;
    CUstreamCaptureMode mode;
    pthread_t thread;
    CUgraph graph;
    bool invalidated;
    stream_t *streams[MAX_CAPTURED_STREAMS]; /* the first began the capture */
    int stream_count;
    struct capture *next;
} capture_t;

static capture_t *captures;
static _Thread_local CUstreamCaptureMode thread_mode;

static CUresult invalidate(capture_t *capture, CUresult error) {
    capture->invalidated = true;
    return error;
}

static capture_t *capture_of(const event_t *event) {
    capture_t *capture = captures;
    while (capture && capture->id != event->capture)
        capture = capture->next;
    return capture;
}

/* Whether using the stream would imply a dependency on the capture. */
static bool implies(const stream_t *stream, const capture_t *capture) {
    for (int i = 0; stream->kind == LEGACY && i < capture->stream_count; i++)
        if (capture->streams[i]->kind == BLOCKING && capture->streams[i]->device == stream->device)
            return true;
    return false;
}

CUresult check_usable(const stream_t *stream) {
    CUresult error = CUDA_SUCCESS;
    for (capture_t *capture = captures; capture; capture = capture->next)
        if (implies(stream, capture))
            error = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    return stream->capture && stream->capture->invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                                                           : error;
}

CUresult check_stream_is_real(const stream_t *stream) {
    return stream->capture ? invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                           : CUDA_SUCCESS;
}

CUresult check_event_is_real(const event_t *event) {
    capture_t *capture = capture_of(event);
    if (capture)
        capture->invalidated = true;
    return event->capture ? CUDA_ERROR_CAPTURED_EVENT : CUDA_SUCCESS;
}

CUresult check_no_capture(int device) {
    CUresult error = CUDA_SUCCESS;
    for (capture_t *capture = captures; capture; capture = capture->next)
        if (capture->streams[0]->device == device)
            error = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return error;
}

static bool forbids_unsafe_calls(const capture_t *capture) {
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    if (pthread_equal(capture->thread, pthread_self()))
        return capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult check_unsafe_call(void) {
    CUresult error = CUDA_SUCCESS;
    for (capture_t *capture = captures; capture; capture = capture->next)
        if (forbids_unsafe_calls(capture))
            error = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return error;
}

static int place_of(const stream_t *stream) {
    int place = 0;
    while (stream->capture->streams[place] != stream)
        place++;
    return place;
}

void capture_work(stream_t *stream, work_t work) {
    stream->progress.nodes[place_of(stream)]++;
    add_node(stream->capture->graph, work);
}

void capture_record(const stream_t *stream, event_t *event) {
    *event = (event_t){.capture = stream->capture->id, .progress = stream->progress};
}

static void join(capture_t *capture, stream_t *stream) {
    capture->streams[capture->stream_count++] = stream;
    stream->capture = capture;
    stream->progress = (progress_t){{0}};
}

CUresult capture_wait(stream_t *stream, const event_t *event) {
    capture_t *capture = capture_of(event);
    if (!event->capture)
        return event->ticket ? invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION)
                             : CUDA_SUCCESS;
    if (!capture)
        return misuse(CUDA_ERROR_INVALID_VALUE, "the event's capture has ended");
    if (stream->kind == LEGACY)
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    if (stream->capture && stream->capture != capture)
        return invalidate(stream->capture, invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_MERGE));
    if (!stream->capture && capture->stream_count == MAX_CAPTURED_STREAMS)
        return misuse(CUDA_ERROR_NOT_SUPPORTED, "too many streams in one capture");
    if (!stream->capture)
        join(capture, stream);
    for (int i = 0; i < MAX_CAPTURED_STREAMS; i++)
        if (stream->progress.nodes[i] < event->progress.nodes[i])
            stream->progress.nodes[i] = event->progress.nodes[i];
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    ENTER(NEEDS_INIT);
    const CUstreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode) {
    static unsigned long long begun;
    ENTER(NEEDS_CONTEXT);
    stream_t *stream;
    TRY(look_up_stream(handle, &stream));
    if (stream->kind == LEGACY)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (stream->capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    capture_t *capture = allocate(sizeof *capture);
    *capture = (capture_t){++begun, mode, pthread_self(), create_graph(), .next = captures};
    captures = capture;
    join(capture, stream);
    return CUDA_SUCCESS;
}

/* Takes the streams out of a capture and frees it, but not its graph. Returns how it went. */
static CUresult end(capture_t *capture) {
    CUresult error = CUDA_SUCCESS;
    for (int i = 0; i < capture->stream_count; i++) {
        if (capture->streams[i]->progress.nodes[i] > capture->streams[0]->progress.nodes[i])
            error = CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
        capture->streams[i]->capture = NULL;
    }
    error = capture->invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : error;
    capture_t **link = &captures;
    while (*link != capture)
        link = &(*link)->next;
    *link = capture->next;
    free(capture);
    return error;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
    ENTER(NEEDS_CONTEXT);
    stream_t *stream;
    TRY(look_up_stream(handle, &stream));
    capture_t *capture = stream->capture;
    *graph = NULL;
    if (!capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    if (capture->streams[0] != stream)
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
        !pthread_equal(capture->thread, pthread_self()))
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    CUgraph captured = capture->graph;
    const CUresult error = end(capture);
    if (error)
        destroy_object((object_t *)captured);
    else
        *graph = captured;
    return error;
}

/* Unlike other uses of the legacy stream, this question invalidates nothing. */
static CUresult find_capture(CUstream handle, CUstreamCaptureStatus *status, capture_t **found) {
    stream_t *stream;
    TRY(look_up_stream(handle, &stream));
    for (const capture_t *capture = captures; capture; capture = capture->next)
        if (implies(stream, capture))
            return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    *found = stream->capture;
    *status = !*found                 ? CU_STREAM_CAPTURE_STATUS_NONE
              : (*found)->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                      : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
    ENTER(NEEDS_HEALTH);
    capture_t *capture;
    return find_capture(handle, status, &capture);
}

CUresult cuStreamGetCaptureInfo_v2(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **nodes,
                                   size_t *node_count) { // NOLINT(readability-non-const-parameter)
    ENTER(NEEDS_HEALTH);
    capture_t *capture;
    if (nodes || node_count)
        return misuse(CUDA_ERROR_NOT_SUPPORTED, "nodes have no handles here");
    TRY(find_capture(handle, status, &capture));
    if (capture && id)
        *id = capture->id;
    if (capture && graph)
        *graph = capture->graph;
    return CUDA_SUCCESS;
}
