/* Reads an ELF object that the LLVM module has emitted. It checks nothing, since the disk cache has
 * verified whatever comes from there. */
#ifndef XD_JIT_LLVM_MODULE_OBJECT_FILE_H
#define XD_JIT_LLVM_MODULE_OBJECT_FILE_H

#include "registry/cache/cache.h"

/* Where a function lies in the object's code. */
typedef struct {
    size_t offset, size;
} xd_function_extent_t;

/* The function for plan number `index`, which the object must have. */
xd_function_extent_t xd_find_function(xd_bytes_t object, int index);

/* The object's code, within `object`, if it runs without linking at any address that is aligned to
 * a cache line. Otherwise, as when it has constants beside it, the size is 0. */
xd_bytes_t xd_self_contained_code(xd_bytes_t object);

#endif
