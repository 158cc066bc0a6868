/* The seam between the registry and whatever makes kernels. */
#ifndef XD_REGISTRY_TIER_H
#define XD_REGISTRY_TIER_H

#include "registry/error.h"
#include "registry/product.h"

typedef struct {
    const void *a, *b;
    void *c;
} xd_operands_t;

/* Kernels take checked operands, and read scalars of the class "other" from the config. */
typedef xd_status_t xd_call_fn(const xd_gemm_config_t *config, const void *a, const void *b,
                               void *c);

/* Runs at least one item, in order. It may prefetch later[i] while it runs items[i]. */
typedef void xd_batch_fn(const xd_gemm_config_t *config, const xd_operands_t *items,
                         const xd_operands_t *later, int64_t count);

typedef struct xd_tier xd_tier_t;

typedef struct {
    const xd_tier_t *tier;
    xd_call_fn *call;
    xd_batch_fn *batch; /* NULL leaves the loop to the caller */
    void *state;        /* the tier's own */
} xd_kernel_t;

struct xd_tier {
    const char *name;
    /* Whether to try this product. Runs on callers' threads, so it is quick and loads nothing. A
     * pinned tier skips its speed gates. */
    bool (*accept)(const xd_product_t *product, bool pinned, xd_reason_t *reason);
    /* The others never run at the same time as each other or a fork; `open` and `build` run on the
     * worker. `open` is called once, before the first build. */
    bool (*open)(xd_reason_t *reason);
    bool (*build)(const xd_product_t *product, xd_kernel_t *kernel, xd_reason_t *reason);
    void (*discard)(xd_kernel_t *kernel);
};

enum { XD_MAX_TIERS = 16 };

/* A tier in a chain, with what came of opening it. */
typedef struct {
    const xd_tier_t *tier;
    bool tried, opened;
    xd_reason_t failure;
} xd_link_t;

/* The tiers that a registry tries for a hot shape, best first. It outlives the registry. */
typedef struct {
    xd_link_t links[XD_MAX_TIERS];
    int count;
    bool pinned;          /* a shape that no link builds is an error */
    xd_kernel_t floor;    /* runs every shape, and so holds each until it is promoted */
    xd_call_fn *counting; /* counts a use, then runs the slot's kernel */
} xd_chain_t;

#endif
