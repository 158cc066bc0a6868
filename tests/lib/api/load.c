/* Many threads, and more shapes and scalars than xd keeps. The benchmark has the times. */
#include "tests/support/gemm/mirror.h"
#include "tests/support/gemm/typed.h"

enum { THREADS = 16, SHAPES = 12 };

static xd_gemm_desc_t descs[SHAPES];

static void use_in_some_form(typed_t *t, xd_registry_t *registry, int form) {
    xd_gemm_config_t copy;
    assert_true(xd_gemm_dispatch_desc_cpy(&copy, &t->desc, registry));
    const xd_gemm_config_t *config = form % 2 ? &copy : dispatch_desc(t->desc, registry);
    matrix_copy(&t->c, &t->before);
    switch (form / 2) {
    case 0: OK(xd_gemm(&t->desc, t->a.data, t->b.data, t->c.data)); break;
    case 1: OK(xd_gemm_strided(t->a.data, 0, t->b.data, 0, t->c.data, 0, 1, config)); break;
    case 2:
        OK(xd_gemm_promote(config));
        typed_call(t, config);
        break;
    default: typed_call(t, config);
    }
    expect_typed_right(t, false);
}

static void dispatch_call_and_promote(int number, void *shared) {
    xd_registry_t *own = xd_registry_create();
    for (int turn = 0; turn < by_effort(60, 300, 5000); turn++) {
        /* The threads draw the same numbers, and so begin by racing for the same shapes. */
        typed_t t = typed_create(
            descs[(random_between(0, SHAPES - 1) + turn / 20 * number) % SHAPES], AT_END);
        const int form = (random_between(0, 9) + number) % 10;
        use_in_some_form(&t, turn % 4 == 3 && form / 2 != 2 ? own : turn % 2 ? shared : NULL, form);
        typed_free(&t);
    }
    xd_gemm_release_registry(own);
}

static void race_threads(void) {
    xd_registry_t *shared = xd_registry_create();
    for (int i = 0; i < SHAPES; i++)
        descs[i] = vary_desc((xd_data_t)(i % (XD_DATATYPE_I8 + 1)), 2 + i, 9 - i / 2, 7);
    run_threads(dispatch_call_and_promote, shared, THREADS);
    xd_registry_wait(NULL);
    assert_string_equal(xd_gemm_tier(dispatch_desc(descs[1], NULL)), XD_LLVM ? "llvm" : "generic");
    xd_gemm_release_registry(shared);
}

TEST(sixteen_threads_dispatch_call_and_promote) {
    in_child(race_threads, NULL);
}

static double a[4 * 4096] = {2}, c[4 * 4096];

static void expect_growth_below(long before, long megabytes) {
    assert_true(is_sanitised() || process_status("VmHWM:") - before < megabytes << 10);
}

static void await_llvm(int m) {
    for (int naps = 0; XD_LLVM && naps < 20000; naps++) {
        for (int use = 0; use < 1000; use++)
            OK(xd_dgemm('N', 'N', m, 4, 4, 1, a, m, a, 4, 0, c, m));
        if (strcmp(xd_last_tier(), "llvm") == 0)
            return;
        sleep_microseconds(1000);
    }
    assert_false(XD_LLVM);
}

/* Each shape is used a dozen times, which is enough to make it hot. */
static void use_endless_shapes(void) {
    const int shapes = by_effort(20000, 200000, 2000000);
    const long before = process_status("VmRSS:");
    for (int shape = 0; shape < shapes; shape++)
        for (int use = 0; use < 12; use++)
            xd_dgemm('N', 'N', 3, 2, 2, 1, a, 3 + shape % 1000, a, 2 + shape / 1000, 1, c, 3);
    assert_true(c[0] == 4.0 * 12 * shapes);
    expect_growth_below(before, 96);
    await_llvm(4); /* a shape that is really hot must still be promoted */
}

TEST(endless_hot_shapes_take_bounded_memory) {
    if (!XD_LLVM)
        SKIP_PART("the promotion of a later shape needs LLVM");
    if (is_sanitised())
        SKIP_PART("a sanitiser takes memory of its own, so the growth is not checked");
    in_child(use_endless_shapes, NULL);
}

static void use_endless_alphas(void) {
    await_llvm(3);
    const int alphas = by_effort(100000, 1000000, 10000000);
    const long before = process_status("VmHWM:");
    for (int alpha = 2; alpha < alphas; alpha++) {
        xd_dgemm('N', 'N', 3, 4, 4, alpha, a, 3, a, 4, 0, c, 3);
        if (c[0] != 4.0 * alpha)
            fail_msg("alpha = %d gives %g", alpha, c[0]);
    }
    expect_growth_below(before, 8);
}

TEST(endless_alphas_take_no_memory) {
    if (is_sanitised())
        SKIP_PART("a sanitiser takes memory of its own, so the growth is not checked");
    const char *summary = in_child(use_endless_alphas, "XD_GEMM_PRINT=0", NULL);
    if (XD_TRACE) /* one slot for alpha = 1, and one for all other alphas */
        expect_text(summary, XD_LLVM ? "configs=0 slots=2 " : "configs=0 slots=1 ");
    else
        SKIP_PART("counting the slots needs tracing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sixteen_threads_dispatch_call_and_promote),
        cmocka_unit_test(endless_hot_shapes_take_bounded_memory),
        cmocka_unit_test(endless_alphas_take_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
