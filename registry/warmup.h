/* Counts the uses of shapes that have no slot, in a fixed table. A shape that loses its counter to
 * another starts again, so a collision only delays a promotion. A zeroed table is empty. */
#ifndef XD_REGISTRY_WARMUP_H
#define XD_REGISTRY_WARMUP_H

#include <stdatomic.h>
#include <stdint.h>

typedef struct {
    _Atomic uint64_t counter[XD_WARMUP_SLOTS]; /* a tag above a count; 0 is free */
} xd_warmup_t;

/* Counts a use of the shape with this hash, and returns its uses so far. Takes no lock. */
uint32_t xd_warmup_count(xd_warmup_t *warmup, uint64_t hash);

/* Frees the shape's counter, and returns what it held. */
uint32_t xd_warmup_take(xd_warmup_t *warmup, uint64_t hash);

int xd_warmup_occupied(xd_warmup_t *warmup);

#endif
