/* The loop of xd.matmul. An operand whose strides the BLAS can express is used where it lies. Any
 * other is staged: copied to or from a buffer, a few items or one block at a time. */
#include "lib/python/extension.h"

#include "lib/blas/pieces.h"
#include "lib/python/view.h"

enum { A, B, C, OPERANDS };

/* The bytes of the staged operands of a run of small items, which should stay in the cache; and the
 * most elements that are staged of one large item. */
enum { RUN_BYTES = 32 << 10, BLOCK_ELEMENTS = 1 << 21 };

/* The leading dimension of `x` as a column-major matrix, or 0 if it is none. The step along a
 * dimension of 1 means nothing, nor do the steps of an empty matrix. */
static int64_t leading_dimension(xd_view_t x) {
    const int64_t size = xd_bytes_of_type(x.type);
    if (x.rows == 0 || x.columns == 0)
        return Py_MAX(x.rows, 1);
    if ((x.rows > 1 && x.row_step != size) || x.item_step % size)
        return 0;
    if (x.columns == 1)
        return x.rows;
    return x.column_step % size == 0 && x.column_step / size >= x.rows ? x.column_step / size : 0;
}

/* Multiplies `count` items whose operands need no staging. With `adds`, it adds to C. */
static xd_status_t multiply(const xd_view_t x[OPERANDS], int64_t count, bool adds) {
    const xd_data_t type = x[C].type;
    const int64_t size = xd_bytes_of_type(type), lda = leading_dimension(x[A]),
                  ldb = leading_dimension(x[B]);
    const xd_arguments_t call = {.type = type,
                                 .transa = lda ? 'N' : 'T',
                                 .transb = ldb ? 'N' : 'T',
                                 .m = x[C].rows,
                                 .n = x[C].columns,
                                 .k = x[A].columns,
                                 .alpha = xd_one_of(type),
                                 .a = x[A].data,
                                 .b = x[B].data,
                                 .beta = adds ? xd_one_of(type) : xd_zero_of(type),
                                 .c = x[C].data,
                                 .lda = lda ? lda : leading_dimension(xd_transposed_view(x[A])),
                                 .ldb = ldb ? ldb : leading_dimension(xd_transposed_view(x[B])),
                                 .ldc = leading_dimension(x[C])};
    if (count == 1)
        return xd_gemm_in_pieces(&call);
    const xd_items_t items = {
        count, {x[A].item_step / size, x[B].item_step / size, x[C].item_step / size}, false};
    return xd_batch_in_pieces(&call, &items);
}

typedef struct {
    bool staged[OPERANDS];
    int64_t mc, nc, kc, items; /* of one block */
    char *buffers[OPERANDS];
} staging_t;

/* The elements that an item of a block takes in an operand's buffer. */
static int64_t staged_elements(const staging_t *s, int operand) {
    return s->staged[operand] ? (operand == B ? s->kc : s->mc) * (operand == A ? s->kc : s->nc) : 0;
}

/* Sets the sizes of a block, and returns the elements that it stages of each item. */
static int64_t choose_blocks(staging_t *s, const xd_view_t x[OPERANDS], int64_t count) {
    for (int64_t limit = BLOCK_ELEMENTS;; limit /= 2) {
        s->mc = Py_MIN(x[C].rows, limit);
        s->nc = Py_MIN(x[C].columns, limit);
        s->kc = Py_MIN(x[A].columns, limit);
        const int64_t elements =
            staged_elements(s, A) + staged_elements(s, B) + staged_elements(s, C);
        if (elements <= BLOCK_ELEMENTS) {
            const int64_t fitting = RUN_BYTES / xd_bytes_of_type(x[C].type) / Py_MAX(elements, 1);
            s->items = Py_MAX(1, Py_MIN(count, fitting));
            return elements;
        }
    }
}

/* The block of at most `rows` x `columns` that begins at (i, j). */
static xd_view_t block_of(xd_view_t x, int64_t i, int64_t j, int64_t rows, int64_t columns) {
    x.data += i * x.row_step + j * x.column_step;
    x.rows = Py_MIN(rows, x.rows - i);
    x.columns = Py_MIN(columns, x.columns - j);
    return x;
}

/* Where the product finds a block of an operand. A staged block of A or B is copied there, only
 * once if all items share it. */
static xd_view_t stage(const staging_t *s, int operand, xd_view_t block, int64_t count) {
    if (!s->staged[operand])
        return block;
    xd_view_t copy = xd_dense_view(s->buffers[operand], block.type, block.rows, block.columns);
    if (operand == C)
        return copy;
    if (block.item_step == 0)
        copy.item_step = 0;
    xd_copy_view(copy, block, block.item_step ? count : 1, false);
    return copy;
}

/* Computes the block of C at (i, j), for the `count` items from `first` on. */
static xd_status_t multiply_block(const staging_t *s, const xd_view_t x[OPERANDS], int64_t first,
                                  int64_t count, int64_t i, int64_t j) {
    const xd_view_t result = block_of(xd_view_from(x[C], first), i, j, s->mc, s->nc);
    xd_view_t block[OPERANDS] = {[C] = stage(s, C, result, count)};
    xd_status_t status;
    int64_t p = 0;
    do { /* once even for k = 0, which clears C */
        block[A] = stage(s, A, block_of(xd_view_from(x[A], first), i, p, s->mc, s->kc), count);
        block[B] = stage(s, B, block_of(xd_view_from(x[B], first), p, j, s->kc, s->nc), count);
        status = multiply(block, count, p > 0);
        p += s->kc;
    } while (p < x[A].columns && status == XD_OK);
    if (status == XD_OK && s->staged[C])
        xd_copy_view(result, block[C], count, false);
    return status;
}

static xd_status_t multiply_staged(staging_t *s, const xd_view_t x[OPERANDS], int64_t count) {
    const int64_t elements = choose_blocks(s, x, count),
                  bytes = s->items * xd_bytes_of_type(x[C].type);
    s->buffers[A] = PyMem_RawMalloc((size_t)(elements * bytes));
    if (!s->buffers[A])
        return XD_ERROR_MEMORY;
    s->buffers[B] = s->buffers[A] + staged_elements(s, A) * bytes;
    s->buffers[C] = s->buffers[B] + staged_elements(s, B) * bytes;
    xd_status_t status = XD_OK;
    for (int64_t first = 0; first < count && status == XD_OK; first += s->items)
        for (int64_t j = 0; j < x[C].columns && status == XD_OK; j += s->nc)
            for (int64_t i = 0; i < x[C].rows && status == XD_OK; i += s->mc)
                status = multiply_block(s, x, first, Py_MIN(s->items, count - first), i, j);
    PyMem_RawFree(s->buffers[A]);
    return status;
}

void xd_matmul_loop(char **args, const npy_intp *sizes, const npy_intp *steps, void *data) {
    const xd_data_t type = *(const xd_data_t *)data;
    const int64_t count = sizes[0], m = sizes[1], k = sizes[2], n = sizes[3];
    if (count == 0 || m == 0 || n == 0)
        return;
    const xd_view_t a = {args[A], type, m, k, steps[A], steps[3], steps[4]},
                    b = {args[B], type, k, n, steps[B], steps[5], steps[6]},
                    c = {args[C], type, m, n, steps[C], steps[7], steps[8]};
    /* A row-major C is computed as its transpose. A vector is both row-major and column-major, and
     * then the operand that is a matrix decides. */
    const bool by_rows = leading_dimension(xd_transposed_view(c)) &&
                         !(leading_dimension(c) && leading_dimension(m > 1 ? a : b));
    const xd_view_t x[OPERANDS] = {by_rows ? xd_transposed_view(b) : a,
                                   by_rows ? xd_transposed_view(a) : b,
                                   by_rows ? xd_transposed_view(c) : c};
    staging_t s = {.items = 0};
    for (int o = 0; o < OPERANDS; o++)
        s.staged[o] = !leading_dimension(x[o]) && !leading_dimension(xd_transposed_view(x[o]));
    const xd_status_t status = s.staged[A] || s.staged[B] || s.staged[C]
                                   ? multiply_staged(&s, x, count)
                                   : multiply(x, count, false);
    if (status != XD_OK)
        xd_python_fail(status);
}
