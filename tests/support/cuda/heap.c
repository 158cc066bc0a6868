#include "tests/support/cuda/heap.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/support/cuda/control.h"

/* Each device allocation has a window of 1 TiB to itself, so no overrun reaches another. Windows
 * are taken in turn, so a stale address stays invalid for long. */
enum { WINDOW_BITS = 40, WINDOWS = 1 << 16, ALIGNMENT = 256, POISON = 0xff };
static const uint64_t first_window = UINT64_C(0xd0) << 52;

static allocation_t *windows[WINDOWS];
static allocation_t *allocations;

static uint64_t window_of(uint64_t address) {
    return (address - first_window) >> WINDOW_BITS;
}

bool is_device_address(uint64_t address) {
    return window_of(address) < WINDOWS;
}

static size_t padded(size_t size) {
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static size_t mapped_size(size_t size) {
    return 2 * padded(size) + padded(size) / 8;
}

static uint64_t take_window(allocation_t *allocation) {
    static uint64_t next;
    while (windows[next % WINDOWS])
        next++;
    const uint64_t window = next++ % WINDOWS;
    windows[window] = allocation;
    /* No better aligned than the driver promises. */
    return first_window + (window << WINDOW_BITS) + ALIGNMENT;
}

static void count(const allocation_t *allocation, long sign) {
    *(allocation->pinned ? &live.pinned_allocations : &live.allocations) += sign;
    *(allocation->pinned ? &live.pinned_bytes : &live.bytes) += sign * (long)allocation->size;
}

allocation_t *heap_allocate(size_t size, int device, bool pinned) {
    if (size >> (WINDOW_BITS - 1) || live.allocations == WINDOWS)
        return NULL;
    unsigned char *data = mmap(NULL, mapped_size(size), PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
        return NULL;
    madvise(data, mapped_size(size), MADV_NOHUGEPAGE);
    allocation_t *allocation = allocate(sizeof *allocation);
    *allocation = (allocation_t){
        .address = pinned ? (uintptr_t)data : take_window(allocation),
        .size = size,
        .device = device,
        .pinned = pinned,
        .data = data,
        .writers = (uint32_t *)(data + padded(size)),
        .written = data + 2 * padded(size),
        .next = allocations,
    };
    if (pinned) {
        /* The host's stores to pinned memory cannot be tracked, so it is poisoned instead. */
        memset(data, POISON, size);
        mark_written(allocation, 0, size);
    }
    count(allocation, 1);
    return allocations = allocation;
}

static void free_first(allocation_t **list) {
    allocation_t *allocation = *list;
    *list = allocation->next;
    if (!allocation->pinned)
        windows[window_of(allocation->address)] = NULL;
    count(allocation, -1);
    munmap(allocation->data, mapped_size(allocation->size));
    free(allocation);
}

void heap_free(allocation_t *allocation) {
    allocation_t **list = &allocations;
    while (*list != allocation)
        list = &(*list)->next;
    free_first(list);
}

void heap_free_all(int device) {
    for (allocation_t **list = &allocations; *list;)
        if ((*list)->device == device)
            free_first(list);
        else
            list = &(*list)->next;
}

size_t heap_used(int device) {
    size_t used = 0;
    for (const allocation_t *each = allocations; each; each = each->next)
        used += each->device == device && !each->pinned ? each->size : 0;
    return used;
}

allocation_t *heap_find(uint64_t address, size_t size) {
    if (is_device_address(address)) {
        allocation_t *allocation = windows[window_of(address)];
        return allocation && holds(allocation, address, size) ? allocation : NULL;
    }
    allocation_t *each = allocations;
    while (each && !holds(each, address, size))
        each = each->next;
    return each;
}

static unsigned char *data_at(const allocation_t *allocation, uint64_t address) {
    if (allocation)
        return allocation->data + (address - allocation->address);
    return (unsigned char *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

void heap_copy(uint64_t to, uint64_t from, size_t size) {
    allocation_t *target = heap_find(to, size);
    const allocation_t *source = heap_find(from, size);
    unsigned char *data = data_at(target, to);
    memmove(data, data_at(source, from), size);
    if (target)
        mark_written(target, to - target->address, size);
    if (!source || is_written(source, from - source->address, size))
        return;
    for (size_t i = 0; i < size; i++) {
        if (is_written(source, from - source->address + i, 1))
            continue;
        data[i] = POISON;
        if (target && !target->pinned) {
            const size_t offset = to - target->address + i;
            target->written[offset / 8] &= (unsigned char)~run_bits(offset, offset + 1);
        }
    }
}
