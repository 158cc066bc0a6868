/* Decides the register tiles and loops of a generated kernel, without LLVM. C is cut into strips of
 * rows, a strip into tiles, and each column of a tile into spans of one vector.
 *
 * Plans are plain values. These functions allocate nothing, cannot fail, take no NULL, and may be
 * called on any thread. A plan depends only on the arguments and on xd_cpu_core(). */
#ifndef XD_JIT_LLVM_PLAN_PLAN_H
#define XD_JIT_LLVM_PLAN_PLAN_H

#include "registry/problem/gemm/batch.h"
#include "registry/problem/gemm/product.h"
#include "registry/target/isa.h"

#include <assert.h>
#include <stdio.h>

enum { XD_MAX_SPANS = 8, XD_MAX_COLUMNS = 16, XD_MAX_SUMS = 32, XD_DOT_ROWS = 4 };
enum { XD_MAX_FOLD = 4 }; /* with more columns to a vector, the loads of B would be the limit */
enum { XD_MAX_SIDE = 8 }; /* of xd_square_side */
enum { XD_MAX_CANDIDATES = 14 };
enum { XD_SHORT_BURST = 8 }; /* stores in a row, which no core stalls on */

/* LLVM would widen a narrower vector with lanes that can raise floating-point exceptions, so
 * scalars are used below this size. */
enum { XD_MIN_VECTOR_BYTES = 16 };

typedef enum {
    XD_ROLE_CALL,        /* an xd_call_fn */
    XD_ROLE_BATCH,       /* an xd_batch_fn */
    XD_ROLE_SHORT_BATCH, /* an xd_pointers_fn, an xd_indexed_fn or an xd_strided_fn */
    XD_ROLE_BLOCK, /* an xd_call_fn for a block of a large product, whose C is not in the cache */
} xd_role_t;

/* How a loop over a batch runs an item. One of XD_ROLE_SHORT_BATCH prefetches nothing. */
typedef enum {
    XD_LOOP_SPREADS, /* it spreads the prefetches of a later item through its loops over k, and so
                        is only for a batch that is prefetched */
    XD_LOOP_INLINES, /* it prefetches a later item at once, and then runs the current one */
    XD_LOOP_KEEPS_C, /* the same, and C is held as its sums are, until an item has another */
} xd_batch_loop_t;

/* Whether each tile transposes A in its registers, so that nothing is packed. */
typedef enum {
    XD_TRANSPOSES_NOTHING,
    /* One square of one span at a time. Each multiply-add then loads its own B. */
    XD_TRANSPOSES_SPANS,
    /* XD_SHARED_STEPS words of all spans at a time, which then share the loads of B. */
    XD_TRANSPOSES_STEPS,
} xd_transposing_t;

enum { XD_SHARED_STEPS = 4 };

/* With `permutes_b`, one column in so many does. More would relieve the loads no further, and their
 * extra instructions cost a tenth while another thread shares the core. */
enum { XD_PERMUTED_EVERY = 3 };

/* The rows of a tile that one vector holds: half of its lanes from `first` on, and half from
 * `second` on. Spans, and the halves of a span, may overlap, so that every lane holds a row that
 * exists. In a masked plan, the last span instead ends in `idle` lanes that hold nothing. */
typedef struct {
    int lanes, first, second, idle;
} xd_row_span_t;

/* `count` tiles of `size` columns, side by side. */
typedef struct {
    int size, count;
} xd_run_t;

/* `count` equal strips of C, one below the other, each one tile high. */
typedef struct {
    int rows, count;
    int span_count;
    /* The last so many spans are folded: each is narrower than a vector, and the sums of two or
     * four adjacent columns share one. The spans before them are whole, and there is at least one.
     */
    int folded;
    /* Whether some columns load B in pieces of XD_MIN_VECTOR_BYTES along k, and broadcasts
     * from those. A strip of one span would otherwise wait for a load at each multiply-add. */
    int permutes_b;
    /* The columns of a tile before those of `columns`, which packs A as it reads it, so that the
     * packing overlaps with multiply-adds. With 0, A is packed before any tile runs, if at all. */
    int packing_tile;
    /* Whether a tile of dot products runs along k twice, once for each of the two registers of its
     * partial sums. */
    int in_passes;
    xd_row_span_t spans[XD_MAX_SPANS];
    xd_run_t columns[2];
} xd_strip_t;

/* The last few rows of C, if they are computed as their transpose, with vectors along the rows. The
 * other members are those of xd_plan_t for that product. */
typedef struct {
    int rows; /* 0 for a plan without an edge */
    int unroll;
    xd_transposing_t transposes_a;
    xd_strip_t strips[2];
} xd_edge_t;

/* What the emitter needs of the product's xd_dot_t, with its strings copied in. */
typedef struct {
    char intrinsics[3][38];
    bool accumulates, offset, overloaded;
} xd_plan_dot_t;

/* All that the emitter knows of one function. It holds no pointer. There must be no padding after
 * `product`, because xd_plan_key copies those members as bytes. */
typedef struct {
    xd_product_t product; /* unless it is lowered, it may have several blocks of k */
    xd_role_t role;
    xd_batch_loop_t loop; /* for both kinds of loop over a batch */
    int stacked_c;        /* for XD_LOOP_KEEPS_C, the vectors of C for which no register is left */
    int b_words; /* lanes of stack to which B is first copied or lowered; 0 if B is read in place */
    int lanes;   /* of a whole vector */
    int unroll;  /* words of k in one iteration of the loop over k */
    /* Unless it is 0, all tiles run so many steps of k before any runs the next. Their sums wait on
     * the stack meanwhile, so that no bit changes. */
    int slice;
    xd_strip_t strips[2]; /* for dot products, they have no spans */
    xd_edge_t edge;       /* the rows below `strips` */
    /* Unless its `count` is 0, there are no `strips`. Its rows are all the elements of C, in the
     * order of memory, and it has one column. */
    xd_strip_t flattened;
    xd_transposing_t transposes_a;
    xd_plan_dot_t dot;
    bool fused;             /* multiply-adds are rounded once */
    bool columns_outermost; /* in the loop nest; both strips then have the same `columns` */
    bool pack_a; /* each strip's A is first copied to the stack; with columns_outermost, all at once
                  */
    bool disjoint_c;    /* C is read and written in pieces that do not overlap */
    bool packs_by_span; /* a transposed A is packed one span after another, along all of k */
    bool fetches_to_l2; /* later items of a batch are prefetched to L2, and not to L1 */
    /* The last span has idle lanes, which a mask keeps from loading, storing and multiplying. */
    bool masked;
    /* A wide tile runs its last steps of k for half of its columns, stores those, and then does the
     * other half. The multiply-adds between them break up the burst of stores. */
    bool staggers;
    /* There is one strip, the columns of C have no gaps between them, and each tile updates its
     * part as one run of whole vectors. */
    bool joins_columns;
    /* Each tile's address in C depends on a result of the tile before, so C is not loaded ahead.
     * Where the columns of C share a set of L1, the loads of later tiles would evict a line between
     * its load and its store, and such stores then miss one at a time. */
    bool chains_tiles;
    uint8_t form; /* for XD_ROLE_SHORT_BATCH, its xd_batch_form_t */
} xd_plan_t;

/* Alternative plans for one function, which all differ and all give the same bits. There is at
 * least one, and plan[0] is the planner's estimate of the fastest. */
typedef struct {
    xd_plan_t plan[XD_MAX_CANDIDATES];
    int count;
    int compact; /* the index of plan[0] with the least unrolling, and so with less code */
} xd_plan_list_t;

/* How a plan is to depart from the planner's own estimate. Zero asks for that estimate. */
typedef struct {
    unsigned avoided_heights; /* bit v rules out a first strip of v vectors */
    bool other_burst;         /* inverts whether tiles are held to about XD_SHORT_BURST sums */
    bool other_packing, other_nest; /* invert pack_a and columns_outermost */
    bool other_stores;              /* inverts disjoint_c, and rules out joins_columns */
    bool other_rest;     /* plans for a core with the opposite `whole_vectors` and `wide_rows` */
    bool other_shuffles; /* plans for a core with the opposite `free_shuffles`, or with AVX2 inverts
                            folding */
    bool half_vectors;   /* uses no vector of more than half the width; only with AVX-512 */
    bool transposed;     /* computes the transpose of C, with vectors along its rows */
    /* These invert `masked` and transposes_a, where both ways exist. */
    bool other_masking, other_transposing;
    bool packs_in_tile; /* packs A, and gives each strip a `packing_tile` */
    bool joins_columns; /* as in the plan, also where the columns are longer than a vector */
    bool packs_b;       /* copies a B of f64 or f32 to the stack, without its gaps */
    bool chains_tiles;  /* as in the plan */
    bool overfills_l1;  /* lets a tile read more lines at once than their sets of L1 hold */
    int unroll, widest; /* the words of an iteration, and the columns of a tile; 0 for any */
} xd_variation_t;

/* A plan without its padding: equal plans have equal bytes here, to be hashed or compared. */
typedef struct {
    int64_t sizes[9], arithmetic[9], lowering[7]; /* of the product */
    char choices[sizeof(xd_plan_t) - sizeof(xd_product_t)];
} xd_plan_key_t;

/* Whether a small or long product can be one function. A lowered product needs an ISA with vectors,
 * and one of narrow elements needs room on the stack for any copies of A and B. */
bool xd_can_plan(const xd_product_t *product, const xd_isa_t *isa);

/* Plans a product that xd_can_plan accepts for XD_ROLE_CALL, or a block from xd_block for
 * XD_ROLE_BLOCK. */
xd_plan_list_t xd_plan_candidates(const xd_product_t *p, const xd_isa_t *isa, xd_role_t role);

/* One candidate for xd_plan_candidates. Returns false if the variation is not possible. */
bool xd_plan_variation(const xd_product_t *p, const xd_isa_t *isa, xd_role_t role,
                       xd_variation_t variation, xd_plan_t *plan);

/* The same for a plan with an edge. `variation` applies to the rows above it, and is not
 * `transposed`. */
bool xd_plan_with_edge(const xd_product_t *p, const xd_isa_t *isa, xd_role_t role,
                       xd_variation_t variation, xd_plan_t *plan);

/* The same for a plan with slices of up to `most_steps`, which is a multiple of 8. */
bool xd_plan_with_slices(const xd_product_t *p, const xd_isa_t *isa, xd_role_t role,
                         xd_variation_t variation, int most_steps, xd_plan_t *plan);

/* The same for a plan that is `flattened`. */
bool xd_plan_flattened(const xd_product_t *p, const xd_isa_t *isa, xd_role_t role, xd_plan_t *plan);

/* Whether such a plan is expected to be faster than tiles. */
bool xd_flattening_pays(const xd_plan_t *plan);

/* A plan with register tiles, unrolled as little as its tiles allow. */
xd_plan_t xd_compact_plan(const xd_plan_t *plan);

/* Estimates the cycles of a plan that has register tiles, to compare it with its transposed twin.
 */
double xd_plan_cycles(const xd_plan_t *plan);

/* Whether every plan for vectors of so many lanes writes out all of k, with no loop. */
bool xd_is_straight(const xd_product_t *p, int lanes);

/* Whether a loop over a batch would gain anything over calls of this plan. */
bool xd_has_batch_loop(const xd_plan_t *call);

/* The plan of that loop. */
xd_plan_t xd_plan_batch(const xd_plan_t *call, const xd_isa_t *isa, bool fetches_to_l2);

/* For a plan that xd_has_batch_loop: whether its items are so small that loops for short batches
 * would gain anything too. */
bool xd_has_short_loops(const xd_plan_t *call);

/* The plan of such a loop. */
xd_plan_t xd_plan_short_batch(const xd_plan_t *call, const xd_isa_t *isa, xd_batch_form_t form);

xd_plan_key_t xd_plan_key(const xd_plan_t *plan);

/* Writes a plan for people to read, on one line with no newline. */
void xd_describe_plan(const xd_plan_t *plan, FILE *out);

/* The words of k that a tile sums at a time. */
static inline int xd_depth(const xd_product_t *p) {
    return (int)xd_min(p->k, p->order.kc);
}

/* The elements along k that one word holds. */
static inline int xd_group(const xd_product_t *p) {
    return (int)xd_max(1, p->lowering.group);
}

/* Whether vectors of so many of the product's lanes have 512 bits. */
static inline bool xd_are_widest(const xd_product_t *p, int lanes) {
    return lanes * xd_type_size(p->type) == XD_CACHE_LINE;
}

static inline const xd_strip_t *xd_first_strip(const xd_plan_t *plan) {
    return &plan->strips[plan->strips[0].count == 0];
}

/* The tiles of both `strips`. */
static inline int64_t xd_tile_count(const xd_plan_t *plan) {
    int64_t tiles = 0;
    for (const xd_strip_t *s = plan->strips; s < plan->strips + 2; s++)
        tiles +=
            (int64_t)s->count * ((s->packing_tile > 0) + s->columns[0].count + s->columns[1].count);
    return tiles;
}

/* The strip and the columns of a plan whose C is a single tile. */
static inline const xd_strip_t *xd_only_strip(const xd_plan_t *plan) {
    return plan->flattened.count ? &plan->flattened : xd_first_strip(plan);
}

static inline int xd_only_width(const xd_plan_t *plan) {
    return plan->flattened.count ? 1 : plan->product.n;
}

/* The span of a masked plan that has the idle lanes. */
static inline xd_row_span_t xd_masked_span(const xd_plan_t *plan) {
    return plan->strips[1].spans[plan->strips[1].span_count - 1];
}

/* The two plans without an edge that make up a plan with one. */
static inline xd_plan_t xd_plan_above_edge(const xd_plan_t *plan) {
    xd_plan_t above = *plan;
    above.product.m -= plan->edge.rows;
    above.edge.rows = 0;
    return above;
}

static inline xd_plan_t xd_plan_of_edge(const xd_plan_t *plan) {
    const xd_edge_t *edge = &plan->edge;
    xd_product_t rows = plan->product;
    rows.m = edge->rows;
    return (xd_plan_t){xd_swapped(&rows),
                       plan->role,
                       .lanes = plan->lanes,
                       .unroll = edge->unroll,
                       .strips = {edge->strips[0], edge->strips[1]},
                       .fused = plan->fused,
                       .transposes_a = edge->transposes_a};
}

/* How the `packing_tile` of a strip reads A. */
static inline xd_transposing_t xd_packing_transposes(const xd_product_t *p) {
    return p->a.row == 1 ? XD_TRANSPOSES_NOTHING : XD_TRANSPOSES_STEPS;
}

/* The columns of the first tile after any `packing_tile`. */
static inline int xd_first_width(const xd_plan_t *plan) {
    const xd_run_t *runs = xd_first_strip(plan)->columns;
    return runs[runs[0].count == 0].size;
}

/* The columns whose sums share a vector, in span number `span` of a strip. */
static inline int xd_fold(const xd_strip_t *strip, int span) {
    return span < strip->span_count - strip->folded
               ? 1
               : (int)xd_min(XD_MAX_FOLD, strip->spans[0].lanes / strip->spans[span].lanes);
}

/* The vectors of sums in a tile of so many columns. */
static inline int xd_tile_sums(const xd_strip_t *strip, int columns) {
    int sums = (strip->span_count - strip->folded) * columns;
    for (int span = strip->span_count - strip->folded; span < strip->span_count; span++)
        sums += (int)xd_ceil_div(columns, xd_fold(strip, span));
    return sums;
}

/* The registers for the operands of one step: the whole operand of the tile's shorter side, and one
 * vector of the other. A tile with folded spans holds A, and up to three vectors to fold B from.
 * One that permutes B holds its pieces, and up to three vectors of indices. */
static inline int xd_operand_vectors(const xd_strip_t *strip, int columns) {
    if (strip->folded)
        return strip->span_count + 1 + xd_fold(strip, strip->span_count - 1) / 2;
    return (int)xd_min(strip->span_count, columns) + 1 +
           (strip->permutes_b ? (int)xd_ceil_div(columns, XD_PERMUTED_EVERY) + 3 : 0);
}

/* Whether a plan that `staggers` does so for this tile. */
static inline bool xd_is_wide_tile(const xd_strip_t *strip, int columns) {
    return columns > 2 && strip->span_count * columns > XD_SHORT_BURST;
}

/* The words that the halves of a staggered tile run apart: two to four, and if possible those that
 * the loop over k leaves over. A complex element's two words stay together. */
static inline int xd_staggered_steps(const xd_plan_t *plan) {
    const int k = plan->product.k, rest = k % plan->unroll;
    return (int)xd_min(k, rest >= 2 && rest <= 4 ? rest : 2 + xd_parts(&plan->product));
}

/* The side of the squares in which a plan with vectors of so many lanes of `size` bytes transposes.
 * Loads put the squares side by side, and shuffles do the rest. More than two loads for a vector
 * would take longer than the shuffles that they save. */
static inline int xd_square_side(int lanes, int size) {
    return (int)xd_max(lanes / 2, XD_MIN_VECTOR_BYTES / size);
}

/* The words of k that a tile transposes at a time. */
static inline int xd_transposed_steps(xd_transposing_t transposing, int lanes, int size) {
    return transposing == XD_TRANSPOSES_STEPS ? XD_SHARED_STEPS : xd_square_side(lanes, size);
}

/* The span of `lanes` consecutive rows from `first` on. */
static inline xd_row_span_t xd_span(int first, int lanes) {
    return (xd_row_span_t){lanes, first, first + lanes / 2, 0};
}

/* The lanes, of `size` bytes each, of the narrowest span that holds so many rows. */
static inline int xd_lanes_for(int rows, int size) {
    int lanes = rows > 1 ? XD_MIN_VECTOR_BYTES / size : rows;
    while (lanes < rows)
        lanes *= 2;
    return lanes;
}

/* The span that ends with the last of `rows` rows. If there are fewer of those than lanes, its
 * halves overlap. It never splits a complex element. */
static inline xd_row_span_t xd_last_span(int rows, int lanes) {
    return lanes <= rows ? xd_span(rows - lanes, lanes)
                         : (xd_row_span_t){lanes, 0, rows - lanes / 2, 0};
}

/* The span from row `first` on, of `rows`: a whole vector of `lanes`, or else the narrowest last
 * span. */
static inline xd_row_span_t xd_span_from(int first, int rows, int lanes, int size) {
    return first + lanes <= rows ? xd_span(first, lanes)
                                 : xd_last_span(rows, xd_lanes_for(rows - first, size));
}

/* The most bytes of stack that a plan's panels may take. A real product with 512-bit vectors gets
 * room for two of those along k, which is up to 32 KB, since tiles of one wait for their loads. */
static inline int64_t xd_panel_room(const xd_product_t *p, int lanes) {
    const bool widens = !xd_is_lowered(p) && xd_are_widest(p, lanes);
    return xd_max(XD_STACK_PANEL, widens ? 2 * (int64_t)XD_CACHE_LINE * xd_depth(p) : 0);
}

/* The rows of a strip's packed copy of A, in which each span is as wide as spans[0]. */
static inline int64_t xd_panel_height(const xd_strip_t *strip) {
    return (int64_t)strip->span_count * strip->spans[0].lanes;
}

/* The lanes of stack for a lowered B, and for the panels of A that are kept at once. */
static inline int64_t xd_panel_lanes(const xd_plan_t *plan) {
    int64_t height = 0;
    for (const xd_strip_t *s = plan->strips; s < plan->strips + 2 && plan->pack_a; s++)
        if (s->count)
            height = plan->columns_outermost ? height + s->count * xd_panel_height(s)
                                             : xd_max(height, xd_panel_height(s));
    return height * (plan->slice ? plan->slice : xd_depth(&plan->product)) + plan->b_words;
}

/* The lanes of stack after those, for the sums of a plan with slices. */
static inline int64_t xd_running_lanes(const xd_plan_t *plan) {
    int64_t sums = 0;
    for (const xd_strip_t *s = plan->strips; s < plan->strips + 2 && plan->slice; s++)
        for (const xd_run_t *run = s->columns; run < s->columns + 2 && s->count; run++)
            sums += (int64_t)s->count * run->count * xd_tile_sums(s, run->size);
    return sums * plan->lanes;
}

/* The row that a lane of a span holds. */
static inline int xd_span_row(xd_row_span_t span, int lane) {
    return lane < span.lanes / 2 ? span.first + lane : span.second + lane - span.lanes / 2;
}

/* The lane of a span that holds `row`; the lower one, if the halves overlap there. */
static inline int xd_span_lane(xd_row_span_t span, int row) {
    const int half = span.lanes / 2;
    return row < span.first + half ? row - span.first : row - span.second + half;
}

#endif
