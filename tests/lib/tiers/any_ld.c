/* A shape that comes with many leading dimensions gets one kernel that takes them at run time. */
#include "tests/support/gemm/pinned.h"
#include "tests/support/gemm/typed.h"

enum { OWN_KERNELS = 4, VARIANTS = OWN_KERNELS + 3 };

static int64_t compiled(void) {
    xd_cache_info_t info;
    assert_int_equal(xd_cache_info(&info), XD_OK);
    return info.compiled + info.loaded;
}

static void check_batch_of_one(typed_t *t, const xd_gemm_config_t *config) {
    matrix_t called = matrix_clone(&t->c);
    matrix_copy(&t->c, &t->before);
    assert_int_equal(xd_gemm_strided(t->a.data, 0, t->b.data, 0, t->c.data, 0, 1, config), XD_OK);
    expect_same_bits(&t->c, &called);
    matrix_free(&called);
}

static void check_variants(xd_gemm_desc_t desc) {
    xd_registry_t *registry = xd_registry_create();
    const int64_t before = compiled();
    xd_candidates_t list;
    for (int i = 0; i < VARIANTS; i++) {
        desc.shape.lda += random_between(1, 5);
        desc.shape.ldb += random_between(i == 0, 2);
        desc.shape.ldc += random_between(i == 0, 1100);
        const xd_gemm_config_t *config = dispatch_desc(desc, registry);
        assert_string_equal(xd_gemm_tier(config), "llvm");
        assert_int_equal(xd_gemm_candidates(config, &list), XD_OK);
        if (!strstr(list.candidates[0].plan, "any leading dimensions")) {
            assert_true(i < OWN_KERNELS);
            continue;
        }
        if (desc.shape.datatype <= XD_DATATYPE_F32) /* whose orders only this oracle knows */
            expect_config_right(config);
        typed_t t = typed_create(desc, i % 2 ? AT_END : AT_START);
        typed_call(&t, config);
        expect_typed_right(&t, desc.shape.datatype > XD_DATATYPE_F32 &&
                                   desc.shape.datatype != XD_DATATYPE_BF16);
        assert_true(surroundings_intact(&t.c));
        check_batch_of_one(&t, config);
        typed_free(&t);
    }
    assert_int_equal(compiled() - before, OWN_KERNELS + 1);
    xd_gemm_release_registry(registry);
}

static xd_gemm_desc_t multiplying_desc(xd_data_t type, int m, int n, int k) {
    xd_gemm_desc_t desc = vary_desc(type, m, n, k);
    desc.shape.alpha = desc.shape.alpha == 0 ? 1 : desc.shape.alpha;
    return desc;
}

TEST(small_shapes_of_every_type) {
    static const xd_data_t types[] = {XD_DATATYPE_F64, XD_DATATYPE_F32,  XD_DATATYPE_C64,
                                      XD_DATATYPE_C32, XD_DATATYPE_BF16, XD_DATATYPE_F16,
                                      XD_DATATYPE_I8};
    const bool scalar =
        strcmp(xd_isa(), "scalar") == 0; /* which has no whole kernels for the others */
    for (int i = 0; i < by_effort(7, 28, 280); i++) {
        const int m = random_between(1, 30), n = random_between(1, 30);
        check_variants(
            multiplying_desc(types[i % (scalar ? 2 : COUNT(types))], m, n, random_between(1, 30)));
    }
}

TEST(rows_dot_products_and_chains) {
    static const int sizes[][3] = {{1, 20, 40}, {9, 1, 70}, {5, 6, 200}, {3, 30, 60}, {9, 5, 600}};
    for (int i = 0; i < by_effort(1, 4, 20) * COUNT(sizes); i++) {
        const int *size = sizes[i % COUNT(sizes)];
        check_variants(
            multiplying_desc(i % 2 ? XD_DATATYPE_F64 : XD_DATATYPE_F32, size[0], size[1], size[2]));
    }
    check_variants(
        desc_of(shape_of(XD_DATATYPE_F32, "NN", 3, 19, 130, 0, 1, 1), XD_PLACEMENT_HOST));
    check_variants(
        desc_of(shape_of(XD_DATATYPE_F64, "NT", 1, 330, 52, 0, 1, 1), XD_PLACEMENT_HOST));
}

/* A stack passes a kernel of fixed leading dimensions no sizes, but must pass them to this one. */
TEST(a_stack_can_use_the_shared_kernel) {
    for (int pad = 1; pad <= OWN_KERNELS; pad++)
        dispatch(shape_of(XD_DATATYPE_F64, "NN", 6, 5, 4, pad, 1, 1), *state);
    problem_t p = problem_create(plain_shape(6, 5, 4), AT_END);
    const xd_gemm_desc_t desc = desc_of(plain_shape(9, 9, 9), XD_PLACEMENT_HOST);
    const xd_gemm_item_t items[] = {{6, 5, 4, 0, 0, 0}, {0, 0, 0, 0, 0, 0}};
    assert_int_equal(
        xd_gemm_stack(p.a.data, p.b.data, p.c.data, items, COUNT(items), &desc, *state), XD_OK);
    expect_right(&p);
    problem_free(&p);
}

int main(void) {
    require_pins();
    const struct CMUnitTest tests[] = {cmocka_unit_test(small_shapes_of_every_type),
                                       cmocka_unit_test(rows_dot_products_and_chains),
                                       WITH_REGISTRY(a_stack_can_use_the_shared_kernel)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
