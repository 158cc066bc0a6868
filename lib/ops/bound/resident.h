/* A bound operand that has a kernel of its own on the CUDA device. Its slot is in no registry, so
 * releasing the operand frees all that it holds on the device. Any number of threads may run one at
 * once. A function that fails has set the last error. */
#ifndef XD_LIB_OPS_BOUND_RESIDENT_H
#define XD_LIB_OPS_BOUND_RESIDENT_H

#include "lib/ops/bound/bound.h"
#include "lib/ops/bound/table.h"

typedef struct {
    xd_chain_t chain; /* of its slot alone */
    xd_slot_t *slot;  /* built; its problem has `table` */
    xd_sparse_t *table;
    bool skips_zeros;
} xd_resident_bound_t;

/* The problem of a config's operand, with no table yet. */
xd_problem_t xd_resident_problem(const xd_gemm_config_t *config, xd_operand_t operand);

/* Builds and probes the kernel for `matrix`, which is S on the host, and waits. The config is
 * placed on CUDA, and needs its operands. `*bound` is NULL if the operand is dense and the config's
 * own kernel is to run it. */
xd_status_t xd_bind_resident(const xd_gemm_config_t *config, xd_operand_t operand,
                             const xd_dense_t *matrix, xd_resident_bound_t **bound);

/* Waits for the device. `bound` may be NULL. */
void xd_unbind_resident(xd_resident_bound_t *bound);

/* Queues at least one item. `config` is the one that was bound, and `event` names the call in the
 * trace. */
xd_status_t xd_run_resident(const xd_resident_bound_t *bound, const xd_gemm_config_t *config,
                            const char *event, const xd_bound_items_t *items);

#endif
