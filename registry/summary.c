/* The summary that XD_GEMM_PRINT=0 asks for, as text and as data. docs/settings.md describes its
 * keys. */
#include "registry/base/memory.h"
#include "registry/registry.h"
#include "registry/trace/trace.h"
#include "registry/worker.h"

#include <fenv.h>
#include <inttypes.h>

typedef struct {
    const xd_slot_t *slot;
    uint64_t calls;
    double time; /* nanoseconds, as are all times here */
} row_t;

/* A slot that has had no timed sample gets the estimate of its kind. */
static row_t row_of(const xd_slot_t *slot) {
    const uint64_t calls = xd_slot_exact_uses(slot), timed = slot->meter.timed_uses;
    const double each = timed ? (double)slot->meter.timed_ns / (double)timed : slot->job.cost;
    return (row_t){slot, calls, each * (double)calls};
}

static double saving_of(const row_t *row) {
    const xd_slot_t *slot = row->slot;
    const uint64_t before = slot->uses_before_build;
    if (!xd_slot_is_built(slot) || row->calls < before) /* the build may be newer than the row */
        return 0;
    return (double)(row->calls - before) * xd_slot_active_kernel(slot)->saving;
}

static int slowest_first(const void *x, const void *y) {
    const double first = ((const row_t *)x)->time, second = ((const row_t *)y)->time;
    return (first < second) - (first > second);
}

static double ratio(double x, double y) {
    return y > 0 ? x / y : 0;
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

static double flops_of(const row_t *row) {
    const xd_problem_t *problem = &row->slot->request.problem;
    return (double)row->calls * problem->kind->cost(problem).flops;
}

static void print_row(const row_t *row, double total) {
    const xd_slot_t *slot = row->slot;
    const xd_problem_t *problem = &slot->request.problem;
    const double flops = flops_of(row);
    xd_trace_line("shape", problem,
                  "tier=%s calls=%" PRIu64 " flops=%.0f time_ms=%.3f share=%.1f%% gflops=%.1f "
                  "compile_ms=%.1f saved_ms=%.1f",
                  xd_slot_active_kernel(slot)->tier->name, row->calls, flops, row->time / 1e6,
                  100 * ratio(row->time, total), ratio(flops, row->time),
                  (double)slot->build_ns / 1e6, saving_of(row) / 1e6);
}

/* Without memory for the `rows`, it lists no shape. */
static void print_summary(xd_registry_t *registry, row_t *rows) {
    const size_t count = registry->slots.count, limit = (size_t)xd_settings()->print_shapes;
    const size_t listed = !rows ? 0 : limit && limit < count ? limit : count;
    double time = 0, compile = 0, saved = 0;
    size_t cursor = 0, at = 0;
    for (const xd_slot_t *slot; (slot = xd_table_next(&registry->slots, &cursor));) {
        const row_t row = row_of(slot);
        time += row.time;
        compile += (double)slot->build_ns;
        saved += saving_of(&row);
        if (rows)
            rows[at++] = row;
    }
    const double cold = (double)registry->cold_ns, total = time + cold;
    xd_trace_line("registry", NULL, "configs=%zu slots=%zu warmup_slots=%d/%d cold_calls=%" PRIu64,
                  (size_t)registry->handles.count, count, xd_warmup_occupied(&registry->warmup),
                  XD_WARMUP_SLOTS, (uint64_t)registry->cold_calls);
    xd_trace_line("total", NULL,
                  "time_ms=%.3f cold_ms=%.3f compile_ms=%.1f saved_ms=%.1f left_out=%zu",
                  total / 1e6, cold / 1e6, compile / 1e6, saved / 1e6, count - listed);
    print_tiers(registry);
    if (rows)
        xd_qsort(rows, at, sizeof *rows, slowest_first);
    for (size_t i = 0; i < listed && i < at; i++) {
        print_row(&rows[i], total);
        time -= rows[i].time;
    }
    if (listed < count)
        xd_trace_line("left_out", NULL,
                      "shapes=%zu share=%.1f%% hint=\"XD_GEMM_PRINT_SHAPES=0 lists all\"",
                      count - listed, time > 0 ? 100 * time / total : 0);
}

void xd_summarise(xd_registry_t *registry) {
    if (!xd_summarising() || (registry->slots.count == 0 && registry->cold_calls == 0))
        return;
    fenv_t callers;
    feholdexcept(&callers);
    row_t *rows = xd_malloc((registry->slots.count + 1) * sizeof *rows);
    print_summary(registry, rows);
    xd_free(rows);
    fesetenv(&callers);
}

static xd_summary_row_t public_row(const row_t *row) {
    const xd_slot_t *slot = row->slot;
    xd_summary_row_t result = {.tier = xd_slot_active_kernel(slot)->tier->name,
                               .calls = row->calls,
                               .flops = flops_of(row),
                               .time_ms = row->time / 1e6,
                               .compile_ms = (double)slot->build_ns / 1e6,
                               .saved_ms = saving_of(row) / 1e6};
    const xd_problem_t *problem = &slot->request.problem;
    problem->kind->describe(problem, result.problem, sizeof result.problem);
    return result;
}

xd_summary_t *xd_take_summary(xd_registry_t *registry) {
    fenv_t callers;
    feholdexcept(&callers);
    xd_lock();
    const size_t count = registry->slots.count;
    row_t *rows = xd_malloc((count + 1) * sizeof *rows);
    xd_summary_t *summary =
        rows ? xd_malloc(sizeof *summary + count * sizeof *summary->rows) : NULL;
    if (summary) {
        *summary = (xd_summary_t){xd_summarising(), 0, (xd_summary_row_t *)(summary + 1)};
        size_t cursor = 0;
        for (const xd_slot_t *slot; (slot = xd_table_next(&registry->slots, &cursor));)
            rows[summary->count++] = row_of(slot);
        xd_qsort(rows, summary->count, sizeof *rows, slowest_first);
        for (size_t i = 0; i < summary->count; i++)
            summary->rows[i] = public_row(&rows[i]);
    }
    xd_unlock();
    xd_free(rows);
    fesetenv(&callers);
    return summary;
}
