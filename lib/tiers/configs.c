#include "lib/tiers/configs.h"

#include "registry/base/clock.h"
#include "registry/trace/trace.h"

#include <assert.h>

/* `uses` is 0 for a config that the caller keeps. The problem is made only if the shape has no
 * slot, since that takes longer than the look-up. */
static xd_gemm_config_t with_slot(xd_registry_t *registry, xd_chain_t *chain,
                                  const xd_gemm_shape_t *shape, uint32_t uses) {
    const xd_key_t key = xd_gemm_key(shape, chain->number, chain->options.exact);
    xd_slot_t *slot = xd_table_find(&registry->slots, &key);
    if (!slot) {
        const xd_problem_t problem = xd_gemm_problem(shape, &chain->options);
        slot = uses ? xd_registry_slot_if_hot(registry, chain, &problem, uses)
                    : xd_registry_slot(registry, chain, &problem);
    }
    return xd_config(shape, registry, chain, slot);
}

xd_gemm_config_t xd_config_copy(xd_registry_t *registry, xd_chain_t *chain,
                                const xd_gemm_shape_t *shape) {
    return with_slot(registry, chain, shape, 0);
}

xd_gemm_config_t xd_config_one_shot(xd_registry_t *registry, xd_chain_t *chain,
                                    const xd_gemm_shape_t *shape, uint32_t uses) {
    assert(uses > 0);
    return with_slot(registry, chain, shape, uses);
}

/* With `config` NULL, it only reports that memory is exhausted. */
static xd_gemm_config_t *intern(xd_key_t key, const xd_gemm_config_t *config) {
    xd_handle_t *handle =
        config ? xd_registry_intern(xd_config_registry(config), &key, config, sizeof *config)
               : NULL;
    if (!handle)
        xd_fail(XD_ERROR_MEMORY, "out of memory for a config");
    return handle ? (xd_gemm_config_t *)handle->data : NULL;
}

xd_gemm_config_t *xd_config_intern(xd_registry_t *registry, xd_chain_t *chain,
                                   const xd_gemm_shape_t *shape) {
    xd_gemm_config_t config = xd_config_copy(registry, chain, shape);
    config.flags = chain->options.exact ? XD_GEMM_FLAG_OWNJIT : XD_GEMM_FLAGS_DEFAULT;
    /* Intern no config that lacks its slot only because memory is exhausted: it would stay on the
     * fallback long after memory has come back. */
    const bool starved = !xd_config_slot(&config) && registry->slots.count < XD_MAX_SLOTS;
    return intern(xd_gemm_key(shape, chain->number, true), starved ? NULL : &config);
}

/* The header of the key of a config that is derived from `base`. Its tag is the serial number of
 * that handle, with a bit that tells aliases from fused configs. */
static uint64_t derived_header(const xd_gemm_config_t *base, bool alias) {
    const void *start = (const char *)base - offsetof(xd_handle_t, data);
    return xd_key_header(XD_KIND_GEMM, 0, ((const xd_handle_t *)start)->serial << 1 | alias);
}

xd_gemm_config_t *xd_config_intern_alias(const xd_gemm_shape_t *shape, xd_gemm_config_t *target) {
    assert(target->reserved_word == XD_CONFIG_GEMM);
    xd_gemm_config_t alias =
        xd_config(shape, xd_config_registry(target), xd_config_chain(target), NULL);
    xd_key_t key = xd_gemm_key(shape, 0, true);
    key.header = derived_header(target, true);
    alias.reserved_word = XD_CONFIG_ALIAS;
    xd_config_state(&alias)->target = target;
    return intern(key, &alias);
}

xd_gemm_config_t *xd_config_intern_fused(xd_gemm_config_t *bare, const xd_gemm_desc_t *desc) {
    xd_gemm_config_t config = *bare;
    xd_key_t key = {.header = derived_header(bare, false)};
    _Static_assert(sizeof(xd_epilogue_values_t) == sizeof key.word, "the values fill a key");
    xd_set_epilogue_values(&config, desc);
    memcpy(key.word, &xd_config_state(&config)->values, sizeof key.word);
    return intern(key, &config);
}

xd_gemm_config_t *xd_config_intern_syrk(const xd_gemm_config_t *syrk) {
    const xd_problem_t problem = {&xd_syrk_kind,
                                  .syrk = {syrk->shape, xd_config_state(syrk)->tiling.terms}};
    return intern(xd_problem_key(&problem, xd_config_chain(syrk)->number, true), syrk);
}

static xd_status_t note(const char *event, const xd_gemm_config_t *config, uint64_t items,
                        bool cpu_only) {
    xd_slot_t *slot = xd_config_slot(config);
    if (slot && !xd_slot_is_counting(slot))
        return XD_OK;
    xd_problem_t traced;
    if (xd_tracing())
        traced = xd_config_problem(config);
    return xd_note_use(&(xd_use_t){event, xd_config_registry(config), xd_config_chain(config), slot,
                                   &traced, items, cpu_only});
}

xd_status_t xd_note_config(const char *event, const xd_gemm_config_t *config, uint64_t items) {
    return note(event, config, items, false);
}

xd_status_t xd_note_stacked(const xd_gemm_config_t *config, uint64_t items) {
    return note("stack", config, items, true);
}

xd_status_t xd_counting_call(const xd_gemm_config_t *config, const void *a, const void *b,
                             void *c) {
    const xd_status_t status = xd_note_config("call", config, 1);
    return status ? status : xd_sampling_call(config, a, b, c);
}

__attribute__((noinline)) static xd_status_t run_sample(const xd_gemm_config_t *config,
                                                        const void *a, const void *b, void *c) {
    xd_slot_t *slot = xd_config_slot(config);
    const xd_running_t running = xd_begin_uses(slot, 1);
    const xd_status_t status = xd_call_entry(xd_config_active_kernel(config))(config, a, b, c);
    xd_end_uses(slot, running);
    return status;
}

xd_status_t xd_sampling_call(const xd_gemm_config_t *config, const void *a, const void *b,
                             void *c) {
    const xd_slot_t *slot = xd_config_slot(config);
    if (__builtin_expect(!slot || !xd_meter_count(&slot->meter, 1), 0))
        return run_sample(config, a, b, c);
    return xd_call_entry(xd_slot_active_kernel(slot))(config, a, b, c);
}

__attribute__((noinline)) static xd_status_t
run_tallied_sample(const xd_gemm_config_t *config, const void *a, const void *b, void *c) {
    xd_slot_t *slot = xd_config_slot(config);
    xd_slot_count(slot, xd_tally_sample(&slot->tally, &slot->meter));
    const xd_running_t running = {1, xd_now_ns()};
    const xd_status_t status = xd_call_entry(xd_config_active_kernel(config))(config, a, b, c);
    xd_slot_end_sample(slot, running);
    return status;
}

xd_status_t xd_summarising_call(const xd_gemm_config_t *config, const void *a, const void *b,
                                void *c) {
    xd_slot_t *slot = xd_config_slot(config);
    if (__builtin_expect(!xd_owns_tallies(), 0))
        return xd_sampling_call(config, a, b, c);
    if (__builtin_expect(!xd_tally_count(&slot->tally), 0))
        return run_tallied_sample(config, a, b, c);
    return ((xd_call_fn *)atomic_load_explicit(&slot->active_entry, memory_order_acquire))(config,
                                                                                           a, b, c);
}
