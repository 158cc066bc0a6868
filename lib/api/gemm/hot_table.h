/* Fills xd_blas_table, which leads from the arguments of a drop-in GEMM straight to its kernel. An
 * entry is written once and never changes, so a look-up is one cache line and no lock. A shape that
 * finds its places taken goes on through the registry, which costs about 10 ns more. */
#ifndef XD_LIB_API_GEMM_HOT_TABLE_H
#define XD_LIB_API_GEMM_HOT_TABLE_H

#include "jit/config.h"

/* Enters a config of the default registry, if its calls are short and cannot fail. Any
 * thread may call it. */
void xd_hot_table_add(const xd_gemm_config_t *config);

/* Each slot is offered once at each rank, with the scalars that it has then. Otherwise an alpha
 * that changes with every time step would fill the table. */
XD_INLINE void xd_hot_table_offer(const xd_gemm_config_t *config) {
    const xd_slot_t *slot = xd_config_slot(config);
    if (atomic_load_explicit(&slot->offered_rank, memory_order_relaxed) <
        atomic_load_explicit(&slot->rank, memory_order_relaxed))
        xd_hot_table_add(config);
}

#endif
