#include "registry/table.h"

#include "registry/base/memory.h"

#include <stdlib.h>

/* The table is at most a quarter full, because a second probe is a mispredicted branch, which costs
 * as much as a whole look-up. */
enum { FIRST_BITS = 8, SPARSENESS = 4 };

static void place(xd_buckets_t *buckets, xd_key_t *entry) {
    size_t i = xd_key_hash(entry) >> buckets->shift;
    while (atomic_load_explicit(&buckets->entry[i], memory_order_relaxed))
        i = (i + 1) & buckets->mask;
    atomic_store_explicit(&buckets->entry[i], entry, memory_order_release);
}

static bool grow(xd_table_t *table) {
    xd_buckets_t *older = table->buckets;
    const int shift = older ? older->shift - 1 : 64 - FIRST_BITS;
    const size_t size = (size_t)1 << (64 - shift);
    xd_buckets_t *buckets = calloc(1, sizeof *buckets + size * sizeof buckets->entry[0]);
    if (!buckets)
        return false;
    buckets->older = older;
    buckets->shift = shift;
    buckets->mask = size - 1;
    size_t cursor = 0;
    for (xd_key_t *entry; (entry = xd_table_next(table, &cursor));)
        place(buckets, entry);
    table->buckets = buckets;
    return true;
}

bool xd_table_add(xd_table_t *table, xd_key_t *entry) {
    const xd_buckets_t *buckets = table->buckets;
    if ((!buckets || table->count * SPARSENESS > buckets->mask) && !grow(table))
        return false;
    place(table->buckets, entry);
    table->count++;
    return true;
}

void *xd_table_next(xd_table_t *table, size_t *cursor) {
    xd_buckets_t *buckets = table->buckets;
    while (buckets && *cursor <= buckets->mask) {
        xd_key_t *entry = buckets->entry[(*cursor)++];
        if (entry)
            return entry;
    }
    return NULL;
}

void xd_table_free(xd_table_t *table) {
    for (xd_buckets_t *buckets = table->buckets, *older; buckets; buckets = older) {
        older = buckets->older;
        xd_free(buckets);
    }
}
