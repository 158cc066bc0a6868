/* The instruction sets that CPU kernels are made for, generic and generated alike. */
#ifndef XD_REGISTRY_TARGET_ISA_H
#define XD_REGISTRY_TARGET_ISA_H

#include "registry/base/error.h"

/* In order of preference. */
typedef enum {
    XD_ISA_AVX512,
    XD_ISA_AVX2,
    XD_ISA_NEON,
    XD_ISA_SCALAR,
    XD_ISA_UNFUSED,
    XD_ISA_COUNT
} xd_isa_id_t;

typedef struct {
    xd_isa_id_t id;
    const char *name;
    int vector_bytes;  /* 0: one element at a time */
    int registers;     /* vector registers */
    int panel_vectors; /* the height of a packed panel of A */
    bool fused;        /* false: each product is rounded before it is added */
} xd_isa_t;

const xd_isa_t *xd_isa_row(xd_isa_id_t id);

/* The pinned ISA or, for an empty pin, the best one of this CPU. NULL if there is no such thing. */
const xd_isa_t *xd_isa_choose(const char *pin, xd_reason_t *reason);

/* What a code generator may use for this ISA, as LLVM spells it; NULL if this CPU lacks it. */
const char *xd_cpu_features(xd_isa_id_t id);

/* What tile planning should know of a core. It bears on speed alone. */
typedef struct {
    int fma_latency;
    int store_burst;    /* vector stores in a row that it takes without stalling the next tile */
    bool fetches_to_l2; /* a batch's later items are better prefetched no closer */
} xd_core_t;

xd_core_t xd_cpu_core(void);

static inline int xd_isa_lanes(const xd_isa_t *isa, int element_size) {
    return isa->vector_bytes ? isa->vector_bytes / element_size : 1;
}

#endif
