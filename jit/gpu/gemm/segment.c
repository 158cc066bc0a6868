#include "jit/gpu/gemm/segment.h"

#include "jit/config.h"

#include <inttypes.h>
#include <stdlib.h>

/* MOST_LISTED items keep a table to 5 MB. The others are the words in its two kinds of record. */
enum { MOST_LISTED = 1 << 17, GROUP_WORDS = 3, ITEM_WORDS = 2 };

static bool needs_table(const xd_segment_t *s) {
    return s->batch->form != XD_BATCH_STRIDES && s->bounds.items > 1;
}

bool xd_segment_begin(xd_segment_t *s, const xd_batch_t *batch, xd_bounds_t bounds) {
    bounds.items = xd_min(bounds.items, batch->count);
    *s = (xd_segment_t){.batch = batch, .bounds = bounds};
    if (!needs_table(s))
        return true;
    s->bounds.items = xd_min(bounds.items, MOST_LISTED);
    const size_t most = (size_t)s->bounds.items;
    s->table = malloc(most * (GROUP_WORDS + ITEM_WORDS) * sizeof *s->table);
    s->group_of = malloc(most * sizeof *s->group_of);
    s->lengths = malloc(most * sizeof *s->lengths);
    s->ranks = malloc((most + 1) * sizeof *s->ranks);
    return xd_distinct_create(&s->targets, s->bounds.items) && s->table && s->group_of &&
           s->lengths && s->ranks;
}

void xd_segment_free(xd_segment_t *s) {
    free(s->table);
    free(s->group_of);
    free(s->lengths);
    free(s->ranks);
    xd_distinct_free(&s->targets);
}

static xd_address_range_t widened(xd_address_range_t span, xd_address_t address) {
    return (xd_address_range_t){address < span.begin ? address : span.begin,
                                address > span.end ? address : span.end};
}

static void cut_strided(xd_segment_t *s, int64_t most) {
    const xd_source_t *source = s->batch->source;
    const bool one_c = source[XD_OPERAND_C].step == 0;
    most = one_c ? xd_min(most, s->bounds.group_size) : most;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        if (source[x].step != 0)
            most = xd_min(most, s->bounds.slack[x] / imaxabs(source[x].step) + 1);
    s->items = (int)most;
    s->groups = one_c ? 1 : s->items;
    s->group_size = one_c ? s->items : 1;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        s->stride[x] = most > 1 ? source[x].step / xd_element_size(s->batch->config, x) : 0;
        s->starts[x] = widened(s->starts[x], xd_batch_address(s->batch, x, s->first + most - 1));
    }
}

/* Adds the next item to its C's group, or returns false if that would exceed a bound. */
static bool take_item(xd_segment_t *s) {
    xd_address_range_t starts[XD_OPERANDS];
    xd_address_t address = 0;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        address = xd_batch_address(s->batch, x, s->first + s->items);
        starts[x] = widened(s->starts[x], address);
        if (starts[x].end - starts[x].begin > (uint64_t)s->bounds.slack[x])
            return false;
    }
    const int group = (int)xd_distinct_add(&s->targets, address);
    if (group == s->groups)
        s->lengths[s->groups++] = 0;
    if (s->lengths[group] == s->bounds.group_size)
        return false;
    s->lengths[group]++;
    s->group_of[s->items++] = group;
    memcpy(s->starts, starts, sizeof starts);
    return true;
}

static int64_t offset_of(const xd_segment_t *s, xd_operand_t operand, xd_address_t address) {
    return (int64_t)(address - s->origin[operand]) / xd_element_size(s->batch->config, operand);
}

/* Writes the table, with the longest groups first, by a counting sort. It reuses `lengths` for the
 * position of each group's next item. */
static void write_table(xd_segment_t *s) {
    int *first_of_length = s->ranks, *next = s->lengths;
    memset(first_of_length, 0, (size_t)(s->items + 1) * sizeof *first_of_length);
    for (int group = 0; group < s->groups; group++)
        first_of_length[s->lengths[group] - 1]++;
    for (int length = s->items - 1; length > 0; length--)
        first_of_length[length] += first_of_length[length + 1];
    for (int group = 0, first = 0; group < s->groups; group++) {
        const int length = s->lengths[group];
        int64_t *record = s->table + GROUP_WORDS * first_of_length[length]++;
        record[0] = next[group] = first;
        record[1] = length;
        record[2] = offset_of(s, XD_OPERAND_C, s->targets.addresses[group]);
        first += length;
    }
    for (int item = 0; item < s->items; item++) {
        int64_t *record =
            s->table + GROUP_WORDS * s->groups + ITEM_WORDS * next[s->group_of[item]]++;
        for (xd_operand_t x = XD_OPERAND_A; x <= XD_OPERAND_B; x++)
            record[x] = offset_of(s, x, xd_batch_address(s->batch, x, s->first + item));
    }
    s->table_bytes = (size_t)(GROUP_WORDS * s->groups + ITEM_WORDS * s->items) * sizeof *s->table;
}

bool xd_segment_next(xd_segment_t *s) {
    s->first += s->items;
    const int64_t most = xd_min(s->bounds.items, s->batch->count - s->first);
    if (most == 0)
        return false;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        s->origin[x] = xd_batch_address(s->batch, x, s->first);
        s->starts[x] = (xd_address_range_t){s->origin[x], s->origin[x]};
    }
    if (!needs_table(s)) {
        cut_strided(s, most);
        return true;
    }
    s->items = s->groups = 0;
    xd_distinct_clear(&s->targets);
    while (s->items < most && take_item(s))
        continue;
    write_table(s);
    return true;
}

/* Grows an array to hold `wanted` bytes, at least by doubling. `*room` is its size. */
static bool make_room(void **array, size_t *room, size_t wanted) {
    if (wanted <= *room)
        return true;
    const size_t bytes = wanted > 2 * *room ? wanted : 2 * *room;
    char *grown = realloc(*array, bytes);
    if (!grown)
        return false;
    memset(grown + *room, 0, bytes - *room);
    *array = grown;
    *room = bytes;
    return true;
}

bool xd_segments_keep(xd_kept_segments_t *kept, const xd_batch_t *batch, xd_bounds_t bounds) {
    void *segments = NULL, *tables = NULL;
    size_t segment_room = 0, table_room = 0, used = 0, count = 0;
    xd_segment_t s;
    bool ok = xd_segment_begin(&s, batch, bounds);
    while (ok && xd_segment_next(&s)) {
        const size_t start = (size_t)xd_round_up((int64_t)used, XD_TABLE_ALIGNMENT);
        ok = make_room(&segments, &segment_room, (count + 1) * sizeof s) &&
             make_room(&tables, &table_room, start + s.table_bytes);
        if (!ok)
            break;
        xd_segment_t *copy =
            memcpy((xd_segment_t *)segments + count++, &s, offsetof(xd_segment_t, batch));
        copy->table = NULL;
        copy->uploaded = start;
        if (s.table_bytes)
            memcpy((char *)tables + start, s.table, s.table_bytes);
        used = start + s.table_bytes;
    }
    xd_segment_free(&s);
    *kept = (xd_kept_segments_t){segments, (int64_t)count, .tables = tables, .table_bytes = used};
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        kept->bases[x] = batch->source[x].base;
    return ok;
}

void xd_segments_uploaded(xd_kept_segments_t *kept, xd_address_t tables) {
    for (int64_t i = 0; i < kept->count; i++)
        kept->segments[i].uploaded += tables;
    free(kept->tables);
    kept->tables = NULL;
}

void xd_segments_free(xd_kept_segments_t *kept) {
    free(kept->segments);
    free(kept->tables);
}

xd_segment_t xd_kept_segment(const xd_kept_segments_t *kept, int64_t index,
                             const xd_batch_t *batch) {
    xd_segment_t s = kept->segments[index];
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        const xd_address_t shift = batch->source[x].base - kept->bases[x];
        s.origin[x] += shift;
        s.starts[x] = (xd_address_range_t){s.starts[x].begin + shift, s.starts[x].end + shift};
    }
    return s;
}
