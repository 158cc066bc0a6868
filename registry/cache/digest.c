#include "registry/cache/digest.h"

#if XD_CACHE
#define XXH_INLINE_ALL /* so that libxd needs no further library */
#include <xxhash.h>

void xd_digest_add(xd_digest_t *digest, const void *bytes, size_t size) {
    const XXH128_hash_t part = XXH3_128bits(bytes, size);
    const uint64_t both[] = {digest->word[0], digest->word[1], part.low64, part.high64};
    const XXH128_hash_t whole = XXH3_128bits(both, sizeof both);
    *digest = (xd_digest_t){{whole.low64, whole.high64}};
}
#else
void xd_digest_add(xd_digest_t *digest, const void *bytes, size_t size) {
    (void)digest, (void)bytes, (void)size;
}
#endif
