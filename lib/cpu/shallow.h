/* Small complex products with a short k and real scalars. Their operands are lowered on the stack,
 * and multiplied by the real generic kernel. The driver would take longer to start than they take
 * to run, and the complex kernel's tiles longer to merge their sums than to form them.
 *
 * Any thread may call these functions, and they cannot fail. */
#ifndef XD_LIB_CPU_SHALLOW_H
#define XD_LIB_CPU_SHALLOW_H

#include "lib/cpu/kernel.h"

enum { XD_SHALLOW_STEPS = 24 };

/* Whether xd_multiply_shallow can run a product, and is the fastest generic way. */
bool xd_is_shallow_complex(const xd_product_t *product);

/* Runs a product with real scalars and a k of at most XD_SHALLOW_STEPS on this thread, to the bits
 * of the driver. `type` is c64 or c32. It takes at most XD_STACK_PANEL bytes of the stack. */
void xd_multiply_shallow(xd_data_t type, const xd_complex_gemm_t *gemm);

#endif
