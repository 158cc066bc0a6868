/* What xd would do with a shape, and the code that it would generate. No call dispatches the
 * shape. They load the compilers and drivers that they ask, and wait as xd_gemm_promote does. */
#ifndef XD_EXPLAIN_H
#define XD_EXPLAIN_H

#include <xd/packed.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The texts are for people, and may change with any release. */
typedef struct xd_gate_t {
    char tier[32]; /* or "cuda" or "vulkan", for all the tiers of that device */
    /* A build would be tried; on a GPU, the kernel must then still pass a precision probe and a
     * timing comparison. */
    int passed;
    char reason[256]; /* why not; else empty */
    char plan[512];   /* the tiles and loops, if it passed */
} xd_gate_t;

typedef struct xd_explanation_t {
    double intensity, intensity_gate; /* flops for each byte, and XD_GEMM_JIT_MAX */
    int warmup;                       /* the uses after which the shape is hot */
    int count;
    xd_gate_t gates[8]; /* in the order in which they are tried; the generic tier has none */
} xd_explanation_t;

/* Fails as xd_gemm_dispatch_desc would, but not for a pinned tier that declines the shape. */
XD_API xd_status_t xd_gemm_explain(const xd_gemm_desc_t *desc, xd_explanation_t *explanation);

typedef struct xd_candidate_t {
    char plan[512];     /* for people, as in xd_gate_t */
    double nanoseconds; /* of one call on one thread, with operands in the cache; 0 if not timed */
    int chosen;         /* it runs the config's calls on the CPU now */
} xd_candidate_t;

typedef struct xd_candidates_t {
    int count;
    xd_candidate_t candidates[16]; /* the first plan comes first, and the generic kernel last */
} xd_candidates_t;

/* The kernels among which the llvm tier chooses for a config. It starts neither a build nor the
 * timing: call xd_gemm_promote and xd_registry_wait for those. `count` is 0 if that tier has built
 * no kernel for the config, or if it is a SYRK's or SYR2K's. */
XD_API xd_status_t xd_gemm_candidates(const xd_gemm_config_t *config, xd_candidates_t *candidates);

typedef enum xd_listing_t {
    XD_LISTING_IR,       /* of the llvm tier */
    XD_LISTING_ASSEMBLY, /* of the llvm tier */
    XD_LISTING_PTX       /* of the first CUDA kernel that would be tried on this machine's device */
} xd_listing_t;

/* The code as text, even for a shape that the tier would decline as too slow. The caller frees it
 * with `free`. NULL, with a message, on error or if that tier cannot be had. */
XD_API char *xd_gemm_listing(const xd_gemm_desc_t *desc, xd_listing_t listing);

/* As xd_gemm_explain and xd_gemm_listing, for the kernel that runs a prepacked or bound operand.
 * One whose zeros are skipped has PTX if it is bound on CUDA, and otherwise only the others. */
XD_API xd_status_t xd_gemm_explain_packed(const xd_gemm_packed_t *packed,
                                          xd_explanation_t *explanation);
XD_API char *xd_gemm_listing_packed(const xd_gemm_packed_t *packed, xd_listing_t listing);

#ifdef __cplusplus
}
#endif
#endif
