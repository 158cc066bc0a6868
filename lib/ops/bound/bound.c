#include "lib/ops/bound/bound.h"

#include "lib/ops/bound/table.h"
#include "lib/ops/bound/tier.h"
#include "registry/base/memory.h"
#include "registry/registry.h"
#include "registry/trace/trace.h"

enum {
    /* A dense matrix with more elements is too much arithmetic to gain from streaming stores. */
    MOST_STREAMED_ELEMENTS = 1 << 14,
    /* Slots are never freed, so a registry gives only this many to bound operands. */
    MOST_SLOTS = 1024,
    /* An operand with less heat than XD_PROVEN_HEAT, or that cannot be compiled, gets only one of
     * the first so many. Short-lived ones then do not crowd out those that a kernel pays for. */
    UNPROVEN_SLOTS = MOST_SLOTS / 4,
};

/* The tags of the handles that bound operands keep in a registry. */
enum { KEPT_TABLE = 1, SLOT_COUNT };

/* Whether a dense operand should have a table too, for work that streams. */
static bool may_stream_dense(const xd_gemm_config_t *config, xd_operand_t operand) {
    const xd_layout_t layout = xd_bound_layout(&config->shape, operand);
    const xd_chain_t *chain = xd_config_chain(config);
    return (int64_t)layout.x.rows * layout.y.rows <= MOST_STREAMED_ELEMENTS &&
           xd_suits_table(&layout) && xd_is_zero(config->shape.beta) && !chain->tiers.required &&
           !chain->context;
}

static xd_bound_t *create(const xd_gemm_config_t *config, xd_operand_t operand, xd_sparse_t *table,
                          xd_chain_t *chain) {
    xd_bound_t *bound = table ? xd_calloc(1, sizeof *bound) : NULL;
    if (!bound) {
        xd_free(table);
        return NULL;
    }
    bound->config = *config;
    bound->problem = (xd_problem_t){
        &xd_bound_kind, .bound = {config->shape, operand, table->entries, xd_table_hash(table),
                                  xd_may_compile(table) ? table : NULL}};
    xd_shape_tighten(&bound->problem.bound.shape, operand);
    bound->layout = xd_bound_layout(&config->shape, operand);
    bound->cost = xd_bound_kind.cost(&bound->problem).nanoseconds;
    bound->table = table;
    bound->chain = chain;
    bound->is_light = xd_bound_is_light(bound);
    return bound;
}

xd_status_t xd_bind(const xd_gemm_config_t *config, xd_operand_t operand, const void *from,
                    xd_bound_t **bound) {
    const xd_gemm_shape_t *s = &config->shape;
    const xd_dense_t matrix = {from, s->datatype, operand == XD_OPERAND_A ? s->m : s->n, s->k,
                               xd_bound_strides(s, operand)};
    xd_chain_t *chain = NULL;
    *bound = NULL;
    if (xd_is_sparse(&matrix, xd_count_nonzeros(&matrix))) {
        if (!(chain = xd_sparse_chain()))
            return xd_refuse_pin("only generic and llvm run a sparse operand");
    } else if (!may_stream_dense(config, operand)) {
        return XD_OK;
    }
    *bound = create(config, operand, xd_make_table(&matrix, xd_order(s), !chain), chain);
    if (!*bound)
        return xd_fail(XD_ERROR_MEMORY, "out of memory for the table of the bound %s",
                       xd_operand_name(operand));
    const xd_status_t status = chain ? xd_note_bound(*bound, "bind", 0) : XD_OK;
    if (status != XD_OK) {
        xd_unbind(*bound);
        *bound = NULL;
    }
    return status;
}

void xd_unbind(xd_bound_t *bound) {
    if (bound)
        xd_free(bound->table);
    xd_free(bound);
}

static bool may_add_slot(xd_registry_t *registry, bool proven) {
    const xd_key_t key = {.header = xd_key_header(XD_KIND_BOUND, 0, SLOT_COUNT)};
    xd_handle_t *handle = xd_registry_intern(registry, &key, &(uint64_t){0}, sizeof(uint64_t));
    if (!handle || (!proven && __atomic_load_n(handle->data, __ATOMIC_RELAXED) >= UNPROVEN_SLOTS))
        return false;
    return __atomic_fetch_add(handle->data, 1, __ATOMIC_RELAXED) < MOST_SLOTS;
}

/* Finds or adds the slot. It outlives the operand, so its problem gets the registry's own copy of a
 * table that may be compiled. Returns NULL at the cap, without memory, or if another table has the
 * same hash. */
static xd_slot_t *slot_for(const xd_bound_t *bound, bool proven) {
    xd_registry_t *registry = xd_config_registry(&bound->config);
    const xd_sparse_t *own = bound->table;
    xd_problem_t problem = bound->problem;
    xd_key_t key = xd_problem_key(&problem, bound->chain->number, false);
    if (!xd_table_find(&registry->slots, &key) &&
        !may_add_slot(registry, proven && problem.bound.table))
        return NULL;
    if (problem.bound.table) {
        key.header = xd_key_header(XD_KIND_BOUND, 0, KEPT_TABLE);
        const xd_handle_t *kept = xd_registry_intern(registry, &key, own, (size_t)own->bytes);
        const xd_sparse_t *table = kept ? (const void *)kept->data : NULL;
        if (!table || table->bytes != own->bytes || memcmp(table, own, (size_t)own->bytes) != 0)
            return NULL;
        problem.bound.table = table;
    }
    return xd_registry_slot(registry, bound->chain, &problem);
}

static xd_slot_t *take_slot(xd_bound_t *bound, bool proven) {
    xd_slot_t *slot = bound->gets_no_slot ? NULL : slot_for(bound, proven);
    if (slot)
        bound->slot = slot;
    else if (proven && !atomic_exchange(&bound->gets_no_slot, true))
        xd_trace_refusal(&bound->problem, "any", bound->chain->fallback.kernel.tier->name,
                         "no slot is left for a bound operand: the cap, or no memory");
    return slot;
}

/* Counts uses of an operand that has no slot. It asks for one when it gets hot and, if that fails,
 * again when it has proven itself. Returns NULL if it still has none. */
static xd_slot_t *warm_up(xd_bound_t *bound, uint64_t uses) {
    const uint64_t before = atomic_fetch_add(&bound->cold_uses, uses), after = before + uses;
    const int warmup = xd_settings()->warmup;
    const bool pinned = bound->chain->tiers.pinned;
    if (!pinned && !xd_policy_hot(after, bound->cost, warmup))
        return NULL;
    const bool proven =
        xd_chain_is_eager(bound->chain) || (double)after * bound->cost >= XD_PROVEN_HEAT;
    if (!proven && before > 0 && xd_policy_hot(before, bound->cost, warmup))
        return NULL;
    xd_slot_t *slot = take_slot(bound, proven);
    if (slot && before > 0)
        xd_slot_count(slot, before);
    return slot;
}

xd_status_t xd_note_bound(xd_bound_t *bound, const char *event, uint64_t items) {
    xd_slot_t *slot = atomic_load_explicit(&bound->slot, memory_order_acquire);
    if (!slot && !atomic_load_explicit(&bound->gets_no_slot, memory_order_relaxed))
        slot = warm_up(bound, items ? items : 1);
    return xd_note_use(&(xd_use_t){event, xd_config_registry(&bound->config), bound->chain, slot,
                                   &bound->problem, items, true});
}

void xd_promote_bound(xd_bound_t *bound) {
    xd_slot_t *slot = bound->slot ? bound->slot : take_slot(bound, true);
    if (slot)
        xd_slot_promote_now(slot);
}
