/* Operands that stay on the device, and sizes beyond a device's limits, on the pinned GPU tier. */
#include "tests/support/gemm/mirror.h"
#include "tests/support/gemm/pinned.h"

static xd_placement_t device;

static const xd_gemm_config_t *placed(xd_gemm_shape_t shape) {
    const xd_gemm_config_t *config = dispatch_desc(desc_of(shape, device), NULL);
    assert_string_equal(xd_gemm_tier(config), pinned_tier());
    return config;
}

/* Most tests share this shape, since each new one costs a build. */
static xd_gemm_shape_t common_shape(void) {
    return shape_of(XD_DATATYPE_F64, "NT", 16, 16, 8, 0, 0.7, 1.5);
}

TEST(any_shape_at_any_alignment) {
    for (int i = 0; i < by_effort(1, 3, 24); i++) {
        problem_t p =
            problem_create(i == 1 ? vary_shape(7, 3, 0) : random_shape(i % 2 ? 40 : 150), AT_END);
        for (int skew = 0; skew <= 1; skew++) {
            problem_call_on(&p, placed(p.shape), device, skew);
            assert_string_equal(xd_last_tier(), pinned_tier());
            expect_right(&p);
        }
        problem_free(&p);
    }
    OK(xd_gemm_call(placed(plain_shape(0, 5, 5)), NULL, NULL, NULL));
}

enum { ITEMS = 90, TARGETS = 7 };
typedef enum { LOOP, POINTERS, INDICES, TASKS, FORMS } form_t;

/* A and B lie in one buffer with C, which repeats. */
static void run_form(form_t form, char *base, int index[3][ITEMS]) {
    const xd_gemm_config_t *config = placed(common_shape());
    void *at[3][ITEMS];
    for (int i = 0; i < 3 * ITEMS; i++)
        at[i % 3][i / 3] = base + (size_t)index[i % 3][i / 3] * size_of(config->shape.datatype);
    for (int i = 0; form == LOOP && i < ITEMS; i++)
        OK(xd_gemm_call(config, at[0][i], at[1][i], at[2][i]));
    if (form == POINTERS)
        OK(xd_gemm_batch((const void **)at[0], (const void **)at[1], at[2], ITEMS, config));
    if (form == INDICES)
        OK(xd_gemm_index(base, index[0], base, index[1], base, index[2], sizeof(int), 0, ITEMS,
                         config));
    for (int tid = 0; form == TASKS && tid < 3; tid++)
        OK(xd_gemm_batch_task((const void **)at[0], (const void **)at[1], at[2], ITEMS, config, tid,
                              3));
}

TEST(a_batch_with_repeated_c_equals_its_loop) {
    matrix_t records = matrix_create(subject().type, 512, TARGETS, 512, AT_END),
             looped = matrix_clone(&records);
    int index[3][ITEMS];
    for (int i = 0; i < 3 * ITEMS; i++)
        index[i % 3][i / 3] = 512 * random_between(0, TARGETS - 1) + i % 3 * 128;
    for (form_t form = LOOP; form < FORMS; form++) {
        matrix_t result = matrix_clone(&records);
        const mirror_t all = mirror(&records, device, 0);
        run_form(form, all.data, index);
        unmirror(all, form == LOOP ? &looped : &result);
        if (form != LOOP)
            expect_like_loop(&result, &looped, ITEMS);
        matrix_free(&result);
    }
    assert_true(memcmp(looped.data, records.data, extent_of(&records)) != 0);
    matrix_free(&records);
    matrix_free(&looped);
}

/* The items run backwards, and outnumber a grid's limit of 65,535. In f64, C is larger than the
 * least buffer range that Vulkan guarantees. */
TEST(seventy_thousand_items) {
    const int count = by_effort(700, 70000, 70000), last = count - 1;
    problem_t pool = pool_create(common_shape(), count);
    const mirror_t a = mirror(&pool.a, device, 0), b = mirror(&pool.b, device, 0),
                   c = mirror(&pool.c, device, 0);
    const size_t back = (size_t)last * 128 * size_of(pool.a.type);
    OK(xd_gemm_strided(a.data + back, -128, b.data + back, -128, c.data + 2 * back, -256, count,
                       placed(pool.shape)));
    unmirror(a, &pool.a);
    unmirror(b, &pool.b);
    unmirror(c, &pool.c);
    for (int i = last; i >= 0; i -= i > last - 3 ? 1 : 61) {
        const problem_t item = pool_item(&pool, i);
        expect_right(&item);
    }
    problem_free(&pool);
}

/* Mesa 22.3 would silently cut the loops of these short. Small integers keep every sum exact. */
TEST(long_sums_and_long_runs) {
    const int depth = by_effort(20000, 150000, 150000), run = by_effort(300, 5000, 70000);
    problem_t deep = problem_create(shape_of(XD_DATATYPE_F64, "NN", 2, 2, depth, 0, 1, 2), AT_END);
    problem_t one = problem_create(shape_of(XD_DATATYPE_F64, "NN", 2, 2, 3, 0, 1, 1), AT_END);
    matrix_t *const ones[] = {&deep.a, &deep.b, &deep.before, &one.a, &one.b, &one.c};
    for (int i = 0; i < COUNT(ones); i++)
        matrix_fill(ones[i], 1);
    problem_call(&deep, dispatch_pinned(deep.shape, NULL));
    assert_true(matrix_get(&deep.c, 1, 1) == depth + 2);
    OK(xd_gemm_strided(one.a.data, 0, one.b.data, 0, one.c.data, 0, run,
                       dispatch_pinned(one.shape, NULL)));
    assert_true(matrix_get(&one.c, 1, 1) == 3 * run + 1);
    problem_free(&deep);
    problem_free(&one);
}

/* Each operand spans 200 MB, and Vulkan guarantees a buffer range of only 128 MB. In each column,
 * C's rows touch those of A above and of B below, which is no overlap. */
TEST(columns_beyond_a_bindings_range) {
    xd_gemm_shape_t s = shape_of(XD_DATATYPE_F64, "NN", 5, 3, 3, 0, 1, 2);
    const size_t pitch = 100 << 20, size = size_of(s.datatype);
    s.lda = s.ldb = s.ldc = (int)(pitch / size);
    problem_t p = problem_create(s, AT_END);
    char *all = xd_device_alloc(device, 2 * pitch + 13 * size);
    char *const at[] = {all, all + 10 * size, all + 5 * size};
    matrix_t *const operands[] = {&p.a, &p.b, &p.c};
    for (size_t i = 0; i < 9; i++)
        OK(xd_device_write(at[i / 3] + i % 3 * pitch, matrix_at(operands[i / 3], 0, (int)i % 3),
                           (size_t)operands[i / 3]->rows * size));
    OK(xd_gemm_call(placed(s), at[0], at[1], at[2]));
    for (size_t j = 0; j < 3; j++)
        OK(xd_device_read(matrix_at(&p.c, 0, (int)j), at[2] + j * pitch, 5 * size));
    expect_right(&p);
    OK(xd_device_free(all));
    problem_free(&p);
}

static void multiply_often(int number, void *unused) {
    (void)unused;
    for (int i = 0; i < 6; i++) {
        problem_t p = problem_create(common_shape(), AT_END);
        matrix_set(&p.a, 0, 0, number + 1);
        if ((i + number) % 2)
            problem_call_on(&p, placed(p.shape), device, 0);
        else
            problem_call(&p, dispatch_pinned(p.shape, NULL));
        expect_right(&p);
        problem_free(&p);
    }
}

TEST(more_callers_than_leases) {
    run_threads(multiply_often, NULL, 9);
}

TEST(bad_operands_are_refused) {
    const xd_gemm_config_t *config = placed(common_shape());
    const size_t size = size_of(config->shape.datatype), bytes = 1024 * size;
    static char host[8192], after[8192];
    memset(host, 0x3f, bytes);
    char *x = xd_device_alloc(device, bytes), *c = x + 512 * size;
    OK(xd_device_write(x, host, bytes));
    expect_error(xd_gemm_call(config, host, x, c), XD_ERROR_PLACEMENT, "a of item 0");
    expect_error(xd_gemm_call(config, x, x + 1, c), XD_ERROR_ARGUMENT, "not aligned");
    expect_error(xd_gemm_call(config, x, NULL, c), XD_ERROR_ARGUMENT, "b is NULL");
    expect_error(xd_gemm_call(config, x, x, x + 769 * size), XD_ERROR_ARGUMENT, "past the end");
    expect_error(xd_gemm_call(config, x, x + 385 * size, c), XD_ERROR_ARGUMENT,
                 "b of item 0 overlaps c");
    expect_error(xd_gemm_strided(x, 200, x, 0, c, 0, 3, config), XD_ERROR_ARGUMENT,
                 "a of item 2 overlaps c");
    expect_error(xd_gemm_strided(x, 0, x, 0, c, 256, 3, config), XD_ERROR_ARGUMENT, "c of item 2");
    expect_error(xd_gemm_batch((const void *[]){x, x}, (const void *[]){x, host}, (void *[]){c, c},
                               2, config),
                 XD_ERROR_PLACEMENT, "b of item 1");
    assert_null(xd_gemm_pack_a(config, x));
    if (subject().device == XD_PLACEMENT_VULKAN) {
        assert_null(xd_gemm_bind_a(config, x));
        expect_text(xd_last_error(), "bound operands run only on the host and on CUDA");
    }
    OK(xd_device_read(after, x, bytes));
    assert_memory_equal(after, host, bytes);
    OK(xd_device_free(x));
}

/* A real driver puts such buffers end to end. */
TEST(an_operand_may_not_run_into_the_next_buffer) {
    char *buffers[8], host[513] = {0};
    for (int i = 0; i < COUNT(buffers); i++)
        buffers[i] = xd_device_alloc(device, sizeof host - 1);
    for (int i = 0; i < COUNT(buffers); i++) {
        expect_error(xd_device_write(buffers[i], host, sizeof host), XD_ERROR_ARGUMENT,
                     "past the end");
        OK(xd_device_free(buffers[i]));
    }
}

int main(void) {
    require_pins();
    device = subject().device;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_shape_at_any_alignment),
        cmocka_unit_test(a_batch_with_repeated_c_equals_its_loop),
        cmocka_unit_test(seventy_thousand_items),
        cmocka_unit_test(long_sums_and_long_runs),
        cmocka_unit_test(columns_beyond_a_bindings_range),
        cmocka_unit_test(more_callers_than_leases),
        cmocka_unit_test(an_operand_may_not_run_into_the_next_buffer),
        cmocka_unit_test(bad_operands_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
