/* How generated functions make up a kernel. A small or long product becomes one function for single
 * calls, and gets loops over batches as they are needed. A large one keeps the driver, which packs
 * and threads, and gets functions for its blocks. A whole product that is worth several threads
 * goes through the driver too, which calls the generated function whenever it has only one thread.
 *
 * These functions allocate nothing and cannot fail. */
#ifndef XD_LIB_TIERS_CPU_GENERATED_H
#define XD_LIB_TIERS_CPU_GENERATED_H

#include "jit/config.h"
#include "jit/llvm/module/choice.h"

/* Whether the product's first candidate is one function for all of it. */
bool xd_is_generated_whole(const xd_product_t *product);

/* Plans the candidates for a product, which all give the same bits. */
void xd_plan_choice(const xd_product_t *product, xd_choice_t *choice);

/* Points a kernel's entry points at the functions of one candidate. Calls may be running on it, if
 * it has those of another candidate for the same product: any mixture of the two is right. */
void xd_set_generated_entries(xd_kernel_t *kernel, const xd_product_t *product,
                              const xd_plans_t *plans, const xd_loaded_t *loaded);

/* The `lazy_entries` of a kernel with these plans: those that loops over batches would fill. */
unsigned xd_batch_entries(const xd_plans_t *plans);

/* Whether `place` is XD_ENTRY_BATCH or XD_ENTRY_PREFETCHING, which the same code serves. */
bool xd_is_general_loop(int place);

/* xd_kernel_id of the loop at `place`. */
uint64_t xd_loop_id(const xd_product_t *product, int place);

/* Plans the loop at `place`, which is among xd_batch_entries, as a choice of one. */
void xd_plan_batch_choice(const xd_product_t *product, const xd_plans_t *plans, int place,
                          xd_choice_t *choice);

/* Fills the entry points that this loop serves. Calls may be running. */
void xd_set_batch_entries(xd_kernel_t *kernel, const xd_plans_t *plans, int place,
                          const xd_loaded_t *loop);

#endif
