/* The sampling of uses, and their exact count for the summary. */
#include "tests/support/test.h"

#include "registry/policy/meter.h"

static uint64_t count(xd_meter_t *meter, uint64_t uses) {
    return xd_meter_count(meter, uses) ? 0 : xd_meter_sample(meter, uses);
}

/* The cycle takes 1,024 ns, which divides the mean period. */
TEST(samples_stand_for_the_uses_of_each_problem) {
    enum { ROUNDS = 2000000 };
    static const int costs[] = {32, 96, 896};
    xd_meter_t meters[COUNT(costs)] = {{.on = true}, {.on = true}, {.on = true}};
    uint64_t seen[COUNT(costs)] = {0};
    for (int i = 0; i < COUNT(costs); i++)
        xd_meter_set_up(&meters[i], costs[i] + 0.5, false);
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < COUNT(costs); i++)
            seen[i] += count(&meters[i], 1);
    for (int i = 0; i < COUNT(costs); i++)
        assert_in_range(seen[i], ROUNDS / 10 * 9, ROUNDS / 10 * 11);
}

/* A thread's samples for the summary become rarer after the first few thousand. */
TEST(samples_for_the_summary_stand_for_all_uses_as_they_thin_out) {
    enum { USES = 10000000 };
    xd_meter_t meter = {.on = true};
    xd_meter_set_up(&meter, 200, true);
    uint64_t seen = 0, first = 0, last = 0;
    for (int i = 0; i < USES; i++) {
        const uint64_t sample = count(&meter, 1);
        seen += sample;
        first = first ? first : sample;
        last = sample ? sample : last;
    }
    assert_in_range(seen, USES / 100 * 97, USES / 100 * 103);
    assert_true(last > 8 * first);
}

static void expect_no_tallies(int number, void *meter) {
    (void)number;
    count(meter, 1);
    assert_false(xd_owns_tallies());
}

TEST(the_first_threads_tally_is_exact_and_gives_samples) {
    enum { USES = 1000000 };
    xd_meter_t meter = {.on = true};
    xd_meter_set_up(&meter, 100, true);
    count(&meter, 1);
    assert_true(xd_owns_tallies());
    run_threads(expect_no_tallies, &meter, 1);
    xd_tally_t tally = {0};
    uint64_t seen = 0, samples = 0;
    for (int i = 0; i < USES; i++)
        if (!xd_tally_count(&tally)) {
            seen += xd_tally_sample(&tally, &meter);
            samples++;
        }
    assert_int_equal(tally.uses, USES);
    assert_in_range(seen, USES / 100 * 99, USES);
    assert_in_range(samples, USES / 10000, USES / 100);
}

TEST(long_uses_count_exactly_and_none_while_the_meter_is_off) {
    xd_meter_t meter = {.on = false};
    xd_meter_set_up(&meter, 100, false);
    assert_int_equal(count(&meter, 12345), 0);
    meter.on = true;
    assert_int_equal(count(&meter, 12345), 12345);
}

static void use_often(int number, void *meter) {
    for (int i = 0; i < 100000; i++)
        count(meter, 1 + (uint64_t)number % 2);
}

TEST(threads_lose_no_use_of_a_summarised_meter) {
    xd_meter_t meter = {.on = true};
    xd_meter_set_up(&meter, 50, true);
    for (int turn = 1; turn <= 2; turn++) {
        run_threads(use_often, &meter, 64);
        assert_int_equal(xd_meter_uses(&meter), turn * 96 * 100000);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_for_the_summary_stand_for_all_uses_as_they_thin_out),
        cmocka_unit_test(the_first_threads_tally_is_exact_and_gives_samples),
        cmocka_unit_test(samples_stand_for_the_uses_of_each_problem),
        cmocka_unit_test(long_uses_count_exactly_and_none_while_the_meter_is_off),
        cmocka_unit_test(threads_lose_no_use_of_a_summarised_meter)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
