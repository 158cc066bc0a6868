/* Rooflines: contestants that take the least time in which this core could do some work, but do not
 * compute its result. They hold no resources and cannot fail. */
#ifndef XD_TOOLS_BENCH_HARNESS_ROOF_H
#define XD_TOOLS_BENCH_HARNESS_ROOF_H

#include "race.h"

/* Does the work's flops as FMAs on registers, in xd's ISA. `run` is NULL if the ISA is scalar. */
contestant_t fma_roof(void);

/* For one product: only the loop over k of the best register tile of AVX2, on whole vectors, and
 * the transposing that those need. It never touches C, and finds A and B aligned in L1. With
 * another ISA, it is fma_roof. */
contestant_t kernel_roof(void);

/* For one product: only touches each cache line of its operands once, where they lie. */
contestant_t touching_roof(void);

/* Reads the work's A and B once and updates its C, from start to end. */
contestant_t memory_roof(void);

#endif
