/* A member that is left out here would let two kernels share their code, in memory and in the disk
 * cache. So the test `plans` changes each byte of a plan in turn. */
#include "jit/llvm/plan/plan.h"

xd_plan_key_t xd_plan_key(const xd_plan_t *plan) {
    const xd_product_t *p = &plan->product;
    const xd_lowering_t *l = &p->lowering;
    xd_plan_key_t key = {
        .sizes = {p->m, p->n, p->k, p->a.row, p->a.col, p->b.row, p->b.col, p->c.row, p->c.col},
        .arithmetic = {p->type, p->dot, p->alpha, p->beta, p->order.kc, p->order.lanes, p->swapped,
                       p->any_ld, xd_epilogue_code(p->epilogue)},
        .lowering = {l->type, l->size, l->parts, l->group, l->steps, l->conjugate_a,
                     l->conjugate_b}};
    memcpy(key.choices, (const char *)plan + sizeof *p, sizeof key.choices);
    return key;
}
