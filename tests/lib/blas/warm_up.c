/* How the drop-in's calls warm up, the table in front of its hot ones, and the summary that shows
 * them. Each test runs in a child, which has its own settings. */
#include "tests/support/gemm/problem.h"

#include <xd/unstable/blas.h>

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const void *, const int *, const void *, const int *, const double *, void *,
            const int *);
void dsyrk_(const char *, const char *, const int *, const int *, const double *, const void *,
            const int *, const double *, void *, const int *);
void cblas_dgemm_batch_strided(int, int, int, int, int, int, double, const void *, int, int,
                               const void *, int, int, double, void *, int, int, int);
void xerbla_(const char *, const int *, size_t);

static int rejected;
static double x[3][200 * 200];

__attribute__((visibility("default"))) void xerbla_(const char *name, const int *place,
                                                    size_t length) {
    (void)name, (void)length;
    rejected = *place;
}

static void call(problem_t *p) {
    const xd_gemm_shape_t *s = &p->shape;
    matrix_copy(&p->c, &p->before);
    dgemm_(&s->transa, &s->transb, &s->m, &s->n, &s->k, &s->alpha, p->a.data, &s->lda, p->b.data,
           &s->ldb, &s->beta, p->c.data, &s->ldc);
}

static bool is_in_table(const xd_gemm_shape_t *s) {
    uint64_t scalars[2];
    memcpy(scalars, (double[]){s->alpha, s->beta}, sizeof scalars);
    return xd_blas_find((xd_blas_sizes_t){xd_blas_pair(s->m, s->n), xd_blas_pair(s->k, s->lda),
                                          xd_blas_pair(s->ldb, s->ldc)},
                        xd_blas_form(s->datatype, s->transa, s->transb), scalars[0],
                        scalars[1]) != NULL;
}

/* Each shape differs from the first in one argument. */
static void call_hot_neighbours(void) {
    const xd_gemm_shape_t first = shape_of(XD_DATATYPE_F64, "NN", 5, 5, 5, 2, 3, 1);
    xd_gemm_shape_t shapes[11];
    for (int i = 0; i < COUNT(shapes); i++)
        shapes[i] = first;
    shapes[1].transa = shapes[2].transb = 'T';
    shapes[3].m = shapes[4].n = shapes[5].k = shapes[6].lda = shapes[7].ldb = shapes[8].ldc = 6;
    shapes[9].beta = 0;
    shapes[10].alpha = 4;
    for (int i = 0; i < COUNT(shapes); i++) {
        problem_t p = problem_create(shapes[i], AT_END);
        assert_false(is_in_table(&p.shape));
        for (int turn = 0; turn < 12; turn++) {
            call(&p);
            expect_right(&p);
        }
        assert_string_equal(xd_last_tier(), "llvm");
        assert_true(is_in_table(&p.shape) || i > 0);
        problem_free(&p);
    }
    assert_false(is_in_table(&shapes[10])); /* its slot has come with another alpha */
    const xd_gemm_shape_t *s = &first;
    dgemm_("n", "x", &s->m, &s->n, &s->k, &s->alpha, x[0], &s->lda, x[1], &s->ldb, &s->beta, x[2],
           &s->ldc);
    assert_int_equal(rejected, 2);
}

TEST(a_hot_call_finds_only_its_own_kernel) {
    NEED_LLVM();
    in_child(call_hot_neighbours, "XD_GEMM_JIT_ASYNC=0", NULL);
}

static void call_unpromoted_shape(void) {
    problem_t p = problem_create(shape_of(XD_DATATYPE_F64, "NT", 1, 5, 3, 2, 3, 1), AT_END);
    for (int turn = 0; turn < 12; turn++)
        call(&p);
    assert_false(is_in_table(&p.shape));
    for (int turn = 0; turn < 40000; turn++)
        call(&p);
    expect_right(&p);
    assert_true(is_in_table(&p.shape));
    assert_string_equal(xd_last_tier(), "generic");
    xd_registry_wait(NULL);
    call(&p);
    expect_right(&p);
    assert_string_equal(xd_last_tier(), "llvm");
    problem_free(&p);
}

/* As one of many ranks the child has no spare core, and so compiles only when it waits. */
TEST(a_frequent_call_enters_the_table_and_is_promoted_there) {
    NEED_LLVM();
    in_child(call_unpromoted_shape, "OMPI_COMM_WORLD_LOCAL_SIZE=4096", "XD_CACHE=0", NULL);
}

static int repeats;

static void update_batch_and_stack(void) {
    const double one = 1;
    const xd_gemm_desc_t desc = desc_of(plain_shape(1, 1, 1), XD_PLACEMENT_HOST);
    for (int i = 0; i < 20 * repeats; i++) {
        const int n = 3 + i % 20, k = 70; /* a tiny update would have no tile */
        dsyrk_("L", "N", &n, &k, &one, x[0], &n, &one, x[2], &n);
        cblas_dgemm_batch_strided(102, 111, 111, n, 2, 2, 1, x[0], n, 0, x[1], 2, 0, 1, x[2], n,
                                  100, 2);
        assert_int_equal(
            xd_gemm_stack(x[0], x[1], x[2], &(xd_gemm_item_t){n, 4, 4, 0, 0, 0}, 1, &desc, NULL),
            XD_OK);
    }
    exit(0);
}

static double value_of(const char *text, const char *key) {
    expect_text(text, key);
    const char *at = strstr(text, key);
    return at ? strtod(at + strlen(key), NULL) : 0;
}

TEST(updates_batches_and_stacks_take_no_slot_until_they_are_hot) {
    NEED_TRACE();
    repeats = 3;
    assert_true(value_of(in_child(update_batch_and_stack, "XD_GEMM_PRINT=0", NULL), " slots=") ==
                0);
    repeats = 4; /* each batch has two items */
    assert_true(value_of(in_child(update_batch_and_stack, "XD_GEMM_PRINT=0", NULL), " slots=") ==
                20);
    repeats = 8;
    assert_true(value_of(in_child(update_batch_and_stack, "XD_GEMM_PRINT=0", NULL), " slots=") >=
                60);
}

static void multiply(int n, int calls) {
    const double one = 1;
    while (calls-- > 0)
        dgemm_("N", "N", &n, &n, &n, &one, x[0], &n, x[1], &n, &one, x[2], &n);
}

static void multiply_many_shapes(void) {
    multiply(60, 8);
    xd_registry_wait(NULL);
    multiply(60, 3000);
    for (int n = 1; n <= 24; n++)
        multiply(n, 20);
    exit(0);
}

TEST(the_summary_ranks_by_time_and_says_what_it_leaves_out) {
    NEED_TRACE();
    const char *summary = in_child(multiply_many_shapes, "XD_GEMM_PRINT=0", NULL);
    assert_int_equal(count_lines_with(summary, "event=shape"), 20);
    assert_true(value_of(summary, " left_out=") == 5 &&
                value_of(summary, "event=left_out shapes=") == 5);
    const char *line = strstr(summary, "event=shape");
    assert_true(value_of(line, "mnk=") == 60 && value_of(line, "calls=") == 3001);
    assert_true(value_of(line, "share=") > 50 && value_of(line, "gflops=") > 0);
    assert_true(!XD_LLVM || (value_of(line, "compile_ms=") > 0 && value_of(line, "saved_ms=") > 0));
    for (const char *next; line && (next = strstr(line + 1, "event=shape")); line = next)
        assert_true(value_of(line, "time_ms=") >= value_of(next, "time_ms="));
    summary = in_child(multiply_many_shapes, "XD_GEMM_PRINT=0", "XD_GEMM_PRINT_SHAPES=0", NULL);
    assert_true(count_lines_with(summary, "event=shape") == 25 &&
                !strstr(summary, "event=left_out"));
    summary = in_child(multiply_many_shapes, "XD_GEMM_PRINT=0", "XD_GEMM_PRINT_SHAPES=3", NULL);
    assert_int_equal(count_lines_with(summary, "event=shape"), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hot_call_finds_only_its_own_kernel),
        cmocka_unit_test(a_frequent_call_enters_the_table_and_is_promoted_there),
        cmocka_unit_test(updates_batches_and_stacks_take_no_slot_until_they_are_hot),
        cmocka_unit_test(the_summary_ranks_by_time_and_says_what_it_leaves_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
