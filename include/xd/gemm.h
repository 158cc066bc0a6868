/* C = alpha op(A) op(B) + beta C, with op(A) m x k, op(B) k x n and C m x n, column-major.
 *
 * As in the BLAS: a transpose is 'N', 'T' or 'C' in either case; a leading dimension is at least 1
 * and at least the number of rows stored; beta = 0 never reads C; alpha = 0 or k = 0 never reads A
 * or B, which may then be NULL; with m = 0 or n = 0 all three may be. Operands need only their
 * element's alignment. No element of C may be one of A or B.
 *
 * 'C' conjugates a complex operand. For a complex type, m and k are below 2^30. Sums of i8 are
 * exact, and so k is at most 131071; alpha, beta and the bias then act modulo 2^32.
 *
 * Every function here may be called from any number of threads at once. */
#ifndef XD_GEMM_H
#define XD_GEMM_H

#include <xd/base.h>
#include <xd/epilogue.h>
#include <xd/registry.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct xd_gemm_shape_t {
    xd_data_t datatype;
    char transa, transb;
    int m, n, k, lda, ldb, ldc;
    double alpha, beta;
} xd_gemm_shape_t;

/* Which tiers a product may run on. */
typedef enum xd_accuracy_t {
    XD_ACCURACY_DEFAULT,      /* any probed tier of the type's precision, and df64 for f64 */
    XD_ACCURACY_REPRODUCIBLE, /* only those that give the bits of the CPU tiers */
    XD_ACCURACY_REDUCED,      /* also those that round f32 operands to f16 */
    XD_ACCURACY_FULL /* the default, but no provider, and df64 only if a setting names it */
} xd_accuracy_t;

/* Where the operands lie; <xd/device.h> has the rules for those on a GPU. */
typedef enum xd_placement_t {
    XD_PLACEMENT_HOST,
    XD_PLACEMENT_DEVICE, /* the CUDA device if there is one, else the Vulkan device */
    XD_PLACEMENT_CUDA,
    XD_PLACEMENT_VULKAN
} xd_placement_t;

/* A shape and its options. Later releases append options, each with zero as its default, so zero
 * the whole descriptor and set `size` to sizeof(xd_gemm_desc_t). */
typedef struct xd_gemm_desc_t {
    size_t size;
    xd_gemm_shape_t shape;
    xd_accuracy_t accuracy;
    xd_placement_t placement;
    xd_epilogue_t epilogue;
    double alpha_imaginary, beta_imaginary; /* for complex types; the shape has the real parts */
    xd_requantisation_t requantisation;
    xd_output_t output;
    int reserved; /* zero */
} xd_gemm_desc_t;

typedef enum xd_gemm_flags_t {
    XD_GEMM_FLAGS_DEFAULT = 0,
    XD_GEMM_FLAG_NOLOCK = 1, /* no C repeats within a batch, so tasks take contiguous chunks */
    /* Set by dispatch: this config owns its shape's MKL handle, once that is made. */
    XD_GEMM_FLAG_OWNJIT = 2,
    /* For xd_gemm_bind_a and xd_gemm_bind_b: C will not be read soon; see <xd/packed.h>. */
    XD_GEMM_FLAG_STREAM = 4
} xd_gemm_flags_t;

/* A dispatched product: 128 bytes in every release. It may be copied by assignment, and it and its
 * copies move to a generated kernel when its shape is promoted. */
typedef struct xd_gemm_config_t {
    xd_gemm_shape_t shape; /* read-only; transposes in upper case, and 'C' only if complex */
    int flags;             /* xd_gemm_flags_t bits; the caller's to set, best in a copy */
    int reserved_word;
    union {
        void *pointer;
        double number;
    } reserved[9];
} xd_gemm_config_t;

/* Returns the registry's config for these arguments: the same pointer each time, valid until the
 * registry is released. NULL on error. `alpha` and `beta` point to values of the type of the sums;
 * NULL alpha is 1 and NULL beta is 0. Each distinct pair of scalars keeps a config, so use
 * xd_gemm_dispatch_cpy where they change often. */
XD_API xd_gemm_config_t *xd_gemm_dispatch(xd_data_t datatype, char transa, char transb, int m,
                                          int n, int k, int lda, int ldb, int ldc,
                                          const void *alpha, const void *beta,
                                          xd_registry_t *registry);

/* Fills the caller's config, with default flags; it is valid as long as the registry. Returns 1,
 * or 0 on error with the config untouched. */
XD_API int xd_gemm_dispatch_cpy(xd_gemm_config_t *config, xd_data_t datatype, char transa,
                                char transb, int m, int n, int k, int lda, int ldb, int ldc,
                                const void *alpha, const void *beta, xd_registry_t *registry);

/* As xd_gemm_dispatch and xd_gemm_dispatch_cpy, from a descriptor. */
XD_API xd_gemm_config_t *xd_gemm_dispatch_desc(const xd_gemm_desc_t *desc, xd_registry_t *registry);
XD_API int xd_gemm_dispatch_desc_cpy(xd_gemm_config_t *config, const xd_gemm_desc_t *desc,
                                     xd_registry_t *registry);

/* Copies a dispatched config, with all its flags except XD_GEMM_FLAG_OWNJIT. Returns 1, or 0 on
 * error with `config` untouched. */
XD_API int xd_gemm_config_cpy(xd_gemm_config_t *config, const xd_gemm_config_t *cached);

/* Runs one product. A large one uses several threads, as <xd/threads.h> says. */
XD_API xd_status_t xd_gemm_call(const xd_gemm_config_t *config, const void *a, const void *b,
                                void *c);

/* Skips the warm-up and waits until the shape has settled, which means that no tier is left to try.
 * Gates such as XD_GEMM_JIT_MAX still apply, and a shape that stays generic is no error:
 * xd_gemm_tier tells the outcome. A generated kernel has its first plan then; the timing of its
 * other plans follows in the background, or at once in xd_registry_wait. */
XD_API xd_status_t xd_gemm_promote(const xd_gemm_config_t *config);

/* The tier that holds the config's kernel now, such as "generic", "llvm" or "cuda-f64". A GPU tier
 * leaves to the CPU the calls that it would run more slowly or cannot take; xd_last_tier tells
 * where a call ran. The string is never freed. Empty, with a message, for a config that was not
 * dispatched. */
XD_API const char *xd_gemm_tier(const xd_gemm_config_t *config);

/* The dot-product instruction that the config's CPU kernels use, such as "vpdpbusd"; empty if they
 * use none. The string is never freed. It is empty too, with a message, for a config that was not
 * dispatched. */
XD_API const char *xd_gemm_dot(const xd_gemm_config_t *config);

/* Frees the MKL handle of a config with XD_GEMM_FLAG_OWNJIT, and clears the flag. Every config that
 * shared the handle stays callable, on the next tier unless MKL is pinned; none may be running
 * meanwhile. For any other config, and for NULL, this does nothing: the registry owns their
 * kernels. */
XD_API void xd_gemm_release(xd_gemm_config_t *config);

/* One-shot calls: they look the shape up in the default registry and run it. A shape that is still
 * cold takes no entry there. */
XD_API xd_status_t xd_dgemm(char transa, char transb, int m, int n, int k, double alpha,
                            const double *a, int lda, const double *b, int ldb, double beta,
                            double *c, int ldc);
XD_API xd_status_t xd_sgemm(char transa, char transb, int m, int n, int k, float alpha,
                            const float *a, int lda, const float *b, int ldb, float beta, float *c,
                            int ldc);

/* As xd_dgemm, but for any type, and with a descriptor's options. */
XD_API xd_status_t xd_gemm(const xd_gemm_desc_t *desc, const void *a, const void *b, void *c);

#ifdef __cplusplus
}
#endif
#endif
