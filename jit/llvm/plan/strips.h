/* Cuts C into the strips and tiles that fit the registers and that a model of the core finds
 * cheapest. The contract of plan.h applies. */
#ifndef XD_JIT_LLVM_PLAN_STRIPS_H
#define XD_JIT_LLVM_PLAN_STRIPS_H

#include "jit/llvm/plan/plan.h"

enum { XD_SHORT_DEPTH = 16 }; /* a longer k is never written out in full by the first candidate */

/* What the tiles depend on. */
typedef struct {
    const xd_product_t *product;
    int size;             /* of a lane, in bytes */
    int lanes, registers; /* of a whole vector, and those that a tile may use */
    xd_core_t core;
    xd_variation_t variation;
    int store_burst; /* the sums of a tile beyond which its stores count as a stall */
    int a_loads;     /* what a vector of A costs, in loads of B */
    /* The rows of A and the columns of B that a tile can read along k without evicting their lines
     * from L1 before it has used them up. */
    int a_room, b_room;
    xd_transposing_t transposes_a; /* as in the plan */
    bool masked;                   /* likewise */
    bool permutes_b;               /* in the strips that have one span */
    bool folds;                    /* wherever that saves multiply-adds */
} xd_tile_target_t;

static inline bool xd_has_widest_vectors(const xd_tile_target_t *t) {
    return xd_are_widest(t->product, t->lanes);
}

/* Sets plan->strips, for the plan's b_words, pack_a and columns_outermost. Returns false if no
 * strips fit the registers and the stack. */
bool xd_choose_strips(const xd_tile_target_t *t, xd_plan_t *plan);

/* Gives a strip whose A is packed a `packing_tile`, and splits the other columns again. Returns
 * false if no such tile fits the registers. */
bool xd_add_packing_tile(const xd_tile_target_t *t, xd_strip_t *strip);

/* Estimates the cycles of the loops over k and of the stores, for all `count` strips. */
double xd_strip_cycles(const xd_tile_target_t *t, const xd_strip_t *strip);

#endif
