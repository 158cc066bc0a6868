#include "jit/llvm/emit/sums.h"

#include "jit/llvm/emit/fold.h"
#include "jit/llvm/emit/load.h"
#include "jit/llvm/emit/pack.h"

/* Returns sum + a * b, with the plan's dot-product instruction if it has one. Such an instruction
 * has no scalar form, so a scalar is broadcast; the spare lanes raise no exception. */
static xd_value_t multiply(xd_ir_t *ir, xd_value_t a, xd_value_t b, xd_value_t sum, int lanes) {
    const xd_plan_dot_t *dot = &ir->plan->dot;
    if (ir->plan->product.dot == XD_DOT_NONE)
        return xd_ir_fma(ir, a, b, sum);
    const int wide = (int)xd_max(lanes, XD_MIN_VECTOR_BYTES / ir->size);
    xd_value_t args[] = {sum, b, a};
    for (int i = !dot->accumulates; i < 3 && lanes < wide; i++)
        args[i] = xd_ir_splat(ir, args[i], wide);
    LLVMTypeRef overloads[] = {xd_ir_vector(ir, wide), xd_ir_integers(ir, 1, 4 * wide)};
    xd_value_t result =
        xd_ir_call(ir, dot->intrinsics[wide / 8], overloads, dot->overloaded ? 2 : 0,
                   args + !dot->accumulates, 2 + dot->accumulates);
    result = xd_ir_slice(ir, result, 0, lanes);
    return dot->accumulates ? result : xd_ir_add(ir, result, sum);
}

/* Adds a * b to *sum, in the lanes of `mask` unless that is NULL. */
static void accumulate(xd_ir_t *ir, xd_value_t *sum, xd_value_t a, xd_value_t b, int lanes,
                       xd_value_t mask) {
    xd_value_t next = multiply(ir, a, b, *sum, lanes);
    *sum = mask ? LLVMBuildSelect(ir->builder, mask, next, *sum, "") : next;
}

/* Whether word p of column j is broadcast from a piece of B. */
static bool is_permuted(const xd_tile_t *tile, int p, int j) {
    return p < tile->pieces_end && j % XD_PERMUTED_EVERY == 0;
}

/* Broadcasts word p of column j from its piece. A 512-bit vector repeats the piece, so that no word
 * has to cross it: such a shuffle would compete with the multiply-adds for a pipe. */
static xd_value_t permute_b(xd_ir_t *ir, xd_tile_t *tile, xd_matrix_t b, int p, int j, int lanes) {
    const int words = XD_MIN_VECTOR_BYTES / ir->size,
              held = xd_are_widest(&ir->plan->product, lanes) ? lanes : words;
    if (p % words == 0)
        tile->pieces[j] = xd_ir_repeat(ir, xd_load_words_of_b(ir, b, p, j, words), held);
    int picks[XD_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = lane % held / words * words + p % words;
    return xd_ir_shuffle(ir, tile->pieces[j], NULL, picks, lanes);
}

/* Each column must ask for its words in order. */
static xd_value_t broadcast_b(xd_ir_t *ir, xd_tile_t *tile, xd_matrix_t b, int p, int j,
                              int lanes) {
    if (tile->of_offsets)
        return xd_ir_words(ir, XD_OFFSET_ZEROS, lanes);
    return is_permuted(tile, p, j) ? permute_b(ir, tile, b, p, j, lanes)
                                   : xd_ir_splat(ir, xd_load_b(ir, b, p, j, tile->elements), lanes);
}

/* Word p of span number `span` of A: given[span] if that is not NULL, and otherwise a load. */
static xd_value_t word_of_a(xd_ir_t *ir, const xd_tile_t *tile, xd_matrix_t a,
                            const xd_value_t given[], int span, int p) {
    const xd_strip_t *strip = tile->strip;
    if (given[span])
        return given[span];
    return ir->plan->pack_a
               ? xd_ir_load(ir, a, xd_panel_span(strip, span), p)
               : xd_load_across(ir, XD_OPERAND_A, a, strip->spans[span], p, tile->elements);
}

/* A step of a tile with folded spans. Their B is blended from the broadcasts that the whole spans
 * need anyway. */
static void emit_folding_step(xd_ir_t *ir, xd_tile_t *tile, const xd_matrices_t *x, xd_value_t a[],
                              int p) {
    const xd_strip_t *strip = tile->strip;
    const int lanes = strip->spans[0].lanes;
    for (int i = 0; i < strip->span_count; i++)
        a[i] = xd_ir_repeat(ir, word_of_a(ir, tile, x->a, a, i, p), lanes);
    xd_folding_t folding = {.columns = tile->columns};
    for (int j = 0; j < tile->columns; j++) {
        xd_value_t b = broadcast_b(ir, tile, x->b, p, j, lanes);
        for (int i = 0; i < strip->span_count; i++) {
            const int fold = xd_fold(strip, i);
            xd_value_t factor = xd_fold_column(ir, &folding, b, j, fold);
            if (factor)
                accumulate(ir, &tile->sums[j - j % fold][i], a[i], factor, lanes,
                           fold > 1 ? tile->all_lanes : NULL);
        }
    }
}

/* A step of any other tile. The operand of its shorter side stays in registers, while the other
 * operand is loaded one vector at a time. */
static void emit_plain_step(xd_ir_t *ir, xd_tile_t *tile, const xd_matrices_t *x, xd_value_t a[],
                            int p) {
    const xd_row_span_t *spans = tile->strip->spans;
    const int height = tile->strip->span_count;
    const bool hold_a = height <= tile->columns || ir->plan->transposes_a || tile->panel.base;
    /* With AVX-512, LLVM spills if a narrow vector uses a part of a wide broadcast. A broadcast of
     * its own costs no instruction there, since the multiply-add loads it. */
    const bool own_broadcasts = xd_are_widest(&ir->plan->product, ir->plan->lanes);
    xd_value_t b[XD_MAX_COLUMNS] = {0};
    for (int n = 0; n < height * tile->columns; n++) {
        const int i = hold_a ? n % height : n / tile->columns;
        const int j = hold_a ? n / height : n % tile->columns;
        a[i] = word_of_a(ir, tile, x->a, a, i, p);
        const int lanes = spans[i].lanes;
        if (!b[j])
            b[j] = broadcast_b(ir, tile, x->b, p, j, spans[0].lanes);
        xd_value_t factor = own_broadcasts && lanes < spans[0].lanes
                                ? broadcast_b(ir, tile, x->b, p, j, lanes)
                                : xd_ir_slice(ir, b[j], 0, lanes);
        xd_value_t mask = spans[i].idle             ? ir->mask
                          : is_permuted(tile, p, j) ? tile->all_lanes
                                                    : NULL;
        accumulate(ir, &tile->sums[j][i], a[i], factor, lanes, mask);
    }
}

/* Adds word p. For each span, `a` has that word of A, or NULL to have it loaded there. */
static void emit_step_with(xd_ir_t *ir, xd_tile_t *tile, const xd_matrices_t *x, xd_value_t a[],
                           int p) {
    for (int i = 0; i < tile->strip->span_count && tile->panel.base; i++) {
        a[i] = word_of_a(ir, tile, x->a, a, i, p);
        xd_ir_store(ir, a[i], tile->panel, xd_panel_span(tile->strip, i), p);
    }
    (tile->strip->folded ? emit_folding_step : emit_plain_step)(ir, tile, x, a, p);
}

void xd_emit_step(xd_ir_t *ir, xd_tile_t *tile, const xd_matrices_t *x, int p) {
    emit_step_with(ir, tile, x, (xd_value_t[XD_MAX_SPANS]){NULL}, p);
}

/* Adds words [first, end) for XD_TRANSPOSES_SPANS. */
static void emit_transposed_spans(xd_ir_t *ir, xd_tile_t *tile, const xd_matrices_t *x, int first,
                                  int end) {
    for (int i = 0; i < tile->strip->span_count; i++) {
        const xd_row_span_t span = tile->strip->spans[i];
        xd_value_t a[XD_MAX_SIDE];
        for (int p = first, loaded = first; p < end; p++) {
            if (p == loaded)
                loaded += xd_load_rows(ir, x->a, span, p, end, a + p - first);
            for (int j = 0; j < tile->columns; j++)
                tile->sums[j][i] =
                    multiply(ir, a[p - first], broadcast_b(ir, tile, x->b, p, j, span.lanes),
                             tile->sums[j][i], span.lanes);
        }
    }
}

/* The same for XD_TRANSPOSES_STEPS. */
static void emit_transposed_steps(xd_ir_t *ir, xd_tile_t *tile, const xd_matrices_t *x, int first,
                                  int end) {
    xd_value_t words[XD_MAX_SPANS][XD_SHARED_STEPS] = {{NULL}}, a[XD_MAX_SPANS] = {NULL};
    for (int p = first; p < end; p++) {
        for (int i = 0; i < tile->strip->span_count; i++) {
            if (!words[i][p - first])
                xd_load_rows(ir, x->a, tile->strip->spans[i], p, end, words[i] + p - first);
            a[i] = words[i][p - first];
        }
        emit_step_with(ir, tile, x, a, p);
    }
}

/* Whether the last word has fewer elements than the others, in an operand that is read in place. */
static bool ends_in_partial_word(const xd_plan_t *plan) {
    const xd_lowering_t *l = &plan->product.lowering;
    return l->group > 1 && l->steps % l->group && !(plan->pack_a && plan->b_words);
}

/* Emits `steps` words of k without a loop, and advances x->a and x->b past them. */
static void emit_steps(xd_ir_t *ir, xd_tile_t *tile, xd_matrices_t *x, int steps, bool is_last) {
    const xd_lowering_t *l = &ir->plan->product.lowering;
    if (!tile->of_offsets)
        xd_ir_prefetch_streams(ir, steps);
    const int whole = steps - is_last * ends_in_partial_word(ir->plan);
    tile->elements = whole < steps ? whole * l->group + l->steps % l->group : INT32_MAX;
    tile->pieces_end =
        tile->strip->permutes_b ? whole - whole % (XD_MIN_VECTOR_BYTES / ir->size) : 0;
    const xd_transposing_t transposing = ir->plan->transposes_a;
    const int together =
        transposing ? xd_transposed_steps(transposing, ir->plan->lanes, ir->size) : 1;
    for (int p = 0; p < steps; p += together) {
        const int end = (int)xd_min(p + together, steps);
        switch (transposing) {
        case XD_TRANSPOSES_NOTHING: xd_emit_step(ir, tile, x, p); break;
        case XD_TRANSPOSES_SPANS: emit_transposed_spans(ir, tile, x, p, end); break;
        case XD_TRANSPOSES_STEPS: emit_transposed_steps(ir, tile, x, p, end); break;
        }
    }
    if (tile->panel.base)
        tile->panel = xd_ir_at(ir, tile->panel, 0, steps);
    x->a = xd_ir_at(ir, x->a, 0, steps);
    x->b = xd_ir_at(ir, x->b, steps, 0);
}

xd_matrices_t xd_emit_sums(xd_ir_t *ir, xd_tile_t *tile, xd_matrices_t x, int k) {
    const int unroll = ir->plan->unroll;
    const xd_strip_t *strip = tile->strip;
    xd_loop_t loop = {0};
    for (int j = 0; j < tile->columns; j++)
        for (int i = 0; i < strip->span_count; i++) {
            if (j % xd_fold(strip, i))
                continue;
            if (!tile->sums[j][i])
                tile->sums[j][i] = ir->plan->dot.offset && !tile->of_offsets
                                       ? ir->initial_sums[i]
                                       : LLVMConstNull(xd_ir_vector(ir, xd_sum_lanes(strip, i)));
            xd_loop_carry(&loop, &tile->sums[j][i]);
        }
    if (tile->panel.base)
        xd_loop_carry(&loop, &tile->panel.base);
    const int iterations = (k - ends_in_partial_word(ir->plan)) / unroll;
    const bool shuffles_with_avx512 =
        strip->permutes_b || (strip->folded && xd_are_widest(&ir->plan->product, ir->plan->lanes));
    const bool masks = shuffles_with_avx512 && iterations > 1 && !strip->spans[0].idle &&
                       ir->plan->product.dot == XD_DOT_NONE;
    tile->all_lanes = masks ? xd_ir_mask(ir, ~0U, strip->spans[0].lanes) : NULL;
    if (iterations > 0) {
        xd_loop_begin(ir, &loop, xd_ir_int(ir, iterations), &x.a.base, &x.b.base);
        emit_steps(ir, tile, &x, unroll, false);
        xd_loop_end(ir, &loop);
    }
    if (k > iterations * unroll)
        emit_steps(ir, tile, &x, k - iterations * unroll, true);
    return x;
}

void xd_emit_initial_sums(xd_ir_t *ir, const xd_strip_t *strip, xd_matrices_t x) {
    xd_tile_t tile = {.strip = strip, .columns = 1, .of_offsets = true};
    xd_emit_sums(ir, &tile, x, ir->plan->product.k);
    for (int i = 0; i < strip->span_count; i++)
        ir->initial_sums[i] = LLVMBuildNeg(ir->builder, tile.sums[0][i], "");
}
