#include "registry/summary.h"

#include "registry/registry.h"
#include "registry/trace.h"

#include <inttypes.h>

enum { HOTTEST = 20 };

static double traced_heat(const xd_slot_t *slot) {
    return (double)slot->traced_calls * slot->cost;
}

static void print_tier(xd_registry_t *registry, const xd_tier_t *tier) {
    size_t cursor = 0, shapes = 0;
    for (const xd_slot_t *slot; (slot = xd_table_next(&registry->slots, &cursor));)
        shapes += xd_slot_kernel(slot)->tier == tier;
    xd_trace_line("tier", NULL, "tier=%s shapes=%zu", tier->name, shapes);
}

static void print_hottest(xd_registry_t *registry) {
    const xd_slot_t *top[HOTTEST + 1];
    size_t cursor = 0, count = 0;
    for (const xd_slot_t *slot; (slot = xd_table_next(&registry->slots, &cursor));) {
        size_t at = count;
        for (; at > 0 && traced_heat(top[at - 1]) < traced_heat(slot); at--)
            top[at] = top[at - 1];
        top[at] = slot;
        count += count < HOTTEST;
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t calls = top[i]->traced_calls;
        xd_trace_line("shape", &top[i]->shape, "tier=%s calls=%" PRIu64 " flops=%.0f",
                      xd_slot_kernel(top[i])->tier->name, calls,
                      (double)calls * xd_product_flops(&top[i]->product));
    }
}

void xd_summarise(xd_registry_t *registry) {
    if (!xd_tracing() || xd_settings()->print != XD_PRINT_SUMMARY ||
        (registry->slots.count == 0 && registry->traced_calls == 0))
        return;
    xd_trace_line("registry", NULL, "configs=%zu slots=%zu warmup_slots=%d/%d cold_calls=%" PRIu64,
                  (size_t)registry->configs.count, (size_t)registry->slots.count,
                  xd_warmup_occupied(&registry->warmup), XD_WARMUP_SLOTS,
                  (uint64_t)registry->traced_calls);
    const xd_chain_t *chain = registry->chain;
    for (int link = 0; link < chain->count; link++)
        print_tier(registry, chain->links[link].tier);
    print_tier(registry, chain->floor.tier);
    print_hottest(registry);
}
