/* Factorisations, inverses and triangular solves of small real matrices, alone or in batches. The
 * operations have the meanings and the column-major storage of their LAPACK routines, so either
 * library can solve with the other's factors.
 *
 * A is n x n. B is n x nrhs, or nrhs x n for a TRSM with side 'R'. `ipiv` has n pivots for each
 * item, counted from 1, and `info` one number. What an operation does not use may be NULL, as may
 * every empty array. Arrays need only their element's alignment, and must not overlap. Where `uplo`
 * names a triangle, the other is neither read nor written; nor is a unit diagonal.
 *
 * An item that cannot be factored is no error. Its `info` says where it failed, its B is left as it
 * was, and no other item is disturbed. A call that does return an error has written nothing.
 *
 * An item gets the same bits alone or in any batch, on every tier and with any number of threads.
 * With n up to 32, a call allocates nothing. Every function here may be called from any number of
 * threads at once.
 *
 * With a `placement` on the CUDA device, n is at most 32, and `ipiv` and `info` lie there too. The
 * dispatch waits for the kernel. Calls only queue their work, by the rules of <xd/device.h>, and
 * task 0 queues a whole batch. GETRS cannot then refuse a pivot that is not from 1 to n: such an
 * item keeps its B, and its `info`, if given, is -1. A Vulkan device runs no solves. */
#ifndef XD_SOLVE_H
#define XD_SOLVE_H

#include <xd/explain.h>

#ifdef __cplusplus
extern "C" {
#endif

/* POTRS, GETRS and TRSM only read A. They need no `info`, and set it to 0 if it is given. As in
 * LAPACK and the BLAS, a zero on their diagonal gives infinities or NaNs. */
typedef enum xd_solve_op_t {
    /* A = L L', or U' U for uplo 'U', in place. info = i > 0: the leading minor of order i is not
     * positive definite, or is NaN, and only the factor of the minor before it is complete. */
    XD_SOLVE_POTRF,
    XD_SOLVE_POTRS, /* B = inv(A) B, from POTRF's factor */
    XD_SOLVE_POSV,  /* POTRF, and then POTRS */
    /* A = P L U in place, with partial pivoting. info = i > 0: U(i, i) is the first pivot that is
     * exactly zero. The factors are complete all the same. */
    XD_SOLVE_GETRF,
    XD_SOLVE_GETRS, /* B = inv(op(A)) B, from GETRF's factors and pivots */
    XD_SOLVE_GESV,  /* GETRF, and then GETRS with no transpose */
    /* A = inv(A), from an A that is not factored. It uses no `ipiv`. `info` is as for GETRF, and a
     * singular A is left as it was. */
    XD_SOLVE_INVERSE,
    XD_SOLVE_TRSM /* B = inv(op(A)) B, or B inv(op(A)) for side 'R', with a triangular A */
} xd_solve_op_t;

/* Later releases append options, each with zero as its default, so zero the whole descriptor and
 * set `size` to sizeof(xd_solve_desc_t). A letter may have either case, and zero means the first
 * choice. An operation ignores the letters that are not for it and, if it has no B, nrhs and ldb.
 */
typedef struct xd_solve_desc_t {
    size_t size;
    xd_solve_op_t op;
    xd_data_t datatype; /* XD_DATATYPE_F64 or XD_DATATYPE_F32 */
    int n, nrhs;
    int lda, ldb;           /* at least 1, and at least the number of rows */
    char uplo;              /* 'L' or 'U', for POTRF, POTRS, POSV and TRSM */
    char trans;             /* 'N', or 'T' or 'C', for GETRS and TRSM */
    char diag;              /* 'N', or 'U' for a unit diagonal, for TRSM */
    char side;              /* 'L' or 'R', for TRSM */
    int padding;            /* ignored */
    xd_accuracy_t accuracy; /* every tier of a solve is reproducible, so any gives the same bits */
    xd_placement_t placement; /* of all four arrays */
} xd_solve_desc_t;

typedef struct xd_solve_config_t xd_solve_config_t;

/* Returns the registry's config for this descriptor: the same pointer each time, valid until the
 * registry is released. NULL on error. */
XD_API const xd_solve_config_t *xd_solve_dispatch(const xd_solve_desc_t *desc,
                                                  xd_registry_t *registry);

/* Runs one item. GETRS refuses a pivot that is not from 1 to n. An INVERSE with n over 32 needs
 * memory for a copy of A, and fails with XD_ERROR_MEMORY without it. */
XD_API xd_status_t xd_solve_call(const xd_solve_config_t *config, void *a, int ipiv[], void *b,
                                 int *info);

/* Runs a batch, on several threads if it is large. Item i has its A and B at i * stride elements
 * from each base, its pivots at ipiv + i * n, and info[i]. A stride may be negative, but
 * `batchsize` may not. A `stride_a` of 0 shares one A and one set of pivots among all items. A
 * stride by which an item would overwrite its neighbour is refused, and so is a `stride_a` of 0 if
 * A is written. */
XD_API xd_status_t xd_solve_strided(void *a, int64_t stride_a, int ipiv[], void *b,
                                    int64_t stride_b, int info[], int64_t batchsize,
                                    const xd_solve_config_t *config);

/* Runs share `tid` of `ntasks` of that batch on the calling thread. The shares are runs of adjacent
 * items, and may run at once or in any order. Each checks only the pivots of its own items. */
XD_API xd_status_t xd_solve_strided_task(void *a, int64_t stride_a, int ipiv[], void *b,
                                         int64_t stride_b, int info[], int64_t batchsize,
                                         const xd_solve_config_t *config, int tid, int ntasks);

/* Skips the warm-up, and waits until the config has its kernels for single calls and for batches.
 * One that stays generic is no error: xd_solve_tier tells the outcome. */
XD_API xd_status_t xd_solve_promote(const xd_solve_config_t *config);

/* "llvm" if the config has a generated kernel now, for single calls or for batches, and otherwise
 * "generic"; on a device, "cuda-f64" or "cuda-f32". After a batch, xd_last_tier names the tier that
 * held the kernel for it. The string is never freed. Empty, with a message, for NULL. */
XD_API const char *xd_solve_tier(const xd_solve_config_t *config);

/* As xd_check_datatype, with the config's datatype. */
XD_API xd_status_t xd_solve_check_datatype(const xd_solve_config_t *config, xd_data_t given);

/* As xd_gemm_explain. The llvm tier has two gates: for single calls, and then for batches. A
 * solve on a device has one. */
XD_API xd_status_t xd_solve_explain(const xd_solve_desc_t *desc, xd_explanation_t *explanation);

/* As xd_gemm_listing, for the kernel of batches or, if the tier declines those, of single calls.
 * A solve on a device has only XD_LISTING_PTX, and one on the host only the others. */
XD_API char *xd_solve_listing(const xd_solve_desc_t *desc, xd_listing_t listing);

#ifdef __cplusplus
}
#endif
#endif
