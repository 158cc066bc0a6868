/* Public descriptors begin with their size, so that later releases can append options. */
#ifndef XD_REGISTRY_BASE_DESCRIPTOR_H
#define XD_REGISTRY_BASE_DESCRIPTOR_H

#include <stddef.h>
#include <xd/base.h>

/* Checks that `desc`, whose type is called `type_name`, is not NULL, is at least `first_size` bytes
 * long, and has only zeros from byte `known_size` on. Otherwise it sets the last error. */
xd_status_t xd_check_descriptor(const void *desc, const char *type_name, size_t first_size,
                                size_t known_size);

#endif
