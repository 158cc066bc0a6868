/* A strip whose vectors run along the rows of X and Y. Rows of S that have many columns in common
 * form a tile, which loads each of those rows of X once. */
#include "jit/llvm/sparse/strip.h"

enum { MOST_LANES = XD_DOT_BYTES / sizeof(float), MOST = XD_MOST_COMPILED_ENTRIES };

/* A row of S, as a place in the table that moves along it. */
typedef struct {
    const xd_row_segment_t *segment;
    int index;       /* among the rows of its group */
    int step, value; /* the next, among all of the table's */
    int left;        /* steps of this segment */
    int steps;       /* of all its segments */
} row_t;

/* The sums of one row: a partial sum for each lane of the order. NULL stands for +0. */
typedef xd_value_t sums_t[XD_MOST_STRIP_VECTORS][MOST_LANES];

static xd_row_span_t span_of(const xd_sparse_ir_t *e, int v) {
    return xd_span(e->strips->vector[v].first, e->strips->vector[v].lanes);
}

static xd_value_t or_zero(xd_sparse_ir_t *e, xd_value_t sum, int v) {
    return sum ? sum : LLVMConstNull(xd_ir_vector(&e->ir, span_of(e, v).lanes));
}

/* Merges a segment's sums into Y, and clears them. All loads of Y come first, since vectors may
 * overlap. */
static void end_segment(xd_sparse_ir_t *e, const row_t *row, sums_t sums) {
    const int at = row->segment->row[row->index];
    const xd_scalar_t beta = row->segment->first ? e->plan->beta : XD_SCALAR_ONE;
    xd_value_t results[XD_MOST_STRIP_VECTORS] = {NULL};
    for (int v = 0; v < e->strips->vectors; v++) {
        for (int half = e->table->order.lanes / 2; half > 0; half /= 2)
            for (int i = 0; i < half; i++)
                sums[v][i] =
                    xd_ir_add(&e->ir, or_zero(e, sums[v][i], v), or_zero(e, sums[v][i + half], v));
        xd_value_t old = beta == XD_SCALAR_ZERO
                             ? NULL
                             : xd_ir_load(&e->ir, xd_ir_transposed(e->y), span_of(e, v), at);
        results[v] =
            xd_emit_sparse_merge(e, or_zero(e, sums[v][0], v), old, beta, span_of(e, v).lanes);
    }
    for (int v = 0; v < e->strips->vectors; v++)
        xd_ir_store(&e->ir, results[v], xd_ir_transposed(e->y), span_of(e, v), at);
    memset((void *)sums, 0, sizeof(sums_t));
}

/* For each entry, its place in the kernel's array, which has each value once to save room in L1. */
static int places[MOST];

static xd_value_t emit_distinct_values(xd_sparse_ir_t *e) {
    enum { BITS = 13, BUCKETS = 1 << BITS };
    _Static_assert(BUCKETS >= 2 * MOST, "the hash table stays half empty");
    static int firsts[BUCKETS]; /* 1 more than the first entry with a value, or 0 */
    static char distinct[MOST * sizeof(double)];
    const int64_t size = e->ir.size;
    int count = 0;
    memset(firsts, 0, sizeof firsts);
    for (int entry = 0; entry < e->table->entries; entry++) {
        const uint64_t bits = xd_value_class(e->table, entry, false);
        uint64_t at = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> (64 - BITS);
        while (firsts[at] && xd_value_class(e->table, firsts[at] - 1, false) != bits)
            at = (at + 1) % BUCKETS;
        if (!firsts[at]) {
            firsts[at] = entry + 1;
            memcpy(distinct + count * size, (const char *)xd_sparse_values(e->table) + entry * size,
                   (size_t)size);
            places[entry] = count++;
        }
        places[entry] = places[firsts[at] - 1];
    }
    return xd_emit_constant(&e->ir, distinct, count * size);
}

static xd_value_t load_value(xd_sparse_ir_t *e, int entry) {
    const xd_matrix_t values = xd_ir_matrix(&e->ir, e->values, (xd_strides_t){1, 1});
    return xd_ir_splat(&e->ir, xd_ir_load(&e->ir, values, xd_span(0, 1), places[entry]),
                       span_of(e, 0).lanes);
}

/* An entry's value in every lane of the strip's widest vector. */
static xd_value_t factor_of(xd_sparse_ir_t *e, int entry) {
    for (int i = 0; i < e->plan->held_count; i++) {
        const int held = e->plan->held[i];
        if (xd_value_class(e->table, held, false) == xd_value_class(e->table, entry, false))
            return e->held[i];
        if (e->plan->fused &&
            xd_value_class(e->table, held, true) == xd_value_class(e->table, entry, true))
            return LLVMBuildFNeg(e->ir.builder, e->held[i], "");
    }
    return load_value(e, entry);
}

/* Multiplies a row's next entry by `x`, and moves on to the entry after it. */
static void emit_step(xd_sparse_ir_t *e, row_t *row, sums_t sums, const xd_value_t x[]) {
    xd_ir_t *ir = &e->ir;
    const int lane = xd_sparse_columns(e->table)[row->step] % e->table->order.lanes;
    xd_value_t factor = factor_of(e, row->value);
    for (int v = 0; v < e->strips->vectors; v++)
        sums[v][lane] = xd_ir_fma(ir, xd_ir_slice(ir, factor, 0, span_of(e, v).lanes), x[v],
                                  or_zero(e, sums[v][lane], v));
    row->step++;
    row->value += row->segment->rows;
    if (--row->left > 0)
        return;
    end_segment(e, row, sums);
    if (!row->segment->last)
        row->left = (++row->segment)->steps;
}

static void emit_tile(xd_sparse_ir_t *e, row_t rows[], int count) {
    const int32_t *columns = xd_sparse_columns(e->table);
    sums_t sums[XD_MOST_TILE_ROWS] = {{{NULL}}};
    for (int i = 0; i < count; i++)
        if (rows[i].steps == 0)
            end_segment(e, &rows[i], sums[i]);
    for (;;) {
        int column = INT32_MAX;
        for (const row_t *row = rows; row < rows + count; row++)
            column = row->left > 0 ? (int)xd_min(column, columns[row->step]) : column;
        if (column == INT32_MAX)
            return;
        xd_value_t x[XD_MOST_STRIP_VECTORS] = {NULL};
        for (int v = 0; v < e->strips->vectors; v++)
            x[v] = xd_ir_load(&e->ir, xd_ir_transposed(e->x), span_of(e, v), column);
        for (int i = 0; i < count; i++)
            if (rows[i].left > 0 && columns[rows[i].step] == column)
                emit_step(e, &rows[i], sums[i], x);
    }
}

/* Returns the number of rows. */
static int list_rows(const xd_sparse_t *table, row_t rows[]) {
    const xd_row_segment_t *segment = xd_sparse_segments(table), *end = segment + table->segments;
    int count = 0;
    for (int step = 0, value = 0; segment < end; segment++) {
        for (int i = 0; segment->first && i < segment->rows; i++)
            rows[count++] = (row_t){segment, i, step, value + i, segment->steps, 0};
        for (int i = count - segment->rows; i < count; i++)
            rows[i].steps += segment->steps;
        step += segment->steps;
        value += segment->steps * segment->rows;
    }
    return count;
}

/* The columns of a tile so far. Columns that collide only make for a poorer tile. */
typedef struct {
    bool has[MOST];
} column_set_t;

/* Moves to the front the row that has the largest share of its columns in the set, and adds its
 * columns. Only the next few rows are looked at, which bounds the time. */
static void take_best_row(const xd_sparse_t *table, row_t rows[], int count, column_set_t *set) {
    enum { WINDOW = 256 };
    const int32_t *columns = xd_sparse_columns(table);
    int best = 0, best_shared = 0;
    for (int i = 0; i < count && i < WINDOW; i++) {
        int shared = 0;
        for (int step = 0; step < rows[i].steps; step++)
            shared += set->has[columns[rows[i].step + step] % MOST];
        if (shared * xd_max(1, rows[best].steps) > (int64_t)best_shared * rows[i].steps) {
            best = i;
            best_shared = shared;
        }
    }
    const row_t taken = rows[best];
    memmove(rows + 1, rows, (size_t)best * sizeof *rows);
    rows[0] = taken;
    for (int step = 0; step < taken.steps; step++)
        set->has[columns[taken.step + step] % MOST] = true;
}

void xd_emit_held_values(xd_sparse_ir_t *e) {
    if (!e->values)
        e->values = emit_distinct_values(e);
    for (int i = 0; i < e->plan->held_count; i++)
        e->held[i] = load_value(e, e->plan->held[i]);
}

void xd_emit_strip_by_rows(xd_sparse_ir_t *e) {
    static row_t rows[MOST];
    const int count = list_rows(e->table, rows);
    const int64_t tiles = xd_ceil_div(count, e->strips->tile_rows);
    for (int64_t tile = 0; tile < tiles; tile++) {
        const int first = (int)xd_part_start(count, tile, tiles),
                  end = (int)xd_part_start(count, tile + 1, tiles);
        column_set_t set = {{false}};
        for (int i = first; i < end; i++)
            take_best_row(e->table, rows + i, count - i, &set);
        emit_tile(e, rows + first, end - first);
    }
}
