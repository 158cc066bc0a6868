/* Integer helpers for sizes and offsets. All are pure, and none checks for overflow. */
#ifndef XD_REGISTRY_BASE_ARITH_H
#define XD_REGISTRY_BASE_ARITH_H

#include <stdbool.h>
#include <stdint.h>

#define XD_INLINE static inline __attribute__((always_inline))
#define XD_COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { XD_CACHE_LINE = 64 };

/* Turns an address back into a pointer. Addresses are computed as integers, because C forbids
 * pointer arithmetic on an unused operand's NULL and on a device address. */
XD_INLINE void *xd_pointer(uintptr_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

static inline int64_t xd_min(int64_t x, int64_t y) {
    return x < y ? x : y;
}

static inline int64_t xd_max(int64_t x, int64_t y) {
    return x > y ? x : y;
}

/* For x >= 0 and y > 0. */
static inline int64_t xd_ceil_div(int64_t x, int64_t y) {
    return (x + y - 1) / y;
}

static inline int64_t xd_round_up(int64_t x, int64_t y) {
    return xd_ceil_div(x, y) * y;
}

/* Where part `index` begins when `count` things are cut into `parts` even parts. */
static inline int64_t xd_part_start(int64_t count, int64_t index, int64_t parts) {
    return count / parts * index + xd_min(index, count % parts);
}

/* Sets `*lowest` and `*end` to the bytes, from the first element of the first of `count` items, at
 * which the lowest item begins and the highest ends. Items are `stride` elements apart, and
 * `extent` elements long. Returns false if either has no 64-bit value. */
static inline bool xd_reach_of_items(int64_t count, int64_t stride, int64_t extent, int64_t size,
                                     int64_t *lowest, int64_t *end) {
    int64_t last;
    return !__builtin_mul_overflow(stride, count - 1, &last) &&
           !__builtin_mul_overflow(xd_min(0, last), size, lowest) &&
           !__builtin_add_overflow(xd_max(0, last), extent, end) &&
           !__builtin_mul_overflow(*end, size, end);
}

#endif
