/* xd is used, and the host forks, while the dynamic loader is busy. Usage: constructors PLUGIN */
#include "tests/guest/host.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <unistd.h>

void in_constructor(void);

enum { FORK_AT_ONCE, FORK_ON_ANOTHER_THREAD, FORK_WITH_LLVM_LOADED, FORK_WITH_A_GPU_WANTED, CASES };

static const char *plugin;
static int variant;
static const xd_gemm_config_t *hot;

static void fork_and_promote(int number, void *unused) {
    (void)number, (void)unused;
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        expect_settles_on(hot, "llvm");
        multiply_large();
        _exit(0);
    }
    expect_clean_exit(child);
}

void in_constructor(void) {
    for (int use = 0; use < 8 && variant == FORK_WITH_A_GPU_WANTED; use++)
        dispatch(plain_shape(400, 400, 400), NULL);
    hot = start_compiles(variant == FORK_WITH_LLVM_LOADED ? 4 : 1);
    sleep_microseconds(5000); /* for the worker to reach the loader, or the compiler */
    multiply_large();
    if (variant == FORK_ON_ANOTHER_THREAD)
        run_threads(fork_and_promote, NULL, 1);
    else
        fork_and_promote(0, NULL);
}

static void open_plugin(void) {
    alarm(60);
    if (variant == FORK_WITH_LLVM_LOADED)
        expect_settles_on(start_compiles(1), "llvm");
    assert_non_null(dlopen(plugin, RTLD_NOW));
    expect_settles_on(hot, "llvm");
}

TEST(a_constructor_makes_a_shape_hot_and_forks) {
    NEED_LLVM();
    if (is_sanitised())
        SKIP("sanitisers do not support new threads after a fork with threads");
    for (variant = 0; variant < CASES; variant++)
        in_child(open_plugin,
                 variant == FORK_WITH_A_GPU_WANTED ? "XD_GEMM_GPU_THRESHOLD=32768" : NULL, NULL);
}

static atomic_bool locked, forked;

static int hold_the_list(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)object, (void)size, (void)unused;
    for (locked = true; !forked;)
        sleep_microseconds(1000);
    return 1;
}

static void lock_or_fork(int number, void *unused) {
    if (number == 0) {
        dl_iterate_phdr(hold_the_list, unused);
        return;
    }
    while (!locked)
        sleep_microseconds(1000);
    const pid_t child = fork();
    forked = true;
    if (child == 0) {
        alarm(60);
        multiply_large();
        expect_settles_on(start_compiles(1), "generic");
        _exit(0);
    }
    expect_clean_exit(child);
}

static void fork_beside_the_loader(void) {
    run_threads(lock_or_fork, NULL, 2);
}

TEST(a_child_needs_no_loader) {
    if (is_sanitised())
        SKIP("sanitisers do not support new threads after a fork with threads");
    in_child(fork_beside_the_loader, NULL);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_constructor_makes_a_shape_hot_and_forks),
                                       cmocka_unit_test(a_child_needs_no_loader)};
    plugin = argv[1];
    return argc != 2 || cmocka_run_group_tests(tests, NULL, NULL);
}
