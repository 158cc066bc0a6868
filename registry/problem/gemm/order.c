#include "registry/problem/gemm/order.h"

#include "registry/problem/gemm/shape.h"

enum { FEW_VECTORS = 5 };

enum { STREAM_COLUMNS = 4, STREAM_ROWS = 64, STREAM_ELEMENTS = 1 << 14 };

/* A C with up to FEW_DOTS rows or columns repays its reductions from SHORT_DOT vectors along k on.
 */
enum { FEW_DOTS = 6, SHORT_DOT = 8 };

/* A larger C is never summed as dot products with fewer steps than this. */
enum { LEAST_LONG_STEPS = 96 };

/* Running sums wait for an FMA at each step. Up to this many steps, plus one for the reduction of
 * each element of C, that wait is the cheaper. */
enum { CHEAP_STEPS = 24 };

/* The reduction of an element of C takes as long as turning round so many half vectors of an
 * operand. */
enum { REDUCTION_HALF_VECTORS = 3 };

/* The sizes at which dot products repay the gathering of A's rows. */
enum {
    GATHERING_STEPS = 96,          /* the least k, but for the next two cases */
    TWO_ROWS_GATHERING_STEPS = 64, /* the least k if m = 2 */
    WIDE_GATHERING_STEPS = 24,     /* the least k for f64 if n is WIDE_COLUMNS or more */
    WIDE_COLUMNS = 32,
    GATHERED_ROWS = 4,      /* the most rows of f64, and of f32 with any n */
    MOST_GATHERED_ROWS = 6, /* the most rows of f32 */
    GATHERING_COLUMNS = 6,  /* the least n for 4 rows of f64 */
    FEWEST_F32_COLUMNS = 4, /* the least n for 5 or 6 rows of f32 */
    MOST_F32_COLUMNS = 12,  /* and the greatest */
};

/* The sums of a complex C with so few elements would wait for two FMAs at each step. */
enum { FEW_NUMBERS = 4, FEW_COLUMNS = 2, WAITING_STEPS = 48 };

xd_order_t xd_usual_order(xd_data_t type) {
    return (xd_order_t){XD_KC / xd_type(type)->parts, 1};
}

static xd_order_t lowered_order(const xd_gemm_shape_t *s) {
    const int parts = xd_type(s->datatype)->parts;
    const bool waits = parts == 2 && s->n <= FEW_COLUMNS && (int64_t)s->m * s->n <= FEW_NUMBERS &&
                       s->k >= WAITING_STEPS;
    return waits ? (xd_order_t){XD_KC_FEW / parts, 1} : xd_usual_order(s->datatype);
}

/* Whether a product whose operands are both contiguous along k is best summed as dot products. With
 * a small C, turning A round would take as long as the arithmetic, and vectors down the columns of
 * C would be half empty. The larger C is, the more steps it takes to repay its reductions. */
static bool suits_dots(const xd_gemm_shape_t *s, int64_t lanes) {
    const int64_t fewest = xd_min(s->m, s->n), most = xd_max(s->m, s->n);
    if (fewest <= FEW_DOTS)
        return s->k >= xd_min(xd_min(SHORT_DOT * lanes, CHEAP_STEPS + fewest * most),
                              fewest * REDUCTION_HALF_VECTORS * lanes / 2);
    if (s->k < LEAST_LONG_STEPS)
        return false;
    const struct {
        int64_t fewest, most, elements, steps; /* upper bounds on C, and the least k */
    } limits[] = {{8, 12, INT64_MAX, LEAST_LONG_STEPS},
                  {12, 12, INT64_MAX, 128},
                  {8, INT64_MAX, INT64_MAX, 192},
                  {3 * lanes / 4, 32, INT64_MAX, 192},
                  {48, 48, 64 * lanes, XD_KC + 1}};
    for (size_t i = 0; i < XD_COUNT(limits); i++)
        if (fewest <= limits[i].fewest && most <= limits[i].most &&
            fewest * most <= limits[i].elements && s->k >= limits[i].steps)
            return true;
    return false;
}

/* Whether the columns of A are so short that it pays to gather its rows, and to sum dot products.
 * Each multiply-add down such a column would use one element of B, and leave most lanes empty. */
static bool gathers_rows(const xd_gemm_shape_t *s) {
    const bool f64 = s->datatype == XD_DATATYPE_F64;
    const int least_steps = f64 && s->n >= WIDE_COLUMNS ? WIDE_GATHERING_STEPS
                            : s->m == 2                 ? TWO_ROWS_GATHERING_STEPS
                                                        : GATHERING_STEPS;
    if (s->transa != 'N' || s->transb != 'N' || s->k < least_steps)
        return false;
    if (f64)
        return s->m < GATHERED_ROWS || (s->m == GATHERED_ROWS && s->n >= GATHERING_COLUMNS);
    return s->m <= GATHERED_ROWS ||
           (s->m <= MOST_GATHERED_ROWS && s->n >= FEWEST_F32_COLUMNS && s->n <= MOST_F32_COLUMNS);
}

xd_order_t xd_order(const xd_gemm_shape_t *s) {
    if (!xd_is_plain(s->datatype))
        return lowered_order(s);

    /* A row of C is a column of its transpose, with B as the matrix and A as the vector. */
    const bool row = s->m == 1;
    const int rows = row ? s->n : s->m, cols = row ? 1 : s->n;
    const bool along_k = row ? s->transb == 'N' : s->transa == 'T';

    /* One running sum would leave a dot product waiting on each FMA's latency. */
    const int lanes = XD_DOT_BYTES / xd_type_size(s->datatype);
    if (cols == 1 && (along_k || rows == 1) && s->k >= lanes)
        return (xd_order_t){XD_KC_DOT, lanes};

    /* So would two or three running sums. Gathering their rows takes half as long. */
    if (cols == 1 && rows <= 3 && s->k >= 2 * XD_KC_FEW)
        return (xd_order_t){XD_KC_DOT, lanes};

    if (s->transa == 'T' && s->transb == 'N' && cols > 1 && suits_dots(s, lanes))
        return (xd_order_t){XD_KC_DOT, lanes};

    /* Blocks of half the depth let longer columns fit the same stack. */
    if (cols > 1 && gathers_rows(s))
        return (xd_order_t){
            s->m * xd_type_size(s->datatype) <= XD_SHORT_COLUMN_BYTES ? XD_KC_DOT : XD_KC_DOT / 2,
            lanes};

    /* A large matrix that is read only once is best read down a few columns at a time. That takes
     * more loads and stores of C, the more columns it has. */
    if (cols <= STREAM_COLUMNS && !along_k && rows >= STREAM_ROWS &&
        (int64_t)rows * s->k >= (cols <= 2 ? 1 : 4) * (int64_t)STREAM_ELEMENTS)
        return (xd_order_t){XD_KC_STREAM, 1};

    /* So few vectors of sums would wait for their FMAs. Short blocks do not depend on each other,
     * and the processor runs several at once. */
    if (rows <= lanes && cols <= FEW_VECTORS && s->k >= 4 * XD_KC_FEW)
        return (xd_order_t){XD_KC_FEW, 1};
    return xd_usual_order(s->datatype);
}
