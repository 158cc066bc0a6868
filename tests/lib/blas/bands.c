/* The drop-in runs some SYRKs and SYR2Ks in bands or at once, and not in tiles. They have the bits
 * of a config's tiles, also where subnormal numbers are flushed. */
#include "tests/support/gemm/mirror.h"
#include "tests/support/gemm/typed.h"
#include "tests/support/modes.h"

#include <float.h>
#include <math.h>
#include <xd/unstable/blas.h>

static void run_in_bands(typed_t *t, int terms, char uplo) {
    const xd_gemm_desc_t *d = &t->desc;
    const double wide[2][2] = {{d->shape.alpha, d->alpha_imaginary},
                               {d->shape.beta, d->beta_imaginary}};
    const float narrow[2][2] = {{(float)wide[0][0], (float)wide[0][1]},
                                {(float)wide[1][0], (float)wide[1][1]}};
    const bool f64 = lane_of(d->shape.datatype) == XD_DATATYPE_F64;
    xd_gemm_shape_t shape = d->shape;
    shape.ldb = terms == 2 ? shape.ldb : shape.lda;
    matrix_copy(&t->c, &t->before);
    OK(xd_syrk_full(&shape, terms, uplo, f64 ? (const void *)wide[0] : narrow[0], t->a.data,
                    terms == 2 ? t->b.data : t->a.data, f64 ? (const void *)wide[1] : narrow[1],
                    t->c.data));
}

static void run_in_tiles(typed_t *t, int terms, char uplo) {
    const xd_gemm_desc_t *d = &t->desc, plain = {sizeof plain, .shape = d->shape};
    const double alpha[] = {d->shape.alpha, d->alpha_imaginary},
                 beta[] = {d->shape.beta, d->beta_imaginary};
    xd_registry_t *registry = xd_registry_create();
    const xd_gemm_config_t *config =
        (terms == 1 ? xd_syrk_dispatch_desc : xd_syr2k_dispatch_desc)(&plain, registry);
    matrix_copy(&t->c, &t->before);
    OK(terms == 1 ? xd_syrk_complex(config, uplo, alpha, beta, t->a.data, t->c.data)
                  : xd_syr2k_complex(config, uplo, alpha, beta, t->a.data, t->b.data, t->c.data));
    xd_gemm_release_registry(registry);
}

static typed_t draw_update(xd_data_t type, int n, int k) {
    const xd_gemm_desc_t scalars = vary_desc(type, n, n, k);
    xd_gemm_desc_t desc =
        typed_desc(type, random_between(0, 1) ? "NT" : "TN", n, n, k, random_between(0, 2));
    desc.shape.alpha = scalars.shape.alpha;
    desc.shape.beta = scalars.shape.beta;
    desc.alpha_imaginary = scalars.alpha_imaginary;
    desc.beta_imaginary = scalars.beta_imaginary;
    return typed_create(desc, AT_END);
}

/* Makes some of the sums subnormal. */
static void shrink(matrix_t *x) {
    const double factor = sqrt(x->type == XD_DATATYPE_F64 ? DBL_MIN : FLT_MIN);
    for (int j = 0; j < x->cols; j++)
        for (int i = 0; i < x->rows; i++)
            matrix_set(x, i, j, matrix_get(x, i, j) * factor);
}

static void compare_with_tiles(void) {
    static const struct {
        int least_n, most_n, least_k, most_k;
    } kinds[] = {{1, 7, 1, 70},       {3, 17, 1, 4},        {1, 5, 5, 26},     {3, 40, 1, 8},
                 {24, 96, 1, 5},      {125, 300, 1, 9},     {97, 130, 1, 26},  {24, 130, 9, 128},
                 {97, 120, 250, 300}, {64, 70, 1030, 1100}, {1000, 1100, 1, 3}};
    for (int i = 0; i < 8 * by_effort(7, 3 * COUNT(kinds), 100); i++) {
        const xd_data_t type = (xd_data_t)(i % 4);
        const int terms = 1 + i / 4 % 2, kind = i / 8 % COUNT(kinds);
        const int flushing = random_between(0, FLUSH_MODES - 1);
        const char uplo = "LU"[random_between(0, 1)];
        typed_t t = draw_update(type, random_between(kinds[kind].least_n, kinds[kind].most_n),
                                random_between(kinds[kind].least_k, kinds[kind].most_k));
        if (flushing) {
            shrink(&t.a);
            shrink(&t.b);
        }
        set_flushing(flushing);
        run_in_tiles(&t, terms, uplo);
        matrix_t expected = matrix_clone(&t.c);
        run_in_bands(&t, terms, uplo);
        set_flushing(0);
        expect_same_bits(&t.c, &expected);
        assert_true(surroundings_intact(&t.c));
        matrix_free(&expected);
        typed_free(&t);
    }
}

TEST(bands_have_the_bits_of_tiles) {
    in_child(compare_with_tiles, "XD_NUM_THREADS=1", "XD_GEMM_JIT_MAX=0", NULL);
    in_child(compare_with_tiles, "XD_NUM_THREADS=3", "XD_GEMM_JIT_MAX=0", NULL);
}

static bool eager;

static void compile_only_tiles(void) {
    static const struct {
        xd_data_t type;
        int n, k;
        const char *tier;
    } updates[] = {{XD_DATATYPE_F64, 100, 40, "generic"}, {XD_DATATYPE_F64, 6, 64, "generic"},
                   {XD_DATATYPE_C64, 10, 4, "generic"},   {XD_DATATYPE_C64, 10, 9, "llvm"},
                   {XD_DATATYPE_F32, 48, 4, "generic"},   {XD_DATATYPE_C32, 48, 128, "generic"},
                   {XD_DATATYPE_F64, 48, 8, "llvm"},      {XD_DATATYPE_F64, 20, 8, "generic"}};
    for (int i = 0; i < COUNT(updates); i++) {
        typed_t t = typed_create(
            typed_desc(updates[i].type, "NT", updates[i].n, updates[i].n, updates[i].k, 0), AT_END);
        for (int call = 0; call < (eager ? 1 : 8); call++)
            run_in_bands(&t, 1, 'L');
        xd_registry_wait(NULL);
        run_in_bands(&t, 1, 'L');
        assert_string_equal(xd_last_tier(), eager ? "llvm" : updates[i].tier);
        typed_free(&t);
    }
}

TEST(bands_take_no_kernel_unless_every_shape_must) {
    NEED_LLVM();
    in_child(compile_only_tiles, "XD_NUM_THREADS=1", NULL);
    in_child(compile_only_tiles, "XD_NUM_THREADS=2", NULL);
    eager = true;
    in_child(compile_only_tiles, "XD_NUM_THREADS=1", "XD_GEMM_JIT_WARMUP=0", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bands_have_the_bits_of_tiles),
        cmocka_unit_test(bands_take_no_kernel_unless_every_shape_must)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
