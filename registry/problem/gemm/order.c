#include "registry/problem/gemm/order.h"

#include "registry/problem/gemm/shape.h"

enum { FEW_VECTORS = 5 };

enum { STREAM_COLUMNS = 4, STREAM_ROWS = 64, STREAM_ELEMENTS = 1 << 14 };

/* Sizes of C, and the vectors along k from which its sums repay their reduction. */
enum { FEW_DOTS = 6, SHORT_DOT = 8, SOME_DOTS = 12, MANY_DOTS = 32, LONG_DOT = 16 };

/* From this k on, so do those of a C with up to LONG_DOTS rows or columns. */
enum { LONG_DOTS = 8, LONG_STEPS = 192 };

/* Running sums wait for an FMA at each step. Up to this many steps, plus one for the reduction of
 * each element of C, that wait is the cheaper. */
enum { CHEAP_STEPS = 24 };

/* The reduction of an element of C takes as long as turning round so many half vectors of an
 * operand. */
enum { REDUCTION_HALF_VECTORS = 3 };

/* The sizes from which dot products repay the gathering of A's rows. */
enum {
    GATHERING_COLUMNS = 16,
    GATHERING_STEPS = 128,
    GATHERING_ELEMENTS = 1 << 15,
    GATHERED_ROWS = 4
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

    /* With few rows or few columns, turning A round would take as long as the arithmetic, and
     * vectors down the columns of C would be half empty. */
    const int64_t fewest = xd_min(s->m, s->n), most = xd_max(s->m, s->n);
    const int64_t least_steps = xd_min(xd_min(SHORT_DOT * lanes, CHEAP_STEPS + fewest * most),
                                       fewest * REDUCTION_HALF_VECTORS * lanes / 2);
    const bool small_c = most <= (4 * fewest <= 3 * (int64_t)lanes ? MANY_DOTS : SOME_DOTS);
    if (s->transa == 'T' && s->transb == 'N' && fewest > 1 &&
        ((fewest <= FEW_DOTS && s->k >= least_steps) ||
         (fewest <= LONG_DOTS && s->k >= LONG_STEPS) || (small_c && s->k >= LONG_DOT * lanes)))
        return (xd_order_t){XD_KC_DOT, lanes};

    /* Each multiply-add down so short a column would use one element of B. */
    if (s->transa == 'N' && s->transb == 'N' &&
        (int64_t)s->m * xd_type_size(s->datatype) <= XD_SHORT_COLUMN_BYTES &&
        s->n >= GATHERING_COLUMNS && s->k >= GATHERING_STEPS)
        return (xd_order_t){XD_KC_DOT, lanes};

    /* With three or four rows of f64, it takes a large B to repay the gathering. Blocks of half the
     * depth need no more stack than those above. */
    if (s->transa == 'N' && s->transb == 'N' && s->m <= GATHERED_ROWS && s->k >= GATHERING_STEPS &&
        s->n >= 2 * GATHERING_COLUMNS && (int64_t)s->n * s->k >= GATHERING_ELEMENTS)
        return (xd_order_t){XD_KC_DOT / 2, lanes};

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
