/* 128 bits of xxHash over a sequence of parts: the names and the checksums of the disk cache. A
 * digest is a plain value that belongs to the caller, and no function here can fail. */
#ifndef XD_REGISTRY_CACHE_DIGEST_H
#define XD_REGISTRY_CACHE_DIGEST_H

#include <stdint.h>
#include <string.h>

/* A zeroed digest is that of no parts. In a build without the cache, every digest stays zero. */
typedef struct {
    uint64_t word[2];
} xd_digest_t;

/* Adds one part. The boundaries count: "ab" and then "c" differs from "a" and then "bc". */
void xd_digest_add(xd_digest_t *digest, const void *bytes, size_t size);

/* Adds a string as one part. NULL counts as the empty string. */
static inline void xd_digest_text(xd_digest_t *digest, const char *text) {
    xd_digest_add(digest, text ? text : "", text ? strlen(text) : 0);
}

#endif
