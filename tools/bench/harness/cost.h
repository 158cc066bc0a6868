/* What a whole process costs. */
#ifndef XD_TOOLS_BENCH_HARNESS_COST_H
#define XD_TOOLS_BENCH_HARNESS_COST_H

#include <stdbool.h>

typedef struct {
    double elapsed, cpu; /* seconds */
    double megabytes;    /* the peak of resident memory */
} cost_t;

/* Runs work(amount) in a child process, under XD_GEMM_JIT_MAX=0 unless `jit`. The caller must not
 * have used xd. If the child fails, the program ends. */
cost_t cost_of(void (*work)(int), int amount, bool jit);

#endif
