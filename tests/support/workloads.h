/* One self-checking workload for each kind of problem and each way into the library beyond a plain
 * GEMM. The stress tests run them all while something else goes wrong.
 *
 * The elements are small whole numbers, so each result is exact on every tier and in every rounding
 * mode. The operands end at guard pages. A workload uses neither cmocka nor the heap, so any
 * thread, a signal handler or a plugin may run it. */
#ifndef XD_TESTS_SUPPORT_WORKLOADS_H
#define XD_TESTS_SUPPORT_WORKLOADS_H

#include <stdbool.h>
#include <xd/xd.h>

enum { WORKLOADS = 13 };

typedef struct {
    int n;     /* of the square matrices. From 6 on, a bound operand's zeros are skipped. */
    int count; /* of items */
    xd_registry_t *registry; /* the BLAS always uses the default one */
} workload_size_t;

typedef enum {
    WORKLOAD_RIGHT,
    WORKLOAD_REFUSED, /* xd has returned an error, and has written nothing */
    WORKLOAD_WRONG
} workload_outcome_t;

/* `which` is from 0 to WORKLOADS - 1. */
__attribute__((visibility("default"))) workload_outcome_t run_workload(int which,
                                                                       workload_size_t size);
const char *workload_name(int which);

#endif
