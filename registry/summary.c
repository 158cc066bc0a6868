#include "registry/registry.h"
#include "registry/trace/trace.h"

#include <inttypes.h>

enum { HOTTEST = 20 };

static double traced_heat(const xd_slot_t *slot) {
    return (double)slot->traced_calls * slot->job.cost;
}

static void print_tiers(xd_registry_t *registry) {
    const xd_tier_t *tiers[XD_MAX_TIERS] = {NULL};
    size_t cursor = 0, shapes[XD_MAX_TIERS] = {0};
    for (const xd_slot_t *slot; (slot = xd_table_next(&registry->slots, &cursor));) {
        const xd_tier_t *tier = xd_slot_active_kernel(slot)->tier;
        int i = 0;
        while (i < XD_MAX_TIERS - 1 && tiers[i] && tiers[i] != tier)
            i++;
        tiers[i] = tier;
        shapes[i]++;
    }
    for (int i = 0; i < XD_MAX_TIERS && tiers[i]; i++)
        xd_trace_line("tier", NULL, "tier=%s shapes=%zu", tiers[i]->name, shapes[i]);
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
        const xd_problem_t *problem = &top[i]->request.problem;
        const uint64_t calls = top[i]->traced_calls;
        xd_trace_line("shape", problem, "tier=%s calls=%" PRIu64 " flops=%.0f",
                      xd_slot_active_kernel(top[i])->tier->name, calls,
                      (double)calls * problem->kind->cost(problem).flops);
    }
}

void xd_summarise(xd_registry_t *registry) {
    if (!xd_tracing() || xd_settings()->print != XD_PRINT_SUMMARY ||
        (registry->slots.count == 0 && registry->traced_calls == 0))
        return;
    xd_trace_line("registry", NULL, "configs=%zu slots=%zu warmup_slots=%d/%d cold_calls=%" PRIu64,
                  (size_t)registry->handles.count, (size_t)registry->slots.count,
                  xd_warmup_occupied(&registry->warmup), XD_WARMUP_SLOTS,
                  (uint64_t)registry->traced_calls);
    print_tiers(registry);
    print_hottest(registry);
}
