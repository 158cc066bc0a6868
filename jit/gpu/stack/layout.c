#include "jit/gpu/stack/layout.h"

#include "jit/config.h"
#include "jit/gpu/gemm/segment.h"
#include "jit/gpu/gemm/sizes.h"

#include <stdlib.h>

enum {
    MOST_ITEMS = 1 << 24,  /* in a launch, so that the kernel can index its table with an int */
    MOST_BLOCKS = 1 << 28, /* likewise */
    /* A launch has an item for every so many bytes of a binding's range at most. Its part of the
     * table then fits a binding too. */
    RANGE_PER_ITEM = 128,
};

/* Consecutive items of a run that go into one launch. Pieces are sorted by their members, in this
 * order. */
typedef struct {
    int segment; /* of the stack; see number_segments */
    int round;   /* how many pieces of its run come before it in that segment */
    xd_stack_tile_t tile;
    int lightness; /* falls with the logarithm of `steps`, so that similar runs stay neighbours */
    int first, count; /* positions in the runs' `order` */
    int64_t steps;
} piece_t;

typedef struct {
    const xd_runs_t *runs;
    const xd_gemm_config_t *config;
    const xd_limits_t *limits;
    const xd_stack_tile_t *tile;
    bool multiplies; /* alpha is not 0 */
    int *segment_of; /* by the item's number in the stack */
    piece_t *pieces;
    int piece_count;
} builder_t;

/* The item as the kernel sees it. */
static xd_gemm_item_t effective(const builder_t *b, const xd_gemm_item_t *item) {
    xd_gemm_item_t seen = *item;
    seen.k = b->multiplies && item->m && item->n ? item->k : 0;
    return seen;
}

static xd_order_t order_of(const builder_t *b, const xd_gemm_item_t *item) {
    const xd_gemm_shape_t shape = xd_item_shape(b->config->shape, item);
    return xd_stack_order(&shape, b->limits);
}

static void widen(xd_interval_t hulls[XD_OPERANDS], const xd_gemm_item_t *item) {
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        const int64_t begin = xd_item_offset(item, x), end = begin + xd_item_elements(item, x);
        if (begin < end)
            hulls[x] = (xd_interval_t){hulls[x].end ? xd_min(hulls[x].begin, begin) : begin,
                                       xd_max(hulls[x].end, end)};
    }
}

/* The sum of some consecutive items. */
typedef struct {
    xd_interval_t hulls[XD_OPERANDS];
    double work;
    int64_t items;
} load_t;

/* Adds an item, and returns whether one launch could still take them all. */
static bool add_load(const builder_t *b, load_t *load, const xd_gemm_item_t *item) {
    const xd_limits_t *limits = b->limits;
    widen(load->hulls, item);
    load->work += (double)item->m * item->n * item->k;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        if ((load->hulls[x].end - load->hulls[x].begin) * xd_element_size(b->config, x) >
            limits->range)
            return false;
    return ++load->items <= xd_min(MOST_ITEMS, limits->range / RANGE_PER_ITEM) &&
           load->work <= xd_launch_work(b->config->shape.datatype, limits) &&
           item->k <= limits->depth;
}

/* Cuts the stack into segments of consecutive items, each within the limits of one launch. */
static bool number_segments(builder_t *b, xd_reason_t *reason) {
    load_t load = {.items = 0};
    for (int i = 0, segment = 0; i < b->runs->item_count; i++) {
        const xd_gemm_item_t item = effective(b, &b->runs->items[i]);
        if (!add_load(b, &load, &item)) {
            load = (load_t){.items = 0};
            segment++;
            if (!add_load(b, &load, &item))
                return xd_decline(reason,
                                  "items[%d] is %d x %d x %d, which is more than one launch on "
                                  "this device can take; run it with xd_gemm",
                                  i, item.m, item.n, item.k);
        }
        b->segment_of[i] = segment;
    }
    return true;
}

/* The longest piece that begins at position `first` and ends by `end`. */
static piece_t piece_at(const builder_t *b, int first, int end) {
    piece_t piece = {b->segment_of[b->runs->order[first]], .first = first};
    const xd_gemm_shape_t shape = xd_item_shape(b->config->shape, xd_runs_item(b->runs, first));
    xd_order_t order = order_of(b, &(xd_gemm_item_t){.k = 0});
    for (int at = first; at < end && b->segment_of[b->runs->order[at]] == piece.segment; at++) {
        const xd_gemm_item_t item = effective(b, xd_runs_item(b->runs, at));
        const int64_t steps = piece.steps + item.k + XD_ITEM_STEPS;
        if (at > first && steps > b->limits->depth)
            break;
        const xd_order_t own = order_of(b, &item);
        order = own.lanes > 1 ? own : order;
        piece.steps = steps;
        piece.count++;
    }
    piece.tile = b->tile ? *b->tile : xd_stack_tile(&shape, order, b->limits);
    piece.lightness = __builtin_clzll((uint64_t)piece.steps);
    return piece;
}

static void cut_runs(builder_t *b) {
    for (int run = 0; run < b->runs->count; run++)
        for (int start = b->runs->starts[run], at = start; at < b->runs->starts[run + 1];) {
            piece_t *piece = &b->pieces[b->piece_count++];
            *piece = piece_at(b, at, b->runs->starts[run + 1]);
            if (at > start && piece[-1].segment == piece->segment)
                piece->round = piece[-1].round + 1;
            at += piece->count;
        }
}

/* Orders pieces by their launches; 0 if they share one. */
static int compare_launches(const piece_t *x, const piece_t *y) {
    const int differences[] = {x->segment - y->segment, x->round - y->round,
                               y->tile.order.lanes - x->tile.order.lanes,
                               y->tile.rows - x->tile.rows, y->tile.cols - x->tile.cols};
    for (size_t i = 0; i < XD_COUNT(differences); i++)
        if (differences[i])
            return differences[i];
    return 0;
}

static int compare_pieces(const void *first, const void *second) {
    const piece_t *x = first, *y = second;
    const int by_launch = compare_launches(x, y), by_weight = x->lightness - y->lightness;
    return by_launch ? by_launch : by_weight ? by_weight : x->first - y->first;
}

static int64_t tiles_of(const builder_t *b, const piece_t *piece) {
    const xd_gemm_item_t *item = xd_runs_item(b->runs, piece->first);
    return xd_stack_tile_count(piece->tile, item->m, item->n);
}

static void write_items(const builder_t *b, xd_stack_layout_t *layout, xd_stack_launch_t *launch,
                        const piece_t *piece) {
    xd_item_record_t *records = (void *)(layout->table + launch->start);
    for (int at = piece->first; at < piece->first + piece->count; at++) {
        const xd_gemm_item_t item = effective(b, xd_runs_item(b->runs, at));
        records[launch->items++] = (xd_item_record_t){
            {item.a, item.b, item.c}, item.m, item.n, item.k, order_of(b, &item).kc};
        widen(launch->hulls, &item);
        widen(layout->hulls, &item);
    }
}

/* A piece has a block for each tile. Short pieces of one tile share a block. */
static void write_shares(const builder_t *b, xd_share_record_t *records, xd_stack_launch_t *launch,
                         const piece_t *piece, const piece_t *end) {
    const int window = xd_stack_window(launch->items, b->limits);
    for (int first = 0, count; piece < end; first += count) {
        const xd_gemm_item_t *item = xd_runs_item(b->runs, piece->first);
        const bool single = tiles_of(b, piece) == 1;
        int64_t steps = piece->steps;
        count = piece++->count;
        while (single && count < window && piece < end && tiles_of(b, piece) == 1 &&
               (steps += piece->steps) <= b->limits->depth)
            count += piece++->count;
        for (int64_t col = 0; col < item->n; col += launch->tile.cols)
            for (int64_t row = 0; row < item->m; row += launch->tile.rows)
                records[launch->blocks++] =
                    (xd_share_record_t){first, first + count, (int32_t)row, (int32_t)col};
    }
}

static void write_launches(const builder_t *b, xd_stack_layout_t *layout) {
    for (const piece_t *first = b->pieces, *end = first + b->piece_count, *next; first < end;
         first = next) {
        xd_stack_launch_t *launch = &layout->launches[layout->launch_count++];
        launch->tile = first->tile;
        launch->start = (size_t)xd_round_up((int64_t)layout->table_bytes, XD_TABLE_ALIGNMENT);
        for (next = first; next < end && compare_launches(first, next) == 0; next++)
            write_items(b, layout, launch, next);
        const size_t shares = launch->start + (size_t)launch->items * sizeof(xd_item_record_t);
        write_shares(b, (void *)(layout->table + shares), launch, first, next);
        layout->table_bytes = shares + (size_t)launch->blocks * sizeof(xd_share_record_t);
    }
}

static bool out_of_memory(xd_reason_t *reason) {
    xd_give_up(reason, XD_ERROR_MEMORY, "out of memory for a stack's table");
    return false;
}

static bool make_room(const builder_t *b, xd_stack_layout_t *layout, xd_reason_t *reason) {
    size_t launches = 1, blocks = 0, items = 0;
    for (int i = 0; i < b->piece_count; i++) {
        launches += i > 0 && compare_launches(&b->pieces[i - 1], &b->pieces[i]);
        items += (size_t)b->pieces[i].count;
        if ((blocks += (size_t)tiles_of(b, &b->pieces[i])) > MOST_BLOCKS) {
            xd_decline(reason, "the stack's C has more than %d tiles", MOST_BLOCKS);
            return false;
        }
    }
    layout->launches = calloc(launches, sizeof *layout->launches);
    layout->table = calloc(1, launches * XD_TABLE_ALIGNMENT + items * sizeof(xd_item_record_t) +
                                  blocks * sizeof(xd_share_record_t));
    return (layout->launches && layout->table) || out_of_memory(reason);
}

bool xd_stack_lay_out(xd_stack_layout_t *layout, const xd_runs_t *runs,
                      const xd_gemm_config_t *config, const xd_limits_t *limits,
                      const xd_stack_tile_t *tile, xd_reason_t *reason) {
    xd_gemm_config_t unit = *config;
    xd_set_item_sizes(&unit.shape, &(xd_gemm_item_t){.m = 1, .n = 1, .k = 1});
    builder_t b = {runs, config, limits, tile, .multiplies = xd_config_needs(&unit, XD_OPERAND_A)};
    *layout = (xd_stack_layout_t){.table = NULL};
    b.segment_of = calloc((size_t)runs->item_count + 1, sizeof *b.segment_of);
    b.pieces = calloc((size_t)runs->item_count + 1, sizeof *b.pieces);
    bool ok = b.segment_of && b.pieces ? number_segments(&b, reason) : out_of_memory(reason);
    if (ok) {
        cut_runs(&b);
        qsort(b.pieces, (size_t)b.piece_count, sizeof *b.pieces, compare_pieces);
    }
    ok = ok && make_room(&b, layout, reason);
    if (ok)
        write_launches(&b, layout);
    free(b.segment_of);
    free(b.pieces);
    return ok;
}

void xd_stack_layout_free(xd_stack_layout_t *layout) {
    free(layout->table);
    free(layout->launches);
}
