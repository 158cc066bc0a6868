/* xd in a host that uses OpenMP. Usage: openmp RUNTIME before|after
 *
 * This program links no runtime. Each case starts it afresh, and has the runtime either preloaded,
 * or opened privately after xd's first use, as a plugin would. GNU's and LLVM's both have the
 * function that GCC calls for a parallel region. */
#include "tests/guest/host.h"

#include <dlfcn.h>
#include <unistd.h>

static char preload[256] = "XD_TEST_PRELOAD=";

static struct {
    void (*parallel)(void (*body)(void *), void *context, unsigned threads, unsigned flags);
    void (*set_num_threads)(int count);
    void *library;
} omp;

static void load_runtime(void) {
    xd_get_num_threads();
    omp.library = dlopen(getenv("XD_TEST_RUNTIME"), RTLD_NOW | RTLD_LOCAL);
    assert_non_null(omp.library);
    void *found[] = {dlsym(omp.library, "GOMP_parallel"),
                     dlsym(omp.library, "omp_set_num_threads")};
    assert_true(found[0] && found[1]);
    memcpy(&omp, (void *)found, sizeof found);
}

static void work_alone(void *unused) {
    (void)unused;
    multiply_large();
    assert_int_equal(xd_get_num_threads(), 1);
    assert_string_equal(xd_num_threads_source(), "an OpenMP parallel region");
}

static void call_inside_and_outside(void) {
    load_runtime();
    omp.parallel(work_alone, NULL, 8, 0);
    assert_int_equal(threads_named("xd-helper").count, 0);
    assert_int_equal(threads_at_work(2), 2);
    omp.parallel(work_alone, NULL, 2, 0);
}

TEST(a_call_in_a_parallel_region_uses_one_thread) {
    in_new_program(call_inside_and_outside, preload, "XD_NUM_THREADS=2", NULL);
}

static void change_the_setting(void) {
    load_runtime();
    assert_string_equal(xd_num_threads_source(), "OMP_NUM_THREADS");
    assert_int_equal(threads_at_work(1), 1);
    omp.set_num_threads(2);
    assert_int_equal(threads_at_work(2), 2);
    omp.set_num_threads(1);
    assert_int_equal(threads_at_work(1), 1);
}

TEST(omp_set_num_threads_overrides_the_variable) {
    NEED_TWO_CPUS();
    in_new_program(change_the_setting, preload, "OMP_NUM_THREADS=1", NULL);
}

static void do_nothing(void *unused) {
    (void)unused;
}

static void expect_cpus(const char *thread, int count) {
    const threads_t threads = threads_named(thread);
    assert_int_equal(threads.count, 1);
    const cpu_set_t mask = affinity_of(threads.ids[0]);
    assert_int_equal(CPU_COUNT(&mask), count);
}

static void start_threads_when_bound(void) {
    load_runtime();
    omp.parallel(do_nothing, NULL, 2, 0);
    const cpu_set_t before = affinity_of(0);
    assert_int_equal(CPU_COUNT(&before), 1);
    fprintf(stderr, "%d from %s", xd_get_num_threads(), xd_num_threads_source());
    const int cpus = xd_get_num_threads();
    xd_set_num_threads(2);
    assert_int_equal(threads_at_work(2), 2);
    expect_cpus("xd-helper", cpus);
    if (XD_LLVM) {
        expect_settles_on(start_compiles(1), "llvm");
        expect_cpus("xd-compile", cpus);
    }
    const cpu_set_t after = affinity_of(0);
    assert_true(CPU_EQUAL(&before, &after));
}

TEST(threads_run_on_the_union_of_the_places) {
    NEED_TWO_CPUS();
    if (!XD_LLVM)
        SKIP_PART("the compile thread's affinity needs LLVM");
    const cpu_set_t mask = affinity_of(0);
    size_t cpus[2], found = 0;
    for (size_t cpu = 0; found < 2; cpu++)
        if (CPU_ISSET(cpu, &mask))
            cpus[found++] = cpu;
    char places[64];
    snprintf(places, sizeof places, "OMP_PLACES={%zu},{%zu},{%zu}", cpus[0], cpus[1], cpus[0]);
    assert_string_equal(in_new_program(start_threads_when_bound, preload, places, NULL),
                        "2 from OpenMP's places");
    snprintf(places, sizeof places, "OMP_PLACES={%zu}", cpus[1]);
    assert_string_equal(in_new_program(start_threads_when_bound, preload, places, NULL),
                        "1 from OpenMP's places");
}

static void pin_and_multiply(int number, void *unused) {
    (void)number, (void)unused;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    multiply_large();
    const cpu_set_t after = affinity_of(0);
    assert_true(CPU_EQUAL(&one, &after));
}

static void call_from_a_pinned_thread(void) {
    load_runtime();
    omp.parallel(do_nothing, NULL, 2, 0);
    run_threads(pin_and_multiply, NULL, 1);
}

TEST(another_thread_of_the_host_keeps_its_affinity) {
    NEED_TWO_CPUS();
    in_new_program(call_from_a_pinned_thread, preload, NULL);
}

static void multiply_beside_an_idle_runtime(void) {
    load_runtime();
    const cpu_set_t before = affinity_of(0);
    multiply_large();
    expect_settles_on(start_compiles(1), XD_LLVM ? "llvm" : "generic");
    const cpu_set_t after = affinity_of(0);
    assert_true(CPU_EQUAL(&before, &after));
    dlclose(omp.library);
    multiply_large();
}

TEST(a_runtime_is_neither_started_nor_missed) {
    in_new_program(multiply_beside_an_idle_runtime, preload, "OMP_PROC_BIND=true", NULL);
}

static void fork_and_start_a_team(void) {
    load_runtime();
    assert_int_equal(threads_at_work(2), 2);
    const pid_t child = fork();
    alarm(60);
    omp.parallel(work_alone, NULL, 2, 0);
    if (child == 0)
        exit(0);
    expect_clean_exit(child);
}

TEST(a_forked_child_can_start_its_own_team) {
    in_new_program(fork_and_start_a_team, preload, "XD_NUM_THREADS=2", NULL);
}

static void call_or_fork(int number, void *unused) {
    (void)unused;
    const pid_t child = number == 0 ? fork() : -1;
    if (child == 0)
        _exit(0);
    if (number == 0)
        expect_clean_exit(child);
    else
        assert_in_range(xd_get_num_threads(), 1, 2);
}

/* LLVM's runtime takes a lock for a fork that it also needs to answer a new thread. */
static void fork_while_new_threads_ask(void) {
    load_runtime();
    omp.set_num_threads(2);
    for (int turn = 0; turn < by_effort(100, 300, 3000); turn++)
        run_threads(call_or_fork, NULL, 3);
}

TEST(a_fork_and_a_question_do_not_wait_for_each_other) {
    in_new_program(fork_while_new_threads_ask, preload, NULL);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_in_a_parallel_region_uses_one_thread),
        cmocka_unit_test(omp_set_num_threads_overrides_the_variable),
        cmocka_unit_test(threads_run_on_the_union_of_the_places),
        cmocka_unit_test(another_thread_of_the_host_keeps_its_affinity),
        cmocka_unit_test(a_runtime_is_neither_started_nor_missed),
        cmocka_unit_test(a_forked_child_can_start_its_own_team),
        cmocka_unit_test(a_fork_and_a_question_do_not_wait_for_each_other),
    };
    resume_new_program();
    if (argc != 3)
        return 2;
    forget_thread_settings();
    if (!dlopen(argv[1], RTLD_LAZY)) {
        printf("SKIP %s: it is not installed\n", argv[1]);
        return 77;
    }
    setenv("XD_TEST_RUNTIME", argv[1], 1);
    if (strcmp(argv[2], "before") == 0)
        snprintf(preload, sizeof preload, "LD_PRELOAD=%s", argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
