/* The key under which a registry files a problem. It is made of whole words that are built member
 * by member, so no padding byte can make two equal problems differ. All functions are pure. */
#ifndef XD_REGISTRY_PROBLEM_KEY_H
#define XD_REGISTRY_PROBLEM_KEY_H

#include "registry/base/arith.h"

#include <stdbool.h>

enum { XD_KEY_WORDS = 6 };

typedef struct {
    uint64_t word[XD_KEY_WORDS]; /* each kind of problem has its own layout; unused words are 0 */
    uint64_t header;             /* from xd_key_header */
} xd_key_t;

/* `kind` is an xd_kind_id_t, and `chain` the number of a chain. `tag`, of up to 40 bits, tells
 * apart the handles of one problem; a slot's is 0. */
XD_INLINE uint64_t xd_key_header(int kind, int chain, uint64_t tag) {
    return (uint64_t)kind | (uint64_t)chain << 8 | tag << 24;
}

/* Two ints as one word of a key. */
XD_INLINE uint64_t xd_key_pair(int low, int high) {
    uint64_t wide = (uint32_t)high;
    __asm__("" : "+r"(wide)); /* or GCC may spill 32 bits and reload 64, which stalls the load */
    return (uint32_t)low | wide << 32;
}

XD_INLINE bool xd_key_equal(const xd_key_t *x, const xd_key_t *y) {
    uint64_t difference = x->header ^ y->header;
#pragma GCC unroll 6
    for (int i = 0; i < XD_KEY_WORDS; i++)
        difference |= x->word[i] ^ y->word[i];
    return difference == 0;
}

/* A multilinear hash, whose products run side by side. Only the high bits are well mixed. */
XD_INLINE uint64_t xd_key_hash(const xd_key_t *key) {
    static const uint64_t odd[] = {0x9e3779b97f4a7c15, 0xc8764d7edb5586af, 0x5457da22336da9d9,
                                   0xd3ac94af0f21ddb7};
    const uint64_t *w = key->word;
    /* Words 4 and 5 are rotated and added to word 3, which saves two products. A GEMM's header is
     * a constant where speed matters, so its product is free. */
    const uint64_t last =
        w[3] + (w[4] << 8 | w[4] >> 56) + (w[5] << 24 | w[5] >> 40) + key->header * odd[1];
    const uint64_t sum = w[0] * odd[0] + w[1] * odd[1] + w[2] * odd[2] + last * odd[3];
    /* Without this, shapes whose sizes go up in steps would crowd into a few buckets. */
    return (sum ^ sum >> 32) * odd[0];
}

#endif
