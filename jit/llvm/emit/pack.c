/* For a transposed A, packing is faster than gathering by a quarter or more. */
#include "jit/llvm/emit/pack.h"

#include "jit/llvm/emit/load.h"

/* A run of B of up to UNROLLED_VECTORS vectors is lowered without a loop. */
enum { UNROLLED_VECTORS = 8 };

enum { LEAST_UNROLL = 4 }; /* of the loop over k that copies A */

/* Some of the spans of a strip: from `first` to just before `end`. */
typedef struct {
    const xd_strip_t *strip;
    int first, end;
} spans_t;

/* Copies `cols` words of each row of the spans. `steps` elements of k are left in `from`, so the
 * last word may be partial. */
static void copy_columns(xd_ir_t *ir, xd_matrix_t to, xd_matrix_t from, spans_t spans, int cols,
                         int steps) {
    const xd_strip_t *strip = spans.strip;
    const int whole = (int)xd_min(cols, steps / xd_group(&ir->plan->product));
    for (int s = spans.first; s < spans.end; s++)
        for (int first = 0, depth; first < cols; first += depth) {
            const xd_row_span_t span = strip->spans[s];
            xd_value_t v[XD_MAX_SIDE];
            depth = 1;
            if (from.strides.row != 1 && first < whole)
                depth = xd_load_rows(ir, from, span, first, whole, v);
            else
                v[0] = xd_load_across(ir, XD_OPERAND_A, from, span, first, steps);
            for (int i = 0; i < depth; i++)
                xd_ir_store(ir, v[i], to, xd_panel_span(strip, s), first + i);
        }
}

/* Copies all of k for these spans. */
static void copy_spans(xd_ir_t *ir, xd_matrix_t to, xd_matrix_t a, spans_t spans) {
    const xd_product_t *p = &ir->plan->product;
    /* Where a word does not group several elements, `steps` counts words. */
    const int k = p->k, group = xd_group(p), steps = group > 1 ? p->lowering.steps : k;
    const int unroll = a.strides.row == 1
                           ? LEAST_UNROLL
                           : (int)xd_max(LEAST_UNROLL, xd_square_side(ir->plan->lanes, ir->size));
    const int iterations = k > ir->plan->unroll ? steps / group / unroll : 0;
    if (iterations > 0) {
        xd_loop_t loop = {0};
        xd_loop_begin(ir, &loop, xd_ir_int(ir, iterations), &a.base, &to.base);
        copy_columns(ir, to, a, spans, unroll, steps);
        a = xd_ir_at(ir, a, 0, unroll);
        to = xd_ir_at(ir, to, 0, unroll);
        xd_loop_end(ir, &loop);
    }
    const int done = iterations * unroll;
    copy_columns(ir, to, a, spans, k - done, steps - done * group);
}

xd_value_t xd_first_panel(xd_ir_t *ir) {
    return xd_ir_offset(ir, ir->stack, (int64_t)ir->plan->b_words * ir->size);
}

xd_matrix_t xd_emit_panel(xd_ir_t *ir, xd_value_t base, xd_matrix_t a, const xd_strip_t *strip) {
    const xd_matrix_t panel = xd_panel_at(ir, base, strip);
    const int together = ir->plan->packs_by_span ? 1 : strip->span_count;
    for (int first = 0; first < strip->span_count; first += together)
        copy_spans(ir, panel, a, (spans_t){strip, first, first + together});
    return panel;
}

void xd_emit_panels(xd_ir_t *ir, xd_matrix_t a) {
    xd_value_t base = xd_first_panel(ir);
    for (const xd_strip_t *strip = ir->plan->strips; strip < ir->plan->strips + 2; strip++) {
        if (strip->count == 0)
            continue;
        xd_loop_t loop = {0};
        xd_loop_begin(ir, &loop, xd_ir_int(ir, strip->count), &a.base, &base);
        base = xd_ir_at(ir, xd_emit_panel(ir, base, a, strip), 0, ir->plan->product.k).base;
        a = xd_ir_at(ir, a, strip->rows, 0);
        xd_loop_end(ir, &loop);
    }
}

/* A sequence of B's words that is contiguous both in B and in its copy on the stack. */
typedef struct {
    xd_matrix_t from, to; /* B transposed; and the copy, in which the run is a column */
    bool along_k;         /* else the run is one word from each column of B */
    int length;           /* in whole words */
    int steps;            /* elements of k that are left from the run's first word on */
} run_t;

static void lower_piece(xd_ir_t *ir, const run_t *run, int first, int lanes) {
    const xd_row_span_t span = xd_span(first, lanes);
    xd_value_t x = run->along_k ? xd_load_along(ir, XD_OPERAND_B, run->from, 0, first, lanes)
                                : xd_load_across(ir, XD_OPERAND_B, run->from, span, 0, run->steps);
    xd_ir_store(ir, x, run->to, span, 0);
}

/* Lowers a run vector by vector. If its length is no multiple of a vector, the last vector overlaps
 * the one before. */
static void lower_run(xd_ir_t *ir, run_t run) {
    const int group = xd_group(&ir->plan->product);
    int lanes = ir->plan->lanes;
    while (lanes > 1 && lanes > run.length)
        lanes /= 2;
    if (run.along_k && run.length * group < run.steps)
        xd_ir_store(
            ir, xd_load_across(ir, XD_OPERAND_B, run.from, xd_span(0, 1), run.length, run.steps),
            run.to, xd_span(run.length, 1), 0);
    if (run.length % lanes)
        lower_piece(ir, &run, run.length - lanes, lanes);
    const int pieces = run.length / lanes,
              unroll = pieces <= UNROLLED_VECTORS ? pieces : UNROLLED_VECTORS / 2;
    if (pieces == 0)
        return;
    xd_loop_t loop = {0};
    xd_loop_begin(ir, &loop, xd_ir_int(ir, pieces / unroll), &run.from.base, &run.to.base);
    for (int i = 0; i < unroll; i++)
        lower_piece(ir, &run, i * lanes, lanes);
    const int64_t done = (int64_t)unroll * lanes;
    run.from = xd_ir_at(ir, run.from, run.along_k ? 0 : done, run.along_k ? done : 0);
    run.to = xd_ir_at(ir, run.to, done, 0);
    xd_loop_end(ir, &loop);
    for (int i = 0; i < pieces % unroll; i++)
        lower_piece(ir, &run, i * lanes, lanes);
}

/* Lowers `count` adjacent runs, and advances `run` past them. */
static void lower_runs(xd_ir_t *ir, run_t *run, int count) {
    if (count == 0)
        return;
    xd_loop_t loop = {0};
    xd_loop_begin(ir, &loop, xd_ir_int(ir, count), &run->from.base, &run->to.base);
    lower_run(ir, *run);
    run->from = xd_ir_at(ir, run->from, run->along_k, !run->along_k);
    run->to = xd_ir_at(ir, run->to, 0, 1);
    xd_loop_end(ir, &loop);
}

/* The copy keeps B's orientation, since tiles read B with any strides. */
xd_matrix_t xd_emit_lowered_b(xd_ir_t *ir, xd_matrix_t b) {
    const xd_product_t *p = &ir->plan->product;
    const int group = xd_group(p), steps = xd_is_lowered(p) ? p->lowering.steps : p->k,
              whole = steps / group;
    const bool along_k = p->b.row == group;
    const xd_matrix_t to = xd_ir_matrix(ir, ir->stack, (xd_strides_t){1, along_k ? p->k : p->n});
    run_t run = {xd_ir_transposed(b), to, along_k, along_k ? whole : p->n, steps};
    if (along_k && p->b.col == (int64_t)whole * group) { /* B is a single run */
        run.length *= p->n;
        run.steps *= p->n;
        lower_run(ir, run);
    } else if (along_k) {
        lower_runs(ir, &run, p->n);
    } else {
        lower_runs(ir, &run, whole);
        run.steps = steps % group;
        lower_runs(ir, &run, p->k - whole);
    }
    return along_k ? to : xd_ir_transposed(to);
}
