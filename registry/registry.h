/* A registry owns two things for any kind of problem: slots, which hold kernels, and handles, such
 * as the configs that pointer dispatches return. Both stay where they are until it is closed.
 *
 * Any number of threads may use one at once. A look-up takes no lock and allocates nothing; an
 * addition takes the lock of worker.h, which the caller must not hold. Problems that come here have
 * passed their kind's `check`. */
#ifndef XD_REGISTRY_REGISTRY_H
#define XD_REGISTRY_REGISTRY_H

#include "registry/policy/warmup.h"
#include "registry/slot.h"
#include "registry/table.h"

#include <xd/unstable/summary.h>

struct xd_registry_t {
    xd_table_t handles, slots, shared_kernels;
    xd_registry_t *next; /* among those that are open */
    atomic_bool reported_full;
    /* For the summary: the calls of problems with no slot, and their estimated time. */
    _Atomic uint64_t cold_calls, cold_ns;
    xd_warmup_t warmup;
    xd_warmup_t variants; /* counts the slots that could have each shared kernel */
};

/* A handle as the table holds it. */
typedef struct {
    xd_key_t key;
    uint64_t serial; /* different for each handle of a registry, and never 0 */
    uint64_t data[];
} xd_handle_t;

/* Makes a registry of zeroed storage. */
void xd_registry_open(xd_registry_t *registry);

/* Prints the summary, and frees all that the registry holds, but not the storage of the struct
 * itself. No thread may be using the registry. */
void xd_registry_close(xd_registry_t *registry);

/* Finds or adds the slot of a problem. NULL at the cap of slots, or if memory is exhausted; the
 * problem then runs on the chain's fallback. */
xd_slot_t *xd_registry_slot(xd_registry_t *registry, xd_chain_t *chain,
                            const xd_problem_t *problem);

/* As xd_registry_slot, for a one-shot call that runs the problem `uses` times. The problem gets a
 * slot only once it is hot. Until then this counts the uses in the warm-up table, and returns NULL.
 */
xd_slot_t *xd_registry_slot_if_hot(xd_registry_t *registry, xd_chain_t *chain,
                                   const xd_problem_t *problem, uint32_t uses);

/* Returns the handle under `key`, and first adds a copy of `size` bytes at `data` if there is none.
 * NULL if memory is exhausted. */
xd_handle_t *xd_registry_intern(xd_registry_t *registry, const xd_key_t *key, const void *data,
                                size_t size);

/* A dispatch or a call of a problem. */
typedef struct {
    const char *event; /* its name in the trace, such as "dispatch" or "call" */
    xd_registry_t *registry;
    xd_chain_t *chain;
    xd_slot_t *slot;             /* may be NULL */
    const xd_problem_t *problem; /* only for the trace, and so may be NULL unless xd_tracing() */
    uint64_t items;              /* how many times it runs the problem; 0 for a dispatch */
    bool cpu_only;               /* this way of calling never offloads */
} xd_use_t;

/* Counts a use, which may promote the slot, and traces it. It does nothing unless the slot is
 * `counting`. Fails, and sets the last error, if the chain is pinned and its tier has no
 * kernel. */
xd_status_t xd_note_use(const xd_use_t *use);

/* In explain.c: asks each tier of a chain what it would do with a problem, and waits for the
 * answer. Fails, and sets the last error, only if no thread can be started. */
xd_status_t xd_explain_problem(xd_chain_t *chain, const xd_problem_t *problem,
                               xd_explanation_t *explanation);

/* In summary.c: prints what XD_GEMM_PRINT=0 asks for. Call with the lock held. */
void xd_summarise(xd_registry_t *registry);

/* In summary.c: xd_summary, but it sets no error. Call without the lock. */
xd_summary_t *xd_take_summary(xd_registry_t *registry);

#endif
