/* The tuning of provisional kernels, over a fake tier that counts. */
#include "tests/support/gemm/problem.h"

#include "lib/tiers/configs.h"
#include "registry/base/clock.h"

/* A shape with an m of 2 loses to the fallback, and one with an m of 3 needs no tuning. */
enum { WINS = 1, LOSES = 2, FINAL = 3 };

static atomic_int tunings, discards;
static xd_chain_t chain;
static xd_registry_t registry;

/* The entry points are never called, but their bodies differ so that their addresses do. */
static void fallback_entry(void) {
    abort();
}

static void first_entry(void) {
    _Exit(1);
}

static void tuned_entry(void) {
    _Exit(2);
}

static bool accept(const xd_request_t *request, xd_reason_t *reason) {
    (void)request, (void)reason;
    return true;
}

static bool build(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    (void)reason;
    kernel->entry[XD_ENTRY_CALL] = first_entry;
    kernel->provisional = request->problem.gemm.shape.m != FINAL;
    kernel->lazy_entries = 1U << XD_ENTRY_BATCH | 1U << XD_ENTRY_PREFETCHING;
    return true;
}

static bool extend(const xd_request_t *request, xd_kernel_t *kernel, int place,
                   xd_reason_t *reason) {
    (void)request, (void)reason;
    kernel->entry[place] = first_entry;
    return true;
}

static xd_estimate_t estimate(const xd_request_t *request, int place) {
    (void)request, (void)place;
    return (xd_estimate_t){1000, 1, 0};
}

static bool tune(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    kernel->entry[XD_ENTRY_CALL] = tuned_entry;
    kernel->decisive_entries = 1U << XD_ENTRY_PREFETCHING;
    tunings++;
    return request->problem.gemm.shape.m != LOSES || xd_decline(reason, "it is slower");
}

static void discard(xd_kernel_t *kernel) {
    (void)kernel;
    discards++;
}

static const xd_tier_t tier = {"fake",
                               accept,
                               .build = build,
                               .tune = tune,
                               .extend = extend,
                               .estimate = estimate,
                               .discard = discard};
static const xd_tier_t fallback_tier = {.name = "fallback"};

static void wait_for_all(void) {
    xd_lock();
    xd_worker_await_registry(&registry);
    xd_unlock();
}

static int set_up(void **state) {
    (void)state;
    tunings = discards = 0;
    memset(&registry, 0, sizeof registry);
    chain = (xd_chain_t){.tiers = {.links = {{.tier = &tier}}, .count = 1},
                         .fallback.kernel = {&fallback_tier, .entry = {fallback_entry}}};
    xd_registry_open(&registry);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    xd_registry_close(&registry);
    return xd_kernel_count;
}

static xd_slot_t *slot_of(int m) {
    const xd_gemm_shape_t shape = plain_shape(m, 4, 4);
    const xd_gemm_config_t copy = xd_config_copy(&registry, &chain, &shape);
    return xd_config_slot(&copy);
}

TEST(a_wait_tunes_what_was_promoted_by_call_and_only_once) {
    xd_slot_promote_now(slot_of(WINS));
    xd_slot_promote_now(slot_of(FINAL));
    xd_slot_promote(slot_of(4), true);
    assert_true(tunings == 0 && slot_of(WINS)->entry == first_entry);
    wait_for_all();
    assert_true(tunings == 1 && slot_of(WINS)->entry == tuned_entry);
    xd_slot_promote_now(slot_of(WINS));
    xd_slot_promote_now(slot_of(4)); /* which has settled already */
    wait_for_all();
    assert_true(tunings == 2 && slot_of(4)->entry == tuned_entry);
}

TEST(a_slower_kernel_gives_way_but_stays_loaded) {
    xd_slot_t *slot = slot_of(LOSES);
    xd_slot_promote_now(slot);
    assert_ptr_equal(xd_slot_cpu_kernel(slot)->tier, &tier);
    wait_for_all();
    assert_ptr_equal(xd_slot_cpu_kernel(slot)->tier, &fallback_tier);
    assert_true(slot->entry == fallback_entry && discards == 0);
}

TEST(a_slower_kernel_returns_for_a_decisive_entry) {
    xd_slot_t *slot = slot_of(LOSES);
    xd_slot_promote_now(slot);
    wait_for_all();
    xd_slot_request_entry(slot, XD_ENTRY_BATCH);
    wait_for_all();
    assert_ptr_equal(xd_slot_cpu_kernel(slot)->tier, &fallback_tier);
    xd_slot_request_entry(slot, XD_ENTRY_PREFETCHING);
    wait_for_all();
    assert_true(slot->entry == tuned_entry);
    assert_true(xd_entry_point(xd_slot_cpu_kernel(slot), XD_ENTRY_PREFETCHING) == first_entry);
}

TEST(a_slower_kernel_stays_for_a_decisive_entry) {
    xd_slot_request_entry(slot_of(LOSES), XD_ENTRY_PREFETCHING);
    xd_slot_promote_now(slot_of(LOSES));
    wait_for_all();
    assert_true(tunings == 1 && slot_of(LOSES)->entry == tuned_entry);
}

TEST(a_pinned_tier_never_gives_way) {
    chain.tiers.pinned = true;
    xd_slot_promote_now(slot_of(LOSES));
    wait_for_all();
    assert_true(slot_of(LOSES)->entry == tuned_entry);
}

TEST(a_demoted_slot_is_not_tuned) {
    xd_slot_promote_now(slot_of(WINS));
    xd_slot_demote(slot_of(WINS));
    wait_for_all();
    assert_true(tunings == 0 && discards == 1);
}

TEST(an_idle_program_keeps_no_worker_for_tuning) {
    xd_slot_promote(slot_of(WINS), true);
    for (int naps = 0; naps < 6000 && xd_worker_running(); naps++)
        sleep_microseconds(10000);
    assert_false(xd_worker_running());
    assert_int_equal(tunings, 0);
}

/* The tuning may cost 2% of what the program has computed, so it begins only after seconds. */
TEST(a_busy_program_gets_its_kernels_tuned) {
    const double start = xd_read_clock(CLOCK_PROCESS_CPUTIME_ID);
    xd_slot_promote(slot_of(WINS), true);
    double used = 0;
    while (slot_of(WINS)->entry != tuned_entry && used < 60e9)
        used = xd_read_clock(CLOCK_PROCESS_CPUTIME_ID) - start;
    assert_true(tunings == 1 && used > 1e9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_wait_tunes_what_was_promoted_by_call_and_only_once,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_slower_kernel_gives_way_but_stays_loaded, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_slower_kernel_returns_for_a_decisive_entry, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_slower_kernel_stays_for_a_decisive_entry, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_pinned_tier_never_gives_way, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_demoted_slot_is_not_tuned, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_idle_program_keeps_no_worker_for_tuning, set_up,
                                        tear_down),
        /* It is last, since it leaves a budget behind. */
        cmocka_unit_test_setup_teardown(a_busy_program_gets_its_kernels_tuned, set_up, tear_down)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
