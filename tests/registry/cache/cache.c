/* The disk cache, through the public calls. Each run of xd is a process of its own. With
 * XD_REQUIRE_TIER naming a GPU tier, the cases that suit any tier run on that one. */
#include "tests/support/gemm/problem.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { NOBODY = 65534, RANKS = 8 };

static char root[] = "/tmp/xd-cache-XXXXXX", folder[64];
static const char *tier;
static int first_shape, shape_count;

static const char *path_of(const char *name) {
    static char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

/* Each case begins without a cache, and the next one removes what it has left. */
static void begin(void) {
    remove_tree(root);
    assert_int_equal(mkdir(root, 0700), 0);
    setenv("XD_CACHE_DIR", folder, 1);
    first_shape = 0;
    shape_count = 1;
}

static void multiply(void) {
    for (int i = first_shape; i < first_shape + shape_count; i++) {
        xd_registry_t *registry = xd_registry_create();
        const xd_gemm_config_t *config =
            dispatch(shape_of(XD_DATATYPE_F64, "NT", 5 + i % 4, 3, 2 + i / 4, 0, 1, 1), registry);
        assert_string_equal(xd_gemm_tier(config), tier);
        expect_config_right(config);
        xd_gemm_release_registry(registry);
    }
}

static xd_cache_info_t info;

static void multiply_and_tell(void) {
    multiply();
    assert_int_equal(xd_cache_info(&info), XD_OK);
    fprintf(stderr, "loaded %d compiled %d stored %d. %s\n", (int)info.loaded, (int)info.compiled,
            (int)info.stored, info.reason);
}

static const char *run(const char *setting) {
    return in_child(multiply_and_tell, setting, NULL);
}

static glob_t kernel_files(void) {
    glob_t files = {0};
    glob(path_of("xd-*.*"), 0, NULL, &files);
    return files;
}

static int count_files(void) {
    glob_t files = kernel_files();
    const int count = (int)files.gl_pathc;
    globfree(&files);
    return count;
}

TEST(a_second_run_compiles_nothing) {
    begin();
    shape_count = 2;
    expect_text(run(NULL), "loaded 0 ");
    const int files = count_files();
    assert_true(files >= shape_count);
    char counts[64];
    snprintf(counts, sizeof counts, "loaded %d compiled 0 stored 0.", files);
    expect_text(run(NULL), counts);
    struct stat status;
    assert_int_equal(stat(folder, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
}

TEST(the_trace_tells_what_the_cache_did) {
    begin();
    NEED_TRACE();
    expect_text(run("XD_GEMM_PRINT=1000000"), " result=stored\n");
    expect_text(run("XD_GEMM_PRINT=1000000"), " result=loaded\n");
    expect_text(run("XD_GEMM_PRINT=0"), " compiled=0 stored=0\n");
}

static void multiply_twice_at_once(void) {
    const xd_gemm_shape_t shape = plain_shape(7, 7, 7);
    xd_registry_t *first = xd_registry_create();
    const xd_gemm_config_t *configs[] = {dispatch(shape, first), dispatch(shape, NULL)};
    expect_config_right(configs[0]);
    xd_gemm_release_registry(first);
    expect_config_right(configs[1]);
    xd_cache_info(&info);
    assert_true(info.loaded == 1 && info.compiled == 1);
}

TEST(one_file_serves_two_registries) {
    begin();
    in_child(multiply_twice_at_once, NULL);
}

static void tell_candidates(bool wait) {
    for (int m = 9; m < 15; m++) {
        const xd_gemm_config_t *config = dispatch(plain_shape(m, 13, 13), NULL);
        xd_candidates_t list;
        if (wait && xd_gemm_promote(config) == XD_OK)
            xd_registry_wait(NULL);
        expect_config_right(config);
        assert_int_equal(xd_gemm_candidates(config, &list), XD_OK);
        for (int i = 0; i < list.count; i++) {
            assert_true(list.candidates[i].nanoseconds > 0);
            fprintf(stderr, "%a %d\n", list.candidates[i].nanoseconds, list.candidates[i].chosen);
        }
    }
}

static void time_candidates(void) {
    tell_candidates(true);
}

static void load_winners(void) {
    tell_candidates(false);
    xd_cache_info(&info);
    assert_true(info.loaded == 6 && info.compiled == 0);
}

TEST(a_second_run_starts_on_the_winner) {
    begin();
    char *first = strdup(in_child(time_candidates, NULL));
    assert_int_equal(count_files(), 6);
    assert_string_equal(in_child(load_winners, NULL), first);
    free(first);
}

static void start_ranks(void) {
    for (int rank = 0; rank < RANKS; rank++)
        if (fork() == 0) {
            multiply_and_tell();
            _exit(0);
        }
    for (int rank = 0, status = 0; rank < RANKS; rank++)
        assert_true(wait(&status) > 0 && status == 0);
}

TEST(eight_processes_on_a_cold_folder_compile_each_kernel_once) {
    begin();
    shape_count = 12;
    const char *text = in_child(start_ranks, NULL);
    assert_int_equal(count_lines_with(text, "compiled"), RANKS);
    long compiled = 0;
    for (; (text = strstr(text, "compiled ")); text++)
        compiled += strtol(text + strlen("compiled "), NULL, 10);
    assert_int_equal(compiled, shape_count);
    assert_int_equal(count_files(), shape_count);
}

typedef enum { FLIP, FLIP_LAST, TRUNCATE, EMPTY, APPEND, OTHER, OPEN, LINK, PIPE, HARMS } harm_t;

static void flip_bit(int file, off_t at) {
    unsigned char byte = 0;
    assert_int_equal(pread(file, &byte, 1, at), 1);
    byte ^= (unsigned char)(1 << random_between(0, 7));
    assert_int_equal(pwrite(file, &byte, 1, at), 1);
}

static void do_harm(harm_t harm, const char *victim, const char *other) {
    const int file = open(victim, O_RDWR), size = file < 0 ? 0 : (int)lseek(file, 0, SEEK_END);
    assert_true(file >= 0 && size > 0);
    switch (harm) {
    case FLIP: flip_bit(file, random_between(0, size - 1)); break;
    case FLIP_LAST: flip_bit(file, size - 1); break;
    case TRUNCATE: assert_int_equal(ftruncate(file, random_between(1, size - 1)), 0); break;
    case EMPTY: assert_int_equal(ftruncate(file, 0), 0); break;
    case APPEND: assert_int_equal(write(file, "", 1), 1); break;
    case OTHER: assert_true(unlink(victim) == 0 && link(other, victim) == 0); break;
    case OPEN: assert_int_equal(fchmod(file, 0666), 0); break;
    case LINK:
        assert_true(rename(victim, path_of("moved")) == 0 && !symlink("moved", victim));
        break;
    default: assert_true(unlink(victim) == 0 && mkfifo(victim, 0600) == 0);
    }
    close(file);
}

TEST(a_damaged_or_foreign_file_is_rebuilt) {
    begin();
    const bool on_cpu = strcmp(tier, "llvm") == 0;
    shape_count = 2;
    run(NULL);
    glob_t files = kernel_files();
    assert_true(files.gl_pathc >= 2);
    for (int i = 0; i < (on_cpu ? HARMS * by_effort(1, 1, 20) : 1); i++) {
        do_harm((harm_t)(i % HARMS), files.gl_pathv[0], files.gl_pathv[1]);
        expect_text(run(NULL), "compiled 1 stored 1.");
    }
    expect_text(run(NULL), "compiled 0");
    globfree(&files);
}

TEST(another_isa_has_files_of_its_own) {
    begin();
    run("XD_REQUIRE_ISA=scalar");
    expect_text(run(NULL), "loaded 0 compiled 1");
    expect_text(run("XD_REQUIRE_ISA=scalar"), "loaded 1 compiled 0");
    assert_int_equal(count_files(), 2);
}

TEST(a_folder_that_others_can_write_is_not_used) {
    begin();
    run(NULL);
    for (mode_t others = 0020; others; others /= 8) {
        assert_int_equal(chmod(folder, 0700 | others), 0);
        expect_text(run(NULL), "loaded 0 compiled 1 stored 0. others can write");
    }
    assert_int_equal(chmod(folder, 0700), 0);
    if (chown(folder, NOBODY, NOBODY) == 0)
        expect_text(run(NULL), "loaded 0 compiled 1 stored 0. others can write");
}

/* Root may write anywhere, so root runs this as the user "nobody", who can only read the cache. */
static void multiply_as_a_reader(void) {
    dispatch(plain_shape(1, 1, 1), NULL); /* loads the module, while its folder can be reached */
    assert_true(geteuid() != 0 || seteuid(NOBODY) == 0);
    multiply_and_tell();
    assert_int_equal(xd_cache_clear(), XD_ERROR_UNAVAILABLE);
    assert_int_equal(seteuid(getuid()), 0);
}

TEST(a_read_only_folder_is_read) {
    begin();
    run(NULL);
    glob_t files = kernel_files();
    assert_true(chmod(files.gl_pathv[0], 0444) == 0 && chmod(path_of("xd-ledger"), 0444) == 0);
    assert_true(chmod(root, 0755) == 0 && chmod(path_of(".."), 0755) == 0 && !chmod(folder, 0555));
    globfree(&files);
    shape_count = 2;
    const char *text = in_child(multiply_as_a_reader, NULL);
    expect_text(text, "loaded 1 compiled 2");
    expect_text(text, "the cache's folder cannot be written");
    assert_int_equal(chmod(folder, 0700), 0);
}

static void multiply_on_a_full_disk(void) {
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)first_shape, 1 << 20}), 0);
    multiply();
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0);
}

TEST(a_full_disk_costs_only_the_compile) {
    begin();
    for (first_shape = 0; first_shape < 300; first_shape += 100) {
        assert_string_equal(in_child(multiply_on_a_full_disk, NULL), "");
        assert_int_equal(count_files(), 0);
    }
}

TEST(no_folder_costs_only_the_compile) {
    begin();
    expect_text(run("XD_CACHE_DIR=/dev/null/xd"), "compiled 1 stored 0. the cache's folder cannot");
    expect_text(run("XD_CACHE=0"), "compiled 1 stored 0. XD_CACHE=0");
    assert_int_not_equal(access(folder, F_OK), 0);
}

static void tell_folder(void) {
    assert_int_equal(chdir(root), 0);
    expect_error(xd_cache_info(NULL), XD_ERROR_ARGUMENT, "info is NULL");
    xd_cache_info(&info);
    fprintf(stderr, "[%s]%s", info.folder + (*info.folder ? strlen(root) : 0), info.reason);
}

TEST(the_folder_follows_the_settings) {
    begin();
    char home[80], base[96];
    snprintf(home, sizeof home, "HOME=%s", root);
    snprintf(base, sizeof base, "XDG_CACHE_HOME=%s/base", root);
    assert_string_equal(in_child(tell_folder, "XD_CACHE_DIR=near", base, NULL), "[/near]");
    unsetenv("XD_CACHE_DIR");
    assert_string_equal(in_child(tell_folder, base, home, NULL), "[/base/xd]");
    assert_string_equal(in_child(tell_folder, "XDG_CACHE_HOME=x", home, NULL), "[/.cache/xd]");
    expect_text(in_child(tell_folder, "XDG_CACHE_HOME=", "HOME=/nonexistent", NULL), "[]this user");
}

static void plant(const char *name, off_t size, time_t age) {
    const int file = open(path_of(name), O_WRONLY | O_CREAT, 0600);
    const struct timespec then = {time(NULL) - age, 0};
    assert_true(file >= 0 && ftruncate(file, size) == 0 &&
                !futimens(file, (struct timespec[]){then, then}));
    close(file);
}

static void clear(void) {
    assert_int_equal(xd_cache_clear(), XD_OK);
}

TEST(the_oldest_files_make_room_and_only_ours_go) {
    begin();
    static const char old[] = "xd-00000000000000000000000000000000.llvm.77.1",
                      recent[] = "xd-11111111111111111111111111111111.cubin";
    run(NULL);
    glob_t used = kernel_files();
    assert_int_equal(utimensat(AT_FDCWD, used.gl_pathv[0], (struct timespec[2]){{0}}, 0), 0);
    globfree(&used);
    plant(old, 600 << 10, 9000);
    plant(recent, 400 << 10, 8000);
    plant("xd-notes.txt", 4 << 20, 99999);
    plant("xd-ledger", 3, 0);
    shape_count = 8;
    expect_text(run("XD_CACHE_MB=1"), "loaded 1 compiled 7 stored 7.");
    assert_true(access(path_of(old), F_OK) != 0 && access(path_of(recent), F_OK) == 0);
    expect_text(run("XD_CACHE_MB=1"), "loaded 8 ");
    in_child(clear, NULL);
    assert_true(count_files() == 1 && access(path_of("xd-notes.txt"), F_OK) == 0);
}

static void multiply_for_ever(void) {
    for (;; first_shape++)
        multiply();
}

static void kill_a_writer(void) {
    const pid_t writer = fork();
    if (writer == 0)
        multiply_for_ever();
    while (count_files() <= first_shape)
        sleep_microseconds(100);
    sleep_microseconds(shape_count * 700);
    assert_true(kill(writer, SIGKILL) == 0 && waitpid(writer, NULL, 0) == writer);
}

TEST(a_killed_writer_leaves_nothing_in_the_way) {
    begin();
    for (int i = 0; i < by_effort(2, 5, 100); i++) {
        first_shape = count_files();
        shape_count = 1 + i % 10;
        in_child(kill_a_writer, NULL);
        shape_count += 3;
        run(NULL);
        expect_text(run(NULL), "compiled 0");
    }
}

int main(void) {
    setenv("XD_CACHE", "1", 1);
    setenv("XD_REQUIRE_TIER", "llvm", 0);
    tier = getenv("XD_REQUIRE_TIER");
    if (!tier || !mkdtemp(root))
        return 1;
    snprintf(folder, sizeof folder, "%s/in/here", root);
    const struct CMUnitTest any_tier[] = {
        cmocka_unit_test(a_second_run_compiles_nothing),
        cmocka_unit_test(the_trace_tells_what_the_cache_did),
        cmocka_unit_test(a_damaged_or_foreign_file_is_rebuilt),
    };
    const struct CMUnitTest llvm[] = {
        cmocka_unit_test(one_file_serves_two_registries),
        cmocka_unit_test(a_second_run_starts_on_the_winner),
        cmocka_unit_test(eight_processes_on_a_cold_folder_compile_each_kernel_once),
        cmocka_unit_test(another_isa_has_files_of_its_own),
        cmocka_unit_test(a_folder_that_others_can_write_is_not_used),
        cmocka_unit_test(a_read_only_folder_is_read),
        cmocka_unit_test(a_full_disk_costs_only_the_compile),
        cmocka_unit_test(no_folder_costs_only_the_compile),
        cmocka_unit_test(the_folder_follows_the_settings),
        cmocka_unit_test(the_oldest_files_make_room_and_only_ours_go),
        cmocka_unit_test(a_killed_writer_leaves_nothing_in_the_way),
    };
    int failed = cmocka_run_group_tests(any_tier, NULL, NULL);
    if (strcmp(tier, "llvm") == 0)
        failed += cmocka_run_group_tests(llvm, NULL, NULL);
    remove_tree(root);
    return failed;
}
