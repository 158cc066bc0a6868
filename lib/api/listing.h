/* The code of a kernel, as text. */
#ifndef XD_LIB_API_LISTING_H
#define XD_LIB_API_LISTING_H

#include "registry/tier.h"

/* Has the worker list the kernel that `tier` would build for the first of `count` requests that it
 * accepts, whatever its speed gates say. The caller frees the text. NULL, with the last error set,
 * if there is none. Call it without the lock of worker.h. */
char *xd_list_kernel(const xd_tier_t *tier, const xd_request_t requests[], int count,
                     xd_listing_t listing);

#endif
