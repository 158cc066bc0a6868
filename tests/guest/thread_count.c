/* Where the number of threads comes from, in a host without OpenMP. */
#include "tests/guest/host.h"

#include <sys/mount.h>
#include <unistd.h>
#include <xd/unstable/blas.h>

static void tell_count(void) {
    fprintf(stderr, "%d from %s", xd_get_num_threads(), xd_num_threads_source());
    assert_int_equal(threads_at_work(xd_get_num_threads()), xd_get_num_threads());
}

TEST(the_least_limit_counts) {
    NEED_THREADS();
    NEED_TWO_CPUS();
    static const char *const cases[][3] = {
        {"OMP_NUM_THREADS=1", NULL, "1 from OMP_NUM_THREADS"},
        {"OMP_NUM_THREADS= 1,4 ", NULL, "1 from OMP_NUM_THREADS"},
        {"OMP_NUM_THREADS=2", "OMP_THREAD_LIMIT=1", "1 from OMP_THREAD_LIMIT"},
        {"XD_NUM_THREADS=3", "OMP_NUM_THREADS=1", "3 from XD_NUM_THREADS"}};
    for (int i = 0; i < COUNT(cases); i++)
        assert_string_equal(in_child(tell_count, cases[i][0], cases[i][1], NULL), cases[i][2]);
}

static void tell_source(void) {
    fputs(xd_num_threads_source(), stderr);
}

TEST(a_variable_of_another_library_is_passed_over_if_it_limits_nothing) {
    char usual[64];
    snprintf(usual, sizeof usual, "%s", in_child(tell_source, NULL));
    static const char *const settings[] = {
        "OMP_NUM_THREADS=",     "OMP_NUM_THREADS=0",           "OMP_NUM_THREADS=-1",
        "OMP_NUM_THREADS=many", "OMP_NUM_THREADS=99999999999", "OPENBLAS_NUM_THREADS=1"};
    for (int i = 0; i < COUNT(settings); i++)
        assert_string_equal(in_child(tell_source, settings[i], NULL), usual);
}

static void start_on_one_cpu(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    fputs(in_new_program(tell_count, "OMP_NUM_THREADS=8", NULL), stderr);
}

TEST(the_affinity_mask_at_the_start_counts) {
    NEED_THREADS();
    assert_string_equal(in_child(start_on_one_cpu, NULL), "1 from the affinity mask");
}

static void set_and_get(void) {
    assert_int_equal(xd_set_num_threads(3), XD_OK);
    expect_error(xd_set_num_threads(-1), XD_ERROR_ARGUMENT, "count is -1");
    expect_error(xd_set_num_threads(1025), XD_ERROR_ARGUMENT, "from 0 to 1024");
    tell_count();
    assert_int_equal(xd_set_num_threads(0), XD_OK);
    tell_count();
}

TEST(a_call_overrides_the_variable_until_it_is_undone) {
    assert_string_equal(in_child(set_and_get, "XD_NUM_THREADS=2", NULL),
                        XD_THREADS ? "3 from xd_set_num_threads2 from XD_NUM_THREADS"
                                   : "1 from the build option -Dopenmp=disabled"
                                     "1 from the build option -Dopenmp=disabled");
}

void cblas_dgemm(int, int, int, int, int, int, double, const void *, int, const void *, int, double,
                 void *, int);
void cblas_zgemm(int, int, int, int, int, int, const void *, const void *, int, const void *, int,
                 const void *, void *, int);
void cblas_zgemv(int, int, int, int, const void *, const void *, int, const void *, int,
                 const void *, void *, int);
void cblas_zsyr2k(int, int, int, int, int, const void *, const void *, int, const void *, int,
                  const void *, void *, int);
void cblas_dgemm_batch_strided(int, int, int, int, int, int, double, const void *, int, int,
                               const void *, int, int, double, void *, int, int, int);

enum { N = 400, ROUTINES = 5, COLUMN_MAJOR = 102, NO_TRANS = 111, TRANS = 112, UPPER = 121 };
static int routine;

static void call_drop_in(int n) {
    static double x[2 * N * N], y[2 * N * N], z[2] = {2, 1};
    for (int turn = 0; turn < (n == N ? 1 : 50); turn++)
        switch (routine) {
        case 0: cblas_dgemm(COLUMN_MAJOR, NO_TRANS, TRANS, n, n, n, 1, x, N, x, N, 0, y, N); break;
        case 1: cblas_zgemm(COLUMN_MAJOR, NO_TRANS, TRANS, n, n, n, z, x, N, x, N, z, y, N); break;
        case 2: cblas_zgemv(COLUMN_MAJOR, TRANS, n, n, z, x, N, x, 1, z, y, 1); break;
        case 3: cblas_zsyr2k(COLUMN_MAJOR, UPPER, TRANS, n, n, z, x, N, x, N, z, y, N); break;
        default:
            cblas_dgemm_batch_strided(COLUMN_MAJOR, NO_TRANS, NO_TRANS, 9, 9, 9, 1, x, 9, 81, x, 9,
                                      81, 0, y, 9, 81, 9 * n);
        }
}

static void tell_who_gets_helpers(void) {
    call_drop_in(XD_BLAS_TINY - 1);
    call_drop_in(N);
    fprintf(stderr, "drop-in %d, ", threads_named("xd-helper").count);
    fprintf(stderr, "direct %d", threads_at_work(2));
}

static void call_gemv_directly(void) {
    static double a[40000 * N], x[N], y[40000];
    xd_gemv(XD_PLACEMENT_HOST, XD_DATATYPE_F64, 'N', 40000, N, NULL, a, 40000, x, 1, NULL, y, 1);
    assert_int_equal(threads_named("xd-helper").count, 1);
}

TEST(only_the_drop_in_obeys_the_variables_of_other_libraries) {
    NEED_THREADS();
    NEED_TWO_CPUS();
    static const char *const settings[] = {"OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1",
                                           "BLIS_NUM_THREADS=1"};
    in_child(call_gemv_directly, "OMP_NUM_THREADS=2", settings[0], NULL);
    for (routine = 0; routine < ROUTINES; routine++) {
        const char *setting = settings[routine % COUNT(settings)];
        assert_string_equal(in_child(tell_who_gets_helpers, "OMP_NUM_THREADS=2",
                                     "MKL_NUM_THREADS=2", setting, NULL),
                            "drop-in 0, direct 2");
        assert_string_equal(in_child(tell_who_gets_helpers, "XD_NUM_THREADS=2", setting, NULL),
                            "drop-in 1, direct 2");
    }
}

static char root[] = "/tmp/xd-cgroup-XXXXXX";

/* In a mount namespace of its own, this process gets other files than the kernel's. */
static void pose_as_limited(void) {
    if (unshare(CLONE_NEWNS) != 0 || mount("", "/", "", MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount(write_under(root, "cgroup", "0::/\n"), "/proc/self/cgroup", "", MS_BIND, NULL) != 0 ||
        mount(write_under(root, "mountinfo", "1 2 0:3 / @ rw - cgroup2 none rw\n"),
              "/proc/self/mountinfo", "", MS_BIND, NULL) != 0)
        fputs("refused", stderr);
    else
        tell_count();
}

TEST(the_quota_of_the_cgroup_counts) {
    NEED_THREADS();
    NEED_TWO_CPUS();
    assert_non_null(mkdtemp(root));
    write_under(root, "cpu.max", "5000 100000\n");
    const char *told = in_child(pose_as_limited, NULL);
    remove_tree(root);
    if (strcmp(told, "refused") == 0)
        SKIP("this process may not mount files");
    assert_string_equal(told, "1 from the cgroup's quota");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_limit_counts),
        cmocka_unit_test(a_variable_of_another_library_is_passed_over_if_it_limits_nothing),
        cmocka_unit_test(the_affinity_mask_at_the_start_counts),
        cmocka_unit_test(a_call_overrides_the_variable_until_it_is_undone),
        cmocka_unit_test(only_the_drop_in_obeys_the_variables_of_other_libraries),
        cmocka_unit_test(the_quota_of_the_cgroup_counts),
    };
    resume_new_program();
    forget_thread_settings();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
