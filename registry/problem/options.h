/* The options that a kernel can be built for, beside its problem. The registry only passes them on.
 */
#ifndef XD_REGISTRY_PROBLEM_OPTIONS_H
#define XD_REGISTRY_PROBLEM_OPTIONS_H

#include "registry/problem/gemm/epilogue.h"
#include "registry/target/isa.h"

/* What all kernels of one chain have in common. Zero suits any problem on the host. */
typedef struct {
    xd_accuracy_t accuracy;
    const xd_isa_t *isa;
    bool resident;   /* the operands lie on a device */
    bool exact;      /* a kernel has the values of its scalars built in, and its config owns it */
    bool sequential; /* a GEMM with k up to XD_KC sums with one lane, as SYRK's tiles must */
    xd_epilogue_kind_t epilogue;
} xd_kernel_options_t;

#endif
