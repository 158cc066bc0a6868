/* The stand-in's device and pinned memory, with a record of which bytes have been written. The heap
 * owns each allocation_t. Call with the lock of control.h held. */
#ifndef XD_TESTS_CUDA_HEAP_H
#define XD_TESTS_CUDA_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct allocation {
    uint64_t
        address; /* for pinned memory, that of `data`; otherwise one that the host cannot use */
    size_t size;
    size_t granule, mapped; /* in bytes; from stand_in_map, and else 0 */
    int device;
    bool pinned;
    unsigned char *data;
    uint32_t *writers; /* for each 4 bytes, the serial number of the last block to store them */
    unsigned char *written; /* a bit for each byte */
    struct allocation *next;
} allocation_t;

/* NULL if the host cannot map it. Pages cost nothing until they are touched. */
allocation_t *heap_allocate(size_t size, int device, bool pinned);
void heap_free(allocation_t *allocation);
void heap_free_all(int device);
size_t heap_used(int device);

/* The allocation that holds all of this range, or NULL. */
allocation_t *heap_find(uint64_t address, size_t size);

/* Whether an address lies where device memory is placed, allocated or not. */
bool is_device_address(uint64_t address);

/* Each side is within an allocation, or else plain host memory. Bytes that were never written stay
 * so on a device, and reach the host as 0xff, which makes NaNs. */
void heap_copy(uint64_t to, uint64_t from, size_t size);

static inline bool holds(const allocation_t *allocation, uint64_t address, size_t size) {
    const uint64_t offset = address - allocation->address;
    return offset < allocation->size && size <= allocation->size - offset;
}

static inline bool is_visible(const allocation_t *allocation, int device) {
    return allocation && (allocation->pinned || allocation->device == device);
}

/* How many of the bytes from `offset` to `end` have their bits in the same byte of `written`. */
static inline size_t run_length(size_t offset, size_t end) {
    const size_t room = 8 - offset % 8;
    return end - offset < room ? end - offset : room;
}

static inline unsigned char run_bits(size_t offset, size_t end) {
    return (unsigned char)(((1U << run_length(offset, end)) - 1) << offset % 8);
}

static inline void mark_written(allocation_t *allocation, size_t offset, size_t size) {
    for (const size_t end = offset + size; offset < end; offset += run_length(offset, end))
        allocation->written[offset / 8] |= run_bits(offset, end);
}

static inline bool is_written(const allocation_t *allocation, size_t offset, size_t size) {
    for (const size_t end = offset + size; offset < end; offset += run_length(offset, end))
        if (run_bits(offset, end) & ~allocation->written[offset / 8])
            return false;
    return true;
}

#endif
