/* The disk cache of generated kernels. xd fills and reads it by itself; these calls are for looking
 * after it, from any thread and while other processes use it. */
#ifndef XD_CACHE_H
#define XD_CACHE_H

#include <xd/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct xd_cache_info_t {
    int readable, writable;
    int64_t files, bytes, cap; /* `bytes` and `cap` count whole blocks of 4096 bytes */
    /* The kernels that this process has taken from the cache, compiled, and added to it. */
    int64_t loaded, compiled, stored;
    char folder[4096]; /* empty if there is no place for it */
    char reason[256];  /* why it is not readable, or not writable; else empty */
} xd_cache_info_t;

/* Describes the cache, and creates its folder if that is missing. Fails only if `info` is NULL. */
XD_API xd_status_t xd_cache_info(xd_cache_info_t *info);

/* Removes the kernels of every version of xd from the folder, and no other file. Kernels that a
 * process has already loaded stay usable. XD_ERROR_UNAVAILABLE if the cache is not writable. */
XD_API xd_status_t xd_cache_clear(void);

#ifdef __cplusplus
}
#endif
#endif
