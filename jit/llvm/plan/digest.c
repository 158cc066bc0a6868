/* A member that is left out here would let two kernels share a file of the disk cache. So
 * tests/jit/llvm/plans.c changes each byte of a plan in turn. */
#include "jit/llvm/plan/plan.h"

static void digest_product(xd_digest_t *digest, const xd_product_t *p) {
    const xd_lowering_t *l = &p->lowering;
    const int64_t sizes[] = {p->m,     p->n,     p->k,     p->a.row, p->a.col,
                             p->b.row, p->b.col, p->c.row, p->c.col},
                  arithmetic[] = {p->type,     p->dot,
                                  p->alpha,    p->beta,
                                  p->order.kc, p->order.lanes,
                                  p->swapped,  xd_epilogue_code(p->epilogue)},
                  lowering[] = {l->type,  l->size,        l->parts,      l->group,
                                l->steps, l->conjugate_a, l->conjugate_b};
    xd_digest_add(digest, sizes, sizeof sizes);
    xd_digest_add(digest, arithmetic, sizeof arithmetic);
    xd_digest_add(digest, lowering, sizeof lowering);
}

static void digest_dot(xd_digest_t *digest, const xd_dot_t *d) {
    const int64_t numbers[] = {d->id,        d->type,        d->group,  d->exact,
                               d->extension, d->accumulates, d->offset, d->overloaded};
    xd_digest_add(digest, numbers, sizeof numbers);
    xd_digest_text(digest, d->name);
    for (size_t i = 0; i < XD_COUNT(d->intrinsics); i++)
        xd_digest_text(digest, d->intrinsics[i]);
}

void xd_digest_plan(xd_digest_t *digest, const xd_plan_t *p) {
    const int64_t numbers[] = {p->role,   p->fused,   p->columns_outermost,
                               p->pack_a, p->b_words, p->disjoint_c,
                               p->lanes,  p->unroll,  p->fetches_to_l2};
    xd_digest_add(digest, numbers, sizeof numbers);
    xd_digest_add(digest, p->strips, sizeof p->strips); /* ints, with no padding */
    digest_product(digest, &p->product);
    digest_dot(digest, &p->dot);
}
