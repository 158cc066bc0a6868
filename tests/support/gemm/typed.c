#include "tests/support/gemm/typed.h"

#include "tests/support/gemm/oracle.h"

#include <complex.h>
#include <float.h>
#include <math.h>

int parts_of(xd_data_t type) {
    return type == XD_DATATYPE_C64 || type == XD_DATATYPE_C32 ? 2 : 1;
}

xd_data_t lane_of(xd_data_t type) {
    if (type == XD_DATATYPE_F64 || type == XD_DATATYPE_C64)
        return XD_DATATYPE_F64;
    return type == XD_DATATYPE_I8 ? XD_DATATYPE_I32 : XD_DATATYPE_F32;
}

xd_gemm_desc_t typed_desc(xd_data_t type, const char *trans, int m, int n, int k, int pad) {
    xd_gemm_desc_t desc =
        desc_of(shape_of(XD_DATATYPE_F64, trans, m, n, k, pad, 1, 0), XD_PLACEMENT_HOST);
    desc.shape.datatype = type;
    return desc;
}

static double draw_scalar(xd_data_t type) {
    static const double reals[] = {0, 1, 1, -1, 0.7}, integers[] = {0, 1, 1, -1, 70001};
    const int which = random_between(0, 4);
    return type == XD_DATATYPE_I8 ? integers[which] : rounded(lane_of(type), reals[which]);
}

xd_gemm_desc_t vary_desc(xd_data_t type, int m, int n, int k) {
    const char trans[] = {"NNTC"[random_between(0, 3)], "NNTC"[random_between(0, 3)]};
    xd_gemm_desc_t desc =
        typed_desc(type, trans, m, n, k, random_between(0, 1) * random_between(1, 5));
    do /* seldom 0 */
        desc.shape.alpha = draw_scalar(type);
    while (desc.shape.alpha == 0 && random_between(0, 2));
    desc.shape.beta = draw_scalar(type);
    if (parts_of(type) == 2 && random_between(0, 1)) {
        desc.alpha_imaginary = draw_scalar(type);
        desc.beta_imaginary = draw_scalar(type);
    }
    return desc;
}

xd_output_t narrow_output(xd_data_t type) {
    if (type == XD_DATATYPE_I8)
        return random_between(0, 1) ? XD_OUTPUT_I8 : XD_OUTPUT_U8;
    return type == XD_DATATYPE_F16    ? XD_OUTPUT_F16
           : type == XD_DATATYPE_BF16 ? XD_OUTPUT_BF16
                                      : XD_OUTPUT_SUMS;
}

xd_data_t stored_type(const xd_gemm_desc_t *desc, int operand) {
    const xd_data_t type = desc->shape.datatype;
    if (parts_of(type) == 2 || (operand == 2 && desc->output == XD_OUTPUT_SUMS))
        return lane_of(type);
    return operand == 2 && desc->output == XD_OUTPUT_U8 ? XD_DATATYPE_U8 : type;
}

typed_t typed_create(xd_gemm_desc_t desc, placement_t placement) {
    const xd_gemm_shape_t s = desc.shape;
    const bool ta = s.transa != 'N', tb = s.transb != 'N';
    const int parts = parts_of(s.datatype);
    typed_t t = {.desc = desc};
    t.a = matrix_create(stored_type(&desc, 0), parts * (ta ? s.k : s.m), ta ? s.m : s.k,
                        (int64_t)parts * s.lda, placement);
    t.b = matrix_create(t.a.type, parts * (tb ? s.n : s.k), tb ? s.k : s.n, (int64_t)parts * s.ldb,
                        placement);
    t.c = matrix_create(stored_type(&desc, 2), parts * s.m, s.n, (int64_t)parts * s.ldc, placement);
    t.before = matrix_clone(&t.c);
    return t;
}

void typed_free(typed_t *t) {
    matrix_free(&t->a);
    matrix_free(&t->b);
    matrix_free(&t->c);
    matrix_free(&t->before);
}

void typed_call(typed_t *t, const xd_gemm_config_t *config) {
    matrix_copy(&t->c, &t->before);
    if (xd_gemm_call(config, t->a.data, t->b.data, t->c.data) != XD_OK)
        fail_msg("%s", xd_last_error());
    assert_true(surroundings_intact(&t->c));
}

typedef struct {
    double x, y;
} number_t;

static number_t element(const typed_t *t, const matrix_t *matrix, char trans, int64_t row,
                        int64_t col) {
    const int64_t i = trans == 'N' ? row : col, j = trans == 'N' ? col : row;
    if (parts_of(t->desc.shape.datatype) == 1)
        return (number_t){matrix_get(matrix, i, j), 0};
    const double y = matrix_get(matrix, 2 * i + 1, j);
    return (number_t){matrix_get(matrix, 2 * i, j), trans == 'C' ? -y : y};
}

static bool is_zero(number_t z) {
    return z.x == 0 && z.y == 0;
}

/* As docs/numerics.md has it. -0 is the addend that changes nothing. */
static number_t times(xd_data_t lane, number_t scalar, number_t z, number_t addend) {
    const double x = scalar.x == 0 ? -0.0 : scalar.x;
    const number_t straight = {fused(lane, x, z.x, addend.x), fused(lane, x, z.y, addend.y)};
    return scalar.y == 0 ? straight
                         : (number_t){fused(lane, -scalar.y, z.y, straight.x),
                                      fused(lane, scalar.y, z.x, straight.y)};
}

typedef struct {
    number_t alpha, beta, old;
    int i, j, depth;
} question_t;

static number_t in_order(const typed_t *t, const question_t *q) {
    const xd_gemm_shape_t *s = &t->desc.shape;
    const xd_data_t lane = lane_of(s->datatype);
    const int parts = parts_of(s->datatype),
              kc = parts == 2 && s->n <= 2 && (int64_t)s->m * s->n <= 4 && s->k >= 48 ? 16
                                                                                      : 256 / parts;
    const number_t nothing = {-0.0, -0.0};
    number_t c = !is_zero(q->beta) ? times(lane, q->beta, q->old, nothing)
                 : q->depth        ? nothing
                                   : (number_t){0, 0};
    for (int first = 0; first < q->depth; first += kc) {
        number_t sum = {0, 0};
        for (int p = first; p < first + kc && p < q->depth; p++) {
            const number_t a = element(t, &t->a, s->transa, q->i, p),
                           b = element(t, &t->b, s->transb, p, q->j);
            sum.x = fused(lane, a.x, b.x, sum.x);
            if (parts == 2)
                sum = (number_t){fused(lane, -a.y, b.y, sum.x),
                                 fused(lane, a.x, b.y, fused(lane, a.y, b.x, sum.y))};
        }
        c = times(lane, q->alpha, sum, c);
    }
    return c;
}

static long double complex precise(number_t z) {
    return (long double)z.x + (long double)z.y * I;
}

static bool is_close(const typed_t *t, const question_t *q, number_t got) {
    const xd_gemm_shape_t *s = &t->desc.shape;
    long double complex value = is_zero(q->beta) ? 0 : precise(q->beta) * precise(q->old);
    long double magnitude = cabsl(value);
    for (int p = 0; p < q->depth; p++) {
        const long double complex term = precise(q->alpha) *
                                         precise(element(t, &t->a, s->transa, q->i, p)) *
                                         precise(element(t, &t->b, s->transb, p, q->j));
        value += term;
        magnitude += fabsl(creall(term)) + fabsl(cimagl(term));
    }
    if (s->datatype == XD_DATATYPE_I8)
        return (int32_t)(int64_t)creall(value) == got.x;
    const long double unit = lane_of(s->datatype) == XD_DATATYPE_F64 ? DBL_EPSILON : FLT_EPSILON;
    /* The documented order tells which values are not finite. */
    return !isfinite(magnitude) ||
           cabsl(precise(got) - value) <=
               (s->k + 3) * (parts_of(s->datatype) * unit * magnitude + FLT_TRUE_MIN);
}

static question_t question(const typed_t *t, int i, int j) {
    const xd_gemm_shape_t *s = &t->desc.shape;
    question_t q = {{s->alpha, t->desc.alpha_imaginary},
                    {s->beta, t->desc.beta_imaginary},
                    element(t, &t->before, 'N', i, j),
                    i,
                    j,
                    s->k};
    q.depth = is_zero(q.alpha) ? 0 : q.depth;
    return q;
}

void typed_in_order(const typed_t *t, int i, int j, double parts[2]) {
    const question_t q = question(t, i, j);
    const number_t z = in_order(t, &q);
    parts[0] = z.x;
    parts[1] = z.y;
}

void expect_typed_element(const typed_t *t, int i, int j, bool exact) {
    const xd_gemm_shape_t *s = &t->desc.shape;
    const question_t q = question(t, i, j);
    const number_t got = element(t, &t->c, 'N', i, j),
                   ordered = s->datatype == XD_DATATYPE_I8 ? got : in_order(t, &q);
    const bool same =
        same_bits(got.x, ordered.x) && (parts_of(s->datatype) == 1 || same_bits(got.y, ordered.y));
    if (((exact || !isfinite(ordered.x)) && !same) || !is_close(t, &q, got))
        fail_msg("type %d %c%c %dx%dx%d ld %d,%d,%d alpha %g%+gi beta %g%+gi: C(%d, %d) is %a%+ai; "
                 "in the documented order %a%+ai",
                 (int)s->datatype, s->transa, s->transb, s->m, s->n, s->k, s->lda, s->ldb, s->ldc,
                 q.alpha.x, q.alpha.y, q.beta.x, q.beta.y, i, j, got.x, got.y, ordered.x,
                 ordered.y);
}

void expect_typed_right(const typed_t *t, bool exact) {
    xd_gemm_shape_t sampled = t->desc.shape;
    sampled.k *= 8; /* checks fewer elements, as this oracle is slow */
    for (int j = 0; j < sampled.n; j++)
        for (int i = 0; i < sampled.m; i++)
            if (is_sampled(&sampled, i, j))
                expect_typed_element(t, i, j, exact);
}
