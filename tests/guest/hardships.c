/* xd's promises, tried on every workload of tests/support/workloads.h. Each case runs in a child
 * with settings of its own. */
#include "tests/guest/host.h"
#include "tests/support/workloads.h"

#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The first is small enough for every workload to get a generated kernel, and leaves lanes of a
 * vector unused. The second is worth several threads, and past the limit of the small solves. */
static const workload_size_t small = {.n = 3, .count = 19}, sparse = {.n = 7, .count = 19},
                             large = {.n = 35, .count = 150};

static void expect_workload(int which, workload_size_t size) {
    if (run_workload(which, size) != WORKLOAD_RIGHT)
        fail_msg("%s with n = %d: %s", workload_name(which), size.n, xd_last_error());
}

/* `tier` is where the small problems must run, or NULL for any. */
static void expect_workloads_on(const char *tier) {
    for (int which = 0; which < WORKLOADS; which++) {
        expect_workload(which, large);
        expect_workload(which, sparse);
        expect_workload(which, small);
        if (tier && strcmp(xd_last_tier(), tier) != 0)
            fail_msg("%s ran on %s, not on %s", workload_name(which), xd_last_tier(), tier);
    }
}

static void run_before_and_after_the_builds(const char *tier) {
    expect_workloads_on(NULL);
    xd_registry_wait(NULL);
    expect_workloads_on(tier);
}

static void stay_generic(void) {
    run_before_and_after_the_builds("generic");
}

static void get_promoted(void) {
    run_before_and_after_the_builds(XD_LLVM ? "llvm" : "generic");
}

static void refuse_threads(void) {
    refuse_system_calls((const int[]){SYS_clone, SYS_clone3, -1});
    expect_workloads_on("generic");
}

#define EAGER "XD_GEMM_JIT_WARMUP=1"

TEST(each_runs_without_a_compiler_a_cache_or_a_thread) {
    in_child(stay_generic, EAGER, "XD_MODULE_PATH=/nonexistent", NULL);
    in_child(get_promoted, EAGER, "XD_CACHE=1", "XD_CACHE_DIR=/proc/nonexistent", NULL);
    if (is_sanitised())
        SKIP_PART("a sanitiser needs threads of its own");
    else
        in_child(refuse_threads, EAGER, NULL);
}

static sem_t never;
static atomic_bool stalls_the_compiler, has_stalled;

/* Each of xd's threads names itself first of all, which lets a test hold one back. */
int pthread_setname_np(pthread_t thread, const char *name) {
    (void)thread;
    if (stalls_the_compiler && strcmp(name, "xd-compile") == 0) {
        has_stalled = true;
        sem_wait(&never);
    }
    return prctl(PR_SET_NAME, name, 0, 0, 0);
}

static void work_beside_a_stalled_compiler(void) {
    sem_init(&never, 0, 0);
    stalls_the_compiler = true;
    for (int turn = 0; turn < 2 || (!has_stalled && turn < 100); turn++)
        expect_workloads_on("generic");
    assert_true(has_stalled);
    _exit(0);
}

TEST(none_waits_for_the_compiler) {
    NEED_LLVM();
    in_child(work_beside_a_stalled_compiler, NULL);
}

static void trap_exceptions_and_round_down(int number, void *unused) {
    (void)number, (void)unused;
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
    fesetround(FE_DOWNWARD);
    get_promoted();
    assert_int_equal(fegetround(), FE_DOWNWARD);
}

static void work_on_a_small_stack(void) {
    run_on_small_stack(trap_exceptions_and_round_down, NULL);
}

TEST(each_fits_a_small_stack_and_raises_no_exception) {
    in_child(work_on_a_small_stack, EAGER, NULL);
}

static void work_in_random_order(int number, void *shared) {
    xd_registry_t *own = xd_registry_create();
    for (int turn = 0; turn < by_effort(15, 60, 1000); turn++) {
        workload_size_t size = turn % 15 == number % 15 ? large : turn % 2 ? small : sparse;
        size.registry = turn % 3 == 0 ? NULL : turn % 3 == 1 ? shared : own;
        /* The threads draw the same numbers, and so begin by racing for the same problems. */
        expect_workload((random_between(0, WORKLOADS - 1) + turn / 8 * number) % WORKLOADS, size);
    }
    xd_gemm_release_registry(own);
}

static void race_threads(void) {
    xd_registry_t *shared = xd_registry_create();
    run_threads(work_in_random_order, shared, 16);
    xd_gemm_release_registry(shared);
}

TEST(sixteen_threads_mix_them) {
    in_child(race_threads, EAGER, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_runs_without_a_compiler_a_cache_or_a_thread),
        cmocka_unit_test(none_waits_for_the_compiler),
        cmocka_unit_test(each_fits_a_small_stack_and_raises_no_exception),
        cmocka_unit_test(sixteen_threads_mix_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
