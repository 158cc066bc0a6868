#include "registry/problem/stack/distinct.h"

#include "registry/base/memory.h"

bool xd_distinct_create(xd_distinct_t *set, int64_t most) {
    *set = (xd_distinct_t){.bits = 1};
    while ((int64_t)1 << (set->bits - 1) < most)
        set->bits++;
    set->addresses = xd_calloc((size_t)most, sizeof *set->addresses);
    set->buckets = xd_calloc((size_t)1 << set->bits, sizeof *set->buckets);
    return set->addresses && set->buckets;
}

void xd_distinct_free(xd_distinct_t *set) {
    xd_free(set->addresses);
    xd_free(set->buckets);
}

static int64_t *bucket_of(const xd_distinct_t *set, uintptr_t address) {
    const uint64_t odd = 0x9e3779b97f4a7c15, mask = ((uint64_t)1 << set->bits) - 1;
    /* Two rounds of mixing, because the addresses are often evenly spaced. */
    const uint64_t mixed = address * odd;
    uint64_t at = (mixed ^ mixed >> 32) * odd >> (64 - set->bits);
    while (set->buckets[at] && set->addresses[set->buckets[at] - 1] != address)
        at = (at + 1) & mask;
    return &set->buckets[at];
}

int64_t xd_distinct_add(xd_distinct_t *set, uintptr_t address) {
    int64_t *bucket = bucket_of(set, address);
    if (!*bucket) {
        set->addresses[set->count++] = address;
        *bucket = set->count;
    }
    return *bucket - 1;
}

/* Removes the newest first, so that linear probing never meets an empty bucket on the way to an
 * address that is still in the set. */
void xd_distinct_clear(xd_distinct_t *set) {
    for (; set->count > 0; set->count--)
        *bucket_of(set, set->addresses[set->count - 1]) = 0;
}
