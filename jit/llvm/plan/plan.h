/* Decides the register tiles and loops of a generated kernel. Pure, and free of LLVM. */
#ifndef XD_JIT_LLVM_PLAN_PLAN_H
#define XD_JIT_LLVM_PLAN_PLAN_H

#include "registry/cache/digest.h"
#include "registry/problem/gemm/product.h"
#include "registry/target/isa.h"

#include <assert.h>
#include <stdio.h>

enum { XD_MAX_SPANS = 8, XD_MAX_COLUMNS = 16, XD_MAX_SUMS = 32, XD_DOT_ROWS = 4 };

/* Narrower vectors would be widened with lanes that can raise exceptions; scalars are not. */
enum { XD_MIN_VECTOR_BYTES = 16 };

typedef enum {
    XD_ROLE_CALL,  /* an xd_call_fn */
    XD_ROLE_BATCH, /* an xd_batch_fn, which prefetches later items */
    XD_ROLE_BLOCK, /* an xd_call_fn for a block of a large product, whose C is not in the cache */
} xd_role_t;

/* The rows of a tile that one vector holds: half of its lanes from `first` on, and half from
 * `second` on. Every lane holds a real row; to that end spans and halves may overlap. */
typedef struct {
    int lanes, first, second;
} xd_row_span_t;

/* `count` tiles of `size` columns, side by side. */
typedef struct {
    int size, count;
} xd_run_t;

/* `count` equal strips of C, one below the other, each one tile high. */
typedef struct {
    int rows, count;
    int span_count;
    xd_row_span_t spans[XD_MAX_SPANS];
    xd_run_t columns[2];
} xd_strip_t;

typedef struct {
    xd_product_t product; /* of one block of k */
    xd_dot_t dot;
    xd_role_t role;
    bool fused;
    bool columns_outermost; /* then both strips have the same columns */
    bool pack_a;            /* each strip's A is first copied to the stack */
    int b_words;          /* on the stack, to which B is first lowered; 0 if it is read in place */
    bool disjoint_c;      /* C is read and written in pieces that do not overlap */
    bool fetches_to_l2;   /* the later items of a batch */
    int lanes;            /* of a whole vector */
    int unroll;           /* steps along k in one turn of its loop */
    xd_strip_t strips[2]; /* for dot products, only `rows` and `count` apply */
} xd_plan_t;

/* Whether a small product can be one function. A lowered one needs vectors, and room on the stack.
 */
bool xd_can_plan(const xd_product_t *product, const xd_isa_t *isa);

xd_plan_t xd_plan(const xd_product_t *product, const xd_isa_t *isa, xd_role_t role);

/* Adds all that it says, and none of its padding. */
void xd_digest_plan(xd_digest_t *digest, const xd_plan_t *plan);

/* For people, on one line. */
void xd_describe_plan(const xd_plan_t *plan, FILE *out);

static inline xd_row_span_t xd_span(int first, int lanes) {
    return (xd_row_span_t){lanes, first, first + lanes / 2};
}

static inline int64_t xd_panel_height(const xd_strip_t *strip) {
    return (int64_t)strip->span_count * strip->spans[0].lanes;
}

/* The row in one of a span's lanes. */
static inline int xd_span_row(xd_row_span_t span, int lane) {
    return lane < span.lanes / 2 ? span.first + lane : span.second + lane - span.lanes / 2;
}

/* A lane that holds one of a span's rows. */
static inline int xd_span_lane(xd_row_span_t span, int row) {
    const int half = span.lanes / 2;
    return row < span.first + half ? row - span.first : row - span.second + half;
}

#endif
