/* Opens drivers and their libraries at run time; none is ever closed. Call these functions on a
 * thread of xd's own, under the build lock. On failure they fill in `reason`. */
#ifndef XD_JIT_GPU_DEVICE_LIBRARY_H
#define XD_JIT_GPU_DEVICE_LIBRARY_H

#include "registry/base/error.h"

typedef struct {
    const char *name;
    void *to; /* the address of the function pointer to fill in */
} xd_symbol_t;

/* dlopen for a driver or its loader. If it returns NULL, `reason` begins with `absent`. On a
 * machine that lacks the library, the search takes no descriptor from the host's table. */
void *xd_open_driver(const char *file, const char *absent, xd_reason_t *reason);

/* Resolves every symbol, or declines. It also calls xd_note_driver_loaded, so that forks and exits
 * allow for the driver. */
bool xd_find_symbols(void *library, const xd_symbol_t symbols[], size_t count, xd_reason_t *reason);

#endif
