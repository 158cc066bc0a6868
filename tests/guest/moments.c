/* A process forks or exits at a random moment, while xd compiles and times kernels of every kind
 * and other threads are inside calls that use xd's helper threads. */
#include "tests/support/test.h"
#include "tests/support/workloads.h"

#include <pthread.h>
#include <unistd.h>

enum { BUSY_THREADS = 2, FORKS_OF_EACH_PROCESS = 10 };

static unsigned seeds[BUSY_THREADS + 1]; /* for rand_r; the last is the main thread's */
static unsigned *const own_seed = &seeds[BUSY_THREADS];

static void run_random_workload(unsigned *seed) {
    const int which = rand_r(seed) % WORKLOADS, n = 2 + rand_r(seed) % 8;
    const workload_size_t size =
        rand_r(seed) % 3 ? (workload_size_t){.n = n, .count = 20}
                         : (workload_size_t){.n = 28 + n, .count = 150}; /* worth several threads */
    if (run_workload(which, size) != WORKLOAD_RIGHT) {
        fprintf(stderr, "%s with n = %d: %s\n", workload_name(which), size.n, xd_last_error());
        abort();
    }
}

/* Only the first few problems are new, so that the compiler also gets as far as timing them. */
static void *keep_working(void *first_seed) {
    for (;;) {
        unsigned seed = *(unsigned *)first_seed;
        for (int i = 0; i < 3; i++)
            run_random_workload(&seed);
        sleep_microseconds(1000);
    }
    return NULL;
}

static void start_working(void) {
    for (int i = 0; i < BUSY_THREADS; i++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, keep_working, &seeds[i]), 0);
        pthread_detach(thread);
    }
}

static void work_during_the_exit(void) {
    run_random_workload(own_seed);
}

static void call_exit(int number, void *unused) {
    (void)number, (void)unused;
    exit(0);
}

static void exit_at_a_random_moment(void) {
    atexit(work_during_the_exit); /* runs after xd's own handlers */
    start_working();
    sleep_microseconds(rand_r(own_seed) % (rand_r(own_seed) % 2 ? 30000 : 200000));
    if (rand_r(own_seed) % 2)
        run_threads(call_exit, NULL, 1);
    exit(0);
}

static void work_and_compile_after_a_fork(void) {
    alarm(200);
    for (int i = 0; i < 3; i++)
        run_random_workload(own_seed);
    const xd_solve_desc_t desc = {sizeof desc, XD_SOLVE_POTRF, XD_DATATYPE_F32, 2, .lda = 2};
    xd_registry_t *registry = xd_registry_create();
    const xd_solve_config_t *config = xd_solve_dispatch(&desc, registry);
    if (rand_r(own_seed) % 4 == 0) {
        assert_int_equal(xd_solve_promote(config), XD_OK);
        assert_string_equal(xd_solve_tier(config), XD_LLVM ? "llvm" : "generic");
    }
    exit(0);
}

static void fork_at_random_moments(void) {
    start_working();
    for (int i = 0; i < FORKS_OF_EACH_PROCESS; i++) {
        sleep_microseconds(rand_r(own_seed) % 20000);
        const pid_t child = fork();
        if (child == 0)
            work_and_compile_after_a_fork();
        expect_clean_exit(child);
    }
}

/* Every other process has the disk cache, which is emptied now and then. */
static void repeat(void (*body)(void), int processes) {
    char place[] = "XD_CACHE_DIR=/tmp/xd-cache-XXXXXX";
    const char *folder = mkdtemp(strchr(place, '/'));
    assert_non_null(folder);
    for (int i = 0; i < processes; i++) {
        for (int thread = 0; thread < COUNT(seeds); thread++)
            seeds[thread] = (unsigned)random_bits();
        assert_string_equal(in_child(body, place, i % 2 ? "XD_CACHE=1" : "XD_CACHE=0",
                                     i % 3 ? NULL : "XD_GEMM_JIT_WARMUP=1", NULL),
                            "");
        if (i % 20 == 19)
            remove_tree(folder);
    }
    remove_tree(folder);
}

TEST(exit_at_any_moment) {
    repeat(exit_at_a_random_moment, by_effort(4, 20, 1000));
}

TEST(fork_at_any_moment) {
    if (is_sanitised())
        SKIP("sanitisers do not support new threads after a fork with threads");
    repeat(fork_at_random_moments, by_effort(10, 20, 1000) / FORKS_OF_EACH_PROCESS);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(exit_at_any_moment),
                                       cmocka_unit_test(fork_at_any_moment)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
