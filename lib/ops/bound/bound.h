/* A bound operand of f64 or f32: its table, and its place in the registry. Any number of threads
 * may run one at once. */
#ifndef XD_LIB_OPS_BOUND_BOUND_H
#define XD_LIB_OPS_BOUND_BOUND_H

#include "jit/config.h"
#include "lib/batch/tasks.h"

typedef struct {
    xd_gemm_config_t config; /* as the caller gave it */
    xd_problem_t problem;
    xd_layout_t layout;
    double cost; /* nanoseconds of one item */
    /* A single item needs no threads, prefetches, streaming stores or epilogue. */
    bool is_light;
    xd_sparse_t *table;
    /* NULL for a dense matrix, whose table has all its elements and runs only work that streams. */
    xd_chain_t *chain;
    /* It gets a slot once it is hot, and counts its uses itself until then. So an operand that is
     * bound for a few products leaves nothing in the registry. */
    _Atomic(xd_slot_t *) slot;
    _Atomic uint64_t cold_uses;
    atomic_bool gets_no_slot;
} xd_bound_t;

/* Binds the operand of a config that runs on the host and needs its operands. `*bound` is NULL if
 * the dense kernels can do all that there is to do. Fails, and sets the last error, without memory
 * or if a pinned tier cannot run it. */
xd_status_t xd_bind(const xd_gemm_config_t *config, xd_operand_t operand, const void *from,
                    xd_bound_t **bound);

/* Does not touch the registry, which may be gone. `bound` may be NULL. */
void xd_unbind(xd_bound_t *bound);

static inline bool xd_skips_zeros(const xd_bound_t *bound) {
    return bound && bound->chain;
}

/* The next three are for an operand that skips zeros. */

/* xd_note_use for it. `items` is 0 for the binding. */
xd_status_t xd_note_bound(xd_bound_t *bound, const char *event, uint64_t items);

/* As xd_gemm_promote. */
void xd_promote_bound(xd_bound_t *bound);

static inline const xd_kernel_t *xd_bound_kernel(const xd_bound_t *bound) {
    return xd_active_kernel(bound->chain, atomic_load_explicit(&bound->slot, memory_order_acquire));
}

/* Strided items whose arguments have been checked. Their distances are in bytes. */
typedef struct {
    const char *other;
    char *c;
    int64_t other_step, c_step, count;
} xd_bound_items_t;

/* The rest are in run.c. */

/* Works out `is_light`, for an operand whose other members are set. */
bool xd_bound_is_light(const xd_bound_t *bound);

/* As xd_run_bound for a single item, but quicker for the usual small one. */
xd_status_t xd_call_bound(xd_bound_t *bound, const void *other, void *c);

/* Whether these items would be written with streaming stores. */
bool xd_bound_streams(const xd_bound_t *bound, const xd_bound_items_t *items);

/* Runs at least one item, and counts their uses: one task's share on this thread or, with `task`
 * NULL, all of them on as many threads as are worthwhile. Fails, and sets the last error, if a
 * pinned tier has no kernel. */
xd_status_t xd_run_bound(xd_bound_t *bound, const char *event, const xd_bound_items_t *items,
                         const xd_task_t *task);

#endif
