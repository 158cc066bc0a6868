#include "tests/support/gemm/mirror.h"

void expect_ok(xd_status_t status, const char *call) {
    if (status != XD_OK)
        fail_msg("%s returned %d: %s", call, (int)status, xd_last_error());
}

size_t extent_of(const matrix_t *x) {
    return x->rows && x->cols ? (size_t)((x->cols - 1) * x->ld + x->rows) * size_of(x->type) : 0;
}

mirror_t mirror(const matrix_t *matrix, xd_placement_t placement, int skew) {
    const size_t before = (size_t)skew * size_of(matrix->type);
    char *buffer = xd_device_alloc(placement, before + extent_of(matrix));
    OK(buffer ? XD_OK : XD_ERROR_MEMORY);
    OK(xd_device_write(buffer + before, matrix->data, extent_of(matrix)));
    return (mirror_t){buffer, buffer + before};
}

void unmirror(mirror_t mirror, matrix_t *matrix) {
    OK(xd_device_read(matrix->data, mirror.data, extent_of(matrix)));
    OK(xd_device_free(mirror.buffer));
}

void problem_call_on(problem_t *p, const xd_gemm_config_t *config, xd_placement_t placement,
                     int skew) {
    matrix_copy(&p->c, &p->before);
    const mirror_t a = mirror(&p->a, placement, skew), b = mirror(&p->b, placement, skew),
                   c = mirror(&p->c, placement, skew);
    OK(xd_gemm_call(config, a.data, b.data, c.data));
    unmirror(c, &p->c);
    OK(xd_device_free(a.buffer));
    OK(xd_device_free(b.buffer));
}

static matrix_t blocks(xd_data_t type, int elements, int count) {
    return matrix_create(type, elements, count, elements, AT_END);
}

problem_t pool_create(xd_gemm_shape_t s, int count) {
    problem_t pool = {s, blocks(s.datatype, s.m * s.k, count), blocks(s.datatype, s.k * s.n, count),
                      .c = blocks(s.datatype, s.m * s.n, count)};
    pool.before = matrix_clone(&pool.c);
    return pool;
}

/* A view into the pool. It has no mapping of its own, and so no marks around it. */
static matrix_t block(const matrix_t *pool, int item, int rows) {
    return (matrix_t){pool->type, rows, pool->rows / rows, rows, matrix_at(pool, 0, item), NULL, 0};
}

problem_t pool_item(const problem_t *pool, int item) {
    const xd_gemm_shape_t *s = &pool->shape;
    return (problem_t){*s, block(&pool->a, item, s->lda), block(&pool->b, item, s->ldb),
                       block(&pool->c, item, s->ldc), block(&pool->before, item, s->ldc)};
}
