/* xd inside someone else's process. Each case runs in a fresh one, with a compile under way. */
#include "tests/support/problem.h"

#include <dlfcn.h>
#include <fenv.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };

static const xd_gemm_config_t *start_compiles(int count) {
    static int depth = 20;
    const xd_gemm_config_t *config = NULL;
    for (int i = 0; i < 8 * count; i++)
        config = dispatch(plain_shape(23, 23, depth + i / 8), NULL);
    depth += count;
    return config;
}

static void expect_settles_on(const xd_gemm_config_t *config, const char *tier) {
    xd_registry_wait(NULL);
    assert_string_equal(xd_gemm_tier(config), tier);
    expect_config_right(config);
}

static long delay;

static void repeat_at_random_moments(void (*body)(void)) {
    for (int i = 0; i < by_effort(3, 12, 200); i++) {
        delay = random_between(0, 70000);
        assert_string_equal(in_child(body, NULL), "");
    }
}

static int note_module(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    return strstr(object->dlpi_name, "xd-llvm") || strstr(object->dlpi_name, "libLLVM");
}

static void stay_cold_then_promote(void) {
    const long threads = process_status("Threads:");
    expect_config_right(dispatch(plain_shape(9, 9, 9), NULL));
    xd_gemm_promote(dispatch(plain_shape(900, 900, 900), NULL));
    assert_false(dl_iterate_phdr(note_module, NULL));
    assert_int_equal(process_status("Threads:"), threads);
    expect_settles_on(start_compiles(1), "llvm");
    assert_true(dl_iterate_phdr(note_module, NULL));
}

TEST(llvm_is_loaded_only_when_a_shape_needs_it) {
    NEED_LLVM();
    in_child(stay_cold_then_promote, NULL);
}

static void slow_exit_handler(void) {
    sleep_microseconds(40000);
    expect_config_right(dispatch(plain_shape(23, 23, 20), NULL));
}

static void exit_during_compiles(void) {
    atexit(slow_exit_handler);
    start_compiles(30);
    sleep_microseconds(delay);
}

TEST(exit_at_any_moment) {
    NEED_LLVM();
    repeat_at_random_moments(exit_during_compiles);
}

static void end_main_thread(void) {
    start_compiles(2);
    pthread_exit(NULL);
}

TEST(the_worker_keeps_no_process_alive) {
    NEED_LLVM();
    if (is_sanitised())
        SKIP("sanitisers keep threads of their own");
    in_child(end_main_thread, NULL);
}

static void fork_during_compiles(void) {
    const xd_gemm_config_t *large = dispatch(plain_shape(300, 300, 300), NULL);
    expect_config_right(large); /* starts OpenMP's threads */
    const xd_gemm_config_t *config = start_compiles(6);
    sleep_microseconds(delay);
    const pid_t child = fork();
    alarm(120);
    expect_config_right(large);
    /* Using a queued shape is enough to bring the child a worker. */
    while (strcmp(xd_gemm_tier(config), "llvm") != 0)
        expect_config_right(config);
    expect_settles_on(start_compiles(1), "llvm");
    int status = 0;
    if (child == 0)
        _exit(0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

TEST(fork_at_any_moment) {
    NEED_LLVM();
    if (is_sanitised())
        SKIP("sanitisers do not support new threads after a fork with threads");
    repeat_at_random_moments(fork_during_compiles);
}

static void wait_for_signal(void) {
    const xd_gemm_config_t *config = start_compiles(3);
    sigset_t set;
    int got = 0;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGTERM);
    expect_settles_on(config, "llvm");
    assert_int_equal(sigwait(&set, &got), 0);
    assert_int_equal(got, SIGTERM);
}

TEST(the_worker_takes_no_signal) {
    NEED_LLVM();
    in_child(wait_for_signal, NULL);
}

static void trap_exceptions(void) {
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
    expect_settles_on(start_compiles(3), "llvm");
    expect_config_right(dispatch(plain_shape(0, 0, 0), NULL));
}

TEST(floating_point_traps_stay_with_the_caller) {
    NEED_LLVM();
    in_child(trap_exceptions, NULL);
}

static void refuse_executable_memory(void) {
    if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) != 0)
        fputs("no MDWE", stderr);
    else
        expect_settles_on(start_compiles(2), "generic");
}

TEST(without_executable_memory_shapes_stay_generic) {
    NEED_LLVM();
    NEED_TRACE();
    const char *trace = in_child(refuse_executable_memory, "XD_GEMM_PRINT=999", NULL);
    if (strstr(trace, "no MDWE"))
        SKIP("this kernel lacks PR_SET_MDWE");
    expect_text(trace, "executable memory is refused");
}

static void limit_address_space(void) {
    if (delay)
        expect_settles_on(start_compiles(1), "llvm");
    const rlim_t limit = ((rlim_t)process_status("VmSize:") << 10) + (24 << 20);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
    expect_settles_on(start_compiles(2), "generic");
}

TEST(llvm_does_not_run_when_memory_is_short) {
    NEED_LLVM();
    NEED_TRACE();
    if (is_sanitised())
        SKIP("sanitisers need unlimited address space");
    for (delay = 0; delay < 2; delay++)
        expect_text(in_child(limit_address_space, "XD_GEMM_PRINT=999", NULL), "memory is left");
}

static void leave_no_room_for_threads(void) {
    problem_t p = problem_create(plain_shape(400, 400, 400), AT_END);
    const rlim_t limit = ((rlim_t)process_status("VmSize:") << 10) + (2 << 20);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
    problem_one_shot(&p);
    expect_right(&p);
}

TEST(a_large_call_needs_no_threads) {
    if (is_sanitised())
        SKIP("sanitisers need unlimited address space");
    in_child(leave_no_room_for_threads, NULL);
}

static void count_threads(void) {
    const long before = process_status("Threads:");
    const xd_gemm_config_t *config = dispatch(plain_shape(300, 300, 300), NULL);
    static double x[3][300 * 300];
    xd_gemm_strided_task(x[0], 0, x[1], 0, x[2], 0, 2, config, 0, 1);
    expect_config_right(dispatch(plain_shape(30, 30, 30), NULL));
    assert_int_equal(process_status("Threads:"), before);
    if (delay)
        xd_gemm_strided(x[0], 0, x[1], 0, x[2], 900, 100, dispatch(plain_shape(30, 30, 30), NULL));
    else
        expect_config_right(config);
    assert_int_equal(process_status("Threads:"), before + 2);
}

TEST(only_large_work_gets_threads) {
    if (!XD_OPENMP)
        SKIP("xd was built without OpenMP");
    for (delay = 0; delay < 2; delay++) {
        in_child(count_threads, "XD_NUM_THREADS=3", "XD_GEMM_JIT_MAX=0", NULL);
    }
}

static void *symbol(void *library, const char *name) {
    void *address = dlsym(library, name);
    assert_non_null(address);
    return address;
}

/* Loaded as carelessly as can be, and used before and after xd's. */
static void use_another_llvm(void) {
    void *llvm = dlopen(SHARED_LLVM, RTLD_NOW | RTLD_GLOBAL);
    void *(*create)(void), (*dispose)(void *);
    assert_non_null(llvm);
    memcpy((void *)&create, (void *)&(void *){symbol(llvm, "LLVMContextCreate")}, sizeof create);
    memcpy((void *)&dispose, (void *)&(void *){symbol(llvm, "LLVMContextDispose")}, sizeof dispose);
    void *context = create();
    expect_settles_on(start_compiles(2), "llvm");
    dispose(context);
    dispose(create());
}

TEST(a_second_llvm_in_the_process) {
    NEED_LLVM();
    if (access(SHARED_LLVM, R_OK) != 0)
        SKIP("this LLVM has no shared library");
    in_child(use_another_llvm, "ASAN_OPTIONS=detect_leaks=0", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(llvm_is_loaded_only_when_a_shape_needs_it),
        cmocka_unit_test(exit_at_any_moment),
        cmocka_unit_test(the_worker_keeps_no_process_alive),
        cmocka_unit_test(fork_at_any_moment),
        cmocka_unit_test(the_worker_takes_no_signal),
        cmocka_unit_test(floating_point_traps_stay_with_the_caller),
        cmocka_unit_test(without_executable_memory_shapes_stay_generic),
        cmocka_unit_test(llvm_does_not_run_when_memory_is_short),
        cmocka_unit_test(a_large_call_needs_no_threads),
        cmocka_unit_test(only_large_work_gets_threads),
        cmocka_unit_test(a_second_llvm_in_the_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
