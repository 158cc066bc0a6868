/* The generic kernels: precompiled code that serves every shape, for each element type and ISA.
 * lib/cpu/convert.h explains "word", and lib/cpu/blocking.h "panel" and "block of k".
 *
 * After xd_cpu_select, any thread may call the other functions. What they return is static. The
 * kernels expect checked arguments, allocate nothing and cannot fail. */
#ifndef XD_LIB_CPU_KERNEL_H
#define XD_LIB_CPU_KERNEL_H

#include "lib/cpu/convert.h"
#include "lib/cpu/owners.h"
#include "registry/problem/fft_plan.h"
#include "registry/problem/vector.h"
#include "registry/target/isa.h"

/* Column-major sums of one block of k. Only rows j + first to j + last of column j are merged into
 * C, which lets a SYRK write one triangle. */
typedef struct {
    /* `more` is a second array, merged after `data`, or NULL. For a complex type, `data` may be
     * NULL too. */
    const void *data, *more;
    int ld, rows, cols, first, last;
} xd_sums_t;

/* C = alpha A B + beta C for a complex type. No size is 0, and nor is alpha. Strides count
 * elements, and one of A's is 1. */
typedef struct {
    int m, n, k;
    const void *a, *b;
    void *c;
    xd_strides_t a_strides, b_strides;
    int64_t ldc;
    bool conjugate_a, conjugate_b;
    xd_scalars_t scalars;
    bool short_blocks; /* a block of k has XD_KC_FEW words, and not XD_KC; n is 1 or 2 */
} xd_complex_gemm_t;

/* A SYRK or SYR2K of one block of k. No size is 0, and nor is alpha. The scalars are real. Term t
 * is the product of operand[t] and the transpose of operand[terms - 1 - t]. They are n x k, with
 * contiguous columns. */
typedef struct {
    int n, k, terms;
    bool upper;
    /* In this complex term, element (i, j) is rounded as element (j, i) of its transpose. */
    bool mirrored[2];
    const void *operand[2];
    int64_t ld[2];
    void *c;
    int64_t ldc;
    xd_scalars_t scalars;
} xd_triangle_t;

/* The kernel of a real type has every member but `expand`, `gemv` and `gemm`. That of a complex
 * type has only those, `pack`, `merge` and `update_triangle`, and one from words_tmpl.c only
 * `multiply` and `finish`. The other members are NULL. */
typedef struct {
    /* Runs a product of one block of k, with any strides. It takes at most XD_STACK_PANEL bytes of
     * the stack for copies. */
    void (*multiply)(const xd_product_t *product, double alpha, double beta, const void *a,
                     const void *b, void *c);
    /* Copies a matrix, one of whose strides is 1, into column-major panels of `height` rows:
     * element (i, j) goes to i / height * height * cols + j * height + i % height. */
    void (*pack)(void *to, int height, const void *from, xd_strides_t strides, int rows, int cols);
    /* C = alpha sums + beta C on the rows that `sums` selects, rounded as
     * registry/problem/gemm/order.h prescribes. */
    void (*merge)(const xd_sums_t *sums, const xd_scalars_t *scalars, void *c, int64_t ldc);
    /* Applies the bias and the activation of a product's epilogue to its C. */
    void (*finish)(const xd_product_t *product, const xd_gemm_config_t *config, void *c);
    /* Packs one panel of a complex A, whose columns are `height` words apart. Each element becomes
     * the 2 x 2 words that xd_lowering_t describes. */
    void (*expand)(void *panel, int height, const xd_lines_t *rows);
    /* Runs a GEMV on this thread. A has contiguous rows if `by_rows`, and otherwise contiguous
     * columns. */
    void (*gemv)(const xd_gemv_t *gemv, bool by_rows);
    /* Runs a product on this thread without lowering it, to the same bits. It takes at most
     * XD_STACK_PANEL bytes of the stack for copies. */
    void (*gemm)(const xd_complex_gemm_t *gemm);
    /* Runs an update on this thread, with no buffer. It reuses A and B little in registers,
     * and so suits only a few steps. */
    void (*update_triangle)(const xd_triangle_t *update);
} xd_cpu_kernel_t;

/* Sets what a kernel's `multiply` reads of `product`, for one block of k with running sums.
 * Zeroing the rest would take as long as a small product. */
XD_INLINE void xd_set_block(xd_product_t *product, int m, int n, int k, xd_strides_t a,
                            xd_strides_t b, int64_t ldc) {
    product->m = m;
    product->n = n;
    product->k = k;
    product->a = a;
    product->b = b;
    product->c = (xd_strides_t){1, ldc};
    product->order = (xd_order_t){XD_KC, 1};
}

/* Chooses the ISA for the whole process. Call it once, before any other function here. */
void xd_cpu_select(const xd_isa_t *isa);

const xd_isa_t *xd_cpu_isa(void);

extern __attribute__((visibility("hidden")))
const xd_cpu_kernel_t *xd_selected_kernels[XD_DATATYPE_C32 + 1];

/* With AVX-512, the kernels of AVX2, which give the same bits. Otherwise the selected ones. */
extern __attribute__((visibility("hidden")))
const xd_cpu_kernel_t *xd_narrow_kernels[XD_DATATYPE_C32 + 1];

/* The kernel for f64, f32, c64 or c32. It is inline, since a call would show in a tiny GEMV. */
static inline const xd_cpu_kernel_t *xd_cpu_kernel(xd_data_t type) {
    return xd_selected_kernels[type];
}

/* As in xd_core_t. */
extern __attribute__((visibility("hidden"))) bool xd_splits_vectors;

/* The kernel for columns of so many elements: the narrow one up to `most_bytes`, if the core
 * `splits_vectors`. There a 512-bit vector that is half empty takes as long as a full one. */
XD_INLINE const xd_cpu_kernel_t *xd_column_kernel(xd_data_t type, int64_t rows, int most_bytes) {
    const bool narrow = xd_splits_vectors && rows * xd_type_size(type) <= most_bytes;
    return (narrow ? xd_narrow_kernels : xd_selected_kernels)[type];
}

/* Values of `most_bytes`, measured on Zen 4: for `multiply`, for `gemm`, and for the longest column
 * of a triangle. */
enum { XD_NARROW_REAL = 96, XD_NARROW_COMPLEX = 56, XD_NARROW_TRIANGLE = 256 };

/* The kernel whose `multiply` suits running sums of these sizes. A column of just 512 bits wastes
 * no lane. A tiny product takes longer to set up than to sum, and the wide kernel sets up fewer
 * vectors. */
XD_INLINE const xd_cpu_kernel_t *xd_tile_kernel(xd_data_t type, int64_t m, int64_t n, int64_t k) {
    enum { TINY_B = 40 };
    const bool wide = m * xd_type_size(type) == XD_CACHE_LINE || n * k < TINY_B;
    return wide ? xd_cpu_kernel(type) : xd_column_kernel(type, m, XD_NARROW_REAL);
}

/* The kernel for a complex GEMV. 512-bit vectors are slower where few rows leave them part empty,
 * and where short rows take longer to reduce than to sum. */
XD_INLINE const xd_cpu_kernel_t *xd_gemv_kernel(const xd_gemv_t *g, bool by_rows) {
    enum {
        VECTOR = 64,
        SHORT_ROW = 4 * VECTOR,
        MEDIUM_ROW = 16 * VECTOR,
        FEW_VECTORS = 2 * VECTOR
    };
    const int64_t size = g->type == XD_DATATYPE_C64 ? 16 : 8;
    const int64_t column = size * g->rows, row = size * g->steps;
    const bool narrow = !by_rows       ? column < VECTOR
                        : row < VECTOR ? column < FEW_VECTORS
                                       : row <= (column < VECTOR ? MEDIUM_ROW : SHORT_ROW);
    return (narrow ? xd_narrow_kernels : xd_selected_kernels)[g->type];
}

/* The kernel that multiplies a product's words. */
const xd_cpu_kernel_t *xd_word_kernel(const xd_product_t *p);

const xd_converter_t *xd_cpu_converter(void);

/* Runs the FFT that `plan` describes. It writes the plan's buffers, so only one thread may use a
 * plan at a time. `out` may be `in`. */
typedef void xd_fft_fn(xd_fft_plan_t *plan, const float *in, float *out);
xd_fft_fn *xd_cpu_fft(void);

xd_find_own_fn *xd_cpu_find_own(void);

#endif
