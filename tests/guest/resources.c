/* What xd takes from someone else's process, and what it does without. Each case runs in a fresh
 * one. */
#include "tests/guest/host.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };

static long variant;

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

static void fork_after_threads(void) {
    const xd_gemm_config_t *large = dispatch(plain_shape(300, 300, 300), NULL);
    expect_config_right(large); /* starts the helpers */
    const xd_gemm_config_t *config = start_compiles(6);
    const pid_t child = fork();
    alarm(120);
    expect_config_right(large);
    /* Using a queued shape is enough to bring the child a worker. */
    while (strcmp(xd_gemm_tier(config), "llvm") != 0)
        expect_config_right(config);
    if (child == 0)
        _exit(0);
    expect_clean_exit(child);
}

TEST(a_child_needs_none_of_its_parents_threads) {
    NEED_LLVM();
    if (is_sanitised())
        SKIP("sanitisers do not support new threads after a fork with threads");
    assert_string_equal(in_child(fork_after_threads, NULL), "");
}

static void refuse_executable_memory(void) {
    if (variant)
        expect_settles_on(start_compiles(1), "llvm");
    if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) != 0)
        fputs("no MDWE", stderr);
    else
        expect_settles_on(start_compiles(2), "generic");
}

TEST(without_executable_memory_shapes_stay_generic) {
    NEED_LLVM();
    NEED_TRACE();
    for (variant = 0; variant < 2; variant++) {
        const char *trace = in_child(refuse_executable_memory, "XD_GEMM_PRINT=999", NULL);
        if (strstr(trace, "no MDWE"))
            SKIP("this kernel lacks PR_SET_MDWE");
        expect_text(trace, "executable memory is refused");
    }
}

static atomic_int grants;   /* requests for executable memory to grant before refusing some */
static atomic_int refusals; /* how many to refuse then */

/* Replaces libc's mprotect, for xd and LLVM. */
__attribute__((visibility("default"), no_sanitize("thread"))) int mprotect(void *addr, size_t len,
                                                                           int prot) {
    if (prot & PROT_EXEC && grants-- <= 0 && refusals-- > 0) {
        errno = EACCES;
        return -1;
    }
    return (int)syscall(SYS_mprotect, addr, len, prot);
}

static void refuse_the_linker_once(void) {
    expect_settles_on(start_compiles(1), "llvm");
    grants = 1;   /* for xd's own probe */
    refusals = 1; /* ORC takes over from the pool of code */
    expect_settles_on(start_compiles(1), "llvm");
    grants = 1;
    refusals = 2;
    expect_settles_on(start_compiles(1), "generic");
    expect_settles_on(start_compiles(1), "llvm");
}

TEST(a_failed_link_names_its_cause) {
    NEED_LLVM();
    NEED_TRACE();
    expect_text(in_child(refuse_the_linker_once, "XD_GEMM_PRINT=999", NULL),
                "LLVM: Permission denied");
}

static void limit_address_space(long megabytes) {
    const rlim_t limit = (rlim_t)(process_status("VmSize:") + (megabytes << 10)) << 10;
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
}

static void run_short_of_memory(void) {
    if (variant)
        expect_settles_on(start_compiles(1), "llvm");
    limit_address_space(24);
    expect_settles_on(start_compiles(2), "generic");
}

TEST(llvm_does_not_run_when_memory_is_short) {
    NEED_LLVM();
    NEED_TRACE();
    if (is_sanitised())
        SKIP("sanitisers need unlimited address space");
    for (variant = 0; variant < 2; variant++)
        expect_text(in_child(run_short_of_memory, "XD_GEMM_PRINT=999", NULL), "memory is left");
}

/* The resource to limit: RLIMIT_AS by `variant` MB, or RLIMIT_NOFILE by `variant` files. */
static int limited;

static void work_under_a_limit(void) {
    problem_t all[] = {
        problem_create(plain_shape(23, 23, 23), AT_END),
        problem_create(shape_of(XD_DATATYPE_F32, "TN", 300, 200, 300, 1, 2, 0), AT_END),
        problem_create(plain_shape(40, 40, 40), AT_END)};
    /* xd's descriptor table starts with the standard three. */
    const rlim_t files = (rlim_t)(STDERR_FILENO + 1 + variant);
    if (limited == RLIMIT_AS)
        limit_address_space(variant);
    else
        assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){files, files}), 0);
    for (problem_t *p = all; p < all + COUNT(all); p++) {
        for (int use = 0; use < 9; use++)
            problem_one_shot(p);
        xd_registry_wait(NULL);
        problem_one_shot(p);
        expect_right(p);
    }
    fputs(xd_last_tier(), stderr);
}

/* Raises the limit from no room at all until there is enough for LLVM, whose tier must then be
 * reached. */
static void raise_the_limit(int step, int most) {
    char setting[] = "XD_CACHE_DIR=/tmp/xd-cache-XXXXXX";
    const char *folder = mkdtemp(strchr(setting, '/')), *tier = "";
    assert_non_null(folder);
    for (variant = 0; variant <= most; variant += step) {
        tier = in_child(work_under_a_limit, "XD_CACHE=1", setting, NULL);
        assert_true(strcmp(tier, "generic") == 0 || (variant > 0 && strcmp(tier, "llvm") == 0));
        remove_tree(folder);
    }
    assert_string_equal(tier, XD_LLVM ? "llvm" : "generic");
}

TEST(any_limit_on_the_address_space) {
    if (is_sanitised())
        SKIP("sanitisers need unlimited address space");
    limited = RLIMIT_AS;
    raise_the_limit(by_effort(50, 20, 2), 500);
}

TEST(any_limit_on_descriptors) {
    if (is_sanitised())
        SKIP("sanitisers need descriptors of their own");
    limited = RLIMIT_NOFILE;
    raise_the_limit(1, 6);
}

static void leave_no_room_for_threads(void) {
    problem_t p = problem_create(plain_shape(400, 400, 400), AT_END);
    limit_address_space(2);
    problem_one_shot(&p);
    expect_right(&p);
}

TEST(a_large_call_needs_no_threads) {
    if (is_sanitised())
        SKIP("sanitisers need unlimited address space");
    in_child(leave_no_room_for_threads, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(llvm_is_loaded_only_when_a_shape_needs_it),
        cmocka_unit_test(the_worker_keeps_no_process_alive),
        cmocka_unit_test(a_child_needs_none_of_its_parents_threads),
        cmocka_unit_test(without_executable_memory_shapes_stay_generic),
        cmocka_unit_test(a_failed_link_names_its_cause),
        cmocka_unit_test(llvm_does_not_run_when_memory_is_short),
        cmocka_unit_test(any_limit_on_the_address_space),
        cmocka_unit_test(any_limit_on_descriptors),
        cmocka_unit_test(a_large_call_needs_no_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
