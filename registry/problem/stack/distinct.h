/* A hash set that numbers distinct addresses from 0, in the order of their first appearance. A set
 * belongs to its caller, and has no lock. */
#ifndef XD_REGISTRY_PROBLEM_STACK_DISTINCT_H
#define XD_REGISTRY_PROBLEM_STACK_DISTINCT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uintptr_t *addresses;
    int64_t count;
    int64_t *buckets; /* 1 + an index into `addresses`, or 0 if empty */
    int bits;
} xd_distinct_t;

/* Makes room for `most` distinct addresses. Returns false if memory is exhausted. Call
 * xd_distinct_free in either case. */
bool xd_distinct_create(xd_distinct_t *set, int64_t most);
void xd_distinct_free(xd_distinct_t *set);

/* Returns the address's number. A new address gets the current `count`, which must be below
 * `most`. */
int64_t xd_distinct_add(xd_distinct_t *set, uintptr_t address);

/* Empties the set, in time proportional to `count`. */
void xd_distinct_clear(xd_distinct_t *set);

#endif
