/* 128 bits of xxHash over a sequence of parts: the names and the checksums of the disk cache. */
#ifndef XD_REGISTRY_CACHE_DIGEST_H
#define XD_REGISTRY_CACHE_DIGEST_H

#include <stdint.h>
#include <string.h>

/* Zeroed, it is that of no parts. It stays so in a build without the cache. */
typedef struct {
    uint64_t word[2];
} xd_digest_t;

/* Where one part ends and the next begins is part of the digest. */
void xd_digest_add(xd_digest_t *digest, const void *bytes, size_t size);

/* NULL counts as empty. */
static inline void xd_digest_text(xd_digest_t *digest, const char *text) {
    xd_digest_add(digest, text ? text : "", text ? strlen(text) : 0);
}

#endif
