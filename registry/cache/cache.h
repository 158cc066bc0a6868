/* The disk cache of compiled kernels, shared by all of a user's processes. */
#ifndef XD_REGISTRY_CACHE_CACHE_H
#define XD_REGISTRY_CACHE_CACHE_H

#include "registry/base/error.h"
#include "registry/cache/digest.h"

typedef struct {
    char *data; /* from malloc */
    size_t size;
} xd_bytes_t;

typedef bool xd_compile_fn(const void *context, xd_bytes_t *code, xd_reason_t *reason);

/* Gives the code that is filed under a key, or else what `compile` makes, which it files. The key
 * covers all that the code depends on; `kind` is a short word that ends the file's name. Only
 * `compile` can make this fail. Of processes that miss one key at once, one compiles.
 *
 * For xd's own threads. `compile` runs on the calling one, and the files are used on another, as
 * registry/host/descriptors.h describes. */
bool xd_cache_fetch(const char *kind, xd_digest_t key, xd_compile_fn *compile, const void *context,
                    xd_bytes_t *code, xd_reason_t *reason);

/* The fetches of this process. */
typedef struct {
    int64_t loaded, compiled, stored;
} xd_cache_counts_t;

xd_cache_counts_t xd_cache_counts(void);

#endif
