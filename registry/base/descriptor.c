#include "registry/base/descriptor.h"

#include "registry/base/error.h"

/* Tells a newer release's size from garbage. */
enum { MAX_SIZE = 4096 };

xd_status_t xd_check_descriptor(const void *desc, const char *type_name, size_t first_size,
                                size_t known_size) {
    if (!desc)
        return xd_fail_null("desc");
    const size_t size = *(const size_t *)desc;
    if (size < first_size || size > MAX_SIZE)
        return xd_fail(XD_ERROR_ARGUMENT, "desc->size is %zu, but must be sizeof(%s)", size,
                       type_name);
    for (size_t i = known_size; i < size; i++)
        if (((const unsigned char *)desc)[i] != 0)
            return xd_fail(XD_ERROR_UNAVAILABLE,
                           "desc sets an option at byte %zu, which xd " XD_VERSION " does not know",
                           i);
    return XD_OK;
}
