/* What xd allocates, and what it does when it cannot. This program replaces glibc's allocator with
 * one that counts, and can fail, the calls of the thread that asks it to. */
#include "tests/support/gemm/syrk.h"
#include "tests/support/gemm/typed.h"

#include <errno.h>
#include <malloc.h>
#include <xd/unstable/blas.h>

void *real_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

static _Thread_local long calls, fail_from = -1;
static _Thread_local size_t largest;

static void *allocate(size_t alignment, size_t size) {
    largest = size > largest ? size : largest;
    return calls++ >= fail_from && fail_from >= 0 ? NULL : real_memalign(alignment, size);
}

void *malloc(size_t size) {
    return allocate(16, size);
}

void *calloc(size_t nmemb, size_t size) {
    void *memory = allocate(16, nmemb * size);
    return memory ? memset(memory, 0, nmemb * size) : NULL;
}

int posix_memalign(void **memptr, size_t alignment, size_t size) {
    *memptr = allocate(alignment, size);
    return *memptr ? 0 : ENOMEM;
}

TEST(hits_and_small_calls_allocate_nothing) {
    for (int i = 0; i < 40; i++) {
        problem_t p = problem_create(random_shape(60), AT_END);
        xd_gemm_config_t *config = dispatch(p.shape, NULL);
        if (i % 2)
            xd_gemm_promote(config);
        calls = 0;
        assert_ptr_equal(dispatch(p.shape, NULL), config);
        const xd_gemm_shape_t s = p.shape;
        const float floats[] = {(float)s.alpha, (float)s.beta};
        const bool wide = s.datatype == XD_DATATYPE_F64;
        const void *alpha = wide ? (const void *)&s.alpha : floats,
                   *beta = wide ? (const void *)&s.beta : floats + 1;
        xd_gemm_config_t copy;
        assert_ptr_equal(xd_gemm_dispatch(s.datatype, s.transa, s.transb, s.m, s.n, s.k, s.lda,
                                          s.ldb, s.ldc, alpha, beta, NULL),
                         config);
        assert_true(xd_gemm_dispatch_cpy(&copy, s.datatype, s.transa, s.transb, s.m, s.n, s.k,
                                         s.lda, s.ldb, s.ldc, alpha, beta, NULL));
        problem_call(&p, config);
        problem_one_shot(&p);
        xd_gemm_strided(p.a.data, 0, p.b.data, 0, p.c.data, 0, 1, config); /* the seventh use */
        assert_int_equal(calls, 0);
        problem_free(&p);
    }
}

TEST(settled_calls_of_bound_operands_and_plans_allocate_nothing) {
    problem_t p = problem_create(plain_shape(9, 8, 7), AT_END);
    matrix_fill(&p.a, 0);
    matrix_set(&p.a, 3, 2, 5);
    const xd_gemm_config_t *config = dispatch(p.shape, NULL);
    xd_gemm_packed_t *bound = xd_gemm_bind_a(config, p.a.data);
    const int first[] = {0};
    xd_gemm_plan_t *plan = xd_gemm_plan_index(first, first, first, 0, 0, 20, config);
    for (int turn = 0; turn < 3; turn++) {
        assert_int_equal(xd_gemm_promote(config) | xd_gemm_promote_packed(bound), XD_OK);
        xd_registry_wait(NULL);
        calls = 0;
        assert_int_equal(xd_gemm_call_packed(bound, p.b.data, p.c.data), XD_OK);
        assert_int_equal(xd_gemm_strided_packed(bound, p.b.data, 0, p.c.data, 0, 20), XD_OK);
        assert_int_equal(xd_gemm_plan_run(plan, p.a.data, p.b.data, p.c.data), XD_OK);
    }
    assert_int_equal(calls, 0);
    xd_gemm_plan_release(plan);
    xd_gemm_release_packed(bound);
    problem_free(&p);
}

TEST(a_cold_one_shot_call_allocates_nothing) {
    problem_t p = problem_create(plain_shape(61, 3, 2), AT_END);
    calls = 0;
    problem_one_shot(&p);
    assert_int_equal(calls, 0);
    problem_free(&p);
}

TEST(packing_buffers_are_bounded) {
    static const int sizes[][3] = {
        {20000, 300, 300}, {300, 20000, 300}, {300, 300, 20000}, {90000, 1100, 2}};
    largest = 0;
    for (int i = 0; i < COUNT(sizes); i++) {
        const int m = sizes[i][0], n = sizes[i][1], k = sizes[i][2];
        matrix_t in = matrix_create(XD_DATATYPE_F32, m > n ? m : n, k, m > n ? m : n, AT_END);
        matrix_t out = matrix_create(XD_DATATYPE_F32, 1, n + 1, m, AT_START);
        assert_int_equal(xd_sgemm('T', 'T', m, n, k, 1, in.data, k, in.data, n, 0, out.data, m),
                         XD_OK);
        matrix_free(&in);
        matrix_free(&out);
    }
    assert_in_range(largest, 1 << 20, 8 << 20);
}

static void multiply_without_memory(int number, void *context) {
    (void)number;
    problem_t *p = context;
    const xd_gemm_config_t *config = dispatch(p->shape, NULL);
    xd_gemm_promote(config);
    calls = fail_from = 0;
    problem_call(p, config);
    fail_from = -1;
    assert_true(calls > 0);
    expect_right(p);
}

TEST(a_large_call_needs_no_buffer) {
    static const char *const transposes[] = {"NN", "TT"};
    for (int i = 0; i < 2; i++) {
        problem_t p =
            problem_create(shape_of(XD_DATATYPE_F64, transposes[i], 600, 50, 530, 1, 2, 3), AT_END);
        run_threads(multiply_without_memory, &p, 1); /* a new thread has no buffer yet */
        problem_free(&p);
    }
}

/* Each allocation of the binding fails in turn. The copies of its operands would not fit the stack.
 */
static void bind_without_memory(int number, void *context) {
    (void)number;
    problem_t *p = context;
    const xd_gemm_config_t *config = dispatch(p->shape, NULL);
    xd_gemm_packed_t *packed = NULL;
    for (long failing = 0; !packed; failing++) {
        calls = 0;
        fail_from = failing;
        packed = xd_gemm_bind_a(config, p->a.data);
        fail_from = -1;
        if (!packed)
            expect_text(xd_last_error(), "out of memory");
    }
    calls = fail_from = 0;
    const xd_status_t status = xd_gemm_call_packed(packed, p->b.data, p->c.data);
    fail_from = -1;
    assert_true(status == XD_OK && calls > 0 && xd_gemm_skips_zeros(packed));
    expect_right(p);
    xd_gemm_release_packed(packed);
}

TEST(a_bound_operand_needs_no_buffer) {
    problem_t p = problem_create(plain_shape(200, 20, 200), AT_END);
    matrix_fill(&p.a, 0);
    for (int i = 0; i < 200; i++)
        matrix_set(&p.a, i, i * 7 % 200, 1 + i);
    run_threads(bind_without_memory, &p, 1);
    problem_free(&p);
}

static void lower_without_memory(int number, void *context) {
    (void)number;
    typed_t *t = context;
    const xd_gemm_config_t *config = dispatch_desc(t->desc, NULL);
    calls = fail_from = 0;
    typed_call(t, config);
    fail_from = -1;
    assert_true(calls > 0);
    matrix_t starved = matrix_clone(&t->c);
    typed_call(t, config);
    expect_same_bits(&t->c, &starved);
    matrix_free(&starved);
}

TEST(no_type_needs_a_buffer) {
    for (xd_data_t type = XD_DATATYPE_C64; type <= XD_DATATYPE_I8; type++) {
        xd_gemm_desc_t desc = typed_desc(type, type % 2 ? "NT" : "CN", 37, 70, 1100, 1);
        desc.shape.beta = 2;
        desc.alpha_imaginary = parts_of(type) - 1;
        desc.output = type == XD_DATATYPE_I8 ? XD_OUTPUT_SUMS : narrow_output(type);
        typed_t t = typed_create(desc, AT_END);
        run_on_small_stack(lower_without_memory, &t);
        typed_free(&t);
    }
}

static void syrk_on_new_thread(int number, void *starved) {
    (void)number;
    syrk_problem_t u = syrk_problem_create(plain_shape(200, 200, 300), 2, 'U', AT_END);
    const xd_gemm_config_t *config = syrk_problem_dispatch(&u, NULL);
    xd_gemm_promote(config);
    largest = 0;
    fail_from = starved ? 0 : -1;
    syrk_problem_call(&u, config, 0);
    fail_from = -1;
    assert_true(largest > 500000);
    expect_syrk_right(&u);
    syrk_problem_free(&u);
}

static size_t heap_in_use(void) {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

TEST(a_syrks_scratch_is_optional_and_ends_with_its_thread) {
    run_threads(syrk_on_new_thread, &(bool){true}, 1);
    const size_t before = heap_in_use();
    run_threads(syrk_on_new_thread, NULL, 8);
    assert_true(heap_in_use() < before + 500000);
}

/* Its transposed operands are too large for the stack. */
static void shallow_update_on_new_thread(int number, void *starved) {
    (void)number;
    syrk_problem_t u =
        syrk_problem_create(shape_of(XD_DATATYPE_F64, "TN", 250, 250, 7, 1, 1, 1), 2, 'L', AT_END);
    const double one = 1;
    matrix_copy(&u.p.c, &u.p.before);
    assert_int_equal(xd_set_num_threads(1), XD_OK);
    calls = 0;
    fail_from = starved ? 0 : -1;
    const xd_status_t status =
        xd_syrk_full(&u.p.shape, 2, 'L', &one, u.p.a.data, u.p.b.data, &one, u.p.c.data);
    fail_from = -1;
    assert_int_equal(xd_set_num_threads(0), XD_OK);
    assert_true(status == XD_OK && calls > 0);
    expect_syrk_right(&u);
    syrk_problem_free(&u);
}

TEST(a_shallow_updates_copies_are_optional) {
    run_threads(shallow_update_on_new_thread, &(bool){true}, 1);
    run_threads(shallow_update_on_new_thread, NULL, 1);
}

static void transform_many_sizes(int number, void *unused) {
    (void)number, (void)unused;
    static float x[2 << 17] = {5};
    assert_int_equal(xd_fft_f32(1, x, x), XD_OK);
    fail_from = 0;
    expect_error(xd_fft_f32(77, x, x), XD_ERROR_MEMORY, "the plan");
    fail_from = -1;
    assert_true(x[0] == 5 && x[2] == 0);
    const size_t before = heap_in_use();
    for (int i = 0; i < 16; i++)
        assert_int_equal(xd_fft_f32(100001 + i, x, x), XD_OK);
    assert_true(heap_in_use() < before + (65 << 20));
    calls = 0;
    assert_int_equal(xd_fft_f32(100015, x, x), XD_OK);
    assert_int_equal(calls, 0);
}

TEST(plans_are_kept_within_bounds_and_end_with_their_thread) {
    const size_t before = heap_in_use();
    run_threads(transform_many_sizes, NULL, 1);
    assert_true(heap_in_use() < before + 500000);
}

static void find_distances_without_memory(int number, void *unused) {
    (void)number, (void)unused;
    double d[2];
    fail_from = 0;
    assert_int_equal(xd_pairwise_sq_dist_f64(1, 2, 2, (double[]){1, 1}, (double[]){4, 5, 1, 1}, d),
                     XD_OK);
    fail_from = -1;
    assert_true(d[0] == 25 && d[1] == 0);
}

TEST(distances_need_no_buffer) {
    run_threads(find_distances_without_memory, NULL, 1);
}

/* Returns whether the allocation that was to fail was reached. */
static bool work_with_failures(problem_t *p, long first_to_fail) {
    calls = 0;
    fail_from = first_to_fail;
    xd_registry_t *registry = xd_registry_create();
    const xd_gemm_desc_t desc = {sizeof desc, .shape = p->shape};
    xd_gemm_config_t *config = registry ? xd_gemm_dispatch_desc(&desc, registry) : NULL, copy;
    xd_gemm_packed_t *packed = config ? xd_gemm_pack_a(config, p->a.data) : NULL;
    if (!packed)
        expect_text(xd_last_error(), "out of memory");
    if (registry) {
        assert_true(xd_gemm_dispatch_desc_cpy(&copy, &desc, registry));
        assert_int_equal(xd_gemm_promote(&copy), XD_OK);
        problem_call(p, &copy);
        expect_right(p);
    }
    xd_gemm_release_packed(packed);
    fail_from = -1;
    const bool reached = calls > first_to_fail;
    xd_gemm_release_registry(registry);
    return reached;
}

TEST(memory_may_run_out_for_good) {
    problem_t p = problem_create(shape_of(XD_DATATYPE_F64, "TN", 9, 8, 7, 1, 1, 1), AT_END);
    long failures = 0;
    while (work_with_failures(&p, failures))
        failures++;
    assert_true(failures >= 6);
    problem_free(&p);
}

int main(void) {
    setenv("XD_NUM_THREADS", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hits_and_small_calls_allocate_nothing),
        cmocka_unit_test(settled_calls_of_bound_operands_and_plans_allocate_nothing),
        cmocka_unit_test(a_cold_one_shot_call_allocates_nothing),
        cmocka_unit_test(packing_buffers_are_bounded),
        cmocka_unit_test(a_large_call_needs_no_buffer),
        cmocka_unit_test(a_bound_operand_needs_no_buffer),
        cmocka_unit_test(no_type_needs_a_buffer),
        cmocka_unit_test(a_shallow_updates_copies_are_optional),
        cmocka_unit_test(a_syrks_scratch_is_optional_and_ends_with_its_thread),
        cmocka_unit_test(plans_are_kept_within_bounds_and_end_with_their_thread),
        cmocka_unit_test(distances_need_no_buffer),
        cmocka_unit_test(memory_may_run_out_for_good),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
