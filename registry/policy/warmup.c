#include "registry/policy/warmup.h"

#include "registry/base/arith.h"

#include <stdbool.h>
#include <stddef.h>

/* The table is set-associative: a shape may take any of the WAYS counters of its set. With one
 * counter in a set, two hot shapes that collided would reset each other for ever. */
enum { WAYS = 8, SETS = XD_WARMUP_SLOTS / WAYS, MIN_ODDS = 4, MAX_ODDS = 32 };
_Static_assert(SETS > 0 && (SETS & (SETS - 1)) == 0, "warmup_slots is a power of two, 8 or more");

static _Atomic uint64_t *set_of(xd_warmup_t *warmup, uint64_t hash) {
    return &warmup->counter[((hash >> 32) * SETS >> 32) * WAYS];
}

static uint64_t tag_of(uint64_t hash) {
    return (hash ^ hash << 32) >> 32;
}

static _Atomic uint64_t *find(xd_warmup_t *warmup, uint64_t hash, uint64_t *held) {
    _Atomic uint64_t *set = set_of(warmup, hash);
    for (int way = 0; way < WAYS; way++) {
        *held = atomic_load_explicit(&set[way], memory_order_relaxed);
        if (*held && *held >> 32 == tag_of(hash))
            return &set[way];
    }
    return NULL;
}

static uint32_t draw(void) {
    static _Thread_local uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

/* Gives a new shape a free counter of its set or, by chance, another shape's. The more uses a
 * counter has, the less likely it is to be taken, so that some shapes finish their warm-up even
 * when far more shapes take turns than there are counters. */
static void claim(xd_warmup_t *warmup, uint64_t hash, uint32_t first_uses) {
    _Atomic uint64_t *set = set_of(warmup, hash);
    const uint64_t first_use = tag_of(hash) << 32 | first_uses;
    for (int way = 0; way < WAYS; way++) {
        uint64_t vacant = 0;
        if (set[way] == 0 && atomic_compare_exchange_strong(&set[way], &vacant, first_use))
            return;
    }
    _Atomic uint64_t *victim = &set[draw() % WAYS];
    const uint32_t uses = (uint32_t)*victim;
    if (draw() % xd_min((int64_t)uses + MIN_ODDS, MAX_ODDS) == 0)
        *victim = first_use;
}

uint32_t xd_warmup_count(xd_warmup_t *warmup, uint64_t hash, uint32_t uses) {
    uint64_t held;
    for (_Atomic uint64_t *counter; (counter = find(warmup, hash, &held));) {
        const uint32_t added = (uint32_t)xd_min(uses, UINT32_MAX - (uint32_t)held);
        if (added == 0 || atomic_compare_exchange_weak(counter, &held, held + added))
            return (uint32_t)held + added;
    }
    claim(warmup, hash, uses);
    return uses;
}

uint32_t xd_warmup_take(xd_warmup_t *warmup, uint64_t hash) {
    uint64_t held;
    for (_Atomic uint64_t *counter; (counter = find(warmup, hash, &held));)
        if (atomic_compare_exchange_weak(counter, &held, 0))
            return (uint32_t)held;
    return 0;
}

int xd_warmup_occupied(xd_warmup_t *warmup) {
    int count = 0;
    for (size_t i = 0; i < XD_WARMUP_SLOTS; i++)
        count += warmup->counter[i] != 0;
    return count;
}
