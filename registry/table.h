/* A hash table that only grows, and is read without a lock while one thread adds to it. Its entries
 * begin with their key, belong to the caller and never move. A zeroed table is empty. */
#ifndef XD_REGISTRY_TABLE_H
#define XD_REGISTRY_TABLE_H

#include "registry/problem/key.h"

#include <stdatomic.h>
#include <stddef.h>

typedef struct xd_buckets {
    struct xd_buckets *older; /* the array before it grew; a reader may still be in it */
    int shift;                /* hash >> shift is the first bucket to look at */
    size_t mask;
    _Atomic(xd_key_t *) entry[];
} xd_buckets_t;

typedef struct {
    _Atomic(xd_buckets_t *) buckets;
    atomic_size_t count;
} xd_table_t;

/* The entry with this key, or NULL. Any thread may call it, even during xd_table_add. */
XD_INLINE void *xd_table_find(xd_table_t *table, const xd_key_t *key) {
    xd_buckets_t *buckets = atomic_load_explicit(&table->buckets, memory_order_acquire);
    if (!buckets)
        return NULL;
    for (size_t i = xd_key_hash(key) >> buckets->shift;; i = (i + 1) & buckets->mask) {
        xd_key_t *entry = atomic_load_explicit(&buckets->entry[i], memory_order_acquire);
        if (!entry || xd_key_equal(entry, key))
            return entry;
    }
}

/* Adds an entry whose key is new. False if memory is exhausted. The caller must keep two additions
 * from running at once. */
bool xd_table_add(xd_table_t *table, xd_key_t *entry);

/* Each entry in turn, from a cursor that starts at 0; then NULL. Nothing may be added meanwhile. */
void *xd_table_next(xd_table_t *table, size_t *cursor);

/* Frees the buckets, but not the entries. No other thread may be using the table. */
void xd_table_free(xd_table_t *table);

#endif
