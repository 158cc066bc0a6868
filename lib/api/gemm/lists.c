#include "lib/api/gemm/lists.h"

#include "jit/gpu/stack/lists.h"
#include "registry/base/memory.h"

#include <xd/device.h>

xd_status_t xd_lists_locate(xd_lists_t *lists, const xd_gemm_config_t *config) {
    xd_reason_t reason;
    return xd_find_device_lists(config, lists->at, XD_OPERANDS, lists->on_device, &reason)
               ? XD_OK
               : xd_fail_with(&reason);
}

xd_status_t xd_lists_fetch(xd_lists_t *lists, size_t bytes) {
    for (int i = 0; i < XD_OPERANDS; i++) {
        if (!lists->on_device[i])
            continue;
        if (!(lists->copies[i] = xd_malloc(bytes)))
            return xd_fail(XD_ERROR_MEMORY, "out of memory for a copy of %s", lists->names[i]);
        const xd_status_t status = xd_device_read(lists->copies[i], lists->at[i], bytes);
        if (status != XD_OK)
            return xd_prefix_error(status, "%s has to be read from the device", lists->names[i]);
        lists->at[i] = lists->copies[i];
    }
    return XD_OK;
}

void xd_lists_free(xd_lists_t *lists) {
    for (int i = 0; i < XD_OPERANDS; i++)
        xd_free(lists->copies[i]);
}
