/* Executable memory in which small pieces of code lie side by side. ORC begins each object on a
 * page of its own. A few hundred kernels then overflow the TLB, and use only the sets of the caches
 * to which the beginning of a page maps.
 *
 * No two of these functions may run at once. Other threads may be running code in the pool
 * meanwhile. No memory is ever writable and executable at the same time. */
#ifndef XD_JIT_LLVM_MODULE_CODE_POOL_H
#define XD_JIT_LLVM_MODULE_CODE_POOL_H

#include <stddef.h>

enum { XD_LARGEST_POOLED = 16 << 10 }; /* bytes */

/* Copies position-independent code to the pool, and returns its address, which is aligned to a
 * cache line. Returns NULL if `size` is 0 or above XD_LARGEST_POOLED, or if the system refuses. */
const char *xd_pool_add_code(const char *code, size_t size);

/* Frees what xd_pool_add_code has returned for this size. No thread may be running it. */
void xd_pool_remove_code(const char *address, size_t size);

#endif
