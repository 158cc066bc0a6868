#include "lib/batch/schedule.h"

#include "lib/batch/prefetch.h"
#include "lib/threads/threads.h"
#include "lib/tiers/configs.h"
#include "registry/base/memory.h"
#include "registry/problem/stack/distinct.h"

enum {
    /* A part with more blocks of C has longer batches, but those blocks should stay in L2. Placing
     * a run takes a pass over the part's batches, so its runs are bounded too. */
    PART_C_BYTES = 64 << 10,
    PART_RUNS = 256,
    /* There are this many parts for tasks to share, unless each would then take less than
     * XD_LEAST_SHARE or more than PART_COST nanoseconds. */
    PARTS = 64,
    PART_COST = 100000,
    /* A loop spreads the prefetches of a large item through a whole product, so the last of them
     * would come too late for the very next. */
    LEAST_AHEAD = 3,
};

/* The state of xd_schedule_create. Its arrays are indexed like `order` of xd_runs_t. */
typedef struct {
    xd_schedule_t *schedule;
    const xd_runs_t *runs;
    int items, batches;
    int64_t size[XD_OPERANDS]; /* of an element */
    int *config_of, *batch_of;
    int64_t *costs; /* of an item of each config */
} builder_t;

/* Fills in `config_of`, with shapes numbered in the order of their first appearance. Returns how
 * many there are, or -1 if memory is exhausted. */
static int number_shapes(builder_t *b) {
    xd_distinct_t faces, shapes; /* of m and n; and of such a pair's number and k */
    bool ok = xd_distinct_create(&faces, b->runs->count + 1);
    ok &= xd_distinct_create(&shapes, (int64_t)b->items + 1);
    for (int at = 0; ok && at < b->items; at++) {
        const xd_gemm_item_t *item = xd_runs_item(b->runs, at);
        const int64_t face = xd_distinct_add(&faces, (uintptr_t)item->m << 32 | (uintptr_t)item->n);
        b->config_of[at] =
            (int)xd_distinct_add(&shapes, (uintptr_t)face << 32 | (uintptr_t)item->k);
    }
    const int count = ok ? (int)shapes.count : -1;
    xd_distinct_free(&faces);
    xd_distinct_free(&shapes);
    return count;
}

static xd_gemm_config_t config_for(xd_gemm_config_t common, const xd_gemm_item_t *item) {
    xd_set_item_sizes(&common.shape, item);
    const xd_gemm_config_t bare =
        xd_config_copy(xd_config_registry(&common), xd_config_chain(&common), &common.shape);
    xd_config_state(&common)->slot = xd_config_slot(&bare);
    return common;
}

static bool make_configs(builder_t *b, const xd_gemm_config_t *common, bool is_stack) {
    const int count = is_stack ? number_shapes(b) : 1;
    if (count < 0)
        return false;
    xd_gemm_config_t *configs = b->schedule->configs =
        xd_calloc((size_t)count + 1, sizeof *configs);
    b->costs = xd_calloc((size_t)count + 1, sizeof *b->costs);
    if (!configs || !b->costs)
        return false;
    for (int at = 0, next = 0; at < b->items && next < count; at++) {
        if (b->config_of[at] != next)
            continue;
        configs[next] = is_stack ? config_for(*common, xd_runs_item(b->runs, at)) : *common;
        const xd_product_t product = xd_product(&configs[next].shape);
        const double cost = xd_product_cost(&product); /* capped, so that no sum overflows */
        b->costs[next++] = cost < INT32_MAX ? (int64_t)xd_integer_part(cost) + 1 : INT32_MAX;
    }
    return true;
}

/* Puts each item of a run into the earliest batch of its shape that is not before the previous
 * item's, and adds a batch where there is none. The run's part has the batches from `batch` on.
 * Returns the run's cost. */
static int64_t place_run(builder_t *b, int run, int batch) {
    xd_scheduled_batch_t *batches = b->schedule->batches;
    int64_t cost = 0;
    for (int at = b->runs->starts[run]; at < b->runs->starts[run + 1]; at++) {
        while (batch < b->batches && batches[batch].config != b->config_of[at])
            batch++;
        if (batch == b->batches)
            batches[b->batches++] = (xd_scheduled_batch_t){b->config_of[at], 0};
        batches[batch].count++;
        b->batch_of[at] = batch;
        cost += b->costs[b->config_of[at]];
    }
    return cost;
}

/* The bytes in a block, capped far beyond any cache. */
static int64_t block_bytes(const builder_t *b, int at, xd_operand_t operand) {
    return xd_min(1 << 26, xd_item_elements(xd_runs_item(b->runs, at), operand)) * b->size[operand];
}

static void make_parts(builder_t *b) {
    xd_schedule_t *s = b->schedule;
    const int *starts = b->runs->starts;
    int64_t total = 0, cost = 0;
    for (int at = 0; at < b->items; at++)
        total += b->costs[b->config_of[at]];
    const int64_t most = xd_max(XD_LEAST_SHARE, xd_min(total / PARTS, PART_COST));
    for (int run = 0; run < b->runs->count;) {
        const xd_scheduled_part_t part = s->parts[s->part_count++] =
            (xd_scheduled_part_t){starts[run], b->batches, cost};
        const int64_t end = xd_min(b->runs->count, (int64_t)run + PART_RUNS);
        for (int64_t bytes = 0; run < end && bytes < PART_C_BYTES && cost - part.cost < most;
             run++) {
            bytes += block_bytes(b, starts[run], XD_OPERAND_C);
            cost += place_run(b, run, part.batch);
        }
    }
    s->parts[s->part_count] = (xd_scheduled_part_t){b->items, b->batches, cost};
}

/* Sorts the items by their batches. It reuses `config_of` for the position of each batch's
 * next item. */
static void write_items(builder_t *b, bool in_elements) {
    xd_schedule_t *s = b->schedule;
    int *next = b->config_of;
    for (int batch = 0, first = 0; batch < b->batches; first += s->batches[batch++].count)
        next[batch] = first;
    for (int at = 0; at < b->items; at++) {
        xd_scheduled_item_t *item = &s->items[next[b->batch_of[at]]++];
        for (xd_operand_t x = XD_OPERAND_A; x <= XD_OPERAND_B; x++)
            item->prefetched[x] =
                (int)xd_min(block_bytes(b, at, x), XD_MOST_PREFETCHED * b->size[x]);
        for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
            item->offsets[x] = (uintptr_t)xd_item_offset(xd_runs_item(b->runs, at), x) *
                               (uintptr_t)(in_elements ? b->size[x] : 1);
    }
    for (int64_t i = 0; b->items && i < XD_MOST_AHEAD; i++)
        s->items[b->items + i] = s->items[b->items - 1];
}

/* Prefetching pays if A and B do not fit the cache. They take no more room than their blocks add up
 * to, nor than their offsets span. */
static int choose_prefetch_distance(const builder_t *b) {
    const xd_prefetch_rule_t rule = xd_stack_rule;
    int64_t bytes = 0;
    uint64_t spread = 0;
    for (xd_operand_t x = XD_OPERAND_A; x <= XD_OPERAND_B && b->items; x++) {
        xd_range_t range = XD_EMPTY_RANGE;
        for (int at = 0; at < b->items; at++) {
            xd_widen_range(&range, b->schedule->items[at].offsets[x]);
            bytes += block_bytes(b, at, x);
        }
        spread += (range.high - range.low) / 2; /* halved, so that the sum cannot wrap */
    }
    return bytes > rule.cached && spread > (uint64_t)rule.cached / 2
               ? (int)xd_max(LEAST_AHEAD, xd_prefetch_distance(rule, bytes / b->items))
               : 0;
}

bool xd_schedule_create(xd_schedule_t *s, const xd_runs_t *runs, const xd_gemm_config_t *config,
                        bool is_stack) {
    builder_t b = {s, runs, .items = runs->starts[runs->count]};
    const size_t room = (size_t)b.items + XD_MOST_AHEAD;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        b.size[x] = xd_element_size(config, x);
    b.config_of = xd_calloc(room, sizeof *b.config_of);
    b.batch_of = xd_calloc(room, sizeof *b.batch_of);
    *s = (xd_schedule_t){.items = xd_calloc(room, sizeof *s->items),
                         .batches = xd_calloc(room, sizeof *s->batches),
                         .parts = xd_calloc((size_t)runs->count + 1, sizeof *s->parts)};
    const bool ok = b.config_of && b.batch_of && s->items && s->batches && s->parts &&
                    make_configs(&b, config, is_stack);
    if (ok) {
        make_parts(&b);
        write_items(&b, is_stack);
        s->ahead = choose_prefetch_distance(&b);
    }
    xd_free(b.config_of);
    xd_free(b.batch_of);
    xd_free(b.costs);
    return ok;
}

void xd_schedule_free(xd_schedule_t *s) {
    xd_free(s->configs);
    xd_free(s->items);
    xd_free(s->batches);
    xd_free(s->parts);
}
