/* A shape as a table key. Whole words, built field by field, so no padding can split a shape. */
#ifndef XD_REGISTRY_PROBLEM_KEY_H
#define XD_REGISTRY_PROBLEM_KEY_H

#include "registry/problem/gemm/shape.h"

enum { XD_KEY_WORDS = 6 };

typedef struct {
    uint64_t word[XD_KEY_WORDS];
} xd_key_t;

XD_INLINE uint64_t xd_key_pair(int low, int high) {
    uint64_t wide = (uint32_t)high;
    __asm__("" : "+r"(wide)); /* or GCC may spill 32 bits and reload 64, which stalls the load */
    return (uint32_t)low | wide << 32;
}

/* A config, and a kernel of an exact chain, is for exact scalars. Other kernels serve all scalars
 * of a class. `chain` is the chain's number. */
XD_INLINE xd_key_t xd_key(const xd_gemm_shape_t *s, int chain, bool exact) {
    const uint32_t transposes =
        (uint32_t)((unsigned char)s->transa | (unsigned char)s->transb << 8);
    return (xd_key_t){{xd_key_pair(s->m, s->n), xd_key_pair(s->k, s->lda),
                       xd_key_pair(s->ldb, s->ldc),
                       xd_key_pair((int)s->datatype, (int)(transposes | (uint32_t)chain << 16)),
                       exact ? xd_bits(s->alpha) : xd_scalar_class(s->alpha),
                       exact ? xd_bits(s->beta) : xd_scalar_class(s->beta)}};
}

/* For a table of valid shapes only: their datatype leaves room for a tag of 40 bits. */
XD_INLINE xd_key_t xd_tagged_key(const xd_gemm_shape_t *shape, uint64_t tag) {
    xd_key_t key = xd_key(shape, (int)(tag >> 24), true);
    key.word[3] |= (tag & 0xffffff) << 8;
    return key;
}

XD_INLINE bool xd_key_equal(const xd_key_t *x, const xd_key_t *y) {
    uint64_t difference = 0;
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
    /* The scalars are turned to where the rest of the last word leaves room. */
    const uint64_t last = w[3] + (w[4] << 8 | w[4] >> 56) + (w[5] << 24 | w[5] >> 40);
    const uint64_t sum = w[0] * odd[0] + w[1] * odd[1] + w[2] * odd[2] + last * odd[3];
    /* Without this, shapes whose sizes go up in steps would crowd into a few buckets. */
    return (sum ^ sum >> 32) * odd[0];
}

#endif
