/* GEMM for items of mixed sizes, in the arithmetic that the includer defines. A block takes one
 * tile of C through some consecutive items. It keeps the tile in registers for as long as their C
 * is the same, and fetches the next panels, also of the next item, while it multiplies the current
 * ones. All of a block's threads take the same branches.
 *
 * It takes GemmArgs, and finds its items in one of two ways.
 *
 * If `group_size` is 0, `table` holds a record for each of `items` items, and then one for each of
 * `groups` blocks; jit/gpu/stack/layout.h describes them. The matrices are dense.
 *
 * Otherwise the items have the sizes in the arguments, and their offsets lie in the caller's three
 * lists, which begin stride_a, stride_b and stride_c ints after `table`. A list has an index in
 * every `groups` ints or, if that is 0, consecutive pointers. Each block looks at a window of
 * `group_size` items, and takes each run of equal C that begins there to its end. */

#include "common/epilogue.h"
#include "common/multiply.h"

#include "common/strips.h"

const int ITEM_WORDS = 5, SHARE_WORDS = 2;

/* XD_KC of registry/problem/gemm/order.h. Only dot products have deeper blocks. */
const int DEEPEST_RUNNING_SUM = 256;

/* `kc` is a power of two. If LANES > 1, the items that are dot products are summed in lanes. */
struct Item {
    offset a, b, c;
    int m, n, k, kc;
};

/* A block's work: the tile at (row, col) of the items from `first` on. It stops before `end`, and
 * before any item from `window_end` on that begins another run. */
struct Share {
    int first, window_end, end, row, col;
};

bool has_lists(GemmArgs p) {
    return p.group_size != 0;
}

offset list_entry(GemmArgs p, offset list, int index) {
    if (p.groups == 0)
        return load_pointer(p.table, list + 2 * offset(index));
    return offset(load_int(p.table, list + offset(index) * p.groups));
}

Item read_item(GemmArgs p, int index) {
    Item item;
    if (has_lists(p)) {
        item.a = list_entry(p, p.stride_a, index);
        item.b = list_entry(p, p.stride_b, index);
        item.c = list_entry(p, p.stride_c, index);
        item.m = p.m;
        item.n = p.n;
        item.k = p.k;
        item.kc = KC;
    } else {
        table_place record = p.table + ITEM_WORDS * index;
        item.a = load_table(record);
        item.b = load_table(record + 1);
        item.c = load_table(record + 2);
        item.m = load_int(record + 3, 0);
        item.n = load_int(record + 3, 1);
        item.k = load_int(record + 3, 2);
        item.kc = load_int(record + 3, 3);
    }
    return item;
}

/* A block with nothing to do gets an empty window. */
Share find_share(GemmArgs p, int block) {
    Share share;
    if (has_lists(p)) {
        int down = parts(p.m, BM), tiles = down * parts(p.n, BN);
        share.row = block % tiles % down * BM;
        share.col = block % tiles / down * BN;
        share.first = block / tiles * p.group_size;
        share.end = p.items;
        share.window_end = min(share.first + p.group_size, p.items);
        while (share.first > 0 && share.first < share.window_end &&
               list_entry(p, p.stride_c, share.first) == list_entry(p, p.stride_c, share.first - 1))
            share.first++;
    } else {
        table_place record =
            p.table + ITEM_WORDS * p.items + SHARE_WORDS * min(block, p.groups - 1);
        share.first = load_int(record, 0);
        share.end = share.window_end = block < p.groups ? load_int(record, 1) : 0;
        share.row = load_int(record, 2);
        share.col = load_int(record, 3);
    }
    return share;
}

/* The lines of an item's operand from line `first` on, at `step` of k. */
Lines lines_at(GemmArgs p, int side, Item item, int first, int step) {
    int size = side == SIDE_A ? item.m : item.n;
    Lines lines;
    lines.ld = has_lists(p)       ? int(side == SIDE_A ? p.lda : p.ldb)
               : is_along_k(side) ? item.k
                                  : size;
    lines.count = min(side == SIDE_A ? BM : BN, size - first);
    lines.origin = side == SIDE_A ? p.a + item.a : p.b + item.b;
    lines.origin = element_of(lines, side, first, step);
    return lines;
}

/* The steps in the panels that begin at `step`. They end with their block of k. */
int steps_at(Item item, int step) {
    return min(min(BK, item.k - step), item.kc - (step & (item.kc - 1)));
}

/* Only a sum in lanes multiplies the steps beyond an item's end, and so needs padding. */
void fetch_at(GemmArgs p, Share share, Item item, int step, int thread,
              INOUT stored held[HELD_BOTH]) {
    int steps = steps_at(item, step);
    fetch_strips(lines_at(p, SIDE_A, item, share.row, step), SIDE_A, steps, LANES > 1, thread,
                 held);
    fetch_strips(lines_at(p, SIDE_B, item, share.col, step), SIDE_B, steps, LANES > 1, thread,
                 held);
}

/* Where a thread's element `index` lies in C. */
int row_of(Share share, int thread, int index) {
    return share.row + thread % TX + index % RM * TX;
}

int col_of(Share share, int thread, int index) {
    return share.col + thread / TX + index / RM * TY;
}

/* Stores the thread's elements of the item's tile of C, or loads them if they will be read. */
void move_tile(GemmArgs p, Share share, Item item, bool stores, int thread, INOUT stored c[OWNED]) {
    offset ldc = has_lists(p) ? int(p.ldc) : item.m;
    UNROLL for (int i = 0; i < OWNED; i++) {
        int row = row_of(share, thread, i), col = col_of(share, thread, i);
        c_place at = p.c + item.c + (row + col * ldc);
        if (!stores)
            c[i] = padding(SIDE_B);
        if (row < item.m && col < item.n && stores)
            store_c(at, c[i]);
        if (row < item.m && col < item.n && !stores && reads_c(p, true))
            c[i] = load_c(at);
    }
}

bool has_lanes(Item item) {
    return LANES > 1 && item.kc > DEEPEST_RUNNING_SUM;
}

/* multiply_steps deals its steps out to the lanes, so an item with one lane in a kernel that has
 * several goes a step at a time. */
void multiply_item(Item item, int steps, int thread, INOUT real sums[SUMS]) {
    const int GROUP = 4;
    if (has_lanes(item)) {
        multiply_steps(0, 0, BK, thread, sums);
        return;
    }
    UNROLL for (int step = 0; step < (LANES > 1 ? 0 : BK); step += GROUP)
        if (step + GROUP <= steps)
            multiply_steps(0, step, GROUP, thread, sums);
    ROLLED for (int step = LANES > 1 ? 0 : steps & -GROUP; step < steps; step++)
        multiply_steps(0, step, 1, thread, sums);
}

void clear_sums(INOUT real sums[SUMS]) {
    UNROLL for (int i = 0; i < SUMS; i++)
        sums[i] = zero();
}

/* beta c, for an item with no steps: its empty sum is neither scaled nor added. */
stored only_scaled(GemmArgs p, stored c) {
    if (!reads_c(p, true))
        return zero();
#ifdef COMPLEX
    return scaled(FROM_WIDE(p.beta), FROM_WIDE(EPILOGUE(p).second), c);
#else
    return FROM_WIDE(p.beta) * c;
#endif
}

/* Merges the sums over a block of k, which ends before step `end`, and clears them. */
void merge_sums(GemmArgs p, Item item, int end, INOUT real sums[SUMS], INOUT stored c[OWNED]) {
    if (has_lanes(item))
        add_lanes(sums);
    UNROLL for (int i = 0; i < OWNED; i++)
        c[i] = item.k > 0 ? merge(p, sums[i], 0, c[i], end <= item.kc) : only_scaled(p, c[i]);
    clear_sums(sums);
}

void apply_epilogue(GemmArgs p, Share share, Item item, int thread, INOUT stored c[OWNED]) {
    UNROLL for (int i = 0; i < OWNED; i++) {
        int row = row_of(share, thread, i), col = col_of(share, thread, i);
        if (row < item.m && col < item.n)
            c[i] = finished(p, c[i], row, col);
    }
}

void run_block(GemmArgs p, int block, int thread) {
    Share share = find_share(p, block);
    if (share.first >= share.window_end)
        return;
    int index = share.first, step = 0;
    Item item = read_item(p, index), next = read_item(p, min(index + 1, share.end - 1));
    stored held[HELD_BOTH], c[OWNED];
    real sums[SUMS];
    UNROLL for (int i = 0; i < HELD_BOTH; i++)
        held[i] = zero();
    fetch_at(p, share, item, 0, thread, held);
    move_tile(p, share, item, false, thread, c);
    clear_sums(sums);
    bool goes_on = true;
    ROLLED while (goes_on) {
        store_strips(SIDE_A, thread, held);
        store_strips(SIDE_B, thread, held);
        sync_block();
        int steps = steps_at(item, step), end = step + steps;
        Item coming = item;
        step = end;
        if (end == item.k) {
            coming = next;
            step = 0;
            index++;
            goes_on = index < share.end && (index < share.window_end || coming.c == item.c);
        }
        if (goes_on)
            fetch_at(p, share, coming, step, thread, held);
        /* Even if it is the same again: a conditional load would be waited for at once. */
        next = read_item(p, min(index + 1, share.end - 1));
        multiply_item(item, steps, thread, sums);
        sync_block();
        if ((step & (item.kc - 1)) == 0)
            merge_sums(p, item, end, sums, c);
        if (BIAS + ACTIVATION != 0 && step == 0)
            apply_epilogue(p, share, item, opaque(thread), c);
        if (!goes_on || coming.c != item.c)
            move_tile(p, share, item, true, opaque(thread), c);
        if (goes_on && coming.c != item.c)
            move_tile(p, share, coming, false, opaque(thread), c);
        item = coming;
    }
}
