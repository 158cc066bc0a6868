/* Work with a constant operator, and xd's contestant for it. For the main thread only; a failure
 * ends the program. */
#ifndef XD_TOOLS_BENCH_HARNESS_BOUND_H
#define XD_TOOLS_BENCH_HARNESS_BOUND_H

#include "../../common/operator.h"
#include "race.h"

/* How an operator is applied: Y = operator X + beta Y. */
typedef struct {
    xd_data_t type;
    int columns;       /* of a block of X and Y */
    bool column_major; /* then the operator is the GEMM's A; for row-major blocks it is B */
    double beta;
} application_t;

/* The GEMM of one block. */
xd_gemm_shape_t application_shape(const operator_t *matrix, application_t how);

/* Binds the operator in a registry, which may be NULL. The caller releases the result. */
xd_gemm_packed_t *bind_operator(const operator_t *matrix, application_t how,
                                xd_registry_t *registry);

/* Blocks that fill about `bytes`, and at least one. */
work_t operator_work(const operator_t *matrix, application_t how, size_t bytes);

/* Binds and promotes the operator of such work, and calls xd_gemm_call_packed for one block or
 * xd_gemm_strided_packed for several. */
contestant_t own_bound_contestant(const operator_t *matrix, application_t how);

/* The tier on which that contestant runs the work. */
const char *bound_tier(const contestant_t *contestant, const work_t *work);

#endif
