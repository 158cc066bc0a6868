/* The families of xd's own types that are not plain. */
#ifndef XD_LIB_CPU_FAMILIES_H
#define XD_LIB_CPU_FAMILIES_H

#include "registry/problem/gemm/product.h"

#include <xd/unstable/family.h>

/* NULL for a plain product. None has a `multiply`, since xd_word_kernel has theirs. */
const xd_family_t *xd_family_of(const xd_product_t *product);

#endif
