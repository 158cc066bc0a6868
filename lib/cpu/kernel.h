/* What the driver needs of one element type on one ISA. */
#ifndef XD_LIB_CPU_KERNEL_H
#define XD_LIB_CPU_KERNEL_H

#include "lib/cpu/convert.h"
#include "registry/problem/fft_plan.h"
#include "registry/problem/vector.h"
#include "registry/target/isa.h"

/* Column-major sums of one block of k, of which column j counts from row j + first to j + last. */
typedef struct {
    const void *data, *more; /* `more` is merged second. It may be NULL, and if complex, both may */
    int ld, rows, cols, first, last;
} xd_sums_t;

/* A real type has all but `add_gemv`, a complex one only that, `pack` and `merge`, and a kernel for
 * words only `multiply` and `finish`. */
typedef struct {
    /* Runs a product of one block of k, with any strides. It allocates nothing, and takes at most
     * XD_STACK_PANEL bytes of the stack for copies. */
    void (*multiply)(const xd_product_t *product, double alpha, double beta, const void *a,
                     const void *b, void *c);
    /* Copies a matrix, one of whose strides is 1, into column-major panels of `height` rows:
     * element (i, j) goes to i / height * height * cols + j * height + i % height. */
    void (*pack)(void *to, int height, const void *from, xd_strides_t strides, int rows, int cols);
    /* Applies the last line of the summation order to the elements of C whose sums count. */
    void (*merge)(const xd_sums_t *sums, const xd_scalars_t *scalars, void *c, int64_t ldc);
    /* Applies the bias and the activation of a product's epilogue to its C. */
    void (*finish)(const xd_product_t *product, const xd_gemm_config_t *config, void *c);
    /* Adds A x to contiguous sums. A has contiguous rows if `by_rows`, and else contiguous columns.
     */
    void (*add_gemv)(const xd_gemv_t *gemv, bool by_rows, void *sums);
} xd_cpu_kernel_t;

/* Chooses the kernels of the process, once and before any is asked for. */
void xd_cpu_select(const xd_isa_t *isa);

const xd_isa_t *xd_cpu_isa(void);

/* For f64, f32 and the complex types. */
const xd_cpu_kernel_t *xd_cpu_kernel(xd_data_t type);

/* The one that multiplies a product's words. */
const xd_cpu_kernel_t *xd_word_kernel(const xd_product_t *product);

const xd_converter_t *xd_cpu_converter(void);

/* Follows a plan. `out` may be `in`. */
typedef void xd_fft_fn(xd_fft_plan_t *plan, const float *in, float *out);
xd_fft_fn *xd_cpu_fft(void);

#endif
