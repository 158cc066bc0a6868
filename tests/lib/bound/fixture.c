#include "tests/lib/bound/fixture.h"

/* Element (i, p) of the bound matrix, with p along k. */
static void set_element(bound_t *b, int i, int p, double value) {
    const xd_gemm_shape_t *s = &b->p.shape;
    const bool by_rows = b->left ? s->transa == 'N' : s->transb != 'N';
    matrix_set(fixed_of(b), by_rows ? i : p, by_rows ? p : i, value);
}

bound_t bound_create(xd_gemm_shape_t shape, bool left, int percent) {
    bound_t b = {problem_create(shape, (placement_t)random_between(AT_END, SHIFTED)), left};
    const int rows = left ? shape.m : shape.n,
              period = random_between(0, 1) ? rows : random_between(1, 9);
    const int values = random_between(0, 1) ? 20 : 1 << 20;
    const uint64_t salt = random_bits();
    int64_t room = (int64_t)rows * shape.k / (percent < 34 ? 3 : 1);
    for (int i = 0; i < rows; i++)
        for (int p = 0; p < shape.k; p++) {
            uint64_t hash =
                (salt + (uint64_t)(i % period) * 100003 + (uint64_t)p) * 0x9e3779b97f4a7c15;
            hash = (hash ^ hash >> 31) * 0x9e3779b97f4a7c15;
            const bool kept = (int)((hash >> 40) % 100) < percent && room-- > 0;
            const double magnitude = kept ? random_between(1, values) * 3.0 / values : 0;
            set_element(&b, i, p, random_between(0, 1) ? magnitude : -magnitude);
        }
    return b;
}

bound_t plain_bound(int rows, int cols, int width, bool left) {
    return bound_create(
        shape_of(XD_DATATYPE_F64, "NN", left ? rows : width, left ? width : rows, cols, 0, 1, 0),
        left, 20);
}

bound_t random_bound(void) {
    int rows = random_between(1, 40), cols = random_between(1, 40), width = random_between(1, 50);
    switch (random_between(0, 9)) {
    case 0: width = random_between(100, 300); break;
    case 1: cols = random_between(250, 600); break; /* several blocks of k */
    case 2: width = 1; break;
    case 3: /* partial sums */
        rows = random_between(1, 6);
        cols = random_between(0, 3) ? random_between(100, 200) : 1100;
        break;
    case 4: /* short blocks of k */
        rows = random_between(1, 4);
        cols = width = random_between(128, 140);
        break;
    case 5: width = random_between(1, 12); break;
    default: break;
    }
    const bool left = random_between(0, 1);
    xd_gemm_shape_t shape;
    do
        shape = vary_shape(left ? rows : width, left ? width : rows, cols);
    while (shape.alpha == 0);
    return bound_create(shape, left, random_between(1, cols > 40 ? 10 : 33));
}

xd_gemm_packed_t *bind_with(bound_t *b, int flags, xd_registry_t *registry) {
    xd_gemm_config_t config = *dispatch(b->p.shape, registry);
    config.flags |= flags;
    xd_gemm_packed_t *packed =
        (b->left ? xd_gemm_bind_a : xd_gemm_bind_b)(&config, fixed_of(b)->data);
    if (!packed)
        fail_msg("%s", xd_last_error());
    return packed;
}

void bound_call(bound_t *b, const xd_gemm_packed_t *packed) {
    matrix_copy(&b->p.c, &b->p.before);
    assert_int_equal(xd_gemm_call_packed(packed, other_of(b)->data, b->p.c.data), XD_OK);
}

void expect_dense_bits(bound_t *b) {
    matrix_t bound = matrix_clone(&b->p.c);
    assert_true(surroundings_intact(&b->p.c));
    problem_call(&b->p, dispatch(b->p.shape, NULL));
    expect_right(&b->p);
    for (int j = 0; j < bound.cols; j++)
        for (int i = 0; i < bound.rows; i++)
            if (matrix_get(&bound, i, j) != matrix_get(&b->p.c, i, j))
                fail_msg("C(%d, %d) of %c%c %dx%dx%d is %a, and not %a", i, j, b->p.shape.transa,
                         b->p.shape.transb, b->p.shape.m, b->p.shape.n, b->p.shape.k,
                         matrix_get(&bound, i, j), matrix_get(&b->p.c, i, j));
    matrix_free(&bound);
}

/* Blocks side by side, of which item 0 is the first or, for a negative stride, the last. */
typedef struct {
    matrix_t all;
    int64_t stride; /* in elements */
    int first;      /* the column of item 0 */
} blocks_t;

static blocks_t make_blocks(xd_data_t type, int rows, int cols, int ld, int count, int stride) {
    const int last = (count - 1) * abs(stride) * cols;
    return (blocks_t){matrix_create(type, rows, last + cols, ld, AT_END),
                      (int64_t)stride * cols * ld, stride < 0 ? last : 0};
}

static char *block_at(const blocks_t *blocks, int item) {
    return (char *)matrix_at(&blocks->all, 0, blocks->first) +
           item * blocks->stride * (int64_t)size_of(blocks->all.type);
}

const char *expect_batch_as_loop(const xd_gemm_packed_t *packed, const xd_gemm_shape_t *s,
                                 bool left, int count, int other_stride, int c_stride, int ntasks) {
    const bool along_k = left ? s->transb == 'N' : s->transa != 'N';
    const int width = left ? s->n : s->m;
    blocks_t other = make_blocks(s->datatype, along_k ? s->k : width, along_k ? width : s->k,
                                 left ? s->ldb : s->lda, count, other_stride);
    blocks_t c = make_blocks(s->datatype, s->m, s->n, s->ldc, count, c_stride), looped = c;
    looped.all = matrix_clone(&c.all);
    for (int i = 0; i < count; i++)
        assert_int_equal(xd_gemm_call_packed(packed, block_at(&other, i), block_at(&looped, i)),
                         XD_OK);
    for (int tid = ntasks - 1; tid >= 0; tid--)
        assert_int_equal(xd_gemm_strided_packed_task(packed, block_at(&other, 0), other.stride,
                                                     block_at(&c, 0), c.stride, count, tid, ntasks),
                         XD_OK);
    if (ntasks == 0)
        assert_int_equal(xd_gemm_strided_packed(packed, block_at(&other, 0), other.stride,
                                                block_at(&c, 0), c.stride,
                                                random_between(0, 1) ? count : -count),
                         XD_OK);
    expect_same_bits(&c.all, &looped.all);
    assert_true(surroundings_intact(&c.all));
    matrix_free(&other.all);
    matrix_free(&c.all);
    matrix_free(&looped.all);
    return xd_last_tier();
}
