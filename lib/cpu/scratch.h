/* One buffer for each thread, kept between calls and freed with the thread. */
#ifndef XD_LIB_CPU_SCRATCH_H
#define XD_LIB_CPU_SCRATCH_H

#include <stddef.h>

/* Aligned to a page, and valid until this thread asks again. NULL if memory is exhausted. */
void *xd_scratch(size_t bytes);

#endif
