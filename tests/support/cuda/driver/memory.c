/* Allocations, copies and questions about pointers. */
#include <string.h>

#include "tests/support/cuda/driver/capture.h"
#include "tests/support/cuda/heap.h"

typedef struct {
    uint64_t to, from; /* for a memset, `from` is the byte */
    size_t size;
} transfer_t;

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size) {
    ENTER(NEEDS_CONTEXT);
    TRY(check_unsafe_call());
    if (size == 0)
        return CUDA_ERROR_INVALID_VALUE;
    const size_t room = ((size_t)model->gibibytes << 30) - heap_used(current_device());
    const allocation_t *made = size <= room ? heap_allocate(size, current_device(), false) : NULL;
    if (!made)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *address = made->address;
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    TRY(check_unsafe_call());
    const unsigned known =
        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
    if (flags & ~known || size == 0)
        return misuse(CUDA_ERROR_INVALID_VALUE, "unknown flags, or no bytes");
    const allocation_t *made = heap_allocate(size, current_device(), true);
    if (!made)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *pointer = made->data;
    return CUDA_SUCCESS;
}

static CUresult release(uint64_t address, bool pinned) {
    if (!address)
        return CUDA_SUCCESS;
    TRY(check_unsafe_call());
    allocation_t *allocation = heap_find(address, 1);
    if (!allocation || allocation->address != address || allocation->pinned != pinned)
        return misuse(CUDA_ERROR_INVALID_VALUE, "not the start of a live allocation");
    if (!pinned)
        TRY(finish_device(allocation->device));
    TRY(check_unused(allocation));
    heap_free(allocation);
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    ENTER(NEEDS_CONTEXT);
    return release(address, false);
}

CUresult cuMemFreeHost(void *pointer) {
    ENTER(NEEDS_CONTEXT);
    return release((uintptr_t)pointer, true);
}

static void run_copy(const void *arguments) {
    const transfer_t *copy = arguments;
    if ((is_device_address(copy->to) && !heap_find(copy->to, copy->size)) ||
        (is_device_address(copy->from) && !heap_find(copy->from, copy->size)))
        fault(CUDA_ERROR_ILLEGAL_ADDRESS, "a copy has outlived another device's context");
    else
        heap_copy(copy->to, copy->from, copy->size);
}

static void run_memset(const void *arguments) {
    const transfer_t *fill = arguments;
    allocation_t *target = heap_find(fill->to, fill->size);
    memset(target->data + (fill->to - target->address), (int)fill->from, fill->size);
    mark_written(target, fill->to - target->address, fill->size);
}

/* Queues the transfer if its first `ranges` sides, counting the target first, lie within
 * allocations. */
static CUresult queue(void (*run)(const void *), transfer_t transfer, int ranges, CUstream handle) {
    stream_t *stream;
    TRY(find_stream(handle, &stream));
    if (transfer.size == 0)
        return CUDA_SUCCESS;
    work_t work = {.run = run};
    for (int i = 0; i < ranges; i++)
        if (!(work.uses[i] = heap_find(i ? transfer.from : transfer.to, transfer.size)))
            return misuse(CUDA_ERROR_INVALID_VALUE, "a range is not in device or pinned memory");
    work.arguments = memcpy(allocate(sizeof transfer), &transfer, sizeof transfer);
    submit(stream, work);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    return queue(run_copy, (transfer_t){to, from, size}, 2, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t size, CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    return queue(run_memset, (transfer_t){to, byte, size}, 1, stream);
}

static CUresult copy_now(transfer_t copy, uint64_t on_device, const void *on_host) {
    if (copy.size == 0)
        return CUDA_SUCCESS;
    if (!heap_find(on_device, copy.size) || is_device_address((uintptr_t)on_host) || !on_host)
        return misuse(CUDA_ERROR_INVALID_VALUE, "a range is out of bounds, or on the wrong side");
    stream_t *legacy;
    TRY(find_stream(NULL, &legacy));
    TRY(finish(submit(legacy, (work_t){0})));
    heap_copy(copy.to, copy.from, copy.size);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t size) {
    ENTER(NEEDS_CONTEXT);
    return copy_now((transfer_t){to, (uintptr_t)from, size}, to, from);
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size) {
    ENTER(NEEDS_CONTEXT);
    return copy_now((transfer_t){(uintptr_t)to, from, size}, from, to);
}

static bool is_mapped(const allocation_t *found, CUdeviceptr address) {
    return found && (!found->granule || address - found->address < found->mapped);
}

static CUresult describe(CUdeviceptr address, CUpointer_attribute attribute, void *value) {
    const allocation_t *found = heap_find(address, 1);
    const unsigned type = !found ? 0 : found->pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    const allocation_t *it = found ? found : &(const allocation_t){.device = CU_DEVICE_INVALID};
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *(unsigned *)value = type; break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int *)value = it->device; break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: memcpy(value, &it->address, sizeof(void *)); break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *(size_t *)value = it->size; break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)value = 0; break;
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
        *(unsigned *)value = type == CU_MEMORYTYPE_DEVICE && !it->granule;
        break;
    case CU_POINTER_ATTRIBUTE_MAPPED: *(bool *)value = is_mapped(found, address); break;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: *(CUmemoryPool *)value = NULL; break;
    default: return misuse(CUDA_ERROR_INVALID_VALUE, "unknown attribute");
    }
    return CUDA_SUCCESS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is the toolkit's */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address) {
    ENTER(NEEDS_INIT);
    for (unsigned i = 0; i < count; i++)
        TRY(describe(address, attributes[i], values[i]));
    return CUDA_SUCCESS;
}

void stand_in_map(uint64_t buffer, uint64_t granule, uint64_t count) {
    LOCK();
    allocation_t *reserved = heap_find(buffer, granule * count);
    reserved->granule = granule;
    reserved->mapped = granule * count;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *begin, size_t *size, CUdeviceptr address) {
    ENTER(NEEDS_CONTEXT);
    const allocation_t *found = heap_find(address, 1);
    if (!is_mapped(found, address))
        return CUDA_ERROR_NOT_FOUND;
    *size = found->granule ? found->granule : found->size;
    *begin = address - (address - found->address) % *size;
    return CUDA_SUCCESS;
}
