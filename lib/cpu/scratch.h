/* Buffers for each thread, kept between calls and freed with the thread. */
#ifndef XD_LIB_CPU_SCRATCH_H
#define XD_LIB_CPU_SCRATCH_H

#include <stddef.h>

typedef enum {
    XD_SCRATCH_PANELS,
    XD_SCRATCH_TILES,
    XD_SCRATCH_OPERANDS,
    XD_SCRATCH_USES
} xd_scratch_use_t;

/* Aligned to a page, and valid until this thread asks for the same use again. NULL if memory is
 * exhausted. */
void *xd_scratch(xd_scratch_use_t use, size_t bytes);

#endif
