/* The sets of bound operators and of solves on the CUDA device. The contract of sets.h applies. */
#ifndef XD_TOOLS_BENCH_SETS_GPU_H
#define XD_TOOLS_BENCH_SETS_GPU_H

#include "sets.h"

/* In gpu/operators.c. */
void run_resident_operators(const shapes_t *shapes);

/* In gpu/lu.c. It takes a shape's type and n. */
void race_resident_lu(const set_t *set, xd_gemm_shape_t shape);

#endif
