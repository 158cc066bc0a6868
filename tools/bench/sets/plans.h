/* The sets of planned stacks, which take no shapes; sets.h has their contract. */
#ifndef XD_TOOLS_BENCH_SETS_PLANS_H
#define XD_TOOLS_BENCH_SETS_PLANS_H

#include "sets.h"

void run_planned(const shapes_t *unused);
void run_resident_stacks(const shapes_t *unused);

#endif
