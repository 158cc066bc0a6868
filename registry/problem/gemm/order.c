#include "registry/problem/gemm/order.h"

#include "registry/problem/gemm/shape.h"

enum { STREAM_COLUMNS = 4, STREAM_ROWS = 64, STREAM_ELEMENTS = 1 << 14 };

xd_order_t xd_order(const xd_gemm_shape_t *s) {
    /* A row of C is a column of its transpose, with B as the matrix and A as the vector. */
    const bool row = s->m == 1;
    const int rows = row ? s->n : s->m, cols = row ? 1 : s->n;
    const bool along_k = row ? s->transb == 'N' : s->transa == 'T';

    /* One running sum would leave a dot product waiting on each FMA's latency. */
    const int lanes = XD_DOT_BYTES / xd_type_size(s->datatype);
    if (cols == 1 && (along_k || rows == 1) && s->k >= lanes)
        return (xd_order_t){XD_KC_DOT, lanes};

    /* A large matrix that is read only once is best read down a few columns at a time. */
    if (cols <= STREAM_COLUMNS && !along_k && rows >= STREAM_ROWS &&
        (int64_t)rows * s->k >= STREAM_ELEMENTS)
        return (xd_order_t){XD_KC_STREAM, 1};
    return (xd_order_t){XD_KC, 1};
}
