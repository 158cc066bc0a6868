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

/* This thread's buffer for `use`, aligned to a page, until xd_scratch_return. NULL if memory is
 * exhausted, or if the buffer is taken: a signal handler may have interrupted a call that uses it.
 * So every caller needs a way to do without. */
void *xd_scratch_take(xd_scratch_use_t use, size_t bytes);

/* Does nothing unless `buffer` came from xd_scratch_take, so it may be NULL or lie on the stack. */
void xd_scratch_return(xd_scratch_use_t use, const void *buffer);

#endif
