/* What a solve's dispatch returns. It belongs to its registry, and never changes. */
#ifndef XD_LIB_OPS_SOLVE_CONFIG_H
#define XD_LIB_OPS_SOLVE_CONFIG_H

#include "registry/registry.h"

/* Both arrays are indexed by the problem's `grouped`. */
struct xd_solve_config_t {
    xd_slot_t *slots[2]; /* NULL if the registry was full */
    xd_problem_t problems[2];
    xd_registry_t *registry;
    xd_chain_t *chain;
    bool resident; /* its arrays lie on a device; both problems are then that of batches */
    /* Whether a call needs each array. Without `a` it has nothing to do but to clear `info`. */
    bool needs_a, needs_ipiv, needs_b, needs_info;
    int most_in_short_batch; /* a batch of up to so many items runs them as single calls; may be 0
                              */
    size_t workspace;        /* from xd_solve_workspace */
};

/* In run.c: xd_note_use for a config. `items` is 0 for a dispatch. */
xd_status_t xd_note_solve(const char *event, const xd_solve_config_t *config, bool grouped,
                          uint64_t items);

#endif
