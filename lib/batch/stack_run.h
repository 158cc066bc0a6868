/* Runs a stack of mixed shapes whose items have been checked, which cannot fail. An xd_stack_t only
 * borrows what it points to, and is only read, so any number of threads may run their tasks of it
 * at once. */
#ifndef XD_LIB_BATCH_STACK_RUN_H
#define XD_LIB_BATCH_STACK_RUN_H

#include "lib/batch/tasks.h"
#include "lib/threads/threads.h"
#include "registry/chain.h"
#include "registry/problem/stack/item.h"

typedef struct {
    const xd_gemm_desc_t *desc; /* for its output type and the values of its epilogue */
    xd_gemm_shape_t shape;      /* each item replaces its sizes and leading dimensions */
    xd_registry_t *registry;
    xd_chain_t *chain;
    xd_operands_t bases;
    const xd_gemm_item_t *items;
    int64_t count;
} xd_stack_t;

/* A config with the stack's type, transposes, scalars and epilogue, for items to give their sizes
 * and slots to. */
xd_gemm_config_t xd_stack_config(const xd_stack_t *stack);

/* Runs the items of an xd_stack_t whose C belongs to one task, in order. */
xd_task_fn xd_stack_run;

#endif
