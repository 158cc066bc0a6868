/* Scratch buffers, one for each thread and use. They are kept between calls and freed when the
 * thread ends. A buffer must be returned by the thread that took it. */
#ifndef XD_LIB_CPU_SCRATCH_H
#define XD_LIB_CPU_SCRATCH_H

#include <stddef.h>

typedef enum {
    XD_SCRATCH_PANELS,
    XD_SCRATCH_TILES,
    XD_SCRATCH_OPERANDS,
    XD_SCRATCH_USES
} xd_scratch_use_t;

/* Lends this thread's buffer for `use` until xd_scratch_return. It has at least `bytes`, is aligned
 * to a page, and is not cleared. Returns NULL, and sets no error, if memory is exhausted or the
 * buffer is already taken, as when a signal handler has interrupted a call that uses it. So every
 * caller needs a way to do without. */
void *xd_scratch_take(xd_scratch_use_t use, size_t bytes);

/* Ends the loan. It does nothing unless `buffer` came from xd_scratch_take, so `buffer` may be NULL
 * or lie on the stack. */
void xd_scratch_return(xd_scratch_use_t use, const void *buffer);

#endif
