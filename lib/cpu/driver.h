/* Runs a product that is large, lowered or worth several threads as the blocks of its blocking: it
 * packs, threads and loops. */
#ifndef XD_LIB_CPU_DRIVER_H
#define XD_LIB_CPU_DRIVER_H

#include "lib/cpu/blocking.h"
#include "registry/problem/gemm/entry.h"

#include <xd/unstable/family.h>

/* Generated kernels for whole blocks: of the first kc steps along k, and of later ones. Where one
 * is NULL, and at the edges, the generic kernel runs. */
typedef struct {
    xd_call_fn *first, *later;
    /* Instead of those, for a small product: all of it with its epilogue, for when it gets only one
     * thread. It takes the operands as the caller gave them. */
    xd_call_fn *whole;
} xd_block_kernels_t;

typedef struct {
    const xd_gemm_config_t *config;
    const xd_product_t *product;
    const xd_family_t *family; /* NULL for the product's own */
    xd_block_kernels_t block_kernels;
    xd_operands_t operands; /* the product's, which are swapped if it is */
    bool prepacked_a, prepacked_b;
    bool serial;
} xd_drive_t;

void xd_drive(const xd_drive_t *job);

/* The bytes of the product's A or B in packed form; 0 if the driver reads it where it lies. */
size_t xd_prepacked_size(const xd_product_t *product, xd_operand_t operand);

/* Packs all of an operand, for a job that marks it as prepacked. */
void xd_prepack(const xd_product_t *product, xd_operand_t operand, const void *from, void *to);

#endif
