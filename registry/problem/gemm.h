/* GEMM as a kind of problem. Any thread may call
 * these functions, and they cannot fail. */
#ifndef XD_REGISTRY_PROBLEM_GEMM_H
#define XD_REGISTRY_PROBLEM_GEMM_H

#include "registry/problem/options.h"
#include "registry/problem/problem.h"

/* What xd_problem_key gives for a GEMM, inlined for the look-ups of every call. Unless `exact`, the
 * key has only the class of each scalar. The shape need not be valid. */
XD_INLINE xd_key_t xd_gemm_key(const xd_gemm_shape_t *s, int chain, bool exact) {
    const int transposes = (unsigned char)s->transa | (unsigned char)s->transb << 8;
    return (xd_key_t){{xd_key_pair(s->m, s->n), xd_key_pair(s->k, s->lda),
                       xd_key_pair(s->ldb, s->ldc), xd_key_pair((int)s->datatype, transposes),
                       exact ? xd_bits(s->alpha) : xd_scalar_class(s->alpha),
                       exact ? xd_bits(s->beta) : xd_scalar_class(s->beta)},
                      xd_key_header(XD_KIND_GEMM, chain, 0)};
}

/* For a valid shape. */
xd_product_t xd_gemm_product(const xd_gemm_shape_t *shape, const xd_kernel_options_t *options);

/* Sets `general` to the problem with `any_ld`, and with 0 for those leading dimensions in its
 * shape. Returns false if no generated kernel could serve it. */
bool xd_with_any_ld(const xd_gemm_problem_t *problem, xd_gemm_problem_t *general);

static inline xd_problem_t xd_gemm_problem(const xd_gemm_shape_t *shape,
                                           const xd_kernel_options_t *options) {
    return (xd_problem_t){&xd_gemm_kind, .gemm = {*shape, xd_gemm_product(shape, options)}};
}

#endif
