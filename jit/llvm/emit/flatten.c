#include "jit/llvm/emit/flatten.h"

/* A or B, as one column of `size` elements. Each piece is a vector of them, and is loaded once. */
typedef struct {
    xd_matrix_t column;
    int size;
    xd_value_t pieces[XD_MAX_SPANS];
} operand_t;

static operand_t as_column(xd_matrix_t matrix, int size) {
    matrix.strides = (xd_strides_t){1, size};
    return (operand_t){matrix, size, {NULL}};
}

/* If `elements` repeats a run of adjacent ones that one load can broadcast, returns the length of
 * that run, and otherwise 0. */
static int repeated_run(const xd_ir_t *ir, const int elements[], int lanes) {
    int run = 1;
    while (run < lanes && elements[run] == elements[0] + run)
        run++;
    for (int lane = run; lane < lanes; lane++)
        if (elements[lane] != elements[lane - run])
            return 0;
    return run == xd_lanes_for(run, ir->size) ? run : 0;
}

/* Returns a vector of these elements of x. */
static xd_value_t gather(xd_ir_t *ir, operand_t *x, const int elements[], int lanes) {
    const int run = repeated_run(ir, elements, lanes), whole = ir->plan->lanes;
    if (run)
        return xd_ir_repeat(ir, xd_ir_load(ir, x->column, xd_span(elements[0], run), 0), lanes);
    xd_value_t result = NULL;
    for (int number = 0; number * whole < x->size; number++) {
        const xd_row_span_t span = xd_span_from(number * whole, x->size, whole, ir->size);
        int picks[XD_MAX_LANES] = {0}, blend[XD_MAX_LANES] = {0};
        bool is_needed = false;
        for (int lane = 0; lane < lanes; lane++) {
            const bool has = elements[lane] / whole == number;
            picks[lane] = has ? xd_span_lane(span, elements[lane]) : 0;
            blend[lane] = has ? lanes + lane : lane;
            is_needed |= has;
        }
        if (!is_needed)
            continue;
        if (!x->pieces[number])
            x->pieces[number] = xd_ir_repeat(ir, xd_ir_load(ir, x->column, span, 0), whole);
        xd_value_t part = xd_ir_shuffle(ir, x->pieces[number], NULL, picks, lanes);
        result = result ? xd_ir_shuffle(ir, result, part, blend, lanes) : part;
    }
    return result;
}

void xd_emit_flattened_sums(xd_ir_t *ir, xd_matrices_t x, xd_value_t sums[XD_MAX_SPANS]) {
    const xd_product_t *p = &ir->plan->product;
    const xd_strip_t *strip = &ir->plan->flattened;
    operand_t a = as_column(x.a, p->m * p->k), b = as_column(x.b, p->k * p->n);
    for (int i = 0; i < strip->span_count; i++)
        sums[i] = LLVMConstNull(xd_ir_vector(ir, strip->spans[i].lanes));
    for (int step = 0; step < p->k; step++) {
        int of_a[XD_MAX_LANES] = {0}, of_b[XD_MAX_LANES] = {0};
        xd_value_t from_a = NULL;
        for (int i = 0; i < strip->span_count; i++) {
            const xd_row_span_t span = strip->spans[i];
            bool same_a = i > 0 && span.lanes == strip->spans[i - 1].lanes;
            for (int lane = 0; lane < span.lanes; lane++) {
                const int row = xd_span_row(span, lane) % p->m,
                          col = xd_span_row(span, lane) / p->m;
                const int element = (int)(row * p->a.row + step * p->a.col);
                same_a &= of_a[lane] == element;
                of_a[lane] = element;
                of_b[lane] = (int)(step * p->b.row + col * p->b.col);
            }
            if (!same_a)
                from_a = gather(ir, &a, of_a, span.lanes);
            sums[i] = xd_ir_fma(ir, from_a, gather(ir, &b, of_b, span.lanes), sums[i]);
        }
    }
}
