#include "lib/api/gemm/hot_table.h"

#include "lib/threads/threads.h"

#include <xd/unstable/blas.h>

enum { BITS = 11 };

typedef struct {
    _Alignas(XD_CACHE_LINE) uint64_t key[6]; /* the arguments of xd_blas_find */
    _Atomic(xd_slot_t *) slot;               /* NULL until the rest has been written */
    atomic_bool taken;
    _Alignas(XD_CACHE_LINE) xd_gemm_config_t config;
} entry_t;

static entry_t table[(1 << BITS) + 1];

/* The first of a shape's two places; the other is the next. */
XD_INLINE size_t place_of(uint64_t mn, uint64_t k_lda, uint64_t ldb_ldc, uint64_t form) {
    return ((mn + (form << 8)) * 0x9e3779b97f4a7c15 +
            (k_lda + (ldb_ldc << 12)) * 0xc8764d7edb5586af) >>
           (64 - BITS);
}

XD_INLINE bool matches(const entry_t *entry, uint64_t mn, uint64_t k_lda, uint64_t ldb_ldc,
                       uint64_t form, uint64_t alpha, uint64_t beta) {
    const uint64_t *key = entry->key;
    return atomic_load_explicit(&entry->slot, memory_order_acquire) && key[0] == mn &&
           key[1] == k_lda && key[2] == ldb_ldc && key[3] == form && key[4] == alpha &&
           key[5] == beta;
}

__attribute__((noinline)) static xd_blas_kernel_t kernel_of(const entry_t *entry) {
    const xd_slot_t *slot = atomic_load_explicit(&entry->slot, memory_order_relaxed);
    xd_set_last_tier(xd_slot_cpu_kernel(slot)->tier->name);
    return (xd_blas_kernel_t){
        (xd_call_fn *)atomic_load_explicit(&slot->entry, memory_order_acquire), &entry->config};
}

xd_blas_kernel_t xd_blas_find(uint64_t mn, uint64_t k_lda, uint64_t ldb_ldc, uint64_t form,
                              uint64_t alpha, uint64_t beta) {
    const entry_t *entry = &table[place_of(mn, k_lda, ldb_ldc, form)];
    if (__builtin_expect(matches(entry, mn, k_lda, ldb_ldc, form, alpha, beta), 1))
        return kernel_of(entry);
    if (matches(entry + 1, mn, k_lda, ldb_ldc, form, alpha, beta))
        return kernel_of(entry + 1);
    return (xd_blas_kernel_t){NULL, NULL};
}

/* A shape has one even and one odd place. The odd ones are kept for promoted shapes, which gain
 * most from the table and may come late. */
void xd_hot_table_add(const xd_gemm_config_t *config) {
    xd_slot_t *slot = xd_config_slot(config);
    const xd_gemm_shape_t *s = &config->shape;
    const xd_slot_rank_t rank = slot->rank;
    if (atomic_exchange(&slot->offered_rank, rank) >= rank || slot->offload ||
        xd_may_share(slot->job.cost) ||
        (xd_config_chain(config)->tiers.pinned && rank != XD_RANK_PROMOTED))
        return;
    const uint64_t key[] = {xd_blas_pair(s->m, s->n),
                            xd_blas_pair(s->k, s->lda),
                            xd_blas_pair(s->ldb, s->ldc),
                            xd_blas_form(s->datatype, s->transa, s->transb),
                            xd_bits(s->alpha),
                            xd_bits(s->beta)};
    if (xd_blas_find(key[0], key[1], key[2], key[3], key[4], key[5]).call)
        return;
    const size_t first = place_of(key[0], key[1], key[2], key[3]);
    for (size_t place = first; place < first + 2; place++) {
        entry_t *entry = &table[place];
        if ((place % 2 && rank != XD_RANK_PROMOTED) || atomic_exchange(&entry->taken, true))
            continue;
        memcpy(entry->key, key, sizeof key);
        entry->config = *config;
        entry->slot = slot;
        return;
    }
}
