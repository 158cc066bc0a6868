/* The worker's queue, with no worker. Its work for each job must not grow with the number of jobs.
 */
#include "registry/queue.h"

#include "tests/support/test.h"

enum { JOBS = 100 };

static xd_job_t jobs[JOBS];
static xd_payback_t account;

/* The jobs share a kernel that is long overdue, but that no balance can pay for. */
static int set_up(void **state) {
    (void)state;
    xd_payback_open(&account, (xd_estimate_t){1e15F, 1e15F, 0}, false);
    account.uses = 1;
    for (int i = 0; i < JOBS; i++) {
        xd_queue_remove(&jobs[i]);
        jobs[i].payback = &account;
        jobs[i].urgent = false;
    }
    assert_null(xd_queue_choose(false));
    return 0;
}

TEST(builds_that_join_waiting_ones_do_not_wake_the_worker) {
    assert_true(xd_queue_add(&jobs[0]));
    assert_null(xd_queue_choose(false));
    for (int i = 1; i < JOBS - 1; i++)
        assert_false(xd_queue_add(&jobs[i]));
    assert_true(xd_queue_has_work_ahead(false));
    assert_null(xd_queue_choose(false));
    assert_int_equal(xd_queue_builds(), JOBS - 1);
    jobs[JOBS - 1].urgent = true;
    assert_true(xd_queue_add(&jobs[JOBS - 1]));
    assert_ptr_equal(xd_queue_choose(false), &jobs[JOBS - 1]);
    assert_int_equal(xd_queue_builds(), 0);
}

TEST(ready_kernels_are_taken_as_they_come_but_after_an_urgent_job) {
    account.ready = true;
    for (int i = 0; i < JOBS; i++)
        assert_true(xd_queue_add(&jobs[i]));
    assert_ptr_equal(xd_queue_choose(false), xd_queue_next(NULL));
    jobs[JOBS / 2].urgent = true;
    assert_true(xd_queue_unpark(&jobs[JOBS / 2]));
    assert_ptr_equal(xd_queue_choose(false), &jobs[JOBS / 2]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(builds_that_join_waiting_ones_do_not_wake_the_worker, set_up),
        cmocka_unit_test_setup(ready_kernels_are_taken_as_they_come_but_after_an_urgent_job,
                               set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
