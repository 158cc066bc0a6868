#include "registry/problem/stack/runs.h"

#include "registry/base/memory.h"
#include "registry/problem/stack/distinct.h"

#include <inttypes.h>
#include <limits.h>

static bool out_of_memory(xd_reason_t *reason) {
    return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory for sorting the items");
}

/* A counting sort. `run_of` has room for a number for each item. */
static void group(xd_runs_t *runs, xd_distinct_t *targets, int *run_of) {
    /* starts[r + 2] first counts the items of run r. After the prefix sums, starts[r + 1] is the
     * start of run r, and placing its items advances that to the start of run r + 1. */
    for (int i = 0; i < runs->item_count; i++) {
        const xd_gemm_item_t *item = &runs->items[i];
        run_of[i] = item->m && item->n ? (int)xd_distinct_add(targets, (uintptr_t)item->c) : -1;
        if (run_of[i] >= 0)
            runs->starts[(size_t)run_of[i] + 2]++;
    }
    runs->count = (int)targets->count;
    for (int run = 1; run < runs->count; run++)
        runs->starts[run + 1] += runs->starts[run];
    for (int i = 0; i < runs->item_count; i++)
        if (run_of[i] >= 0)
            runs->order[runs->starts[run_of[i] + 1]++] = i;
}

bool xd_runs_create(xd_runs_t *runs, const xd_gemm_item_t items[], int64_t count,
                    xd_reason_t *reason) {
    *runs = (xd_runs_t){.items = items};
    if (count > INT_MAX)
        return xd_give_up(reason, XD_ERROR_ARGUMENT,
                          "count is %" PRId64 ", but must be below 2^31 for a plan or a device",
                          count);
    runs->item_count = (int)count;
    const size_t room = (size_t)count + 2;
    xd_distinct_t targets;
    int *run_of = xd_calloc(room, sizeof *run_of);
    runs->order = xd_calloc(room, sizeof *runs->order);
    runs->starts = xd_calloc(room, sizeof *runs->starts);
    const bool ok =
        xd_distinct_create(&targets, count + 1) && run_of && runs->order && runs->starts;
    if (ok)
        group(runs, &targets, run_of);
    xd_distinct_free(&targets);
    xd_free(run_of);
    return ok || out_of_memory(reason);
}

void xd_runs_free(xd_runs_t *runs) {
    xd_free(runs->order);
    xd_free(runs->starts);
    xd_free(runs->blocks);
}

static int by_beginning(const void *x, const void *y) {
    const xd_interval_t *first = x, *second = y;
    return (first->begin > second->begin) - (first->begin < second->begin);
}

/* The number of the first item of the run whose C begins at `offset`. */
static int first_item_at(const xd_runs_t *runs, int64_t offset) {
    int run = 0;
    while (xd_runs_item(runs, runs->starts[run])->c != offset)
        run++;
    return runs->order[runs->starts[run]];
}

static bool refuse_overlap(int item, int other, xd_reason_t *reason) {
    return xd_give_up(reason, XD_ERROR_ARGUMENT,
                      "c of items[%d] overlaps that of items[%d], but blocks of C must be "
                      "identical or disjoint",
                      item, other);
}

bool xd_runs_check_blocks(xd_runs_t *runs, xd_reason_t *reason) {
    xd_interval_t *blocks = runs->blocks = xd_calloc((size_t)runs->count + 1, sizeof *blocks);
    if (!blocks)
        return out_of_memory(reason);
    bool sorted = true;
    for (int run = 0; run < runs->count; run++) {
        const int start = runs->starts[run];
        const xd_gemm_item_t *first = xd_runs_item(runs, start);
        for (int at = start + 1; at < runs->starts[run + 1]; at++)
            if (xd_runs_item(runs, at)->m != first->m || xd_runs_item(runs, at)->n != first->n)
                return refuse_overlap(runs->order[at], runs->order[start], reason);
        blocks[run] = (xd_interval_t){first->c, first->c + xd_item_elements(first, XD_OPERAND_C)};
        sorted &= run == 0 || blocks[run - 1].begin < first->c;
    }
    if (!sorted)
        xd_qsort(blocks, (size_t)runs->count, sizeof *blocks, by_beginning);
    for (int i = 1; i < runs->count; i++)
        if (blocks[i].begin < blocks[i - 1].end)
            return refuse_overlap(first_item_at(runs, blocks[i].begin),
                                  first_item_at(runs, blocks[i - 1].begin), reason);
    return true;
}
