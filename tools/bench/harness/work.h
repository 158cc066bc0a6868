/* What the contestants of one race compute: a product or a batch of products, with random operands.
 *
 * The functions that return a work_t allocate its memory, which the caller frees once with
 * free_work. They and expect draw random numbers, so only one thread may call them. A failure ends
 * the program. */
#ifndef XD_TOOLS_BENCH_HARNESS_WORK_H
#define XD_TOOLS_BENCH_HARNESS_WORK_H

#include "../../common/common.h"
#include "../../common/numbers.h"

#include <xd/xd.h>

/* alpha or beta as a BLAS takes it for the work's type: a real part, and an imaginary part of 0. */
typedef union {
    double f64[2];
    float f32[2];
} scalar_t;

typedef struct {
    xd_gemm_shape_t shape; /* in a mixed stack, the items override its sizes */
    scalar_t alpha, beta;
    char label[48];
    char *a, *b, *c;
    size_t elements[3]; /* of all A, all B and all C */
    void *memory[3];    /* the allocations that a, b and c point into */
    /* The products, in order. A plain product is a batch of one. */
    int count;
    xd_gemm_item_t *items;
    int *offset[3]; /* the items' a, b and c again, as index arrays */
    bool strided;   /* item i lies at i times item 1's offsets */
    int terms;      /* 1 for a SYRK and 2 for a SYR2K, of the triangle `uplo`; 0 for GEMM */
    char uplo;
    double flops;
} work_t;

/* `trans` is two letters. Each leading dimension is `pad` more than it needs to be. */
xd_gemm_shape_t make_shape(xd_data_t type, const char *trans, int m, int n, int k, int pad,
                           double alpha, double beta);

/* The elements that one A, B or C (operand 0, 1 or 2) spans, padding included. */
int64_t block_size(const xd_gemm_shape_t *shape, int operand);

/* One product, whose operands begin `shift` elements past a cache line. */
work_t single_work(xd_gemm_shape_t shape, int shift);

/* A SYRK (`terms` = 1) or SYR2K (2), with the shape's type, n, k, transa and padding. */
work_t syrk_work(xd_gemm_shape_t shape, int terms, char uplo);

/* A strided batch whose operands fill about `bytes` of memory. */
work_t stream_work(xd_gemm_shape_t shape, size_t bytes);

/* Strided items that all have the same A or B (operand 0 or 1). The other two fill about `bytes`,
 * and there is at least one item. */
work_t shared_operand_work(xd_gemm_shape_t shape, int operand, size_t bytes);

/* As stream_work, but with the items in random order, so that no prefetcher can follow them. It is
 * not a strided batch, though `strided` is set. */
work_t shuffled_work(xd_gemm_shape_t shape, size_t bytes);

/* Runs of 16 products on average for each C, with A and B drawn from a pool of `bytes`. If `other`
 * is not 0, each of m, n and k is either the shape's or `other`. */
work_t stack_work(xd_gemm_shape_t shape, size_t bytes, int other);

/* The same with `count` products. */
work_t counted_stack_work(xd_gemm_shape_t shape, size_t bytes, int other, int count);

/* A batch of `count` products. If `strided`, each has operands of its own. Otherwise they are in
 * runs as for stack_work, with A and B drawn from a pool that fits L1. */
work_t batch_work(xd_gemm_shape_t shape, int count, bool strided);

/* What scattered_work draws its items from. */
typedef struct {
    int sizes[8], size_count; /* each of m, n and k is one of these */
    int c_blocks;
    size_t bytes; /* of the pool of A and B */
} blocks_t;

/* `count` products in f64, each on a random block of C, and so in no order. */
work_t scattered_work(const blocks_t *blocks, int count);

void free_work(work_t *work);

/* The bytes of an element of A or B. In a batch, C has the same type. */
static inline int64_t element_size(const work_t *work) {
    return type_of(work->shape.datatype)->size;
}

/* The size of all of A, B or C (operand 0, 1 or 2), for work whose C has the type of A and B. */
static inline size_t bytes_of(const work_t *work, int operand) {
    return work->elements[operand] * (size_t)element_size(work);
}

/* Elements of C and what they must become, from a sum in higher precision. */
enum { SAMPLES = 48 };
typedef struct {
    int64_t at[SAMPLES];
    long double complex value[SAMPLES];
    long double bound[SAMPLES];
} expected_t;

/* Computes random samples of the result. Call it just before the work runs once. */
expected_t expect(const work_t *work);

/* Whether C, after that one run, is within its bound at every sample. */
bool matches(const expected_t *expected, const work_t *work);

#endif
