/* The C library's functions that use the heap, with signals blocked meanwhile. A signal handler may
 * call xd while it has interrupted xd, and would deadlock in a malloc that it had interrupted. Code
 * that may run on the program's threads uses these, unless it blocks signals anyway. Each costs two
 * system calls. Their memory is interchangeable with that of malloc and free. */
#ifndef XD_REGISTRY_BASE_MEMORY_H
#define XD_REGISTRY_BASE_MEMORY_H

#include <stdlib.h>

void *xd_malloc(size_t bytes);
void *xd_calloc(size_t count, size_t size);

/* Aligned to XD_CACHE_LINE. */
void *xd_malloc_aligned(size_t bytes);

/* NULL costs nothing. */
void xd_free(void *memory);

/* glibc's qsort allocates. */
void xd_qsort(void *elements, size_t count, size_t size,
              int (*compare)(const void *, const void *));

#endif
