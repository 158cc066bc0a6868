/* Every form of batch gives the bits of its loop, on the tier that XD_REQUIRE_TIER names. */
#include "tests/support/gemm/pinned.h"

#include <fenv.h>

enum { MAX_ITEMS = 700 };

typedef enum { POINTERS, INDICES, RECORDS, CONSTANT_INDEX, STRIDES, FORMS } form_t;

typedef struct {
    xd_gemm_config_t config;
    matrix_t pool[3]; /* one block in each column */
    matrix_t before, expected;
    int count, ntasks;
    form_t form;
    int offset[3][MAX_ITEMS];
    int stride[3]; /* for the strided forms */
} batch_t;

static void *item(const batch_t *batch, int operand, int i) {
    return matrix_at(&batch->pool[operand], batch->offset[operand][i], 0);
}

static void loop(batch_t *batch) {
    for (int i = 0; i < batch->count; i++)
        assert_int_equal(
            xd_gemm_call(&batch->config, item(batch, 0, i), item(batch, 1, i), item(batch, 2, i)),
            XD_OK);
}

/* Items step through the pools if `regular`; otherwise they are drawn, and C repeats. */
static batch_t *batch_create(xd_gemm_shape_t s, int count, bool regular, xd_registry_t *registry) {
    batch_t *batch = calloc(1, sizeof *batch);
    assert_non_null(batch);
    assert_true(xd_gemm_config_cpy(&batch->config, dispatch_pinned(s, registry)));
    batch->count = count;
    const int sizes[3] = {s.lda * (s.transa == 'N' ? s.k : s.m),
                          s.ldb * (s.transb == 'N' ? s.n : s.k), s.ldc * s.n};
    const int blocks = regular ? count : count / 8 + 1;
    for (int x = 0; x < 3; x++) {
        batch->pool[x] = matrix_create(s.datatype, sizes[x], blocks, sizes[x], AT_END);
        batch->stride[x] = regular && random_between(0, 4) ? sizes[x] : 0;
        for (int i = 0; i < count; i++)
            batch->offset[x][i] =
                regular ? i * batch->stride[x] : random_between(0, blocks - 1) * sizes[x];
    }
    batch->before = matrix_clone(&batch->pool[2]);
    loop(batch);
    batch->expected = matrix_clone(&batch->pool[2]);
    return batch;
}

static void batch_free(batch_t *batch) {
    for (int x = 0; x < 3; x++)
        matrix_free(&batch->pool[x]);
    matrix_free(&batch->before);
    matrix_free(&batch->expected);
    free(batch);
}

static xd_status_t run_pointers(const batch_t *batch, int count, int tid) {
    const void *a[MAX_ITEMS], *b[MAX_ITEMS];
    void *c[MAX_ITEMS];
    for (int i = 0; i < batch->count; i++) {
        a[i] = item(batch, 0, i);
        b[i] = item(batch, 1, i);
        c[i] = item(batch, 2, i);
    }
    return batch->ntasks ? xd_gemm_batch_task(a, b, c, count, &batch->config, tid, batch->ntasks)
                         : xd_gemm_batch(a, b, c, count, &batch->config);
}

static xd_status_t run_indices(const batch_t *batch, const int *const lists[3], int stride,
                               int base, int count, int tid) {
    const matrix_t *pool = batch->pool;
    if (!batch->ntasks)
        return xd_gemm_index(pool[0].data, lists[0], pool[1].data, lists[1], pool[2].data, lists[2],
                             stride, base, count, &batch->config);
    return xd_gemm_index_task(pool[0].data, lists[0], pool[1].data, lists[1], pool[2].data,
                              lists[2], stride, base, count, &batch->config, tid, batch->ntasks);
}

/* Passes the indices as a Fortran program keeps them: in records, and counted from 1. */
static xd_status_t run_records(const batch_t *batch, int count, int tid) {
    int records[MAX_ITEMS][5];
    for (int i = 0; i < 3 * batch->count; i++)
        records[i / 3][i % 3] = batch->offset[i % 3][i / 3] + 1;
    return run_indices(batch, (const int *[]){&records[0][0], &records[0][1], &records[0][2]},
                       sizeof records[0], 1, count, tid);
}

static xd_status_t run_strides(const batch_t *batch, int count, int tid) {
    const matrix_t *pool = batch->pool;
    const int *stride = batch->stride;
    if (!batch->ntasks)
        return xd_gemm_strided(pool[0].data, stride[0], pool[1].data, stride[1], pool[2].data,
                               stride[2], count, &batch->config);
    return xd_gemm_strided_task(pool[0].data, stride[0], pool[1].data, stride[1], pool[2].data,
                                stride[2], count, &batch->config, tid, batch->ntasks);
}

static void run_task(int tid, void *context) {
    const batch_t *b = context;
    const int count = b->ntasks == 2 ? -b->count : b->count;
    const int *const indices[] = {b->offset[0], b->offset[1], b->offset[2]};
    const int *const strides[] = {&b->stride[0], &b->stride[1], &b->stride[2]};
    xd_status_t status;
    switch (b->form) {
    case POINTERS: status = run_pointers(b, count, tid); break;
    case INDICES: status = run_indices(b, indices, sizeof(int), 0, count, tid); break;
    case RECORDS: status = run_records(b, count, tid); break;
    case CONSTANT_INDEX: status = run_indices(b, strides, 0, 1, count, tid); break;
    default: status = run_strides(b, count, tid);
    }
    assert_int_equal(status, XD_OK);
    assert_string_equal(xd_last_tier(), pinned_tier());
}

/* A count of 0 tasks stands for the call without _task, which alone may go to a GPU. */
static void check_forms(batch_t *batch, form_t forms) {
    static const int task_counts[] = {0, 1, 2, 4, 7};
    for (batch->form = POINTERS; batch->form < forms; batch->form++)
        for (int i = 0; i < (on_gpu() ? 1 : COUNT(task_counts)); i++) {
            batch->ntasks = task_counts[i];
            matrix_copy(&batch->pool[2], &batch->before);
            if (batch->ntasks <= 1)
                run_task(0, batch);
            else
                run_threads(run_task, batch, batch->ntasks);
            expect_like_loop(&batch->pool[2], &batch->expected, batch->config.shape.k);
        }
}

static int rounds(void) {
    return on_gpu() ? by_effort(1, 2, 12) : by_effort(4, 40, 300);
}

TEST(repeated_c_in_any_number_of_tasks) {
    for (int i = 0; i < rounds(); i++) {
        const xd_gemm_shape_t shape = i % 8 == 3 ? vary_shape(1, 11, 37) : random_shape(24);
        batch_t *batch =
            batch_create(shape, random_between(1, by_effort(300, 700, 700)), false, *state);
        check_forms(batch, CONSTANT_INDEX);
        batch_free(batch);
    }
}

TEST(regular_batches_in_every_form) {
    for (int i = 0; i < rounds(); i++) {
        batch_t *batch = batch_create(random_shape(20), random_between(1, 300), true, *state);
        if (batch->stride[2] && i % 2)
            batch->config.flags |= XD_GEMM_FLAG_NOLOCK;
        check_forms(batch, FORMS);
        batch_free(batch);
    }
}

/* These take a shorter way through the checks, and the smallest keep C in registers. */
TEST(short_batches_of_tiny_items) {
    for (int i = 0; i < rounds(); i++) {
        batch_t *batch = batch_create(random_shape(6), random_between(1, 40), i % 2, *state);
        check_forms(batch, i % 2 ? FORMS : CONSTANT_INDEX);
        batch_free(batch);
    }
}

TEST(batches_of_large_items) {
    for (int i = 0; i < (on_gpu() ? by_effort(1, 1, 4) : by_effort(1, 4, 8)); i++) {
        const bool regular = i % 2;
        batch_t *batch =
            batch_create(vary_shape(60, 70, 600), i % 4 == 3 ? 17 : 3, regular, *state);
        check_forms(batch, regular ? FORMS : INDICES);
        batch_free(batch);
    }
}

/* Which task updates each block of a strided batch, in the given direction. */
static void find_owners(const xd_gemm_config_t *config, matrix_t *c, bool backwards, int owner[]) {
    static const double one[64] = {1};
    matrix_fill(c, 0);
    for (int tid = 0; tid < 3; tid++) {
        assert_int_equal(xd_gemm_strided_task(one, 0, one, 0,
                                              matrix_at(c, 0, backwards ? c->cols - 1 : 0),
                                              backwards ? -64 : 64, c->cols, config, tid, 3),
                         XD_OK);
        int owned = 0;
        for (int i = 0; i < c->cols; i++)
            if (matrix_get(c, 0, i) == 1) {
                matrix_set(c, 0, i, 2);
                owner[i] = tid;
                owned++;
            }
        assert_in_range(owned, c->cols / 4, c->cols / 2);
    }
}

TEST(tasks_go_by_address_unless_c_is_distinct) {
    enum { BLOCKS = 90 };
    xd_gemm_config_t config = *dispatch_pinned(plain_shape(8, 8, 8), *state);
    matrix_t c = matrix_create(XD_DATATYPE_F64, 64, BLOCKS, 64, AT_END);
    int forwards[BLOCKS] = {0}, backwards[BLOCKS] = {0};
    find_owners(&config, &c, false, forwards);
    find_owners(&config, &c, true, backwards);
    assert_memory_equal(forwards, backwards, sizeof forwards);
    config.flags = XD_GEMM_FLAG_NOLOCK;
    find_owners(&config, &c, false, forwards);
    for (int i = 0; i < BLOCKS; i++)
        assert_int_equal(forwards[i], i / (BLOCKS / 3));
    matrix_free(&c);
}

TEST(constant_stride_beyond_32_bits) {
    const int stride = 1 << 30;
    const xd_gemm_config_t *config = dispatch_pinned(plain_shape(2, 2, 2), *state);
    matrix_t a = matrix_create(config->shape.datatype, 4, 3, stride, AT_END);
    matrix_t c = matrix_clone(&a), expected = matrix_clone(&a);
    for (int i = 0; i < 3; i++)
        xd_gemm_call(config, matrix_at(&a, 0, i), matrix_at(&a, 0, i), matrix_at(&expected, 0, i));
    assert_int_equal(
        xd_gemm_index(a.data, &stride, a.data, &stride, c.data, &stride, 0, 0, 3, config), XD_OK);
    expect_like_loop(&c, &expected, 2);
    matrix_free(&a);
    matrix_free(&c);
    matrix_free(&expected);
}

TEST(scaling_needs_no_a_or_b) {
    const xd_gemm_shape_t shape = shape_of(XD_DATATYPE_F64, "NN", 1, 2, 3, 0, 0, 2);
    const xd_gemm_config_t *config = dispatch_pinned(shape, *state);
    double c[4] = {1, 2, 3, 4};
    assert_int_equal(xd_gemm_batch(NULL, NULL, (void *[]){c, c + 2}, 2, config), XD_OK);
    assert_int_equal(xd_gemm_index(NULL, NULL, NULL, NULL, c, (int[]){2, 0}, 4, 0, 2, config),
                     XD_OK);
    assert_int_equal(xd_gemm_strided(NULL, 9, NULL, 9, c, 2, 2, config), XD_OK);
    assert_memory_equal(c, ((double[]){8, 16, 24, 32}), sizeof c);
    assert_int_equal(xd_gemm_batch(NULL, NULL, NULL, 0, config), XD_OK);
}

/* Here the batch runs on xd's threads, and the loop does not. */
TEST(threads_share_the_callers_rounding_and_flags) {
    batch_t *batch = batch_create(plain_shape(23, 23, 23), 600, false, *state);
    run_task(0, batch); /* so that the pool's threads are older than the rounding mode */
    for (int i = 0; i < 8; i++) {
        matrix_copy(&batch->pool[2], &batch->before);
        matrix_set(&batch->pool[2], batch->offset[2][i], 0, __builtin_nans(""));
        feclearexcept(FE_ALL_EXCEPT);
        run_task(0, batch);
        assert_true(fetestexcept(FE_INVALID));
    }
    fesetround(FE_UPWARD);
    matrix_copy(&batch->pool[2], &batch->before);
    loop(batch);
    matrix_copy(&batch->expected, &batch->pool[2]);
    matrix_copy(&batch->pool[2], &batch->before);
    run_task(0, batch);
    fesetround(FE_TONEAREST);
    expect_same_bits(&batch->pool[2], &batch->expected);
    batch_free(batch);
}

typedef struct {
    xd_gemm_desc_t desc;
    xd_registry_t *registry;
    matrix_t a, b, c;
    xd_gemm_item_t items[MAX_ITEMS];
    int ntasks;
} mixed_t;

static void run_stack_task(int tid, void *context) {
    const mixed_t *s = context;
    assert_int_equal(xd_gemm_stack_task(s->a.data, s->b.data, s->c.data, s->items, MAX_ITEMS,
                                        &s->desc, s->registry, tid, s->ntasks),
                     XD_OK);
}

/* Draws the items, with `sizes` choices for each of m, n and k, and runs them one by one. */
static void draw_stack(mixed_t *s, int sizes, matrix_t *expected) {
    static const int choices[] = {5, 13, 1, 0, 8, 2};
    const xd_gemm_shape_t *common = &s->desc.shape;
    const char trans[] = {common->transa, common->transb};
    for (xd_gemm_item_t *it = s->items; it < s->items + MAX_ITEMS; it++) {
        const int block = random_between(0, s->c.cols - 1);
        *it = (xd_gemm_item_t){choices[block % sizes], choices[block / sizes % sizes],
                               choices[random_between(0, sizes - 1)], .c = block * s->c.ld};
        it->a = random_between(0, s->a.rows - it->m * it->k);
        it->b = random_between(0, s->b.rows - it->k * it->n);
        const xd_gemm_shape_t shape =
            shape_of(common->datatype, trans, it->m, it->n, it->k, 0, common->alpha, common->beta);
        xd_gemm_call(dispatch_pinned(shape, s->registry), matrix_at(&s->a, it->a, 0),
                     matrix_at(&s->b, it->b, 0), matrix_at(expected, it->c, 0));
    }
}

TEST(mixed_stacks_equal_their_loop) {
    for (int i = 0; i < by_effort(1, 6, 30); i++) {
        static mixed_t s;
        s = (mixed_t){.desc = {sizeof s.desc, .shape = vary_shape(-1, -1, -1)}, .registry = *state};
        s.a = matrix_create(s.desc.shape.datatype, 500, 1, 500, AT_END);
        s.b = matrix_create(s.a.type, 400, 1, 400, AT_END);
        s.c = matrix_create(s.a.type, 13 * 13, 72, (int64_t)13 * 13, AT_END);
        matrix_t before = matrix_clone(&s.c), expected = matrix_clone(&s.c);
        draw_stack(&s, i % 6 == 1 ? 6 : 2 + i % 2, &expected);
        assert_int_equal(
            xd_gemm_stack(s.a.data, s.b.data, s.c.data, s.items, MAX_ITEMS, &s.desc, *state),
            XD_OK);
        assert_string_equal(xd_last_tier(), pinned_tier());
        expect_same_bits(&s.c, &expected);
        for (s.ntasks = 1; s.ntasks <= 5; s.ntasks += 2) {
            matrix_copy(&s.c, &before);
            run_threads(run_stack_task, &s, s.ntasks);
            expect_same_bits(&s.c, &expected);
        }
        matrix_t *const all[] = {&s.a, &s.b, &s.c, &before, &expected};
        for (int x = 0; x < COUNT(all); x++)
            matrix_free(all[x]);
    }
}

/* The mixed stacks above are too light for threads. */
TEST(a_stack_on_threads_equals_its_loop) {
    batch_t *batch = batch_create(plain_shape(23, 23, 23), 600, false, *state);
    const xd_gemm_desc_t desc = {sizeof desc, .shape = batch->config.shape};
    matrix_t *pool = batch->pool;
    xd_gemm_item_t items[MAX_ITEMS];
    for (int i = 0; i < batch->count; i++)
        items[i] = (xd_gemm_item_t){
            23, 23, 23, batch->offset[0][i], batch->offset[1][i], batch->offset[2][i]};
    for (int turn = 0; turn < by_effort(1, 4, 40); turn++) {
        matrix_copy(&pool[2], &batch->before);
        assert_int_equal(xd_gemm_stack(pool[0].data, pool[1].data, pool[2].data, items,
                                       batch->count, &desc, *state),
                         XD_OK);
        expect_same_bits(&pool[2], &batch->expected);
    }
    batch_free(batch);
}

static void check_packed(xd_gemm_shape_t shape, xd_registry_t *registry) {
    const xd_gemm_config_t *config = dispatch_pinned(shape, registry);
    for (int side = 0; side < 2; side++) {
        problem_t p = problem_create(shape, AT_END);
        problem_call(&p, config);
        matrix_t expected = matrix_clone(&p.c);
        xd_gemm_packed_t *packed =
            side ? xd_gemm_pack_b(config, p.b.data) : xd_gemm_pack_a(config, p.a.data);
        assert_non_null(packed);
        matrix_protect(side ? &p.b : &p.a, false);
        matrix_copy(&p.c, &p.before);
        assert_int_equal(xd_gemm_call_packed(packed, side ? p.a.data : p.b.data, p.c.data), XD_OK);
        expect_same_bits(&p.c, &expected);
        xd_gemm_release_packed(packed);
        matrix_free(&expected);
        problem_free(&p);
    }
}

TEST(packed_operands_give_the_same_bits) {
    static const int sizes[][3] = {{530, 130, 270}, {1, 300, 700}, {300, 1, 700}, {400, 3, 500},
                                   {1, 9, 30},      {9, 1, 30},    {1, 1, 30},    {4, 4, 0},
                                   {0, 3, 3},       {150, 16, 600}};
    for (int i = 0; i < COUNT(sizes) * by_effort(1, 4, 16); i++) {
        const int *size = sizes[i % COUNT(sizes)];
        check_packed(vary_shape(size[0], size[1], size[2]), *state);
        check_packed(random_shape(40), *state);
    }
    for (int i = 0; i < by_effort(2, 4, 4); i++) /* dot products, in one block of k and in two */
        check_packed(
            shape_of(XD_DATATYPE_F32, i & 2 ? "TN" : "NN", 3, 19, i % 2 ? 1100 : 130, 1, 1, 0.5),
            *state);
}

TEST(other_forms_stay_on_the_cpu) {
    problem_t p = problem_create(plain_shape(1, 1, 1), AT_END);
    const xd_gemm_desc_t desc = desc_of(p.shape, XD_PLACEMENT_HOST);
    assert_int_equal(xd_gemm_strided_task(p.a.data, 0, p.b.data, 0, p.c.data, 0, 1,
                                          dispatch_pinned(p.shape, NULL), 0, 1),
                     XD_OK);
    assert_string_equal(xd_last_tier(), "generic");
    expect_right_as(&p, (subject_t){.exact = true});
    expect_error(xd_gemm_stack(p.a.data, p.b.data, p.c.data, &(xd_gemm_item_t){1, 1, 1, 0, 0, 0}, 1,
                               &desc, NULL),
                 XD_ERROR_UNAVAILABLE, "only on the CPU");
    assert_null(xd_syrk_dispatch_desc(&desc, NULL));
    check_packed(p.shape, NULL);
    problem_free(&p);
}

int main(void) {
    require_pins();
    const struct CMUnitTest gpu_tests[] = {
        WITH_REGISTRY(repeated_c_in_any_number_of_tasks),
        WITH_REGISTRY(regular_batches_in_every_form),
        WITH_REGISTRY(batches_of_large_items),
        WITH_REGISTRY(constant_stride_beyond_32_bits),
        cmocka_unit_test(other_forms_stay_on_the_cpu),
    };
    if (on_gpu())
        return cmocka_run_group_tests(gpu_tests, NULL, NULL);
    const struct CMUnitTest tests[] = {
        WITH_REGISTRY(repeated_c_in_any_number_of_tasks),
        WITH_REGISTRY(regular_batches_in_every_form),
        WITH_REGISTRY(batches_of_large_items),
        WITH_REGISTRY(short_batches_of_tiny_items),
        WITH_REGISTRY(tasks_go_by_address_unless_c_is_distinct),
        WITH_REGISTRY(constant_stride_beyond_32_bits),
        WITH_REGISTRY(scaling_needs_no_a_or_b),
        WITH_REGISTRY(threads_share_the_callers_rounding_and_flags),
        WITH_REGISTRY(mixed_stacks_equal_their_loop),
        WITH_REGISTRY(a_stack_on_threads_equals_its_loop),
        WITH_REGISTRY(packed_operands_give_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
