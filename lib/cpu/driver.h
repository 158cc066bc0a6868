/* The driver runs a product that is large, lowered or worth several threads. It cuts the product
 * into blocks, packs the operands and shares C among threads. lib/cpu/blocking.h explains "block"
 * and "panel", and lib/cpu/convert.h explains "word" and "lowered".
 *
 * Any thread may call these functions after xd_cpu_select. They keep no pointer, and cannot fail:
 * without memory for its buffers, the driver takes a slower path to the same result. */
#ifndef XD_LIB_CPU_DRIVER_H
#define XD_LIB_CPU_DRIVER_H

#include "lib/cpu/blocking.h"
#include "registry/problem/gemm/entry.h"

#include <xd/unstable/family.h>

/* Generated kernels for full-sized blocks: `first` for the first block of k, and `later` for the
 * others. Any member may be NULL. The generic kernel then runs instead, as it does at the edges. */
typedef struct {
    xd_call_fn *first, *later;
    /* A kernel for all of a small or long product, epilogue included, which runs if the product
     * gets only one thread. It takes A and B in the caller's order, even if the product is swapped.
     */
    xd_call_fn *whole;
} xd_block_kernels_t;

typedef struct {
    const xd_gemm_config_t *config;
    const xd_product_t *product;
    const xd_family_t *family; /* NULL means xd_family_of(product) */
    xd_block_kernels_t block_kernels;
    xd_operands_t operands;        /* the caller's A and B are exchanged if product->swapped */
    bool prepacked_a, prepacked_b; /* the operand is the output of xd_prepack */
    bool serial;                   /* use the calling thread only */
} xd_drive_t;

/* Runs the product and its epilogue, and returns when all of C is written. */
void xd_drive(const xd_drive_t *job);

/* The bytes that xd_prepack needs for the product's A or B. It is 0 if the product is small or
 * long, or if the driver reads that operand in place. */
size_t xd_prepacked_size(const xd_product_t *product, xd_operand_t operand);

/* Packs all of A or B, for a job that sets prepacked_a or prepacked_b. `to` has room for
 * xd_prepacked_size bytes, which must not be 0. */
void xd_prepack(const xd_product_t *product, xd_operand_t operand, const void *from, void *to);

#endif
