/* Runs a checked batch of one config, in whichever form its items were given. */
#ifndef XD_LIB_API_BATCH_RUN_H
#define XD_LIB_API_BATCH_RUN_H

#include "lib/api/tasks.h"

typedef enum { XD_BATCH_POINTERS, XD_BATCH_INDICES, XD_BATCH_STRIDES } xd_batch_form_t;

/* Where the items of one operand lie. All zero for an operand that the product never touches. */
typedef struct {
    uintptr_t base;   /* the address at index 0, or of item 0 */
    const char *list; /* pointers or indices */
    int64_t step;     /* bytes from one entry of the list, or one item, to the next */
} xd_source_t;

typedef struct {
    const xd_gemm_config_t *config;
    xd_batch_form_t form;
    xd_source_t source[XD_OPERANDS];
    int64_t count;
    bool distinct; /* no C repeats */
} xd_batch_t;

/* One task's share or, with `task` NULL, all of it on as many threads as pay. */
xd_status_t xd_batch_run(const xd_batch_t *batch, const xd_task_t *task);

#endif
