/* What xd keeps in the `reserved` members of an xd_gemm_config_t. A config is a plain value that
 * owns nothing: all that it points to belongs to its registry, or lasts as long as the process. xd
 * never changes that part after the dispatch, so any number of threads may read it. */
#ifndef XD_REGISTRY_PROBLEM_GEMM_CONFIG_H
#define XD_REGISTRY_PROBLEM_GEMM_CONFIG_H

#include "registry/problem/gemm/shape.h"

/* The values of an epilogue, which kernels read at run time. Those that its kind does not use are
 * zero, so that they do not tell two configs apart. */
typedef struct __attribute__((may_alias)) {
    const char *bias;
    /* A pair in the type of the lanes: the bounds of a clamp, the slope of a leaky ReLU, or the
     * imaginary parts of alpha and beta. */
    union {
        double pair_f64[2];
        struct {
            union {
                float pair_f32[2];
                int32_t pair_i32[2];
            };
            double zero_point; /* of a requantisation */
        };
    };
    xd_map_fn *map;
    void *context;
    const float *scale; /* of a requantisation */
} xd_epilogue_values_t;

/* How a SYRK or SYR2K is cut into GEMMs; lib/ops/syrk/tiling.h describes it. */
typedef struct {
    int16_t bm, bn; /* the rows and columns of a tile; bn is a multiple of bm, unless it is n */
    int16_t bk;     /* steps of k that are packed at a time; whole blocks of k */
    uint8_t terms;  /* 1 for SYRK, whose B is its A, and 2 for SYR2K */
    bool packed;
    bool one_shot; /* the config is for one call, and its tiles get slots only once they are hot */
} xd_tiling_t;

enum { XD_KEPT_TILES = 4 };

/* A config's `reserved_word`, which says which member of the union below it has. */
enum { XD_CONFIG_GEMM, XD_CONFIG_ALIAS, XD_CONFIG_SYRK };

typedef struct __attribute__((may_alias)) {
    struct xd_slot *slot;    /* NULL for an alias, a SYRK, or a GEMM without a slot */
    xd_registry_t *registry; /* NULL in a config that was zeroed and never dispatched */
    struct xd_chain *chain;
    union {
        xd_epilogue_values_t values;    /* of a GEMM */
        const xd_gemm_config_t *target; /* of an alias: the config whose shape its calls run */
        struct {
            xd_tiling_t tiling;
            const xd_gemm_config_t *tiles[XD_KEPT_TILES]; /* from xd_keep_tiles, or NULL */
        };
    };
} xd_config_state_t;

_Static_assert(sizeof(xd_gemm_config_t) == 128, "the size of a config is part of the ABI");
_Static_assert(sizeof(xd_config_state_t) ==
                   sizeof(xd_gemm_config_t) - offsetof(xd_gemm_config_t, reserved),
               "the state fills `reserved`");

/* Where a member of xd_epilogue_values_t lies in a config, for generated code. */
#define XD_VALUE_OFFSET(member)                                                                    \
    ((int64_t)(offsetof(xd_gemm_config_t, reserved) + offsetof(xd_config_state_t, values.member)))

/* As with strchr, the result may be written only if `config` may. */
XD_INLINE xd_config_state_t *xd_config_state(const xd_gemm_config_t *config) {
    return (xd_config_state_t *)config->reserved;
}

XD_INLINE xd_gemm_config_t xd_config(const xd_gemm_shape_t *shape, xd_registry_t *registry,
                                     struct xd_chain *chain, struct xd_slot *slot) {
    return (xd_gemm_config_t){.shape = *shape, .reserved = {{slot}, {registry}, {chain}}};
}

#endif
