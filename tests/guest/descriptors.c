/* A host closes every descriptor and opens its own files, while xd loads LLVM, looks for GPU
 * drivers and fills its cache. */
#include "tests/guest/host.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* So few shapes are compiled at once, on a spare core. */
enum { FIRST = 3, FILES = 6, SHAPES = 7 };

static char setting[] = "XD_CACHE_DIR=/tmp/xd-cache-XXXXXX";
static const char *folder;

/* System calls that are refused, as by an old kernel or a container. */
static const int refusals[][3] = {{-1}, {SYS_close_range, -1}, {SYS_close_range, SYS_unshare, -1}};
static int variant;

/* Closes every descriptor, opens FILES empty files, and after a while expects them to be still open
 * and empty. */
static void renew_files(void) {
    for (int file = FIRST; file < FIRST + 2 * FILES; file++)
        close(file);
    for (int file = FIRST; file < FIRST + FILES; file++)
        assert_int_equal(open(folder, O_TMPFILE | O_RDWR, S_IRUSR | S_IWUSR), file);
    sleep_microseconds(random_between(0, 300));
    for (int file = FIRST; file < FIRST + FILES; file++) {
        struct stat status;
        assert_int_equal(fstat(file, &status), 0);
        assert_int_equal(status.st_size, 0);
    }
}

/* The first time that glibc shrinks the heap of any thread but the main one, it opens a file in
 * /proc. Nothing of xd's can prevent that, so it is got over with beforehand. */
static void shrink_a_heap(int number, void *unused) {
    (void)number, (void)unused;
    void *volatile blocks[64];
    for (int i = 0; i < COUNT(blocks); i++)
        blocks[i] = malloc(64 << 10);
    for (int i = COUNT(blocks); i-- > 0;)
        free(blocks[i]);
}

static void close_all_while_compiling(void) {
    const xd_gemm_config_t *configs[SHAPES];
    run_threads(shrink_a_heap, NULL, 1);
    refuse_system_calls(refusals[variant]);
    if (variant == 2) /* the loader then has to share the host's table */
        expect_settles_on(start_compiles(1), "llvm");
    for (int i = 0; i < SHAPES; i++)
        configs[i] = start_compiles(1);
    for (int i = 0; i < SHAPES; i++)
        while (strcmp(xd_gemm_tier(configs[i]), "llvm") != 0)
            renew_files();
    xd_cache_info_t info;
    assert_int_equal(xd_cache_info(&info), XD_OK);
    assert_int_equal(info.files, variant == 2 ? 0 : SHAPES);
}

TEST(the_hosts_files_are_untouched) {
    NEED_LLVM();
    if (!XD_CACHE || is_sanitised())
        SKIP("it needs the cache, and no sanitiser, which has descriptors of its own");
    if (!XD_TRACE)
        SKIP_PART("the reason for a refusal needs tracing");
    for (variant = 0; variant < COUNT(refusals); variant++) {
        const char *trace = in_child(close_all_while_compiling, "XD_CACHE=1", setting,
                                     "XD_GEMM_PRINT=999999", NULL);
        if (variant == 2 && XD_TRACE)
            expect_text(trace, "a thread cannot have descriptors of its own");
        remove_tree(folder);
        assert_int_equal(mkdir(folder, S_IRWXU), 0);
    }
}

static void close_a_pipe_during_a_compile(void) {
    int ends[2];
    refuse_system_calls(refusals[variant]);
    assert_int_equal(pipe(ends), 0);
    expect_settles_on(start_compiles(1), "llvm");
    /* A lock on the whole ledger keeps the thread "xd-files" waiting. */
    char ledger[sizeof setting + 16];
    snprintf(ledger, sizeof ledger, "%s/xd-ledger", folder);
    const int claim = open(ledger, O_RDWR);
    assert_int_equal(fcntl(claim, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}), 0);
    while (threads_named("xd-files").count > 0) /* one that has been joined may linger */
        sleep_microseconds(1000);
    start_compiles(1);
    while (threads_named("xd-files").count == 0)
        sleep_microseconds(1000);
    close(ends[1]);
    assert_int_equal(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 3000), 1);
    assert_int_equal(threads_named("xd-files").count, 1);
}

TEST(xd_keeps_no_file_of_the_host_open) {
    NEED_LLVM();
    if (!XD_CACHE || is_sanitised())
        SKIP("it needs the cache, and no sanitiser, which has descriptors of its own");
    for (variant = 0; variant < 2; variant++)
        in_child(close_a_pipe_during_a_compile, "XD_CACHE=1", setting, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_hosts_files_are_untouched),
                                       cmocka_unit_test(xd_keeps_no_file_of_the_host_open)};
    folder = mkdtemp(strchr(setting, '/'));
    const int failed = !folder || cmocka_run_group_tests(tests, NULL, NULL);
    if (folder)
        remove_tree(folder);
    return failed;
}
