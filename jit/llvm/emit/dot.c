/* After the loop over k, each row's partial sums are one vector of XD_DOT_BYTES, which LLVM splits
 * over as many registers as it takes. Below xd_emit_dots, x.a is A transposed, so that a row of A
 * is loaded as a column. */
#include "jit/llvm/emit/dot.h"

#include "jit/llvm/emit/finish.h"
#include "jit/llvm/emit/load.h"

/* An operand with gaps along k is gathered first if several columns of C, or several tiles, read
 * it. The summation order leaves it only a few lines. */
static bool gathers_a(const xd_product_t *p) {
    return p->a.col != 1 && p->n > 1;
}

static bool gathers_b(const xd_product_t *p) {
    return p->b.row != 1 && p->m > XD_DOT_ROWS;
}

/* A later block of k that is shorter than a vector still takes a whole one. */
static int64_t gathered_lanes(const xd_product_t *p) {
    return xd_max(xd_depth(p), p->order.lanes) * (gathers_a(p) ? p->m : gathers_b(p));
}

int64_t xd_dot_lanes(const xd_plan_t *plan) {
    const xd_strip_t *strip = &plan->strips[0];
    return gathered_lanes(&plan->product) +
           (strip->in_passes ? (int64_t)strip->rows * strip->columns[0].size * plan->lanes : 0);
}

/* Returns the first `rest` elements of a column of `from`, followed by zeros. It loads a whole
 * vector that ends with those elements, so `lanes - rest` elements before them must be readable. */
static xd_value_t load_rest(xd_ir_t *ir, xd_matrix_t from, int col, int rest, int lanes) {
    int picks[XD_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = lane < rest ? lanes - rest + lane : lanes + lane;
    return xd_ir_shuffle(ir, xd_ir_load(ir, from, xd_span(rest - lanes, lanes), col),
                         LLVMConstNull(xd_ir_vector(ir, lanes)), picks, lanes);
}

/* Adds the last `rest` products of each row, which are fewer than a vector. */
static void add_rest(xd_ir_t *ir, xd_value_t sums[], int rows, xd_matrices_t x, int col, int rest) {
    const int lanes = ir->plan->product.order.lanes;
    int picks[XD_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) /* adding 0 * 0 would turn a sum of -0 into +0 */
        picks[lane] = lane < rest ? lane : lanes + lane;
    xd_value_t b = load_rest(ir, x.b, col, rest, lanes);
    for (int i = 0; i < rows; i++) {
        xd_value_t sum = xd_ir_fma(ir, load_rest(ir, x.a, i, rest, lanes), b, sums[i]);
        sums[i] = xd_ir_shuffle(ir, sum, sums[i], picks, lanes);
    }
}

/* One level of the tree in which the summation order adds partial sums. In x and y, laid end to
 * end, each row has 2 * half partial sums; it has `half` in the result, which is `lanes` wide. */
static xd_value_t add_halves(xd_ir_t *ir, xd_value_t x, xd_value_t y, int half, int lanes) {
    int low[XD_MAX_LANES], high[XD_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        low[lane] = lane / half * 2 * half + lane % half;
        high[lane] = low[lane] + half;
    }
    return xd_ir_add(ir, xd_ir_shuffle(ir, x, y, low, lanes), xd_ir_shuffle(ir, x, y, high, lanes));
}

/* Adds up the partial sums, and returns one lane for each row. As each level halves the partial
 * sums, more rows share a vector. */
static xd_value_t reduce(xd_ir_t *ir, xd_value_t sums[], int rows) {
    int half = ir->plan->product.order.lanes / 2, lanes = 2 * half;
    for (int count = rows; count > 1; count /= 2, half /= 2)
        for (int i = 0; i < count; i += 2)
            sums[i / 2] = add_halves(ir, sums[i], sums[i + 1], half, lanes);
    for (; lanes > XD_DOT_ROWS; half /= 2)
        sums[0] = add_halves(ir, sums[0], NULL, half, lanes /= 2);
    if (rows == XD_DOT_ROWS)
        return sums[0];

    /* A single row ends in scalars, since a vector of two f32 would be widened with lanes that can
     * raise exceptions. */
    xd_value_t s[XD_DOT_ROWS];
    for (int i = 0; i < XD_DOT_ROWS; i++)
        s[i] = xd_ir_slice(ir, sums[0], i, 1);
    return xd_ir_add(ir, xd_ir_add(ir, s[0], s[2]), xd_ir_add(ir, s[1], s[3]));
}

/* Reduces and stores a tile of fewer than XD_DOT_ROWS rows. Its sums share their reductions
 * whatever their columns. The last one fills the idle lanes, so that they raise no exception of
 * their own. */
static void finish_few_rows(xd_ir_t *ir, xd_value_t sums[][XD_DOT_ROWS], int rows, int columns,
                            xd_matrix_t c) {
    const int count = rows * columns, together = count > 1 ? XD_DOT_ROWS : 1;
    const xd_row_span_t one = xd_span(0, 1);
    xd_value_t totals = NULL;
    for (int at = 0; at < count; at++) {
        if (at % together == 0) {
            xd_value_t group[XD_DOT_ROWS];
            for (int i = 0; i < together; i++) {
                const int from = (int)xd_min(at + i, count - 1);
                group[i] = sums[from % columns][from / columns];
            }
            totals = reduce(ir, group, together);
        }
        xd_value_t total = together > 1 ? xd_ir_slice(ir, totals, at % together, 1) : totals;
        xd_emit_finish(ir, &total, &one, 1, xd_ir_at(ir, c, at / columns, 0), at % columns);
    }
}

/* The partial sums of a tile, by column and row, in the registers that they take. */
typedef xd_value_t partial_sums_t[XD_MAX_COLUMNS][XD_DOT_ROWS][XD_DOT_BYTES / XD_MIN_VECTOR_BYTES];

/* The lanes of such a register. Without vectors, LLVM splits it further. */
static int register_lanes(const xd_ir_t *ir) {
    return (int)xd_max(ir->plan->lanes, XD_MIN_VECTOR_BYTES / ir->size);
}

/* Adds one vector of steps to register `v` of each sum of a tile. It holds only the operand of the
 * shorter side, so that the sums can have all other registers. */
static void emit_step(xd_ir_t *ir, partial_sums_t sums, int rows, int columns, xd_matrices_t x,
                      int v) {
    const int lanes = register_lanes(ir);
    const bool holds_a = rows < columns;
    xd_value_t a[XD_DOT_ROWS] = {NULL}, b[XD_MAX_COLUMNS] = {NULL};
    for (int at = 0; at < rows * columns; at++) {
        const int i = holds_a ? at % rows : at / columns, j = holds_a ? at / rows : at % columns;
        b[j] = b[j] ? b[j] : xd_ir_load(ir, x.b, xd_span(v * lanes, lanes), j);
        a[i] = a[i] ? a[i] : xd_ir_load(ir, x.a, xd_span(v * lanes, lanes), i);
        sums[j][i][v] = xd_ir_fma(ir, a[i], b[j], sums[j][i][v]);
    }
}

/* Sums the whole vectors of steps, for `count` registers of each sum from number `first` on.
 * Returns the matrices from the first step that is left. */
static xd_matrices_t emit_pass(xd_ir_t *ir, partial_sums_t sums, int rows, int columns,
                               xd_matrices_t x, int first, int count) {
    const int k = ir->plan->product.k, lanes = ir->plan->product.order.lanes;
    xd_loop_t loop = {0};
    for (int j = 0; j < columns; j++)
        for (int i = 0; i < rows; i++)
            for (int v = first; v < first + count; v++) {
                sums[j][i][v] = LLVMConstNull(xd_ir_vector(ir, register_lanes(ir)));
                xd_loop_carry(&loop, &sums[j][i][v]);
            }
    if (k < lanes) /* only a later block of k is so short, and load_rest reaches back from it */
        return x;
    xd_loop_begin(ir, &loop, xd_ir_int(ir, k / lanes), &x.a.base, &x.b.base);
    if (first == 0)
        xd_ir_prefetch_streams(ir, 1);
    for (int v = first; v < first + count; v++)
        emit_step(ir, sums, rows, columns, x, v);
    x.a = xd_ir_at(ir, x.a, lanes, 0);
    x.b = xd_ir_at(ir, x.b, lanes, 0);
    xd_loop_end(ir, &loop);
    return x;
}

/* Stores the sums of a tile's first pass on the stack, after any gathered operand, or loads them
 * again. If that is left to LLVM, it may spill those of the second pass instead. */
static void move_first_sums(xd_ir_t *ir, partial_sums_t sums, int rows, int columns, bool store) {
    const xd_matrix_t room = xd_ir_vectors_at(
        ir, xd_ir_offset(ir, ir->stack, gathered_lanes(&ir->plan->product) * ir->size));
    const xd_row_span_t span = xd_span(0, register_lanes(ir));
    for (int at = 0; at < rows * columns; at++) {
        xd_value_t *sum = &sums[at / rows][at % rows][0];
        if (store)
            xd_ir_store(ir, *sum, room, span, at);
        else
            *sum = xd_ir_load(ir, room, span, at);
    }
}

static void emit_tile(xd_ir_t *ir, xd_matrices_t given, const xd_strip_t *strip, int columns) {
    const int rows = strip->rows, k = ir->plan->product.k, lanes = ir->plan->product.order.lanes,
              registers = lanes / register_lanes(ir);
    const int together = strip->in_passes && columns > 1 ? 1 : registers;
    partial_sums_t parts = {{{NULL}}};
    const xd_matrices_t x = emit_pass(ir, parts, rows, columns, given, 0, together);
    if (together < registers) {
        assert(registers == 2);
        move_first_sums(ir, parts, rows, columns, true);
        emit_pass(ir, parts, rows, columns, given, 1, 1);
        move_first_sums(ir, parts, rows, columns, false);
    }
    xd_value_t sums[XD_MAX_COLUMNS][XD_DOT_ROWS] = {{NULL}};
    for (int j = 0; j < columns; j++)
        for (int i = 0; i < rows; i++)
            sums[j][i] = xd_ir_join(ir, parts[j][i], registers);
    for (int j = 0; k % lanes && j < columns; j++)
        add_rest(ir, sums[j], rows, x, j, k % lanes);
    if (rows < XD_DOT_ROWS) {
        finish_few_rows(ir, sums, rows, columns, x.c);
        return;
    }
    for (int j = 0; j < columns; j++) {
        xd_value_t total = reduce(ir, sums[j], rows);
        const xd_row_span_t span = xd_span(0, rows);
        xd_emit_finish(ir, &total, &span, 1, x.c, j);
    }
}

static void emit_strip(xd_ir_t *ir, xd_matrices_t x, const xd_strip_t *strip) {
    for (const xd_run_t *run = strip->columns; run < strip->columns + 2; run++) {
        if (run->count == 0)
            continue;
        xd_loop_t loop = {0};
        xd_loop_begin(ir, &loop, xd_ir_int(ir, run->count), &x.b.base, &x.c.base);
        emit_tile(ir, x, strip, run->size);
        x.b = xd_ir_at(ir, x.b, 0, run->size);
        x.c = xd_ir_at(ir, x.c, 0, run->size);
        xd_loop_end(ir, &loop);
    }
}

static void copy_steps(xd_ir_t *ir, xd_matrix_t to, xd_matrix_t from, xd_row_span_t steps,
                       int columns) {
    enum { SHUFFLED_COLUMNS = 3 }; /* up to which xd_load_run is the faster with any vectors */
    if (columns == 1) {
        xd_ir_store(ir, xd_ir_load(ir, from, steps, 0), to, steps, 0);
        return;
    }
    const bool is_short_run =
        columns <= SHUFFLED_COLUMNS && from.strides.row == columns && !from.ld;
    for (int at = 0; at < steps.lanes; at += register_lanes(ir))
        for (int first = 0, count; first < columns; first += count) {
            const xd_row_span_t piece = xd_span(steps.first + at, register_lanes(ir));
            xd_value_t v[XD_MAX_SIDE];
            if (is_short_run)
                xd_load_run(ir, from, piece, columns, v);
            count = is_short_run ? columns : xd_load_rows(ir, from, piece, first, columns, v);
            for (int j = 0; j < count; j++)
                xd_ir_store(ir, v[j], to, piece, first + j);
        }
}

/* Copies columns of k elements to the stack, and returns the copy. Only a later block of k is
 * shorter than a vector. Its columns then begin with the elements before it, which load_rest reads.
 */
static xd_matrix_t gathered(xd_ir_t *ir, xd_matrix_t from, int columns) {
    const int k = ir->plan->product.k, lanes = ir->plan->product.order.lanes;
    const int64_t ld = xd_max(k, lanes);
    const xd_matrix_t copy =
        xd_ir_at(ir, xd_ir_matrix(ir, ir->stack, (xd_strides_t){1, ld}), ld - k, 0);
    xd_matrix_t to = copy;
    if (k >= lanes) {
        xd_loop_t loop = {0};
        xd_loop_begin(ir, &loop, xd_ir_int(ir, k / lanes), &from.base, &to.base);
        copy_steps(ir, to, from, xd_span(0, lanes), columns);
        from = xd_ir_at(ir, from, lanes, 0);
        to = xd_ir_at(ir, to, lanes, 0);
        xd_loop_end(ir, &loop);
    }
    if (k % lanes)
        copy_steps(ir, to, from, xd_span(k % lanes - lanes, lanes), columns);
    return copy;
}

void xd_emit_dots(xd_ir_t *ir, xd_matrices_t x) {
    const xd_strip_t *strips = ir->plan->strips;
    const xd_product_t *p = &ir->plan->product;
    ir->steps = xd_tile_count(ir->plan) * (p->k / p->order.lanes);
    x.a = xd_ir_transposed(x.a); /* from here on, k runs down the columns of both A and B */
    if (gathers_a(p))
        x.a = gathered(ir, x.a, p->m);
    else if (gathers_b(p))
        x.b = gathered(ir, x.b, 1);
    for (const xd_strip_t *strip = strips; strip < strips + 2; strip++) {
        if (strip->count == 0)
            continue;
        xd_loop_t loop = {0};
        xd_loop_begin(ir, &loop, xd_ir_int(ir, strip->count), &x.a.base, &x.c.base);
        emit_strip(ir, x, strip);
        x.a = xd_ir_at(ir, x.a, 0, strip->rows);
        x.c = xd_ir_at(ir, x.c, strip->rows, 0);
        xd_loop_end(ir, &loop);
    }
}
