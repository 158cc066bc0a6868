/* The arrays of pointers, indices or items of a call whose operands lie on a device. Those arrays
 * may lie there too. Any thread may call these functions. One that returns an xd_status_t other
 * than XD_OK has set the last error. */
#ifndef XD_LIB_API_GEMM_LISTS_H
#define XD_LIB_API_GEMM_LISTS_H

#include "registry/problem/gemm/shape.h"

typedef struct {
    const char *const *names;    /* for messages */
    const void *at[XD_OPERANDS]; /* NULL for a list that the call does not need */
    bool on_device[XD_OPERANDS];
    void *copies[XD_OPERANDS];
} xd_lists_t;

/* Sets `on_device`, for the device of a config. */
xd_status_t xd_lists_locate(xd_lists_t *lists, const xd_gemm_config_t *config);

/* Replaces each list on the device by a copy of its first `bytes` on the host. That waits for the
 * work in this thread's stream. Call xd_lists_free whether or not it fails. */
xd_status_t xd_lists_fetch(xd_lists_t *lists, size_t bytes);
void xd_lists_free(xd_lists_t *lists);

#endif
