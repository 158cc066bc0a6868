/* The CUDA device, its memory, streams and events. xd works in the primary context, which it shares
 * with the program's runtime API. It pushes and pops that context, and never resets it. */
#include "jit/cuda/context.h"

xd_cu_context_t xd_cu_context;
static CUdevice handle;
static unsigned long long context_id;
static _Thread_local CUstreamCaptureMode capture_mode;

/* `shared` tells whether the program holds the context too. Then there is nothing to gain by
 * sleeping, and freeing xd's share would wait for the program's work. */
static bool retain_context(bool *shared, xd_reason_t *reason) {
    unsigned flags = 0;
    int active = 0;
    if (!XD_CU(reason, cuDevicePrimaryCtxGetState, handle, &flags, &active) ||
        !XD_CU(reason, cuDevicePrimaryCtxRetain, &xd_cu_context.primary, handle))
        return false;
    *shared = active != 0;
    if (XD_CU(reason, cuCtxGetId, xd_cu_context.primary, &context_id))
        return true;
    xd_cu.cuDevicePrimaryCtxRelease_v2(handle);
    return false;
}

static bool open_device(xd_device_t *device, xd_reason_t *reason) {
    bool shared = false;
    int count = 0, major = 0, minor = 0, f64_ratio = 0, unified = 0;
    if (!xd_cu_load(reason) || !XD_CU(reason, cuDeviceGetCount, &count) ||
        !xd_device_choose(device, count, count, reason) ||
        !XD_CU(reason, cuDeviceGet, &handle, device->index) ||
        !XD_CU(reason, cuDeviceGetName, device->name, sizeof device->name, handle))
        return false;
    xd_limits_t *limits = &device->limits;
    *limits = (xd_limits_t){.mm = 16,
                            .mn = 16,
                            .mk = 16,
                            .wide_rows = true,
                            .depth = 1 << 30,
                            .work = INT64_MAX,
                            .range = INT64_MAX,
                            .exact = true};
    const struct {
        CUdevice_attribute attribute;
        int *value;
    } queries[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
        {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, &f64_ratio},
        {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, &unified},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &limits->threads},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &limits->shared},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &limits->most_shared},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &limits->units},
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, &limits->team},
    };
    for (size_t i = 0; i < XD_COUNT(queries); i++)
        if (!XD_CU(reason, cuDeviceGetAttribute, queries[i].value, queries[i].attribute, handle))
            return false;
    xd_cu_context.architecture = 10 * major + minor;
    xd_cu_context.fast_f64 = f64_ratio <= 4;
    if (!unified)
        return xd_decline(reason, "the device has no unified addressing");
    if (!retain_context(&shared, reason))
        return false;
    device->stays_awake = shared;
    return true;
}

/* Loses the device if the program has called cudaDeviceReset, which destroys all of xd's modules,
 * buffers and streams. */
static bool is_the_same_context(xd_reason_t *reason) {
    unsigned long long id = 0;
    if (!XD_CU(reason, cuCtxGetId, xd_cu_context.primary, &id))
        return false;
    if (id == context_id)
        return true;
    xd_give_up(reason, XD_ERROR_DEVICE, "the program has reset its primary context");
    xd_device_lose(&xd_cuda_device, reason);
    return false;
}

/* Makes the primary context current, and relaxes this thread's stream capture mode. In the default
 * mode, an allocation by xd would invalidate a graph that another thread is capturing. */
static bool enter(xd_reason_t *reason) {
    capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (!is_the_same_context(reason) ||
        !XD_CU(reason, cuThreadExchangeStreamCaptureMode, &capture_mode))
        return false;
    if (XD_CU(reason, cuCtxPushCurrent_v2, xd_cu_context.primary))
        return true;
    xd_cu.cuThreadExchangeStreamCaptureMode(&capture_mode);
    return false;
}

static void leave(void) {
    CUcontext popped;
    xd_cu.cuCtxPopCurrent_v2(&popped);
    xd_cu.cuThreadExchangeStreamCaptureMode(&capture_mode);
}

/* The modules are unloaded one by one, since the program may have retained the context meanwhile.
 */
static void release_context(void) {
    xd_reason_t ignored;
    const bool entered = enter(&ignored);
    xd_cu_unload_kernels();
    if (entered)
        leave();
    xd_cu.cuDevicePrimaryCtxRelease_v2(handle);
}

static bool wake(xd_reason_t *reason) {
    bool shared = false;
    if (!retain_context(&shared, reason))
        return false;
    bool ok = enter(reason);
    if (ok) {
        ok = xd_cu_reload_kernels(reason);
        leave();
    }
    if (!ok)
        release_context();
    else if (shared)
        xd_cuda_device.stays_awake = true;
    return ok;
}

/* The stream is non-blocking, so that the program's default stream and xd's staging never wait for
 * each other. */
static bool open_queue(xd_queue_t *queue, xd_reason_t *reason) {
    CUstream stream = NULL;
    const bool ok = XD_CU(reason, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    queue->own = stream;
    return ok;
}

static void close_queue(xd_queue_t *queue) {
    xd_cublas_close(queue);
    xd_cu.cuStreamDestroy_v2(queue->own);
}

/* CUDA does not document cuStreamGetCtx as safe during a capture. So the context of a capturing
 * stream is not checked here, and a foreign one fails at the launch. */
static bool inspect_stream(void *stream, bool *capturing, xd_reason_t *reason) {
    CUstreamCaptureStatus status;
    const CUresult result = xd_cu.cuStreamIsCapturing(stream, &status);
    /* Any use of the default stream but this question would invalidate that capture. */
    if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
        return xd_decline(reason, "the default stream cannot be used while a blocking stream is "
                                  "capturing a graph; xd_device_use_stream chooses another");
    if (!xd_cu_check(result, "cuStreamIsCapturing", reason))
        return false;
    *capturing = status != CU_STREAM_CAPTURE_STATUS_NONE;
    if (*capturing || !stream)
        return true;
    CUcontext owner = NULL;
    return XD_CU(reason, cuStreamGetCtx, stream, &owner) &&
           (owner == xd_cu_context.primary ||
            xd_give_up(reason, XD_ERROR_PLACEMENT,
                       "the stream does not belong to the primary context of CUDA device %d",
                       xd_cuda_device.index));
}

static bool allocate(size_t bytes, bool pinned, xd_memory_t *memory, xd_reason_t *reason) {
    CUdeviceptr address = 0;
    *memory = (xd_memory_t){.bytes = bytes};
    if (pinned ? !XD_CU(reason, cuMemHostAlloc, &memory->host, bytes, 0)
               : !XD_CU(reason, cuMemAlloc_v2, &address, bytes))
        return false;
    memory->address = pinned ? (xd_address_t)memory->host : address;
    return true;
}

static bool release(const xd_memory_t *memory, xd_reason_t *reason) {
    return memory->host ? XD_CU(reason, cuMemFreeHost, memory->host)
                        : XD_CU(reason, cuMemFree_v2, memory->address);
}

typedef struct {
    unsigned type, managed;
    int ordinal;
    CUdeviceptr begin;
    size_t bytes; /* 0 where nothing is mapped */
    bool mapping;
} region_t;

static bool find_region(xd_address_t address, region_t *r, xd_reason_t *reason) {
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
        CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, CU_POINTER_ATTRIBUTE_MAPPED};
    unsigned shareable = 0, mapped = 0;
    CUmemoryPool pool = NULL;
    void *answers[] = {&r->type,  &r->managed, &r->ordinal,   &r->begin,
                       &r->bytes, &shareable,  (void *)&pool, &mapped};
    *r = (region_t){.bytes = 0};
    if (!XD_CU(reason, cuPointerGetAttributes, XD_COUNT(asked), asked, answers, address))
        return false;
    /* Only memory from cuMemMap needs more work. It is device memory that is not managed, is in no
     * pool and, unlike cuMemAlloc's, does not support legacy IPC. */
    if (r->type != CU_MEMORYTYPE_DEVICE || r->managed || shareable || pool)
        return true;
    /* For such memory the attributes give the whole reserved range, on whose unmapped parts a
     * kernel would fault. So ask for the mapping itself, and keep the reserved range only if that
     * fails. */
    CUdeviceptr begin = 0;
    size_t bytes = 0;
    r->mapping = mapped != 0;
    if (!mapped || xd_cu.cuMemGetAddressRange_v2(&begin, &bytes, address) == CUDA_SUCCESS) {
        r->begin = begin;
        r->bytes = bytes;
    }
    return true;
}

static bool locate(xd_address_t address, xd_address_range_t *allocation, xd_reason_t *reason) {
    region_t r;
    if (!find_region(address, &r, reason))
        return false;
    if ((r.type != CU_MEMORYTYPE_DEVICE && !r.managed) || address - r.begin >= r.bytes)
        return xd_give_up(reason, XD_ERROR_PLACEMENT, "it lies in no memory of a CUDA device");
    if (!r.managed && r.ordinal != xd_cuda_device.index)
        return xd_give_up(reason, XD_ERROR_PLACEMENT,
                          "it lies on CUDA device %d, but xd uses device %d; XD_GPU_DEVICE chooses",
                          r.ordinal, xd_cuda_device.index);
    *allocation = (xd_address_range_t){r.begin, r.begin + r.bytes};
    return true;
}

static bool is_mapping(xd_address_t address) {
    region_t region;
    xd_reason_t ignored;
    return find_region(address, &region, &ignored) && region.mapping;
}

static bool is_device_only(xd_address_t address, bool *answer, xd_reason_t *reason) {
    region_t region;
    const bool ok = find_region(address, &region, reason);
    *answer = ok && region.type == CU_MEMORYTYPE_DEVICE && !region.managed;
    return ok;
}

static bool copy(xd_queue_t *queue, xd_address_t to, xd_address_t from, size_t bytes,
                 xd_reason_t *reason) {
    return XD_CU(reason, cuMemcpyAsync, to, from, bytes, queue->stream);
}

static bool fill(xd_queue_t *queue, xd_address_range_t span, xd_reason_t *reason) {
    return XD_CU(reason, cuMemsetD8Async, span.begin, 0, span.end - span.begin, queue->stream);
}

static bool record(xd_queue_t *queue, xd_mark_t *mark, xd_reason_t *reason) {
    CUevent event = mark->handle;
    if (!event && !XD_CU(reason, cuEventCreate, &event, CU_EVENT_DISABLE_TIMING))
        return false;
    mark->handle = event;
    return XD_CU(reason, cuEventRecord, event, queue->stream);
}

static bool follow(xd_queue_t *queue, const xd_mark_t *mark, xd_reason_t *reason) {
    return !mark->handle || XD_CU(reason, cuStreamWaitEvent, queue->stream, mark->handle, 0);
}

static bool wait_for(const xd_mark_t *mark, bool *reached, xd_reason_t *reason) {
    if (!reached)
        return !mark->handle || XD_CU(reason, cuEventSynchronize, mark->handle);
    const CUresult result = mark->handle ? xd_cu.cuEventQuery(mark->handle) : CUDA_SUCCESS;
    *reached = result == CUDA_SUCCESS;
    return result == CUDA_ERROR_NOT_READY || xd_cu_check(result, "cuEventQuery", reason);
}

static void forget(xd_mark_t *mark) {
    if (mark->handle)
        xd_cu.cuEventDestroy_v2(mark->handle);
    mark->handle = NULL;
}

static bool finish(xd_queue_t *queue, xd_reason_t *reason) {
    if (queue)
        return XD_CU(reason, cuStreamSynchronize, queue->stream);
    if (!xd_cu_check(xd_cu.cuCtxSynchronize(), "cuCtxSynchronize", reason))
        return false;
    xd_cu_free_graph_memory();
    return true;
}

const xd_operations_t xd_cuda_operations = {
    .open = open_device,
    .supports = xd_cu_supports,
    .sleep = release_context,
    .wake = wake,
    .close_queue = close_queue,
    .enter = enter,
    .leave = leave,
    .open_queue = open_queue,
    .inspect_stream = inspect_stream,
    .allocate = allocate,
    .allocate_for_graph = xd_cu_allocate_for_graph,
    .release = release,
    .locate = locate,
    .is_mapping = is_mapping,
    .is_device_only = is_device_only,
    .copy = copy,
    .fill = fill,
    .build = xd_cu_build,
    .discard = xd_cu_discard,
    .list = xd_nvrtc_ptx,
    .launch = xd_cu_launch,
    .record = record,
    .follow = follow,
    .wait = wait_for,
    .forget = forget,
    .finish = finish,
};
