/* Dispatch for entry points that have spelt their shape already. */
#ifndef XD_LIB_API_DISPATCH_H
#define XD_LIB_API_DISPATCH_H

#include "lib/api/runtime.h"

/* Checks the shape and fills in a copy, which stays untouched on error. */
xd_status_t xd_dispatch_copy(xd_gemm_config_t *config, const xd_gemm_shape_t *shape,
                             xd_registry_t *registry);

#endif
