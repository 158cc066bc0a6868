#include "registry/problem/problem.h"

#include <inttypes.h>
#include <stdio.h>

/* Widths of a panel, in bytes. */
enum {
    WHOLE_BYTES = 1024, /* a product up to this wide that needs no copy is one panel */
    PANEL_BYTES = 640,  /* a wider one is cut into these */
    COPY_BYTES = 320,   /* the most for a panel that is copied: the kernel's widest tile */
};

xd_strides_t xd_bound_strides(const xd_gemm_shape_t *s, xd_operand_t operand) {
    return operand == XD_OPERAND_A ? xd_strides(s->transa, s->lda)
                                   : xd_transposed(xd_strides(s->transb, s->ldb));
}

xd_layout_t xd_cut_into_panels(xd_side_t x, xd_side_t y, int64_t width, int size) {
    x.copied = x.strides.col != 1 && width > 1;
    y.copied = y.strides.col != 1 && width > 1;
    const int64_t copied_rows = (x.copied ? x.rows : 0) + (int64_t)(y.copied ? y.rows : 0);
    int64_t bytes = width * size <= WHOLE_BYTES ? WHOLE_BYTES : PANEL_BYTES;
    if (copied_rows)
        bytes = xd_max(2, xd_min(XD_STACK_PANEL / copied_rows, COPY_BYTES) / XD_CACHE_LINE) *
                XD_CACHE_LINE;
    const int64_t panel = xd_min(width, bytes / size);
    const int64_t ld =
        panel * size < XD_CACHE_LINE ? panel : xd_round_up(panel, XD_CACHE_LINE / size);
    x.ld = x.copied ? ld : x.strides.row;
    y.ld = y.copied ? ld : y.strides.row;
    return (xd_layout_t){x, y, width, (int)panel, size, copied_rows * ld * size};
}

xd_layout_t xd_bound_layout(const xd_gemm_shape_t *s, xd_operand_t operand) {
    const xd_strides_t c = {1, s->ldc};
    const bool left = operand == XD_OPERAND_A;
    const xd_side_t x = {s->k, .strides = left ? xd_strides(s->transb, s->ldb)
                                               : xd_transposed(xd_strides(s->transa, s->lda))};
    const xd_side_t y = {left ? s->m : s->n, .strides = left ? c : xd_transposed(c)};
    return xd_cut_into_panels(x, y, left ? s->n : s->m, xd_type_size(s->datatype));
}

static xd_status_t check(const xd_problem_t *problem) {
    return xd_shape_check(&problem->bound.shape);
}

static xd_key_t key(const xd_problem_t *problem, bool exact) {
    (void)exact;
    const xd_bound_problem_t *p = &problem->bound;
    const xd_gemm_shape_t *s = &p->shape;
    const int classes = (int)xd_scalar_class(s->alpha) | (int)xd_scalar_class(s->beta) << 8;
    return (xd_key_t){.word = {xd_key_pair(s->m, s->n), xd_key_pair(s->k, s->lda),
                               xd_key_pair(s->ldb, s->ldc),
                               xd_key_pair((int)s->datatype, s->transa | s->transb << 8),
                               xd_key_pair((int)p->operand, classes), p->hash}};
}

/* An entry takes about twice the time that it has in a dense tile, since it shares fewer loads. */
static xd_cost_t cost(const xd_problem_t *problem) {
    const xd_bound_problem_t *p = &problem->bound;
    const xd_layout_t l = xd_bound_layout(&p->shape, p->operand);
    const double lanes = (double)xd_round_up(l.width, XD_CACHE_LINE / l.size);
    const double bytes = ((double)l.x.rows + l.y.rows) * (double)l.width * l.size;
    const double time = 8 + xd_flops_cost(p->shape.datatype, 2 * (double)p->entries * lanes) +
                        bytes / (l.copy_bytes ? 32 : 128);
    return (xd_cost_t){time, 2 * (double)p->entries * (double)l.width, bytes};
}

/* It writes sizes= where a GEMM has mnk=, so that `xd warm` does not read the line as a GEMM. */
static void describe(const xd_problem_t *problem, char *text, size_t size) {
    const xd_bound_problem_t *p = &problem->bound;
    const xd_gemm_shape_t *s = &p->shape;
    snprintf(text, size,
             "op=bound_%s type=%s trans=%c%c sizes=%dx%dx%d ld=%d,%d,%d alpha=%g beta=%g "
             "nonzeros=%" PRId64 " hash=%08" PRIx32,
             xd_operand_name(p->operand), xd_type(s->datatype)->name, s->transa, s->transb, s->m,
             s->n, s->k, s->lda, s->ldb, s->ldc, s->alpha, s->beta, p->entries,
             (uint32_t)(p->hash >> 32));
}

const xd_problem_kind_t xd_bound_kind = {XD_KIND_BOUND, check, key, cost, describe};
