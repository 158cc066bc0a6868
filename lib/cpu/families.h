/* The built-in families, which pack f16, bf16, i8 and complex operands into words.
 * <xd/unstable/family.h> defines a family. These are static constants that any thread may use. */
#ifndef XD_LIB_CPU_FAMILIES_H
#define XD_LIB_CPU_FAMILIES_H

#include "registry/problem/gemm/product.h"

#include <xd/unstable/family.h>

/* The family that packs the product's operands, or NULL if the product is not lowered. Its
 * `multiply` is NULL, since xd_word_kernel supplies that. */
const xd_family_t *xd_family_of(const xd_product_t *product);

#endif
