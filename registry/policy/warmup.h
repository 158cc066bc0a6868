/* Counts the uses of shapes that have no slot, in a fixed table. A shape that loses its counter to
 * another starts again, so a collision only delays a promotion. A zeroed table is empty.
 *
 * Any number of threads may call these functions at once. They take no lock and cannot fail. */
#ifndef XD_REGISTRY_POLICY_WARMUP_H
#define XD_REGISTRY_POLICY_WARMUP_H

#include <stdatomic.h>
#include <stdint.h>

typedef struct {
    /* A hash's tag in the high 32 bits, its uses in the low 32; 0 if free. */
    _Atomic uint64_t counter[XD_WARMUP_SLOTS];
} xd_warmup_t;

/* Counts uses, at least one, of the shape with this hash, and returns its uses so far. `hash` comes
 * from xd_key_hash. */
uint32_t xd_warmup_count(xd_warmup_t *warmup, uint64_t hash, uint32_t uses);

/* Frees the shape's counter, and returns its uses; 0 if it has no counter. */
uint32_t xd_warmup_take(xd_warmup_t *warmup, uint64_t hash);

/* How many counters are in use. */
int xd_warmup_occupied(xd_warmup_t *warmup);

#endif
