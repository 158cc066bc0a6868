/* Promotion by payback, and the history of earlier runs, over a fake tier. Each run is a child
 * process, so that it has its own settings and accounts, and writes the history at its exit. */
#include "tests/support/gemm/problem.h"

#include "lib/tiers/configs.h"
#include "registry/cache/folder.h"
#include "registry/cache/history.h"
#include "registry/host/spare_core.h"

#include <unistd.h>

/* A kernel is due after 5,000 uses, or 1,000 with a spare core. */
enum { PRICE = 10000000, SAVING = 1000, DUE = PRICE / SAVING / XD_EXPECTED_REUSE };

#define FULL_NODE "OMPI_COMM_WORLD_LOCAL_SIZE=4096"

static atomic_int builds, extensions;
static xd_chain_t chain;
static xd_registry_t registry;
static char folder[] = "/tmp/xd-payback-XXXXXX", cache_setting[64], uses_file[64];

static void entry(void) {
    abort();
}

static bool accept(const xd_request_t *request, xd_reason_t *reason) {
    (void)request, (void)reason;
    return true;
}

static bool build(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    (void)request, (void)reason;
    kernel->entry[XD_ENTRY_CALL] = entry;
    kernel->lazy_entries = 1U << XD_ENTRY_BATCH | 1U << XD_ENTRY_INDEXED | 1U << XD_ENTRY_STRIDED;
    builds++;
    return true;
}

static bool extend(const xd_request_t *request, xd_kernel_t *kernel, int place,
                   xd_reason_t *reason) {
    (void)request, (void)reason;
    kernel->entry[place] = entry;
    extensions++;
    return true;
}

static xd_estimate_t estimate(const xd_request_t *request, int place) {
    return (xd_estimate_t){PRICE, SAVING,
                           2 * (uint64_t)request->problem.gemm.shape.m + 1000 * (uint64_t)place};
}

static const xd_tier_t tier = {"fake", accept, .build = build, .extend = extend,
                               .estimate = estimate};
static const xd_tier_t fallback_tier = {.name = "fallback"};

static xd_slot_t *hot_slot(int m) {
    if (!chain.tiers.count) {
        chain = (xd_chain_t){.tiers = {.links = {{.tier = &tier}}, .count = 1},
                             .fallback.kernel.tier = &fallback_tier};
        xd_registry_open(&registry);
    }
    const xd_gemm_shape_t shape = plain_shape(m, 4, 4);
    const xd_gemm_config_t copy = xd_config_copy(&registry, &chain, &shape);
    xd_slot_count(xd_config_slot(&copy), 8);
    return xd_config_slot(&copy);
}

static void wait_for_all(void) {
    xd_lock();
    xd_worker_await_registry(&registry);
    xd_unlock();
}

static void await_end_of_worker(void) {
    while (xd_worker_running())
        sleep_microseconds(10000);
}

/* Without computing, so that the balance does not grow. */
static void await_build(const xd_slot_t *slot) {
    for (int naps = 0; naps < 20000 && slot->state != XD_SLOT_SETTLED; naps++)
        sleep_microseconds(1000);
    assert_true(xd_slot_is_built(slot));
}

static double balance(void) {
    xd_lock();
    const double now = xd_current_budget(false).balance;
    xd_unlock();
    return now;
}

static void use_a_little_and_then_a_lot(void) {
    xd_slot_t *slot = hot_slot(1);
    xd_slot_count(slot, DUE / 2);
    assert_true(slot->job.parked && !xd_worker_running());
    xd_slot_count(slot, DUE);
    assert_true(xd_worker_running());
    sleep_microseconds(100000);
    while (builds == 0)
        assert_true(balance() < 10.0 * PRICE);
    assert_true(balance() > PRICE / 2.0);
    await_build(slot);

    /* Its savings go to the balance, but only until they have repaid it. */
    const double before = balance();
    xd_slot_count(slot, 2 * DUE);
    assert_true(balance() >= before + PRICE / 4.0 && xd_slot_is_counting(slot));
    xd_slot_count(slot, 1000 * DUE);
    assert_true(balance() < before + (XD_REPAYMENTS / 4.0 + 1) * PRICE && slot->entry == entry);
}

TEST(without_a_spare_core_a_build_waits_for_its_saving_and_for_the_balance) {
    in_child(use_a_little_and_then_a_lot, FULL_NODE, "XD_CACHE=0", NULL);
}

static void charge_many_builds(void) {
    xd_lock();
    const int64_t credited = xd_max(XD_FEW_KERNELS, xd_cpu_second_cache() / XD_KERNEL_BYTES);
    for (int i = 0; i <= credited; i++) {
        xd_payback_t account;
        xd_payback_open(&account, (xd_estimate_t){PRICE, SAVING, 0}, false);
        xd_payback_charge(&account, PRICE, false);
        assert_int_equal(xd_payback_repay(&account, 1), i < credited);
    }
    xd_unlock();
}

static void earn_a_surplus(void) {
    xd_payback_t account;
    xd_lock();
    xd_payback_open(&account, (xd_estimate_t){10 * (float)XD_SURPLUS, (float)XD_SURPLUS, 0}, false);
    xd_payback_charge(&account, PRICE, false);
    xd_unlock();
    assert_true(xd_payback_repay(&account, 4));
    assert_false(xd_payback_repay(&account, 1));
}

TEST(savings_are_no_longer_counted_once_there_is_a_surplus) {
    in_child(earn_a_surplus, FULL_NODE, "XD_CACHE=0", NULL);
}

TEST(only_the_first_kernels_pay_for_later_ones) {
    in_child(charge_many_builds, FULL_NODE, "XD_CACHE=0", NULL);
}

static void wait_for_lukewarm_shapes(void) {
    for (int m = 1; m <= 100; m++)
        hot_slot(m);
    assert_int_equal(builds, 0);
    wait_for_all();
    assert_int_equal(builds, 100);
    assert_false(xd_slot_is_counting(hot_slot(1)));
}

static void build_at_once(void) {
    assert_true(xd_slot_is_built(hot_slot(1)));
    xd_slot_want_entry(hot_slot(1), XD_ENTRY_BATCH);
    assert_int_equal(extensions, 1);
}

TEST(whoever_asks_gets_every_hot_shape) {
    in_child(wait_for_lukewarm_shapes, FULL_NODE, "XD_CACHE=0", NULL);
    in_child(build_at_once, FULL_NODE, "XD_CACHE=0", "XD_GEMM_JIT_ASYNC=0", NULL);
    in_child(build_at_once, FULL_NODE, "XD_CACHE=0", "XD_GEMM_JIT_WARMUP=1", NULL);
}

static void add_an_entry_point(void) {
    xd_slot_t *slot = hot_slot(1);
    wait_for_all();
    xd_slot_want_entry(slot, XD_ENTRY_PREFETCHING); /* which this tier cannot add */
    wait_for_all();
    assert_int_equal(extensions, 0);
    xd_slot_want_entry(slot, XD_ENTRY_BATCH);
    assert_true(slot->extension.parked && xd_slot_is_counting(slot));
    wait_for_all();
    assert_true(extensions == 1 && !xd_slot_is_counting(slot));
    xd_slot_want_entry(hot_slot(2), XD_ENTRY_BATCH); /* before the build */
    wait_for_all();
    assert_int_equal(extensions, 2);
    assert_null(xd_entry_point(&slot->built, XD_ENTRY_STRIDED));
    xd_slot_want_entry(slot, XD_ENTRY_STRIDED);
    xd_slot_want_entry(slot, XD_ENTRY_INDEXED); /* while the job for the other waits */
    wait_for_all();
    assert_true(extensions == 4 && !xd_slot_is_counting(slot));
    assert_true(xd_entry_point(&slot->built, XD_ENTRY_STRIDED) &&
                xd_entry_point(&slot->built, XD_ENTRY_INDEXED));
}

TEST(an_entry_point_is_built_only_once_it_is_wanted) {
    in_child(add_an_entry_point, FULL_NODE, "XD_CACHE=0", NULL);
}

static void use_a_spare_core(void) {
    for (int m = 1; m <= XD_FREE_BUILDS; m++)
        await_build(hot_slot(m));
    await_end_of_worker();
    xd_slot_t *late = hot_slot(100);
    assert_true(late->job.parked);
    xd_slot_count(late, DUE / XD_SPARE_DISCOUNT + 1);
    await_build(late);
    assert_false(xd_slot_is_counting(late));
}

static void say_whether_a_core_may_be_spare(void) {
    xd_count_own_cores();
    fputs(xd_may_have_spare_core() ? "yes" : "no", stderr);
}

static bool may_have_spare_core(const char *setting, const char *other) {
    return strcmp(in_child(say_whether_a_core_may_be_spare, setting, other, NULL), "yes") == 0;
}

TEST(a_spare_core_builds_sooner) {
    if (!may_have_spare_core(NULL, NULL))
        SKIP("needs two cores");
    in_child(use_a_spare_core, "XD_CACHE=0", NULL);
    assert_true(may_have_spare_core("PMI_RANK=3", "MPI_LOCALNRANKS=1"));
    assert_true(may_have_spare_core("PMIX_RANK=0", "OMPI_APP_CTX_NUM_PROCS=1"));
    assert_false(may_have_spare_core("PMI_RANK=3", NULL));
    assert_false(may_have_spare_core("SLURM_PROCID=3", "SLURM_STEP_TASKS_PER_NODE=4096(x2),3"));
}

static void run_briefly(void) {
    xd_slot_count(hot_slot(1), DUE * 2 / 5);
    await_end_of_worker();
    fprintf(stderr, "%d", builds);
    exit(0);
}

static void run_and_exit_at_once(void) {
    const xd_slot_t *other = hot_slot(2);
    while (!other->job.parked) /* until the history has been loaded */
        sleep_microseconds(1000);
    xd_slot_count(hot_slot(1), DUE * 2 / 5);
    exit(0);
}

static void run_cold(void) {
    hot_slot(2);
    await_end_of_worker();
    exit(0);
}

static void expect_overdue(void) {
    await_build(hot_slot(1));
}

static void run(void (*body)(void), const char *expected) {
    assert_string_equal(in_child(body, FULL_NODE, "XD_CACHE=1", cache_setting, NULL), expected);
}

static long size_of_uses(void) {
    struct stat status;
    return stat(uses_file, &status) == 0 ? status.st_size : 0;
}

static void append_junk(int bytes) {
    FILE *file = fopen(uses_file, "ab");
    assert_non_null(file);
    while (file && bytes-- > 0)
        fputc(random_between(0, 255), file);
    assert_int_equal(file ? fclose(file) : -1, 0);
}

static void clear(void) {
    assert_int_equal(xd_cache_clear(), XD_OK);
}

static void say_whether_there_is_a_cache(void) {
    fputs(xd_folder_is_wanted(&(xd_reason_t){0}) ? "yes" : "no", stderr);
}

static bool has_cache(void) {
    return *in_child(say_whether_there_is_a_cache, "XD_CACHE=1", cache_setting, NULL) == 'y';
}

/* The third run finds 80% of what is due in the history, and so would be due by itself, but it has
 * no balance. The fourth gets the advance. */
TEST(use_adds_up_over_runs_and_survives_damage) {
    enum { RECORD = 16 };
    if (!has_cache())
        SKIP("xd was built without the cache");
    run(run_cold, "");
    assert_int_equal(size_of_uses(), 0);
    run(run_briefly, "0");
    assert_int_equal(size_of_uses(), RECORD);
    append_junk(5);
    run(run_briefly, "0");
    assert_int_equal(size_of_uses(), 2 * RECORD + 5);
    append_junk(300000);
    run(run_and_exit_at_once, "");
    assert_int_equal(size_of_uses(), 2 * RECORD);
    run(expect_overdue, "");
    run(clear, "");
    assert_int_equal(size_of_uses(), 0);
}

static void take_the_cached_kernel(void) {
    const xd_slot_t *other = hot_slot(3);
    await_build(hot_slot(4));
    assert_true(builds == 1 && other->job.parked);
    assert_true(hot_slot(4)->entry == entry); /* it has cost nothing, so its uses are not counted */
}

TEST(a_cached_kernel_is_taken_as_soon_as_its_shape_is_hot) {
    if (!has_cache())
        SKIP("xd was built without the cache");
    char name[XD_FILE_NAME_SIZE], kind[XD_KIND_SIZE], temporary[XD_TEMPORARY_NAME_SIZE];
    xd_folder_name(name, (xd_digest_t){{1, 2}}, xd_history_kind(kind, 8, "fake"));
    write_under(folder, name, "");
    xd_folder_name(name, (xd_digest_t){{1, 2}}, xd_history_kind(kind, 6, "fake"));
    xd_folder_temporary_name(temporary, name);
    write_under(folder, temporary, "");
    run(take_the_cached_kernel, "");
}

int main(void) {
    static const char *const launchers[] = {
        "OMPI_COMM_WORLD_RANK", "PMIX_RANK",      "PMI_RANK",
        "PALS_RANKID",          "FLUX_TASK_RANK", "SLURM_PROCID"};
    for (int i = 0; i < COUNT(launchers); i++)
        unsetenv(launchers[i]);
    if (!mkdtemp(folder))
        return 1;
    snprintf(cache_setting, sizeof cache_setting, "XD_CACHE_DIR=%s", folder);
    snprintf(uses_file, sizeof uses_file, "%s/" XD_USES_FILE, folder);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_spare_core_a_build_waits_for_its_saving_and_for_the_balance),
        cmocka_unit_test(only_the_first_kernels_pay_for_later_ones),
        cmocka_unit_test(savings_are_no_longer_counted_once_there_is_a_surplus),
        cmocka_unit_test(whoever_asks_gets_every_hot_shape),
        cmocka_unit_test(an_entry_point_is_built_only_once_it_is_wanted),
        cmocka_unit_test(a_spare_core_builds_sooner),
        cmocka_unit_test(use_adds_up_over_runs_and_survives_damage),
        cmocka_unit_test(a_cached_kernel_is_taken_as_soon_as_its_shape_is_hot)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    remove_tree(folder);
    return failed;
}
