/* The helper threads: when they start and end, how many there are, and life without them. Each case
 * runs in a fresh process. */
#include "tests/guest/host.h"
#include "tests/support/gemm/typed.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static int variant;

static void count_threads(void) {
    const xd_gemm_config_t *config = dispatch(plain_shape(300, 300, 300), NULL);
    static double x[3][300 * 300];
    xd_gemm_strided_task(x[0], 0, x[1], 0, x[2], 0, 2, config, 0, 1);
    expect_config_right(dispatch(plain_shape(30, 30, 30), NULL));
    assert_int_equal(threads_named("xd-").count, 0);
    if (variant)
        xd_gemm_strided(x[0], 0, x[1], 0, x[2], 900, 100, dispatch(plain_shape(30, 30, 30), NULL));
    else
        expect_config_right(config);
    assert_int_equal(threads_named("xd-").count, XD_THREADS ? 2 : 0);
}

TEST(only_large_work_gets_threads) {
    for (variant = 0; variant < 2; variant++)
        in_child(count_threads, "XD_NUM_THREADS=3", "XD_GEMM_JIT_MAX=0", NULL);
}

/* Runs a long indexed batch of cubes in the cache, and returns how many helpers there then are. */
static int helpers_after_batch(int edge) {
    enum { ITEMS = 100000 };
    static const int zeros[ITEMS];
    static double x[3][13 * 13];
    assert_int_equal(xd_gemm_index(x[0], zeros, x[1], zeros, x[2], zeros, sizeof(int), 0, ITEMS,
                                   dispatch(plain_shape(edge, edge, edge), NULL)),
                     XD_OK);
    return threads_named("xd-helper").count;
}

static void run_tiny_items(void) {
    assert_int_equal(xd_set_num_threads(2), XD_OK);
    assert_int_equal(helpers_after_batch(3), 0);
    assert_int_equal(helpers_after_batch(13), 1);
    assert_int_equal(xd_set_num_threads(4), XD_OK);
    assert_int_equal(helpers_after_batch(3), 3);
}

TEST(tiny_indexed_items_get_four_threads_or_one) {
    NEED_THREADS();
    in_child(run_tiny_items, "XD_GEMM_JIT_MAX=0", NULL);
}

static void idle_between_calls(void) {
    assert_int_equal(threads_at_work(2), 2);
    const pid_t helper = threads_named("xd-helper").ids[0];
    thread_status_t before;
    do {
        before = status_of(helper);
        sleep_microseconds(700000); /* longer than a helper outlives the last user */
    } while (!before.sleeping || before.turns != status_of(helper).turns);
    assert_int_equal(threads_at_work(2), 2);
    assert_int_equal(threads_named("xd-helper").count, 1);
    assert_int_equal(threads_named("xd-helper").ids[0], helper);
}

TEST(a_helper_sleeps_and_is_kept) {
    NEED_THREADS();
    in_child(idle_between_calls, "XD_NUM_THREADS=2", NULL);
}

static void call_and_count(int number, void *unused) {
    (void)number, (void)unused;
    multiply_large();
    assert_in_range(threads_named("xd-helper").count, 0, 3);
}

static void call_from_many_threads(void) {
    const long before = process_status("Threads:");
    multiply_large();
    run_threads(call_and_count, NULL, by_effort(16, 64, 64));
    assert_int_equal(threads_named("xd-helper").count, 3);
    while (process_status("Threads:") > before + 3 + is_sanitised()) /* joined ones may linger */
        sleep_microseconds(1000);
}

TEST(all_callers_share_one_bounded_set) {
    NEED_THREADS();
    in_child(call_from_many_threads, "XD_NUM_THREADS=4", NULL);
}

enum { TOO_MANY_PROCESSES, FILTERED, WAYS_TO_REFUSE };
enum { NOBODY = 65534 };

static void multiply_without_threads(void) {
    if (variant == FILTERED) {
        refuse_system_calls((const int[]){SYS_clone, SYS_clone3, -1});
    } else {
        assert_true(geteuid() != 0 || setuid(NOBODY) == 0); /* root is exempt */
        assert_int_equal(setrlimit(RLIMIT_NPROC, &(struct rlimit){1, 1}), 0);
    }
    multiply_large();
    assert_int_equal(threads_at_work(1), 1);
    expect_settles_on(start_compiles(1), "generic");
}

TEST(the_caller_does_the_work_if_no_thread_can_be_had) {
    if (is_sanitised())
        SKIP("sanitisers need threads of their own");
    for (variant = 0; variant < WAYS_TO_REFUSE; variant++)
        assert_string_equal(in_child(multiply_without_threads, "XD_NUM_THREADS=2", NULL), "");
}

static void use_two_threads(void) {
    assert_int_equal(threads_at_work(2), 2);
}

TEST(the_stack_size_of_openmp_does_not_matter) {
    NEED_THREADS();
    in_new_program(use_two_threads, "XD_NUM_THREADS=2", "OMP_STACKSIZE=1000000G", NULL);
}

static void fork_after_promotion(void) {
    const xd_gemm_config_t *large = dispatch(plain_shape(600, 40, 600), NULL);
    xd_gemm_promote(large);
    assert_string_equal(xd_gemm_tier(large), XD_LLVM ? "llvm" : "generic");
    expect_config_right(large);
    const pid_t child = fork();
    alarm(120);
    expect_config_right(large);
    assert_int_equal(threads_named("xd-helper").count, 1);
    use_two_threads();
    if (child == 0)
        exit(0);
    expect_clean_exit(child);
}

TEST(a_forked_child_has_as_many_threads_as_its_parent) {
    NEED_THREADS();
    if (is_sanitised())
        SKIP("sanitisers do not support new threads after a fork with threads");
    in_child(fork_after_promotion, "XD_NUM_THREADS=2", "XD_GEMM_JIT_MAX=99", NULL);
}

static void end_main_thread(void) {
    use_two_threads();
    sleep_microseconds(20000);
    pthread_exit(NULL);
}

TEST(helpers_keep_no_process_alive) {
    NEED_THREADS();
    if (is_sanitised())
        SKIP("sanitisers keep threads of their own");
    in_child(end_main_thread, "XD_NUM_THREADS=2", NULL);
}

static void negate(void *element, int row, int col, void *is_f64) {
    if ((row + col) % 2 && is_f64)
        *(double *)element = -*(double *)element;
    else if ((row + col) % 2)
        *(float *)element = -*(float *)element;
}

/* Small, but worth two threads or more. Now and then it is thin, or has an epilogue. */
static xd_gemm_desc_t shared_small_desc(void) {
    static const double bias[1024] = {1, -2, 3, [50] = 4, [99] = -5, [300] = 6};
    static const int sizes[][3] = {{90, 90, 90},  {400, 3, 150}, {3, 400, 150},
                                   {1, 300, 200}, {250, 250, 2}, {300, 1, 250}};
    const int *size = sizes[random_between(0, COUNT(sizes) - 1)], more = random_between(0, 6);
    const xd_data_t type = (xd_data_t)random_between(XD_DATATYPE_F64, XD_DATATYPE_C32);
    xd_gemm_desc_t desc = vary_desc(type, size[0] > 1 ? size[0] + more : 1,
                                    size[1] > 1 ? size[1] + more : 1, size[2] + more);
    if (parts_of(type) == 1 && random_between(0, 1))
        desc.epilogue = (xd_epilogue_t){random_between(0, 1) ? XD_BIAS_BY_ROW : XD_BIAS_BY_COLUMN,
                                        XD_ACTIVATION_RELU, .bias = bias};
    else if (parts_of(type) == 1 && random_between(0, 1))
        desc.epilogue = (xd_epilogue_t){.map = negate, .context = type ? NULL : &variant};
    return desc;
}

/* A short call gets helpers only if another came just before it. */
static void call_in_close_succession(typed_t *t, const xd_gemm_config_t *config, matrix_t *spare) {
    matrix_copy(&t->c, &t->before);
    matrix_copy(spare, &t->before);
    for (int turn = 0; turn < 4; turn++)
        xd_gemm_call(config, t->a.data, t->b.data, turn < 3 ? spare->data : t->c.data);
}

static void compare_counts(void) {
    for (int i = 0; i < by_effort(20, 60, 600); i++) {
        typed_t t = typed_create(shared_small_desc(), AT_END);
        const xd_gemm_config_t *config = dispatch_desc(t.desc, NULL);
        xd_set_num_threads(1);
        typed_call(&t, config);
        matrix_t alone = matrix_clone(&t.c), spare = matrix_clone(&t.c);
        if (i % 2) {
            xd_gemm_promote(config);
            assert_true(!XD_LLVM || t.desc.shape.alpha == 0 ||
                        strcmp(xd_gemm_tier(config), "llvm") == 0);
        }
        for (int threads = 1; threads <= 5; threads++) {
            xd_set_num_threads(threads);
            call_in_close_succession(&t, config, &spare);
            expect_same_bits(&t.c, &alone);
            assert_true(surroundings_intact(&t.c));
        }
        matrix_free(&alone);
        matrix_free(&spare);
        typed_free(&t);
    }
    assert_int_equal(threads_named("xd-helper").count, 4);
}

TEST(a_shared_small_product_has_the_same_bits) {
    NEED_THREADS();
    in_child(compare_counts, "XD_GEMM_JIT_MAX=99", "XD_GEMM_JIT_WARMUP=254", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_large_work_gets_threads),
        cmocka_unit_test(tiny_indexed_items_get_four_threads_or_one),
        cmocka_unit_test(a_helper_sleeps_and_is_kept),
        cmocka_unit_test(all_callers_share_one_bounded_set),
        cmocka_unit_test(the_caller_does_the_work_if_no_thread_can_be_had),
        cmocka_unit_test(the_stack_size_of_openmp_does_not_matter),
        cmocka_unit_test(a_forked_child_has_as_many_threads_as_its_parent),
        cmocka_unit_test(helpers_keep_no_process_alive),
        cmocka_unit_test(a_shared_small_product_has_the_same_bits),
    };
    resume_new_program();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
