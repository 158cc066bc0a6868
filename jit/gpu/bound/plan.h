/* How shaders/cuda/operator.cu runs a bound operand, as Y = alpha S X + beta Y. These functions are
 * pure. A plan depends on neither the width of X nor the leading dimensions. */
#ifndef XD_JIT_GPU_BOUND_PLAN_H
#define XD_JIT_GPU_BOUND_PLAN_H

#include "jit/gpu/device/device.h"

typedef enum {
    XD_OPERATOR_COMPILED, /* straight-line code with the pattern and the values */
    XD_OPERATOR_DENSE,    /* a loop over a table of all values, in shared memory */
    XD_OPERATOR_SPARSE,   /* a loop over each row's entries, for any size and order */
} xd_operator_form_t;

enum { XD_OPERATOR_GROUP = 8 };

typedef struct {
    xd_operator_form_t form;
    int group;    /* rows of Y that a warp sums at once; at most XD_OPERATOR_GROUP */
    int warps;    /* in a block */
    int per_lane; /* columns of each lane */
    bool x_by_columns, y_by_columns; /* its columns are contiguous; otherwise its rows are */
    bool stages_x, stages_y;         /* its tile passes through shared memory */
    bool reads_y;
    int shared; /* bytes */
} xd_operator_plan_t;

/* Whether a kernel of its own should beat the GEMM's on this operand, if its zeros are not skipped.
 * If not, it fills in `reason`. It does not read the problem's table. */
bool xd_dense_operator_pays(const xd_bound_problem_t *problem, xd_reason_t *reason);

/* Fails, and fills in `reason`, only for a dense operand that does not fit the shared memory. */
bool xd_plan_operator(const xd_bound_problem_t *problem, const xd_limits_t *limits,
                      xd_operator_plan_t *plan, xd_reason_t *reason);

/* The bytes that a group's values in one column take in the table of a dense operand. */
static inline int64_t xd_dense_step_bytes(const xd_operator_plan_t *plan, xd_data_t type) {
    return xd_round_up((int64_t)plan->group * xd_type_size(type), 16);
}

#endif
