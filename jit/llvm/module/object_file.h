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

/* A copy of the object's code and of the constants after it, which runs at any address that is
 * aligned to a cache line. The caller frees its `data`. The size is 0 if the object needs a linker,
 * or if memory is short. */
xd_bytes_t xd_movable_image(xd_bytes_t object);

#endif
