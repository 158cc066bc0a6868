/* Exits at the worst moments for a driver's compiler, for which compiler.c stands.
 * Usage: exit LIBRARY */
#include "jit/gpu/device/process.h"
#include "tests/support/test.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

void provoke_exit(void);

enum { NEVER = -1, LOAD, FIRST_BUILD, LATER_BUILD };
enum { BUILDS = 100 };

static const char *compiler;
static int exit_step;
static atomic_bool time_to_exit;
static int handlers_added;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
__typeof__(atexit) __real_atexit, __wrap_atexit;

int __wrap_atexit(void (*handler)(void)) {
    handlers_added++;
    return __real_atexit(handler);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

void provoke_exit(void) {
    static int step;
    if (step++ != exit_step)
        return;
    time_to_exit = true;
    while (!xd_exiting())
        sleep_microseconds(1000);
    sleep_microseconds(20000);
}

/* Loads the library and builds with it, as xd's worker would. */
static void *load_and_build(void *unused) {
    xd_watch_for_exit();
    xd_builds_lock();
    void *library = dlopen(compiler, RTLD_LAZY);
    assert_non_null(library);
    xd_note_driver_loaded();
    void (*build)(void), *address = dlsym(library, "build");
    memcpy((void *)&build, (const void *)&address, sizeof build);
    bool compiled = false;
    for (int i = 0; i < BUILDS && !xd_exiting(); i++) {
        xd_builds_unlock();
        xd_watch_for_exit();
        xd_builds_lock();
        xd_note_compile(&compiled);
        build();
    }
    xd_builds_unlock();
    return unused;
}

static void *exit_in_time(void *unused) {
    (void)unused;
    while (!time_to_exit)
        sleep_microseconds(1000);
    exit(0);
}

static void start_detached(void *(*body)(void *)) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, body, NULL), 0);
    pthread_detach(thread);
}

static void exit_on_main(void) {
    start_detached(load_and_build);
    exit_in_time(NULL);
}

static void exit_on_another_thread(void) {
    start_detached(load_and_build);
    start_detached(exit_in_time);
    for (;;)
        pause();
}

TEST(an_exit_on_the_main_thread_waits_for_any_step) {
    for (exit_step = LOAD; exit_step <= LATER_BUILD; exit_step++)
        assert_string_equal(in_child(exit_on_main, NULL),
                            exit_step == LOAD ? "destroyed\n" : "destroyed\ndestroyed\n");
}

TEST(an_exit_on_another_thread_waits_for_a_later_build) {
    exit_step = LATER_BUILD;
    assert_string_equal(in_child(exit_on_another_thread, NULL), "destroyed\ndestroyed\n");
}

/* Not inlined, so that it reads this program's import again. */
__attribute__((noinline)) static void *address_of_exit(void) {
    void (*volatile function)(int) = exit, (*copy)(int) = function;
    void *address;
    memcpy((void *)&address, (const void *)&copy, sizeof address);
    return address;
}

static void build_many_times(void) {
    load_and_build(NULL);
    assert_int_equal(handlers_added, 3); /* one each: up front, at the load, at the first build */
    assert_ptr_equal(address_of_exit(), dlsym(RTLD_DEFAULT, "exit"));
}

TEST(the_host_keeps_its_import_and_gets_few_handlers) {
    exit_step = NEVER;
    in_child(build_many_times, NULL);
}

static void tell_of_exit(void) {
    fputs(xd_exiting() ? "known" : "unknown", stderr);
}

static void exit_before_a_load(void) {
    atexit(tell_of_exit);
    xd_watch_for_exit();
    time_to_exit = true;
    start_detached(exit_in_time);
    for (;;)
        pause();
}

TEST(an_earlier_exit_is_known_before_the_programs_older_handlers_run) {
    assert_string_equal(in_child(exit_before_a_load, NULL), "known");
}

/* The thread that forks is the child's main one, and has not loaded xd. */
static void hook_a_new_main_thread(void) {
    xd_reason_t reason;
    assert_false(xd_main_exit_waits(&reason));
    expect_text(reason.text, "the main thread has neither loaded nor called xd");
    xd_isa();
    assert_true(xd_main_exit_waits(&reason));
    exit_on_main();
}

static void fork_on_this_thread(int number, void *unused) {
    (void)number, (void)unused;
    assert_string_equal(in_child(hook_a_new_main_thread, NULL), "destroyed\ndestroyed\n");
}

TEST(a_main_thread_that_has_not_loaded_xd_is_hooked_by_its_first_call) {
    if (is_sanitised())
        SKIP("sanitisers do not support new threads after a fork with threads");
    exit_step = FIRST_BUILD;
    run_threads(fork_on_this_thread, NULL, 1);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exit_on_the_main_thread_waits_for_any_step),
        cmocka_unit_test(an_exit_on_another_thread_waits_for_a_later_build),
        cmocka_unit_test(the_host_keeps_its_import_and_gets_few_handlers),
        cmocka_unit_test(an_earlier_exit_is_known_before_the_programs_older_handlers_run),
        cmocka_unit_test(a_main_thread_that_has_not_loaded_xd_is_hooked_by_its_first_call),
    };
    compiler = argv[1];
    return argc != 2 || cmocka_run_group_tests(tests, NULL, NULL);
}
