/* What the tests of xd as a guest observe in their own process: threads, affinity and promotions.
 * Nothing here needs freeing, and any error fails the running test. */
#ifndef XD_TESTS_GUEST_HOST_H
#define XD_TESTS_GUEST_HOST_H

#include "tests/support/gemm/problem.h"

#include <sched.h>

#define NEED_THREADS() (XD_THREADS ? (void)0 : SKIP("xd was built without threads"))
#define NEED_TWO_CPUS() (has_two_cpus() ? (void)0 : SKIP("this process may use only one CPU"))

enum { MAX_NAMED_THREADS = 64 };

typedef struct {
    int count;
    pid_t ids[MAX_NAMED_THREADS];
} threads_t;

typedef struct {
    char name[16]; /* empty if the thread has ended */
    bool sleeping, blocks_signals;
    long turns; /* how often it has been switched out */
} thread_status_t;

thread_status_t status_of(pid_t thread);

/* The threads whose names begin with `name`, such as "xd-helper". */
threads_t threads_named(const char *name);

/* The affinity mask of a thread; 0 is the calling one. */
cpu_set_t affinity_of(pid_t thread);

/* Whether the affinity mask and the cgroup's quota allow xd two CPUs, when no variable limits it.
 */
bool has_two_cpus(void);

/* Runs a product that is worth many threads, and checks it. Its arithmetic intensity is above the
 * LLVM tier's gate, so no compile thread is started. */
void multiply_large(void);

/* Repeats a large product until `wanted` threads have worked on the same call, or 100 times, and
 * returns the most that did. */
int threads_at_work(int wanted);

/* Dispatches `count` new small shapes until they are hot, and returns the last. */
const xd_gemm_config_t *start_compiles(int count);

/* Waits for all promotions, and checks the config's tier and result. */
void expect_settles_on(const xd_gemm_config_t *config, const char *tier);

/* Makes these system calls fail with EPERM on this thread and those that it starts. The list ends
 * with -1. */
void refuse_system_calls(const int numbers[]);

#endif
