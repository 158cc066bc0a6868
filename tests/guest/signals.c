/* A signal handler multiplies while it has interrupted xd. Both calls must be right. */
#include "tests/guest/host.h"
#include "tests/support/workloads.h"

#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST = 200, KINDS = 6 };

/* Operands of small whole numbers, so that each kind of call has one exact result. */
typedef struct {
    double a[MOST * MOST], c[MOST * MOST], expected[MOST * MOST];
    int n;
} call_t;

static call_t outer = {.n = 200}, inner = {.n = 150};
static int kind;
static volatile sig_atomic_t handled, handler_failed;

static size_t result_bytes(const call_t *x) {
    return (size_t)(x->n * x->n) * sizeof(double);
}

/* New shapes take the registry's lock, allocate, and start the compiler's thread. */
static xd_status_t multiply_new_shapes(call_t *x) {
    static int shapes[2];
    xd_status_t status = XD_OK;
    for (int use = 0, ld = 2 + shapes[x == &inner]++ % 19000; use < 9; use++)
        status |= xd_dgemm('N', 'N', 2, 1, 1, 1, x->a, ld, x->a, x->n, 0, x->c, 2);
    return status;
}

/* A workload checks its own result. */
static xd_status_t run_next_workload(const call_t *x) {
    static int turns[2];
    const int turn = turns[x == &inner]++;
    const workload_size_t size = {.n = turn % 5 ? 7 : 35, .count = x->n / 4};
    return run_workload(turn % WORKLOADS, size) == WORKLOAD_RIGHT ? XD_OK : XD_ERROR_ARGUMENT;
}

static xd_status_t call(call_t *x) {
    const int n = x->n;
    xd_gemm_config_t config;
    memset(x->c, 0, result_bytes(x));
    switch (kind) {
    case 0: return xd_dgemm('N', 'N', n, n, n, 1, x->a, n, x->a, n, 0, x->c, n);
    case 1:
        return xd_syrk_dispatch_cpy(&config, XD_DATATYPE_F64, n, n, n, n, NULL)
                   ? xd_syrk(&config, 'U', 1, 0, x->a, x->c)
                   : XD_ERROR_ARGUMENT;
    case 2: return xd_pairwise_sq_dist_f64(64, n, n, x->a, x->a, x->c);
    case 3: return xd_fft_f32(20000, (const float *)x->a, (float *)x->c);
    case 4: return run_next_workload(x);
    default: return multiply_new_shapes(x);
    }
}

static bool is_right(call_t *x) {
    const size_t bytes = kind == 3 ? 20000 * sizeof(float[2]) : result_bytes(x);
    return call(x) == XD_OK && memcmp(x->c, x->expected, bytes) == 0;
}

static void prepare(call_t *x) {
    for (int i = 0; i < COUNT(x->a); i++)
        x->a[i] = random_between(-4, 4);
    assert_int_equal(call(x), XD_OK);
    memcpy(x->expected, x->c, sizeof x->c);
}

static void arm_timer(void) {
    const struct itimerval once = {.it_value = {0, 20 + handled * 37 % 200}};
    setitimer(ITIMER_REAL, &once, NULL);
}

static void handle(int number) {
    (void)number;
    if (!is_right(&inner))
        handler_failed = true;
    handled++;
    arm_timer();
}

static void *end_a_deadlock(void *unused) {
    sleep_microseconds(120000000);
    abort();
    return unused;
}

static void multiply_under_signals(void) {
    sigset_t all, before;
    pthread_t watchdog; /* in place of alarm, whose timer this test needs */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    assert_int_equal(pthread_create(&watchdog, NULL, end_a_deadlock, NULL), 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    prepare(&outer);
    prepare(&inner);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle}, NULL);
    arm_timer();
    while (handled < by_effort(30, 200, 3000))
        assert_true(is_right(&outer));
    signal(SIGALRM, SIG_IGN);
    assert_false(handler_failed);
}

TEST(a_handler_may_call_what_it_has_interrupted) {
    if (is_sanitised())
        SKIP("sanitisers defer signals, and object to malloc in a handler");
    for (kind = 0; kind < KINDS; kind++) {
        in_child(multiply_under_signals, "XD_NUM_THREADS=1", NULL);
        in_child(multiply_under_signals, "XD_NUM_THREADS=2", NULL);
    }
}

static volatile sig_atomic_t is_child;

static void fork_and_return(int number) {
    int status = 0;
    (void)number;
    const pid_t child = fork();
    is_child = child == 0;
    if (!is_child && (waitpid(child, &status, 0) != child || status != 0))
        handler_failed = true;
    if (!is_child && ++handled < by_effort(10, 40, 400))
        arm_timer();
}

static void fork_during_products(void) {
    kind = 0;
    prepare(&outer);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = fork_and_return}, NULL);
    arm_timer();
    while (!is_child && handled < by_effort(10, 40, 400))
        assert_true(is_right(&outer));
    assert_false(handler_failed);
}

TEST(a_child_finishes_the_product_that_its_fork_has_interrupted) {
    if (is_sanitised())
        SKIP("sanitisers defer signals");
    in_child(fork_during_products, "XD_NUM_THREADS=2", NULL);
}

static void end_quietly(int number) {
    (void)number;
    _exit(0);
}

static void fault_on_a_helper(void *element, int row, int col, void *unused) {
    (void)element, (void)row, (void)col, (void)unused;
    if (gettid() != getpid())
        raise(SIGFPE);
}

static void trap_on_a_helper(void) {
    xd_gemm_desc_t desc = desc_of(plain_shape(MOST, MOST, MOST), XD_PLACEMENT_HOST);
    desc.epilogue.map = fault_on_a_helper;
    signal(SIGFPE, end_quietly);
    for (int turn = 0; turn < 10000; turn++)
        xd_gemm(&desc, outer.a, outer.a, outer.c);
    fail_msg("%s", "no helper has reached the host's handler");
}

TEST(a_fault_on_a_helper_reaches_the_hosts_handler) {
    NEED_THREADS();
    in_child(trap_on_a_helper, "XD_NUM_THREADS=2", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_handler_may_call_what_it_has_interrupted),
        cmocka_unit_test(a_child_finishes_the_product_that_its_fork_has_interrupted),
        cmocka_unit_test(a_fault_on_a_helper_reaches_the_hosts_handler),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
