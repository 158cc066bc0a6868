#include "jit/llvm/sparse/plan.h"

#include "jit/llvm/plan/plan.h"

#include <stdlib.h>

/* The code that merges and stores a vector of Y is as long as so many multiply-adds. */
enum { MERGE_SIZE = 3 };

typedef struct {
    uint64_t class;
    int entry, count;
} value_t;

static int by_class(const void *left, const void *right) {
    const value_t *x = left, *y = right;
    return x->class != y->class ? (x->class > y->class) - (x->class < y->class)
                                : x->entry - y->entry;
}

static int commonest_first(const void *left, const void *right) {
    const value_t *x = left, *y = right;
    return x->count != y->count ? y->count - x->count : x->entry - y->entry;
}

/* Holds up to `most` of the values that recur most.  */
static void hold_values(const xd_sparse_t *table, int most, xd_sparse_plan_t *plan) {
    enum { LEAST_USES = 3 };
    static value_t values[XD_MOST_COMPILED_ENTRIES]; /* only the worker plans */
    int distinct = 0;
    for (int i = 0; i < table->entries; i++)
        values[i] = (value_t){xd_value_class(table, i, plan->fused), i, 1};
    qsort(values, (size_t)table->entries, sizeof *values, by_class);
    for (int i = 0; i < table->entries; i++)
        if (distinct > 0 && values[distinct - 1].class == values[i].class)
            values[distinct - 1].count++;
        else
            values[distinct++] = values[i];
    qsort(values, (size_t)distinct, sizeof *values, commonest_first);
    for (int i = 0; i < distinct && i < most && values[i].count >= LEAST_USES; i++)
        plan->held[plan->held_count++] = values[i].entry;
}

/* The widest vector of at most `columns` lanes, or a scalar. */
static int widest_within(int columns, int lanes, int size) {
    while (lanes > columns)
        lanes /= 2;
    return lanes * size < XD_MIN_VECTOR_BYTES ? 1 : lanes;
}

/* Covers a strip with vectors. The last is the narrowest that covers the rest, moved back. */
static xd_sparse_strips_t make_strips(int count, int width, int held, const xd_sparse_t *table,
                                      const xd_isa_t *isa) {
    const int size = xd_type_size(table->type);
    const int lanes = widest_within(width, xd_isa_lanes(isa, size), size);
    xd_sparse_strips_t s = {count, width, .vectors = 0};
    for (int done = 0; done < width; done += lanes) {
        int own = lanes;
        while (own > 1 && widest_within(own / 2, lanes, size) >= width - done)
            own = widest_within(own / 2, lanes, size);
        s.vector[s.vectors].first = (int)xd_min(done, width - own);
        s.vector[s.vectors++].lanes = own;
    }
    /* Beside the sums, registers hold a row of X, one value, and the zero that sums start from. */
    const int sums = (isa->registers - held - s.vectors - 3) / (int)xd_max(1, s.vectors);
    s.tile_rows = (int)xd_max(1, xd_min(XD_MOST_TILE_ROWS, sums / table->order.lanes));
    return s;
}

/* Strips are one vector wide, which keeps the code short and their part of X in L1. A last vector
 * that is not whole shares a strip with the one that it overlaps. */
static int count_whole_strips(const xd_layout_t *l, int lanes) {
    const int whole = l->panel / lanes;
    return l->panel % lanes == 0 ? whole : whole < XD_MOST_STRIP_VECTORS ? 0 : whole - 1;
}

int64_t xd_sparse_code_size(const xd_bound_problem_t *p, const xd_isa_t *isa) {
    const xd_layout_t l = xd_bound_layout(&p->shape, p->operand);
    const int lanes = xd_isa_lanes(isa, l.size), count = count_whole_strips(&l, lanes);
    const int vectors =
        (count > 0) + make_strips(1, l.panel - count * lanes, 0, p->table, isa).vectors;
    return (p->entries + MERGE_SIZE * xd_max(p->table->rows, p->table->segments)) * vectors;
}

static void plan_along_rows(const xd_layout_t *l, const xd_sparse_t *table, const xd_isa_t *isa,
                            xd_sparse_plan_t *plan) {
    const int lanes = xd_isa_lanes(isa, l->size), count = count_whole_strips(l, lanes);
    const int rest = l->panel - count * lanes;
    plan->x = (xd_strides_t){l->x.ld, 1};
    plan->y = (xd_strides_t){l->y.ld, 1};
    if (table->order.lanes == 1)
        hold_values(table, isa->registers * XD_MOST_HELD / 32, plan);
    plan->strips[0] = make_strips(count, lanes, plan->held_count, table, isa);
    plan->strips[1] = make_strips(rest > 0, rest, plan->held_count, table, isa);
}

/* How many vectors down the columns of S are not all zero. */
static int64_t count_vectors(const xd_sparse_t *table, int lanes) {
    static bool seen[XD_MOST_COMPILED_ENTRIES / 8][XD_KC];
    const int32_t *column = xd_sparse_columns(table);
    int64_t count = 0;
    memset(seen, 0, (size_t)xd_ceil_div(table->rows, lanes) * sizeof *seen);
    for (const xd_row_segment_t *s = xd_sparse_segments(table);
         s < xd_sparse_segments(table) + table->segments; s++)
        for (int step = 0; step < s->steps; step++, column++)
            for (int i = 0; i < s->rows; i++) {
                count += !seen[s->row[i] / lanes][*column];
                seen[s->row[i] / lanes][*column] = true;
            }
    return count;
}

/* The copy of a vector takes as long as so many multiply-adds. */
enum { COPY_COST = 10 };

/* A masked plan needs AVX-512, contiguous columns of Y, and one running sum over all of k. It is
 * compared with the other plan in multiply-adds. */
static bool gains_by_masks(const xd_layout_t *l, const xd_sparse_t *table, xd_scalar_t beta,
                           const xd_isa_t *isa) {
    const int lanes = xd_isa_lanes(isa, l->size);
    if (isa->id != XD_ISA_AVX512 || l->y.strides.row != 1 || table->rows < lanes ||
        table->order.lanes > 1 || table->cols > xd_min(XD_KC, table->order.kc))
        return false;
    const int64_t vectors = count_vectors(table, lanes);
    const int64_t copied = (l->x.copied ? l->x.rows : 0) +
                           (l->y.copied ? l->y.rows * (beta == XD_SCALAR_ZERO ? 1 : 2) : 0);
    const int64_t size = (vectors + MERGE_SIZE * xd_ceil_div(table->rows, lanes)) *
                         xd_min(l->panel, XD_MOST_MASKED_COLUMNS);
    return size <= XD_MOST_SPARSE_CODE &&
           vectors * l->panel <
               (table->entries + copied * COPY_COST) * xd_ceil_div(l->panel, lanes);
}

static void plan_masks(const xd_layout_t *l, xd_sparse_plan_t *plan) {
    const int count = (int)xd_ceil_div(l->panel, XD_MOST_MASKED_COLUMNS), wider = l->panel % count;
    plan->masked = true;
    plan->x = l->x.strides;
    plan->y = l->y.strides;
    plan->strips[0] = (xd_sparse_strips_t){wider, l->panel / count + 1, .vectors = 0};
    plan->strips[1] = (xd_sparse_strips_t){count - wider, l->panel / count, .vectors = 0};
}

xd_sparse_plan_t xd_plan_sparse(const xd_bound_problem_t *p, const xd_isa_t *isa) {
    const xd_layout_t layout = xd_bound_layout(&p->shape, p->operand);
    xd_sparse_plan_t plan = {XD_EMITTER_SPARSE, xd_scalar_class(p->shape.alpha),
                             xd_scalar_class(p->shape.beta), .fused = isa->fused};
    if (gains_by_masks(&layout, p->table, plan.beta, isa))
        plan_masks(&layout, &plan);
    else
        plan_along_rows(&layout, p->table, isa, &plan);
    return plan;
}

void xd_describe_sparse(const xd_sparse_plan_t *plan, FILE *out) {
    if (plan->masked)
        fputs("masked vectors down the columns", out);
    else
        fprintf(out, "vectors along the rows, with %d values in registers", plan->held_count);
    for (const xd_sparse_strips_t *s = plan->strips; s < plan->strips + 2; s++) {
        if (s->count > 0)
            fprintf(out, "; %d strip%s %d wide", s->count, s->count > 1 ? "s" : "", s->width);
        if (s->count > 0 && !plan->masked)
            fprintf(out, ", in tiles of %d rows", s->tile_rows);
    }
}
