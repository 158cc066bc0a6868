/* What this core could do at best, as contestants of a race. */
#ifndef XD_TOOLS_BENCH_HARNESS_ROOF_H
#define XD_TOOLS_BENCH_HARNESS_ROOF_H

#include "race.h"

/* Does the work's flops as FMAs on registers, in xd's ISA. Empty if that is scalar. */
contestant_t fma_roof(void);

/* Reads the work's A and B once and updates its C, from start to end. */
contestant_t memory_roof(void);

#endif
