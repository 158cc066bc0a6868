#include "jit/llvm/plan/plan.h"

static void describe_strip(const xd_strip_t *s, FILE *out) {
    fprintf(out, "; %d x %d rows, in vectors of", s->count, s->rows);
    for (int i = 0; i < s->span_count; i++)
        fprintf(out, "%s%d", i ? "+" : " ", s->spans[i].lanes);
    if (s->permutes_b)
        fputs(" with B permuted", out);
    if (s->folded)
        fprintf(out, " with the last %d folded", s->folded);
    const char *joint = ", by";
    if (s->packing_tile)
        fprintf(out, ", packed by a tile of %d", s->packing_tile);
    for (const xd_run_t *run = s->columns; run < s->columns + 2; run++)
        if (run->count) {
            fprintf(out, "%s %d x %d", joint, run->count, run->size);
            joint = " and";
        }
    fputs(" columns", out);
}

void xd_describe_plan(const xd_plan_t *plan, FILE *out) {
    const xd_product_t *p = &plan->product;
    fprintf(out, "%s %d x %d x %d%s%s",
            plan->role == XD_ROLE_BLOCK ? "a function for each block of" : "one function for", p->m,
            p->n, p->k, xd_is_lowered(p) ? " words" : "", p->swapped ? ", transposed" : "");
    if (p->any_ld)
        fputs(", with any leading dimensions", out);
    if (p->order.lanes > 1) {
        fprintf(out, "; dot products of %d partial sums, %d rows at a time%s", p->order.lanes,
                xd_first_strip(plan)->rows, xd_first_strip(plan)->in_passes ? ", in passes" : "");
        return;
    }
    if (plan->flattened.count) {
        fprintf(out, "; all of C in %d vector%s, with A and B shuffled to match",
                plan->flattened.span_count, plan->flattened.span_count > 1 ? "s" : "");
        return;
    }
    for (const xd_strip_t *strip = plan->strips; strip < plan->strips + 2; strip++)
        if (strip->count)
            describe_strip(strip, out);
    if (plan->edge.rows)
        fprintf(out, "; the last %d of the rows transposed", plan->edge.rows);
    if (plan->slice)
        fprintf(out, "; slices of %d steps", plan->slice);
    fprintf(out, "; k unrolled by %d%s", plan->unroll, plan->pack_a ? "; A is packed" : "");
    if (plan->b_words && !xd_is_lowered(p))
        fputs("; B is packed", out);
    if (plan->transposes_a)
        fputs("; A is transposed in registers", out);
    if (plan->masked)
        fputs("; idle lanes are masked", out);
    if (plan->columns_outermost)
        fputs("; columns outermost", out);
    if (plan->joins_columns)
        fputs("; the columns of C are joined", out);
    if (plan->chains_tiles)
        fputs("; each tile waits for the last", out);
    if (plan->staggers)
        fputs("; stores are staggered", out);
    if (plan->disjoint_c)
        fputs("; no store overlaps", out);
    if (p->dot != XD_DOT_NONE)
        fprintf(out, "; with %s", xd_dot_row(p->dot)->name);
}
