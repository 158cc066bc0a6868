/* The disk cache of compiled kernels, shared by all of a user's processes. */
#ifndef XD_REGISTRY_CACHE_CACHE_H
#define XD_REGISTRY_CACHE_CACHE_H

#include "registry/base/error.h"
#include "registry/cache/digest.h"

typedef struct {
    char *data; /* from malloc */
    size_t size;
} xd_bytes_t;

/* Compiles a kernel into `code`, or returns false and fills in `reason`. */
typedef bool xd_compile_fn(const void *context, xd_bytes_t *code, xd_reason_t *reason);

/* Fills in `code` with what the cache holds under `key`, or else calls `compile` and stores the
 * result. The caller frees code->data. The key must cover all that the code depends on; `kind` is a
 * short word that ends the file's name. If several processes miss one key at once, one compiles and
 * the others wait for it, for a limited time. Returns false, with `reason`, only if `compile`
 * fails.
 *
 * Call it only on xd's own threads. `compile` runs on the calling thread, and the files are used on
 * another, as registry/host/descriptors.h describes. */
bool xd_cache_fetch(const char *kind, xd_digest_t key, xd_compile_fn *compile, const void *context,
                    xd_bytes_t *code, xd_reason_t *reason);

/* May change `code`, or free it and put other bytes from malloc in its place. Returns whether the
 * result is to be stored. */
typedef bool xd_revise_fn(void *context, xd_bytes_t *code);

/* Calls `revise` once, with what the cache holds under `key`; that is no bytes if it holds nothing
 * or is off. Of the processes that revise one key, one runs at a time. It counts nothing in
 * xd_cache_counts. Otherwise it is like xd_cache_fetch. */
void xd_cache_revise(const char *kind, xd_digest_t key, xd_revise_fn *revise, void *context,
                     xd_bytes_t *code);

/* How many kernels xd_cache_fetch has loaded, compiled and stored in this process. */
typedef struct {
    int64_t loaded, compiled, stored;
} xd_cache_counts_t;

/* Any thread may call it. */
xd_cache_counts_t xd_cache_counts(void);

#endif
