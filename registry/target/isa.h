/* The instruction sets that CPU kernels are made for, generic and generated alike. Any thread may
 * call these functions. The pointers that they return are to constants. */
#ifndef XD_REGISTRY_TARGET_ISA_H
#define XD_REGISTRY_TARGET_ISA_H

#include "registry/base/error.h"

#include <stdint.h>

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
    int panel_vectors; /* the height of a packed panel of A, in vectors */
    bool fused;        /* false: each product is rounded before it is added */
} xd_isa_t;

const xd_isa_t *xd_isa_row(xd_isa_id_t id);

/* The ISA that `pin` names or, if `pin` is empty, the best one of this CPU. Returns NULL, and fills
 * in `reason`, if the name is unknown, or if the CPU or the build lacks that ISA. */
const xd_isa_t *xd_isa_choose(const char *pin, xd_reason_t *reason);

/* What a code generator may use for this ISA, as LLVM spells it; NULL if this CPU lacks it. */
const char *xd_cpu_features(xd_isa_id_t id);

/* What tile planning should know of a core. It bears on speed alone. */
typedef struct {
    int fma_latency;
    bool stalls_on_stores; /* more than eight vector stores in a row hold up the next tile */
    bool fetches_to_l2;    /* prefetch a batch's later items to L2, not to L1 */
    /* Beside 512-bit multiply-adds, narrower ones cost as much or more: Intel's cores then close
     * one of their ports. */
    bool whole_vectors;
    bool splits_vectors; /* a 512-bit instruction takes as long as two of 256 bits */
    bool wide_rows;      /* a tile that is one 512-bit vector high gains from more than 8 columns */
    bool cheap_blends;   /* a 256-bit blend takes under half the time of a multiply-add */
    bool free_shuffles;  /* they have pipes of their own, and take no time from multiply-adds */
} xd_core_t;

xd_core_t xd_cpu_core(void);

/* A number that tells one model of CPU from another, so that timings are kept apart; 0 if the CPU
 * does not say. */
uint64_t xd_cpu_model(void);

/* The bytes of a core's L2, or 1 if the system does not say. */
int64_t xd_cpu_second_cache(void);

/* The bytes of the last level of cache that one program can count on. */
int64_t xd_cpu_last_cache(void);

static inline int xd_isa_lanes(const xd_isa_t *isa, int element_size) {
    return isa->vector_bytes ? isa->vector_bytes / element_size : 1;
}

#endif
