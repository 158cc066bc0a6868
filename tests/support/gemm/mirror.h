/* Copies of host matrices on a device, and pools of operands for batches. Each object serves one
 * thread at a time, and any error fails the running test. */
#ifndef XD_TESTS_SUPPORT_GEMM_MIRROR_H
#define XD_TESTS_SUPPORT_GEMM_MIRROR_H

#include "tests/support/gemm/problem.h"

/* Fails the test, with xd's last error, unless `call` returns XD_OK. */
#define OK(call) expect_ok(call, #call)
void expect_ok(xd_status_t status, const char *call);

/* The bytes from a matrix's first element to just past its last. */
size_t extent_of(const matrix_t *matrix);

/* A matrix on a device. `buffer` is the allocation, which ends with the matrix, and `data` is the
 * first element. */
typedef struct {
    char *buffer, *data;
} mirror_t;

/* Copies a matrix, with the gaps between its columns, to `skew` elements into a new device buffer.
 * Free that with unmirror or xd_device_free. */
mirror_t mirror(const matrix_t *matrix, xd_placement_t placement, int skew);

/* Copies the mirror back into `matrix`, gaps included, and frees the device buffer. */
void unmirror(mirror_t mirror, matrix_t *matrix);

/* problem_call for a config whose operands are on the device `placement`: mirrors A, B and C,
 * calls, and fetches C. */
void problem_call_on(problem_t *problem, const xd_gemm_config_t *config, xd_placement_t placement,
                     int skew);

/* Operands for a batch of `count` dense items: column i of each matrix is item i's block. Free it
 * with problem_free. */
problem_t pool_create(xd_gemm_shape_t shape, int count);

/* Item `item` as a problem of its own. It points into the pool, and must not be freed. */
problem_t pool_item(const problem_t *pool, int item);

#endif
