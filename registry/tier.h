/* The seam between the registry and whatever makes kernels. */
#ifndef XD_REGISTRY_TIER_H
#define XD_REGISTRY_TIER_H

#include "registry/base/error.h"
#include "registry/problem/gemm/batch.h"
#include "registry/problem/gemm/product.h"

#include <stdatomic.h>
#include <stdio.h>
#include <xd/explain.h>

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

/* Runs a whole batch away from the CPU. Returns false to leave it, with C untouched, to the slot's
 * CPU kernel; otherwise `status` is the call's. */
typedef bool xd_offload_fn(const xd_batch_t *batch, xd_status_t *status);

typedef struct xd_tier xd_tier_t;
typedef struct xd_chain xd_chain_t;

/* What a tier is asked to build. */
typedef struct {
    xd_product_t product;
    xd_gemm_shape_t shape; /* its scalars are those of every use only in an exact chain */
    xd_chain_t *chain;
    struct xd_slot *slot; /* whose CPU kernel an offloading tier has to beat */
} xd_request_t;

typedef struct {
    const xd_tier_t *tier;
    xd_call_fn *call;
    xd_batch_fn *batch;     /* NULL leaves the loop to the caller */
    void *state;            /* the tier's own */
    xd_offload_fn *offload; /* only from a tier that offloads, and then instead of `batch` */
} xd_kernel_t;

struct xd_tier {
    const char *name;
    /* Whether to try this product. Runs on callers' threads, so it is quick and loads nothing. A
     * pinned tier skips its speed gates. The trace leaves out a reason that is
     * empty or quiet. */
    bool (*accept)(const xd_request_t *request, xd_reason_t *reason);
    /* The others never run during a fork, nor during a build unless that offloads; `open` and
     * `build` run on the worker. `open` is called before the first build of each chain. It and
     * `discard` may be NULL. `build` may put another tier's name to its kernel. */
    bool (*open)(const xd_chain_t *chain, xd_reason_t *reason);
    bool (*build)(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason);
    void (*discard)(xd_kernel_t *kernel);
    /* These write what `build` would plan, and its code. They run where that would, and may be
     * NULL. */
    bool (*describe)(const xd_request_t *request, FILE *out, xd_reason_t *reason);
    bool (*list)(const xd_request_t *request, xd_listing_t listing, char **code,
                 xd_reason_t *reason);
    /* Its kernel stands beside the slot's CPU kernel, which takes whatever that declines. */
    bool offloads;
};

enum { XD_MAX_TIERS = 16 };

/* A tier in a chain, with what came of opening it. */
typedef struct {
    const xd_tier_t *tier;
    atomic_bool tried;
    bool opened;
    xd_reason_t failure;
} xd_link_t;

/* The tiers that are tried for a hot shape: those of the CPU, best first, and then those that
 * offload, best first. It outlives every registry. */
struct xd_chain {
    int number; /* below 65,536; part of the keys of its slots and configs */
    xd_accuracy_t accuracy;
    const xd_isa_t *isa;
    const xd_tier_t *named; /* by the settings, to start from or, if `required`, to stay on */
    bool required;
    bool pinned;                 /* a shape that no link builds is an error */
    bool resident;               /* its operands lie on a device; it is pinned too */
    bool exact;                  /* a kernel serves one pair of scalars, and its config owns it */
    bool sequential;             /* its products all sum in the plain order, whatever their shape */
    xd_epilogue_kind_t epilogue; /* of all its products */
    int count;
    xd_link_t links[XD_MAX_TIERS];
    xd_kernel_t fallback;        /* runs every shape, and so holds each until it is promoted */
    xd_call_fn *counting;        /* counts a use, then runs the slot's kernel */
    int (*threads)(double cost); /* how many the CPU would give to work of these nanoseconds */
    const void *context;         /* for its tiers */
};

xd_request_t xd_request(xd_chain_t *chain, const xd_gemm_shape_t *shape);

/* Opens a link's tier, unless that has been tried. */
void xd_chain_open(xd_chain_t *chain, int link);

/* The intensity gate of the tiers that generate small kernels. */
bool xd_request_passes_gate(const xd_request_t *request, xd_reason_t *reason);

#endif
