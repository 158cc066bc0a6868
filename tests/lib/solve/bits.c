/* Every way of running a solve gives the documented bits, on the tier and the ISA that are pinned,
 * and touches nothing else. */
#include "tests/lib/solve/fixture.h"
#include "tests/support/gemm/pinned.h"
#include "tests/support/modes.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

static bool on_llvm(void) {
    return strcmp(pinned_tier(), "llvm") == 0;
}

static xd_data_t draw_type(void) {
    return random_between(0, 1) ? XD_DATATYPE_F64 : XD_DATATYPE_F32;
}

/* Whether the pinned tier takes both single calls and batches. */
static bool is_taken(const xd_solve_desc_t *desc) {
    xd_explanation_t e;
    if (!on_llvm())
        return true;
    assert_int_equal(xd_solve_explain(desc, &e), XD_OK);
    assert_int_equal(e.count, 2);
    return e.gates[0].passed && e.gates[1].passed;
}

/* A problem with n from `least` to 32, which the pinned tier takes. */
static xd_solve_desc_t draw_taken(xd_solve_op_t op, int least) {
    for (;;) {
        const int nrhs = random_between(0, 2) ? random_between(1, 5) : random_between(6, 40);
        const xd_solve_desc_t desc =
            draw_desc(op, draw_type(), random_between(least, on_llvm() ? 12 : 32), nrhs);
        if (is_taken(&desc))
            return desc;
    }
}

/* For a large n, single calls stand in for the mirror. */
static void check_all_ways(const solves_t *s, xd_registry_t *registry) {
    const xd_solve_config_t *config = solves_config(s, registry);
    static const char *const names[] = {"in a batch", "in tasks", "singly"};
    solves_t expected = solves_clone(s);
    if (s->desc.n <= 32)
        run_mirror(&expected);
    else
        run_singly(&expected, config);
    for (int way = 0; way < (s->desc.n <= 32 ? 3 : 2); way++) {
        solves_t x = solves_clone(s);
        if (!factors(s->desc.op))
            matrix_protect(&x.a, true);
        if (way == 0)
            run_strided(&x, config);
        else if (way == 1)
            run_tasks(&x, config, random_between(2, 5));
        else
            run_singly(&x, config);
        expect_same_solves(&x, &expected, names[way]);
        solves_free(&x);
    }
    assert_string_equal(xd_last_tier(), pinned_tier());
    assert_string_equal(xd_solve_tier(config), pinned_tier());
    solves_free(&expected);
}

static void check_desc(xd_solve_desc_t desc, int count, xd_registry_t *registry) {
    solves_t s = solves_create(desc, count, !factors(desc.op) && !random_between(0, 2));
    check_all_ways(&s, registry);
    solves_free(&s);
}

/* Makes some items irregular, each in one of the ways that a fast kernel must notice. */
static void spoil(solves_t *s) {
    const int n = s->desc.n;
    const double subnormal = (s->desc.datatype == XD_DATATYPE_F64 ? DBL_MIN : FLT_MIN) / 64;
    for (int item = random_between(0, 3); item < s->count; item += random_between(1, 12)) {
        const int k = random_between(0, n - 1), how = random_between(0, 6);
        for (int i = 0; i < n && how <= 1; i++)
            set_a(s, item, i, k, how * subnormal * (i + 1));
        for (int i = 0; i < n * n && how == 2; i++) /* ties, and exact cancellation */
            set_a(s, item, i % n, i / n, random_between(-1, 1));
        if (how == 3 || how == 4)
            set_a(s, item, random_between(0, 1) ? k : n - 1, k, how == 3 ? NAN : INFINITY);
        if (how == 5)
            set_a(s, item, k, k, -1);
        if (how == 6 && s->desc.op == XD_SOLVE_GETRS)
            s->ipiv[item * n + k] = random_between(1, k + 1);
    }
}

static void every_size(void **state) {
    for (int round = 0; round < by_effort(1, 1, 6); round++)
        for (int n = 1; n <= (on_llvm() ? 24 : 32); n++)
            for (int i = 0; i < 2 * OPS; i++) {
                const int nrhs = random_between(0, 1) ? 1 : random_between(2, n + 2);
                const xd_solve_desc_t desc =
                    draw_desc((xd_solve_op_t)(i / 2), (xd_data_t)(i % 2), n, nrhs);
                const int one_in = on_llvm() ? by_effort(24, 6, 2) : by_effort(5, 1, 1);
                if (random_between(1, one_in) == 1 && is_taken(&desc))
                    check_desc(desc, random_between(17, 36), *state);
            }
}

static void every_triangular_form(void **state) {
    for (int i = 0; i < by_effort(16, 16, 160); i += on_llvm() ? by_effort(5, 1, 1) : 1) {
        const int n = on_llvm() ? random_between(2, 4) : random_between(2, 32);
        const int nrhs = random_between(1, on_llvm() ? 4 : 70);
        const xd_solve_desc_t desc = {sizeof desc,
                                      XD_SOLVE_TRSM,
                                      draw_type(),
                                      n,
                                      nrhs,
                                      n + 1,
                                      n + nrhs,
                                      "LU"[i & 1],
                                      "NT"[i >> 1 & 1],
                                      "NU"[i >> 2 & 1],
                                      .side = "LR"[i >> 3 & 1]};
        check_desc(desc, random_between(1, 20), *state);
    }
}

static void irregular_items_disturb_no_other(void **state) {
    for (int i = 0; i < OPS * (on_llvm() ? by_effort(1, 2, 20) : by_effort(2, 10, 100)); i++) {
        solves_t s = solves_create(draw_taken((xd_solve_op_t)(i % OPS), 1), 70, false);
        spoil(&s);
        check_all_ways(&s, *state);
        solves_free(&s);
    }
}

/* The elements are scaled so that products, and some inputs, are subnormal. */
static void every_rounding_and_flushing_mode(void **state) {
    static const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (int i = 0; i < OPS * by_effort(1, 1, 10); i++) {
        solves_t s = solves_create(draw_taken((xd_solve_op_t)(i % OPS), 2), 18, false);
        const double least = s.desc.datatype == XD_DATATYPE_F64 ? DBL_MIN : FLT_MIN;
        const int n = s.desc.n;
        for (int item = 0; item < s.count; item += 2)
            for (int k = 0; k < n * n; k++)
                if (k % n != k / n && is_referenced(&s.desc, k % n, k / n))
                    set_a(&s, item, k % n, k / n,
                          get_a(&s, item, k % n, k / n) *
                              (double[]){0, least, sqrt(least), 1}[random_between(0, 3)]);
        for (int mode = 0; mode < FLUSH_MODES * COUNT(roundings); mode += by_effort(5, 3, 1)) {
            fesetround(roundings[mode / FLUSH_MODES]);
            set_flushing(mode % FLUSH_MODES);
            check_all_ways(&s, *state);
            fesetround(FE_TONEAREST);
            set_flushing(0);
        }
        solves_free(&s);
    }
}

/* The items are 4 I, so that all their arithmetic is exact, but for one that is zero. Spare lanes
 * with zeros or with stale numbers would show in the flags, as would a division by that zero. */
static void spare_lanes_and_failed_items_raise_nothing(void **state) {
    for (int i = 0; i < OPS * (on_llvm() ? by_effort(1, 2, 10) : by_effort(2, 8, 40)); i++) {
        solves_t s = solves_create(draw_taken((xd_solve_op_t)(i % OPS), 1), 23, false);
        const int n = s.desc.n, failing = factors(s.desc.op) ? 2 : -1;
        for (int item = 0; item < s.count; item++)
            for (int k = 0; k < n * n; k++)
                set_a(&s, item, k % n, k / n, item != failing && k % n == k / n ? 4 : 0);
        const xd_solve_config_t *config = solves_config(&s, *state);
        assert_int_equal(xd_solve_promote(config), XD_OK);
        feclearexcept(FE_ALL_EXCEPT);
        (i / OPS % 2 ? run_singly : run_strided)(&s, config);
        if (fetestexcept(FE_ALL_EXCEPT))
            fail_msg("%s raised %#x", solves_text(&s), (unsigned)fetestexcept(FE_ALL_EXCEPT));
        for (int item = 0; item < s.count; item++)
            assert_int_equal(s.info[item], item == failing);
        solves_free(&s);
    }
}

/* Runs diagonal systems whose diagonal and right-hand sides all hold `value`. */
static solves_t run_on_diagonal(xd_solve_desc_t desc, double value, int flushing, bool singly,
                                xd_registry_t *registry) {
    solves_t s = solves_create(desc, 19, false);
    for (int item = 0; item < s.count; item++)
        for (int k = 0; k < desc.n * desc.n; k++) {
            const int row = k % desc.n, col = k / desc.n;
            set_a(&s, item, row, col, row == col ? value : 0);
            if (col < desc.nrhs)
                matrix_set(&s.b, b_index(&s, item, row, col), 0, value);
        }
    const xd_solve_config_t *config = solves_config(&s, registry);
    assert_int_equal(xd_solve_promote(config), XD_OK);
    feclearexcept(FE_ALL_EXCEPT);
    set_flushing(flushing);
    (singly ? run_singly : run_strided)(&s, config);
    set_flushing(0);
    return s;
}

/* The reciprocal of such a divisor is subnormal, and so would be flushed to zero. */
static void huge_divisors_survive_flushing(void **state) {
    for (int i = 0; i < 4; i++) {
        const xd_solve_desc_t desc = draw_desc(XD_SOLVE_GESV, (xd_data_t)(i / 2), 3, 2);
        const double huge = desc.datatype == XD_DATATYPE_F64 ? 0x1p1023 : 0x1p127;
        solves_t s = run_on_diagonal(desc, huge, FLUSH_MODES - 1, i % 2, *state);
        for (int k = 0; k < s.count * 6; k++)
            assert_true(matrix_get(&s.b, b_index(&s, k / 6, k % 3, k % 2), 0) == 1);
        solves_free(&s);
    }
}

static void quiet_nans_raise_nothing(void **state) {
#ifndef __x86_64__
    SKIP("only x86 has quiet ordered comparisons of vectors");
#endif
    for (int i = 0; i < 4; i++) {
        const xd_solve_desc_t desc =
            draw_desc(i / 2 ? XD_SOLVE_GESV : XD_SOLVE_POSV, draw_type(), 3, 2);
        solves_t s = run_on_diagonal(desc, NAN, 0, i % 2, *state);
        if (fetestexcept(FE_INVALID))
            fail_msg("%s raised the invalid exception", solves_text(&s));
        solves_free(&s);
    }
}

static void negative_strides(void **state) {
    static const xd_solve_op_t ops[] = {XD_SOLVE_POSV, XD_SOLVE_INVERSE, XD_SOLVE_TRSM};
    for (int i = 0; i < COUNT(ops); i++) {
        solves_t s = solves_create(draw_taken(ops[i], 2), 37, false), expected = solves_clone(&s);
        const int last = s.count - 1;
        run_mirror(&expected);
        assert_int_equal(
            xd_solve_strided(matrix_at(&s.a, last * s.stride_a, 0), -s.stride_a, NULL,
                             has_b(ops[i]) ? matrix_at(&s.b, last * s.stride_b, 0) : NULL,
                             -s.stride_b, s.info, s.count, solves_config(&s, *state)),
            XD_OK);
        expect_same_solves(&s, &expected, "backwards");
        solves_free(&s);
        solves_free(&expected);
    }
}

/* These are long enough for several threads, and the last for prefetches. */
static void long_batches(void **state) {
    check_desc(draw_desc(XD_SOLVE_GESV, XD_DATATYPE_F64, 3, 1), by_effort(5000, 20001, 20001),
               *state);
    check_desc(draw_desc(XD_SOLVE_POTRS, XD_DATATYPE_F32, 4, 2), 9000, *state);
    if (by_effort(0, 1, 1))
        check_desc(draw_desc(XD_SOLVE_POSV, XD_DATATYPE_F64, 5, 1), 36000, *state);
}

static void large_items(void **state) {
    for (int i = 0; i < OPS * by_effort(1, 2, 10); i++) {
        const int n = random_between(33, by_effort(70, 130, 300));
        solves_t s = solves_create(
            draw_desc((xd_solve_op_t)(i % OPS), draw_type(), n, random_between(1, 40)), 5, false);
        spoil(&s);
        check_all_ways(&s, *state);
        solves_free(&s);
    }
}

static void run_largest_frames(int number, void *registry) {
    (void)number;
    for (int op = 0; op < OPS; op++) {
        check_desc(draw_taken((xd_solve_op_t)op, on_llvm() ? 4 : 24), 17, registry);
        if (!on_llvm())
            check_desc(draw_desc((xd_solve_op_t)op, XD_DATATYPE_F64, 97, 40), 1, registry);
    }
}

static void small_stack(void **state) {
    run_on_small_stack(run_largest_frames, *state);
}

int main(void) {
    require_pins();
    const struct CMUnitTest tests[] = {
        WITH_REGISTRY(every_size),
        WITH_REGISTRY(every_triangular_form),
        WITH_REGISTRY(irregular_items_disturb_no_other),
        WITH_REGISTRY(every_rounding_and_flushing_mode),
        WITH_REGISTRY(spare_lanes_and_failed_items_raise_nothing),
        WITH_REGISTRY(huge_divisors_survive_flushing),
        WITH_REGISTRY(quiet_nans_raise_nothing),
        WITH_REGISTRY(negative_strides),
        WITH_REGISTRY(long_batches),
        WITH_REGISTRY(small_stack),
    };
    const struct CMUnitTest generic_only[] = {WITH_REGISTRY(large_items)};
    return cmocka_run_group_tests(tests, NULL, NULL) ||
           (!on_llvm() && cmocka_run_group_tests(generic_only, NULL, NULL));
}
