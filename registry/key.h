/* A shape as a table key. Whole words, built field by field, so no padding can split a shape. */
#ifndef XD_REGISTRY_KEY_H
#define XD_REGISTRY_KEY_H

#include "registry/shape.h"

enum { XD_KEY_WORDS = 6 };

typedef struct {
    uint64_t word[XD_KEY_WORDS];
} xd_key_t;

XD_INLINE uint64_t xd_key_pair(int low, int high) {
    return (uint32_t)low | (uint64_t)(uint32_t)high << 32;
}

XD_INLINE xd_key_t xd_key(const xd_gemm_shape_t *s, uint64_t alpha, uint64_t beta) {
    const int transposes = (unsigned char)s->transa | (unsigned char)s->transb << 8;
    return (xd_key_t){{xd_key_pair(s->m, s->n), xd_key_pair(s->k, s->lda),
                       xd_key_pair(s->ldb, s->ldc), xd_key_pair((int)s->datatype, transposes),
                       alpha, beta}};
}

/* A config is for exact scalars. */
XD_INLINE xd_key_t xd_config_key(const xd_gemm_shape_t *shape) {
    return xd_key(shape, xd_bits(shape->alpha), xd_bits(shape->beta));
}

/* A kernel serves all scalars of a class. */
XD_INLINE xd_key_t xd_slot_key(const xd_gemm_shape_t *shape) {
    return xd_key(shape, xd_scalar_class(shape->alpha), xd_scalar_class(shape->beta));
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
    static const uint64_t odd[XD_KEY_WORDS] = {0x9e3779b97f4a7c15, 0xc8764d7edb5586af,
                                               0x5457da22336da9d9, 0xd3ac94af0f21ddb7,
                                               0x7513bda5dd0fc8a1, 0xf2a74de452e6b439};
    uint64_t sum = 0;
#pragma GCC unroll 6
    for (int i = 0; i < XD_KEY_WORDS; i++)
        sum += key->word[i] * odd[i];
    /* Without this, shapes whose sizes go up in steps would crowd into a few buckets. */
    return (sum ^ sum >> 32) * odd[0];
}

#endif
