#include "lib/api/gemm/hot_table.h"

#include "lib/threads/threads.h"

#include <xd/unstable/blas.h>

_Static_assert(sizeof(xd_blas_entry_t) == XD_CACHE_LINE, "a look-up reads one cache line");

/* The estimated nanoseconds of the longest call that gets a place. A longer one would gain about 1%
 * at most, and might leave none for a tiny one, which takes twice as long without. */
enum { MOST_COST = 2048 };
_Static_assert(MOST_COST < 2 * XD_LEAST_SHARE, "no call in the table gets threads");

_Alignas(XD_CACHE_LINE) xd_blas_entry_t xd_blas_table[XD_BLAS_PLACES + 1];
static xd_gemm_config_t configs[XD_COUNT(xd_blas_table)];
static atomic_bool taken[XD_COUNT(xd_blas_table)];

/* A shape has one even and one odd place. The odd ones are kept for promoted shapes, which gain
 * most from the table and may come late. */
void xd_hot_table_add(const xd_gemm_config_t *config) {
    xd_slot_t *slot = xd_config_slot(config);
    const xd_gemm_shape_t *s = &config->shape;
    const xd_slot_rank_t rank = slot->rank;
    if (atomic_exchange(&slot->offered_rank, rank) >= rank || slot->offload ||
        slot->job.cost > MOST_COST ||
        (xd_config_chain(config)->tiers.pinned && rank != XD_RANK_PROMOTED))
        return;
    const xd_blas_sizes_t sizes = {xd_blas_pair(s->m, s->n), xd_blas_pair(s->k, s->lda),
                                   xd_blas_pair(s->ldb, s->ldc)};
    const uint32_t form = xd_blas_form(s->datatype, s->transa, s->transb);
    const uint64_t alpha = xd_bits(s->alpha), beta = xd_bits(s->beta);
    if (xd_blas_find(sizes, form, alpha, beta))
        return;
    const size_t first = xd_blas_place(sizes, form);
    for (size_t place = first; place < first + 2; place++) {
        if ((place % 2 && rank != XD_RANK_PROMOTED) || atomic_exchange(&taken[place], true))
            continue;
        xd_blas_entry_t *entry = &xd_blas_table[place];
        configs[place] = *config;
        entry->sizes = sizes;
        entry->alpha = alpha;
        entry->beta = beta;
        entry->slot = slot;
        entry->config = &configs[place];
        __atomic_store_n(&entry->form, form, __ATOMIC_RELEASE);
        return;
    }
}
