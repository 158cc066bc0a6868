/* The registry by itself, over fake tiers that count what they are asked. */
#include "tests/support/gemm/problem.h"

#include "lib/tiers/configs.h"

#include <pthread.h>

/* The first tier declines an m of 3 and fails to build an m of 2. Both decline a k of 1. */
static struct {
    atomic_int opens, builds, discards, started;
    atomic_int held_from; /* if not 0, builds wait from the one with this number on */
    atomic_bool held, held_open, unopenable, slow;
    int order[8];
    pthread_t thread;
} fake;

static xd_status_t fake_call(const xd_gemm_config_t *config, const void *a, const void *b,
                             void *c) {
    (void)config, (void)a, (void)b, (void)c;
    return XD_OK;
}

static bool accept_second(const xd_request_t *request, xd_reason_t *reason) {
    return request->problem.gemm.product.k != 1 || xd_decline(reason, "k is 1");
}

static bool accept_first(const xd_request_t *request, xd_reason_t *reason) {
    return request->problem.gemm.product.m != 3 ? accept_second(request, reason)
                                                : xd_decline(reason, "m is 3");
}

static bool open_first(const xd_tier_t *tier, const xd_chain_t *unused, xd_reason_t *reason) {
    (void)tier, (void)unused;
    fake.opens++;
    while (fake.held_open)
        sleep_microseconds(100);
    return !fake.unopenable || xd_decline(reason, "no such device");
}

static bool open_second(const xd_tier_t *tier, const xd_chain_t *unused, xd_reason_t *reason) {
    (void)tier, (void)unused, (void)reason;
    return true;
}

static bool build_second(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    (void)reason;
    fake.order[fake.started++ % COUNT(fake.order)] = request->problem.gemm.product.m;
    fake.thread = pthread_self();
    while (fake.held || (fake.held_from && fake.started >= fake.held_from))
        sleep_microseconds(100);
    if (fake.slow)
        sleep_microseconds(20000);
    xd_set_gemm_entries(kernel, fake_call, fake_call);
    fake.builds++;
    return true;
}

static bool build_first(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    return build_second(request, kernel, reason) &&
           (request->problem.gemm.product.m != 2 || xd_decline(reason, "the compiler failed"));
}

static void discard(xd_kernel_t *kernel) {
    (void)kernel;
    fake.discards++;
}

/* A build that is next to free is due at once. tests/registry/policy has the tests of payback. */
static xd_estimate_t estimate(const xd_request_t *request, int place) {
    (void)request, (void)place;
    return (xd_estimate_t){1, 1, 0};
}

static const xd_tier_t first = {"first",     accept_first,         open_first,
                                build_first, .estimate = estimate, .discard = discard};
static const xd_tier_t second = {"second",     accept_second,        open_second,
                                 build_second, .estimate = estimate, .discard = discard};
static const xd_tier_t away = {
    "away",          accept_second, .build = build_second, .estimate = estimate, .discard = discard,
    .offloads = true};
static const xd_tier_t fallback_tier = {.name = "fallback"};
static xd_chain_t chain;
static xd_registry_t registry;

static int set_up(void **state) {
    (void)state;
    memset(&fake, 0, sizeof fake);
    memset(&registry, 0, sizeof registry);
    chain = (xd_chain_t){.tiers = {.links = {{.tier = &first}, {.tier = &second}}, .count = 2},
                         .fallback.kernel.tier = &fallback_tier};
    xd_registry_open(&registry);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    xd_registry_close(&registry);
    return xd_kernel_count;
}

static xd_slot_t *slot_of(int m, int n, int k) {
    const xd_gemm_shape_t shape = plain_shape(m, n, k);
    const xd_gemm_config_t copy = xd_config_copy(&registry, &chain, &shape);
    return xd_config_slot(&copy);
}

static xd_slot_t *warm(const xd_gemm_shape_t *shape) {
    const xd_gemm_config_t config = xd_config_one_shot(&registry, &chain, shape, 1);
    return xd_config_slot(&config);
}

static const char *settled_tier(xd_slot_t *slot) {
    xd_slot_promote(slot, true);
    return xd_slot_cpu_kernel(slot)->tier->name;
}

static void wait_for_all(void) {
    xd_lock();
    xd_worker_await_registry(&registry);
    xd_unlock();
}

/* Without a spare core, builds wait until the process has computed for a while. */
static int earn_a_balance(void **state) {
    (void)state;
    for (bool earned = false; !earned;) {
        xd_lock();
        earned = xd_current_budget(false).balance > XD_COMPILE_COST;
        xd_unlock();
    }
    return 0;
}

TEST(a_shape_goes_to_the_first_tier_that_can_build_it) {
    assert_string_equal(settled_tier(slot_of(4, 4, 4)), "first");
    assert_string_equal(settled_tier(slot_of(3, 4, 4)), "second");
    assert_string_equal(settled_tier(slot_of(2, 4, 4)), "second");
    assert_string_equal(settled_tier(slot_of(4, 4, 1)), "fallback");
    assert_int_equal(fake.opens, 1);
    assert_false(pthread_equal(fake.thread, pthread_self()));
    xd_registry_close(&registry);
    assert_int_equal(fake.discards, 3);
    set_up(state);
}

TEST(an_offloading_kernel_stands_beside_that_of_the_cpu) {
    chain.tiers.links[2].tier = chain.tiers.links[3].tier = &away;
    chain.tiers.count = 4;
    xd_slot_t *slot = slot_of(4, 4, 4);
    assert_string_equal(settled_tier(slot), "first");
    assert_string_equal(xd_slot_active_kernel(slot)->tier->name, "away");
    assert_int_equal(fake.builds, 2);
    xd_slot_stop_offloading(slot);
    assert_string_equal(xd_slot_active_kernel(slot)->tier->name, "first");
}

TEST(a_release_leaves_an_offloading_build_to_the_worker) {
    chain =
        (xd_chain_t){.tiers = {.links = {{.tier = &away}}, .count = 1}, .fallback = chain.fallback};
    fake.held = true;
    xd_slot_count(slot_of(4, 4, 4), 8);
    while (fake.started == 0)
        sleep_microseconds(100);
    xd_registry_close(&registry);
    memset(&registry, 0, sizeof registry);
    xd_registry_open(&registry);
    fake.held = false;
    settled_tier(slot_of(5, 4, 4));
    assert_true(fake.builds == 2 && fake.discards == 1);
}

static bool forget_leading_dimensions(const xd_problem_t *problem, xd_problem_t *general) {
    *general = *problem;
    general->gemm.shape.lda = 0;
    return true;
}

TEST(an_abandoned_build_keeps_the_shared_kernel_that_it_races) {
    static xd_tier_t sharing; /* the tear-down needs it */
    sharing = second;
    sharing.generalise = forget_leading_dimensions;
    chain.tiers.links[0].tier = &sharing;
    chain.tiers.links[1].tier = &away;
    xd_slot_t *slot = NULL;
    for (xd_gemm_shape_t shape = plain_shape(4, 4, 4); !slot || !slot->shared; shape.lda++) {
        const xd_gemm_config_t copy = xd_config_copy(&registry, &chain, &shape);
        slot = xd_config_slot(&copy);
    }
    fake.held_from = 2;
    for (; fake.started < 2; sleep_microseconds(100))
        xd_slot_count(slot, 1 << 20);
    xd_registry_close(&registry);
    const int early_discards = fake.discards;
    memset(&registry, 0, sizeof registry);
    xd_registry_open(&registry);
    fake.held_from = 0;
    settled_tier(slot_of(5, 4, 4));
    assert_true(early_discards == 0 && fake.discards == 2);
}

static void settle_what_the_parent_began(void) {
    fake.held = false;
    assert_string_equal(settled_tier(slot_of(4, 4, 4)), "fallback");
    assert_int_equal(fake.builds, 1);
}

TEST(a_fork_gives_up_on_a_driver_that_hangs) {
    if (is_sanitised())
        SKIP("sanitisers do not support new threads after a fork with threads");
    chain =
        (xd_chain_t){.tiers = {.links = {{.tier = &away}}, .count = 1}, .fallback = chain.fallback};
    fake.held = true;
    xd_slot_count(slot_of(4, 4, 4), 8);
    while (fake.started == 0)
        sleep_microseconds(100);
    in_child(settle_what_the_parent_began, NULL);
    fake.held = false;
    settled_tier(slot_of(4, 4, 4));
}

static void discard_under_own_lock(xd_kernel_t *kernel) {
    xd_lock();
    discard(kernel);
    xd_unlock();
}

TEST(a_release_unloads_from_a_driver_without_the_lock) {
    xd_tier_t slow = away;
    slow.discard = discard_under_own_lock;
    chain.tiers.links[chain.tiers.count++].tier = &slow;
    settled_tier(slot_of(4, 4, 4));
    xd_registry_close(&registry);
    assert_int_equal(fake.discards, 2);
    set_up(state);
}

TEST(kernels_of_the_cpu_come_first) {
    chain.tiers.links[chain.tiers.count++].tier = &away;
    fake.held = true;
    xd_slot_count(slot_of(9, 4, 4), 1 << 30);
    xd_slot_count(slot_of(4, 4, 4), 1 << 20);
    fake.held = false;
    for (int builds = 0; builds < 4; sleep_microseconds(100)) {
        builds = fake.builds;
        xd_slot_count(slot_of(9, 4, 4), 1);
        xd_slot_count(slot_of(4, 4, 4), builds > 2);
    }
    assert_memory_equal(fake.order, ((int[]){9, 4, 9, 4}), 4 * sizeof(int));
}

TEST(nothing_is_tried_twice) {
    fake.unopenable = true;
    for (int turn = 0; turn < 3; turn++) {
        assert_string_equal(settled_tier(slot_of(4, 4, 4)), "second");
        assert_string_equal(settled_tier(slot_of(5, 4, 4)), "second");
        xd_slot_count(slot_of(4, 4, 4), 100);
    }
    assert_int_equal(fake.opens, 1);
    assert_int_equal(fake.builds, 2);
}

TEST(counting_stops_once_a_shape_has_settled) {
    xd_slot_t *slot = slot_of(4, 4, 4);
    xd_slot_count(slot, 5);
    assert_true(xd_slot_is_counting(slot));
    settled_tier(slot);
    xd_slot_count(slot, 5);
    assert_false(xd_slot_is_counting(slot));
    assert_int_equal(slot->job.uses, 5);
    assert_true(slot->entry == (xd_entry_fn *)fake_call);
}

static void use_shapes(int number, void *context) {
    (void)context;
    for (int i = 0; i < 400; i++) {
        xd_gemm_shape_t shape = plain_shape(4 + i / 8, 4, 4);
        shape.alpha = 2 + number * 1000 + i;
        assert_int_equal(xd_note_config("call", xd_config_intern(&registry, &chain, &shape), 1),
                         XD_OK);
    }
}

TEST(racing_threads_build_once) {
    run_threads(use_shapes, NULL, 8);
    wait_for_all();
    assert_int_equal(fake.builds, 50);
    assert_int_equal(registry.slots.count, 50);
    assert_int_equal(registry.handles.count, 8 * 400);
}

typedef struct {
    void (*step)(void);
    int threads;
    long patience; /* in microseconds */
    atomic_int arrived, finished;
    atomic_bool locked;
    int passed;
} line_t;

static void hold_lock_or_step(int number, void *context) {
    line_t *line = context;
    if (number > 0) {
        while (!line->locked)
            sleep_microseconds(100);
        line->arrived++;
        line->step();
        line->finished++;
        return;
    }
    xd_lock();
    line->locked = true;
    while (line->arrived < line->threads)
        sleep_microseconds(100);
    for (long waited = 0; waited < line->patience && line->finished < line->threads; waited += 1000)
        sleep_microseconds(1000);
    line->passed = line->finished;
    xd_unlock();
}

/* Four threads take a step while a fifth holds the lock. Returns how many did not wait for it. */
static int step_at_the_lock(void (*step)(void), long patience) {
    line_t line = {.step = step, .threads = 4, .patience = patience};
    run_threads(hold_lock_or_step, &line, 1 + line.threads);
    return line.passed;
}

static void find_slot(void) {
    slot_of(4, 4, 4);
}

static void find_config(void) {
    const xd_gemm_shape_t shape = plain_shape(4, 4, 4);
    xd_config_intern(&registry, &chain, &shape);
}

static void make_hot(void) {
    xd_slot_count(slot_of(4, 4, 4), 8);
}

/* Left to themselves, threads on a few cores hardly ever miss together. */
TEST(threads_that_miss_together_add_and_build_once) {
    step_at_the_lock(find_slot, 10000);
    assert_int_equal(registry.slots.count, 1);
    step_at_the_lock(find_config, 10000);
    assert_int_equal(registry.handles.count, 1);
    step_at_the_lock(make_hot, 10000);
    wait_for_all();
    assert_int_equal(fake.builds, 1);
}

static void hit_in_every_way(void) {
    const xd_gemm_shape_t s = plain_shape(2, 2, 2);
    const double one = 1, x[4] = {0};
    double c[4] = {0};
    xd_gemm_config_t copy;
    assert_ptr_equal(xd_gemm_dispatch(s.datatype, 'N', 'N', 2, 2, 2, 2, 2, 2, &one, &one, NULL),
                     dispatch(s, NULL));
    assert_true(
        xd_gemm_dispatch_cpy(&copy, s.datatype, 'N', 'N', 2, 2, 2, 2, 2, 2, &one, &one, NULL));
    assert_int_equal(xd_gemm_call(&copy, x, x, c), XD_OK);
    assert_int_equal(xd_gemm_strided(x, 0, x, 0, c, 0, 2, &copy), XD_OK);
    assert_int_equal(xd_dgemm('N', 'N', 2, 2, 2, 1, x, 2, x, 2, 1, c, 2), XD_OK);
}

TEST(a_hit_takes_no_lock) {
    assert_int_equal(xd_gemm_promote(dispatch(plain_shape(2, 2, 2), NULL)), XD_OK);
    hit_in_every_way(); /* the first batch asks for its loop */
    xd_registry_wait(NULL);
    assert_int_equal(step_at_the_lock(hit_in_every_way, 20000000), 4);
}

TEST(nobody_waits_and_the_hottest_goes_first) {
    fake.held = true;
    xd_slot_count(slot_of(9, 4, 4), 8);
    while (fake.started == 0)
        sleep_microseconds(100);
    xd_slot_count(slot_of(5, 4, 4), 10);
    xd_slot_count(slot_of(6, 4, 4), 10);
    xd_slot_count(slot_of(7, 4, 4), 100);
    xd_slot_count(slot_of(5, 4, 4), 1000);
    assert_int_equal(fake.builds, 0);
    fake.held = false;
    while (fake.builds < 4)
        sleep_microseconds(100);
    wait_for_all();
    assert_memory_equal(fake.order, ((int[]){9, 5, 7, 6}), 4 * sizeof(int));
}

TEST(a_release_does_not_wait_for_a_tier_to_open) {
    fake.held_open = true;
    xd_slot_count(slot_of(4, 4, 4), 8);
    while (fake.opens == 0)
        sleep_microseconds(100);
    xd_registry_close(&registry);
    fake.held_open = false;
    memset(&registry, 0, sizeof registry);
    xd_registry_open(&registry);
    assert_string_equal(settled_tier(slot_of(5, 4, 4)), "first");
    assert_int_equal(fake.builds, 1);
}

static void promote_or_demote(int number, void *slot) {
    if (number == 0)
        xd_slot_promote(slot, true);
    while (number == 1 && fake.started == 0)
        sleep_microseconds(100);
    if (number == 1)
        xd_slot_demote(slot);
}

TEST(a_demoted_slot_leaves_the_first_tier_for_good) {
    fake.slow = true;
    run_threads(promote_or_demote, slot_of(4, 4, 4), 2);
    assert_string_equal(settled_tier(slot_of(4, 4, 4)), "second");
    xd_slot_demote(slot_of(5, 4, 4));
    assert_string_equal(settled_tier(slot_of(5, 4, 4)), "second");
    assert_int_equal(fake.discards, 1);
}

TEST(configs_stay_put_as_the_table_grows) {
    enum { CONFIGS = 5000 };
    static xd_gemm_config_t *configs[CONFIGS];
    for (int turn = 0; turn < 2; turn++)
        for (int i = 0; i < CONFIGS; i++) {
            const xd_gemm_shape_t shape = plain_shape(1 + i % 70, 1 + i / 70, 3);
            if (turn == 0)
                configs[i] = xd_config_intern(&registry, &chain, &shape);
            assert_ptr_equal(xd_find_config(&registry, &shape), configs[i]);
            assert_int_equal(configs[i]->shape.n, shape.n);
        }
}

TEST(the_caps_hold) {
    chain.tiers.count = 1;
    for (int i = 0; i < XD_MAX_SLOTS; i++) {
        xd_slot_t *slot = slot_of(4 + i % 256, 2 + i / 256, 2);
        if (i <= XD_MAX_KERNELS)
            assert_string_equal(settled_tier(slot), i < XD_MAX_KERNELS ? "first" : "fallback");
    }
    const xd_gemm_shape_t late = plain_shape(4, 4, 9);
    assert_null(slot_of(4, 4, 9));
    const xd_gemm_config_t *config = xd_config_intern(&registry, &chain, &late);
    assert_null(xd_config_slot(config));
    assert_int_equal(xd_note_config("call", config, 100), XD_OK);
    assert_non_null(slot_of(4, 2, 2));
}

TEST(a_one_shot_shape_gets_a_slot_only_when_hot) {
    const xd_gemm_shape_t shape = plain_shape(4, 4, 4);
    for (int uses = 1; uses < 8; uses++)
        assert_null(warm(&shape));
    assert_int_equal(registry.slots.count, 0);
    assert_non_null(warm(&shape));
    assert_int_equal(xd_warmup_occupied(&registry.warmup), 0);
}

/* Four times as many shapes as counters take turns: none gets there early, and all in the end. */
TEST(colliding_counters_only_delay) {
    const int shapes = 4 * XD_WARMUP_SLOTS > 16384 ? 16384 : 4 * XD_WARMUP_SLOTS;
    for (int turn = 1; registry.slots.count < (size_t)shapes; turn++) {
        assert_in_range(turn, 1, 1000);
        for (int i = 0; i < shapes; i++) {
            const xd_gemm_shape_t shape = plain_shape(1 + i % 32, 1 + i / 32 % 32, 1 + i / 1024);
            const xd_slot_t *slot = warm(&shape);
            assert_true(!slot || (turn >= 8 && slot->request.problem.gemm.shape.m == shape.m &&
                                  slot->request.problem.gemm.shape.k == shape.k));
        }
    }
}

#define WITH_FAKES(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FAKES(a_shape_goes_to_the_first_tier_that_can_build_it),
        WITH_FAKES(nothing_is_tried_twice),
        WITH_FAKES(an_abandoned_build_keeps_the_shared_kernel_that_it_races),
        WITH_FAKES(a_release_leaves_an_offloading_build_to_the_worker),
        WITH_FAKES(a_fork_gives_up_on_a_driver_that_hangs),
        WITH_FAKES(a_release_unloads_from_a_driver_without_the_lock),
        WITH_FAKES(kernels_of_the_cpu_come_first),
        WITH_FAKES(an_offloading_kernel_stands_beside_that_of_the_cpu),
        WITH_FAKES(counting_stops_once_a_shape_has_settled),
        WITH_FAKES(racing_threads_build_once),
        WITH_FAKES(threads_that_miss_together_add_and_build_once),
        WITH_FAKES(nobody_waits_and_the_hottest_goes_first),
        WITH_FAKES(a_release_does_not_wait_for_a_tier_to_open),
        WITH_FAKES(a_demoted_slot_leaves_the_first_tier_for_good),
        WITH_FAKES(configs_stay_put_as_the_table_grows),
        WITH_FAKES(the_caps_hold),
        WITH_FAKES(a_one_shot_shape_gets_a_slot_only_when_hot),
        WITH_FAKES(colliding_counters_only_delay),
        cmocka_unit_test(a_hit_takes_no_lock), /* last, as it may leave a real kernel behind */
    };
    return cmocka_run_group_tests(tests, earn_a_balance, NULL);
}
