/* Functions of a library that is opened at run time. */
#ifndef XD_JIT_GPU_DEVICE_LIBRARY_H
#define XD_JIT_GPU_DEVICE_LIBRARY_H

#include "registry/base/error.h"

typedef struct {
    const char *name;
    void *to; /* a function pointer */
} xd_symbol_t;

/* dlopen for a driver or its loader, for a thread of xd's own. If it returns NULL, `reason` begins
 * with `absent`. A machine that lacks the library finds that out without using a descriptor of the
 * host's table. */
void *xd_open_driver(const char *file, const char *absent, xd_reason_t *reason);

/* Also notes that a driver is loaded, so that forks and exits take care of it. */
bool xd_find_symbols(void *library, const xd_symbol_t symbols[], size_t count, xd_reason_t *reason);

#endif
