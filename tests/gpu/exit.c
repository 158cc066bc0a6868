/* Another thread exits at the worst moments for compiler.c. Usage: exit LIBRARY */
#include "jit/gpu/process.h"
#include "tests/support/test.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

void provoke_exit(bool loading);

static const char *compiler;
static bool while_loading;

static void *call_exit(void *unused) {
    (void)unused;
    exit(0);
}

void provoke_exit(bool loading) {
    pthread_t thread;
    if (loading != while_loading)
        return;
    assert_int_equal(pthread_create(&thread, NULL, call_exit, NULL), 0);
    while (!xd_exiting())
        sleep_microseconds(1000);
    sleep_microseconds(20000);
}

static void load_and_build(void) {
    xd_builds_lock();
    xd_note_driver_loaded();
    void *library = dlopen(compiler, RTLD_LAZY);
    assert_non_null(library);
    void (*build)(void), *address = dlsym(library, "build");
    memcpy((void *)&build, (const void *)&address, sizeof build);
    build();
    xd_builds_unlock();
    for (;;)
        pause();
}

TEST(an_exit_waits_for_a_load) {
    while_loading = true;
    assert_string_equal(in_child(load_and_build, NULL), "destroyed\ndestroyed\n");
}

TEST(an_exit_waits_for_a_first_build) {
    while_loading = false;
    assert_string_equal(in_child(load_and_build, NULL), "destroyed\ndestroyed\n");
}

static void tell_of_exit(void) {
    fputs(xd_exiting() ? "known" : "unknown", stderr);
}

static void exit_before_a_load(void) {
    pthread_t thread;
    xd_watch_for_exit();
    atexit(tell_of_exit);
    xd_watch_for_exit();
    assert_int_equal(pthread_create(&thread, NULL, call_exit, NULL), 0);
    pthread_join(thread, NULL);
}

TEST(an_earlier_exit_is_known_before_the_programs_handlers_run) {
    assert_string_equal(in_child(exit_before_a_load, NULL), "known");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exit_waits_for_a_load),
        cmocka_unit_test(an_exit_waits_for_a_first_build),
        cmocka_unit_test(an_earlier_exit_is_known_before_the_programs_handlers_run),
    };
    compiler = argv[1];
    return argc != 2 || cmocka_run_group_tests(tests, NULL, NULL);
}
