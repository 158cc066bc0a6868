/* Numbers the distinct ones among some addresses, in the order of their first appearance. */
#ifndef XD_JIT_GPU_GEMM_DISTINCT_H
#define XD_JIT_GPU_GEMM_DISTINCT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uintptr_t *addresses;
    int64_t count;
    int64_t *buckets; /* 1 + a number, or 0 */
    int bits;
} xd_distinct_t;

/* For up to `most` of them. False if memory is exhausted; it is to be freed either way. */
bool xd_distinct_create(xd_distinct_t *set, int64_t most);
void xd_distinct_free(xd_distinct_t *set);

/* A new address gets the number that `count` was. */
int64_t xd_distinct_add(xd_distinct_t *set, uintptr_t address);

/* In time proportional to `count`. */
void xd_distinct_clear(xd_distinct_t *set);

#endif
