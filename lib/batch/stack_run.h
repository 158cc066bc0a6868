/* Runs a checked stack of mixed shapes. */
#ifndef XD_LIB_BATCH_STACK_RUN_H
#define XD_LIB_BATCH_STACK_RUN_H

#include "lib/batch/tasks.h"
#include "lib/threads/threads.h"
#include "registry/chain.h"

#include <xd/stack.h>

typedef struct {
    const xd_gemm_desc_t *desc; /* for the values of its steps */
    xd_gemm_shape_t shape;      /* without sizes */
    xd_registry_t *registry;
    xd_chain_t *chain;
    xd_operands_t bases;
    const xd_gemm_item_t *items;
    int64_t count;
} xd_stack_t;

xd_gemm_shape_t xd_stack_shape(const xd_stack_t *stack, const xd_gemm_item_t *item);

/* One task's share of an xd_stack_t. */
xd_task_fn xd_stack_run;

#endif
