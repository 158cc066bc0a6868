/* xd_gemm_strided, xd_gemm_index and xd_gemm_batch for any arguments. short_batch.c passes on to
 * them whatever fails its quick tests. */
#ifndef XD_LIB_API_GEMM_BATCH_H
#define XD_LIB_API_GEMM_BATCH_H

#include "registry/problem/gemm/entry.h"

xd_strided_fn xd_checked_strided;
xd_indexed_fn xd_checked_index;
xd_pointers_fn xd_checked_pointers;

#endif
