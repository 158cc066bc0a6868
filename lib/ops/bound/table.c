#include "lib/ops/bound/table.h"

#include "lib/cpu/kernel.h"
#include "registry/base/memory.h"

/* Which elements of a matrix are entries: a bit for each, row by row. */
typedef struct {
    uint64_t *bits;
    int64_t words; /* of a row */
} pattern_t;

typedef struct {
    uint64_t hash; /* of its pattern */
    int row;
} hashed_row_t;

static const char *element_at(const xd_dense_t *m, int64_t row, int64_t col) {
    return (const char *)m->data +
           (row * m->strides.row + col * m->strides.col) * xd_type_size(m->type);
}

/* It goes by the bits, so that it raises no exception and ignores the flushing modes. */
XD_INLINE bool is_nonzero(const char *line, int64_t i, const bool wide) {
    uint64_t f64;
    uint32_t f32;
    if (wide)
        return memcpy(&f64, line + i * 8, 8), f64 << 1 != 0;
    return memcpy(&f32, line + i * 4, 4), f32 << 1 != 0;
}

/* Counts the nonzeros in the order of memory, and marks them in `pattern` unless that is NULL. */
XD_INLINE int64_t scan(const xd_dense_t *m, const pattern_t *pattern, const bool wide) {
    const bool by_rows = m->strides.col == 1;
    const int64_t lines = by_rows ? m->rows : m->cols, length = by_rows ? m->cols : m->rows;
    int64_t count = 0;
    for (int64_t l = 0; l < lines; l++) {
        const char *line = by_rows ? element_at(m, l, 0) : element_at(m, 0, l);
        for (int64_t i = 0; i < length; i++) {
            const uint64_t nonzero = is_nonzero(line, i, wide);
            const uint64_t row = (uint64_t)(by_rows ? l : i), col = (uint64_t)(by_rows ? i : l);
            count += (int64_t)nonzero;
            if (pattern && nonzero)
                pattern->bits[row * (uint64_t)pattern->words + col / 64] |= nonzero << col % 64;
        }
    }
    return count;
}

int64_t xd_count_nonzeros(const xd_dense_t *matrix) {
    return matrix->type == XD_DATATYPE_F64 ? scan(matrix, NULL, true) : scan(matrix, NULL, false);
}

static void find_pattern(const xd_dense_t *m, const pattern_t *pattern, bool keeps_zeros) {
    if (!keeps_zeros) {
        scan(m, pattern, m->type == XD_DATATYPE_F64);
        return;
    }
    memset(pattern->bits, 0xff, (size_t)(m->rows * pattern->words) * sizeof *pattern->bits);
    for (int64_t row = 1; m->cols % 64 && row <= m->rows; row++)
        pattern->bits[row * pattern->words - 1] >>= 64 - m->cols % 64;
}

static const uint64_t *row_of(const pattern_t *pattern, int row) {
    return pattern->bits + row * pattern->words;
}

static uint64_t hash_words(const void *words, int64_t count) {
    uint64_t hash = 0, word;
    for (int64_t i = 0; i < count; i++) {
        memcpy(&word, (const char *)words + i * 8, sizeof word);
        hash = (hash ^ word ^ hash >> 29) * 0x9e3779b97f4a7c15 + 1;
    }
    return hash;
}

uint64_t xd_table_hash(const xd_sparse_t *table) {
    return hash_words(table, table->bytes / 8);
}

static int by_hash(const void *left, const void *right) {
    const hashed_row_t *x = left, *y = right;
    return x->hash != y->hash ? (x->hash > y->hash) - (x->hash < y->hash) : x->row - y->row;
}

/* Sets `rows` and `row` of groups[i] for each row i that is the first of its group, so that groups
 * keep the order of the matrix, in which neighbours tend to read the same part of X. Rows with one
 * pattern are shared evenly among their groups. */
static void find_groups(const pattern_t *pattern, int rows, int most, hashed_row_t sorted[],
                        xd_row_segment_t groups[]) {
    for (int i = 0; i < rows; i++)
        sorted[i] = (hashed_row_t){hash_words(row_of(pattern, i), pattern->words), i};
    xd_qsort(sorted, (size_t)rows, sizeof *sorted, by_hash);
    for (int first = 0, end = 0; first < rows; first = end) {
        while (end < rows &&
               memcmp(row_of(pattern, sorted[first].row), row_of(pattern, sorted[end].row),
                      (size_t)pattern->words * sizeof *pattern->bits) == 0)
            end++;
        const int64_t count = xd_ceil_div(end - first, most);
        for (int64_t i = 0, at = first; i < count; i++) {
            xd_row_segment_t *group = &groups[sorted[at].row];
            while (at < first + xd_part_start(end - first, i + 1, count))
                group->row[group->rows++] = sorted[at++].row;
        }
    }
}

/* Appends a group to a table, whose counts so far are in `counts`. With `table` NULL, it only
 * counts. */
static void add_group(const xd_dense_t *m, const pattern_t *pattern, xd_row_segment_t group,
                      xd_sparse_t *counts, const xd_sparse_t *table) {
    const uint64_t *bits = row_of(pattern, group.row[0]);
    const int64_t size = xd_type_size(m->type), kc = counts->order.kc;
    int64_t block_end = 0;
    group.first = true;
    for (int64_t word = 0; word < pattern->words; word++)
        for (uint64_t left = bits[word]; left; left &= left - 1) {
            const int64_t col = word * 64 + __builtin_ctzll(left);
            if (col >= block_end && group.steps > 0) {
                if (table)
                    xd_sparse_segments(table)[counts->segments] = group;
                counts->segments++;
                group.first = false;
                group.steps = 0;
            }
            block_end = col < block_end ? block_end : (col / kc + 1) * kc;
            if (table)
                xd_sparse_columns(table)[counts->steps] = (int32_t)col;
            for (int i = 0; table && i < group.rows; i++)
                memcpy((char *)xd_sparse_values(table) + (counts->entries + i) * size,
                       element_at(m, group.row[i], col), (size_t)size);
            group.steps++;
            counts->steps++;
            counts->entries += group.rows;
        }
    group.last = true;
    if (table)
        xd_sparse_segments(table)[counts->segments] = group;
    counts->segments++;
}

/* Returns how many columns have an entry, and lists them unless `table` is NULL. */
static int add_used_columns(const pattern_t *pattern, int rows, const xd_sparse_t *table) {
    int count = 0;
    for (int64_t word = 0; word < pattern->words; word++) {
        uint64_t used = 0;
        for (int row = 0; row < rows; row++)
            used |= row_of(pattern, row)[word];
        for (; used; used &= used - 1, count++)
            if (table)
                xd_sparse_used_columns(table)[count] = (int32_t)(word * 64 + __builtin_ctzll(used));
    }
    return count;
}

/* Returns the header of the table, and fills in the rest unless `table` is NULL. */
static xd_sparse_t add_groups(const xd_dense_t *m, const pattern_t *pattern,
                              const xd_row_segment_t groups[], xd_order_t order,
                              const xd_sparse_t *table) {
    xd_sparse_t header = {.type = m->type, .rows = m->rows, .cols = m->cols, .order = order};
    for (int i = 0; i < m->rows; i++)
        if (groups[i].rows > 0)
            add_group(m, pattern, groups[i], &header, table);
    header.used_cols = add_used_columns(pattern, m->rows, table);
    header.bytes = (int64_t)sizeof header + header.segments * (int64_t)sizeof(xd_row_segment_t) +
                   xd_round_up((header.steps + header.used_cols) * (int64_t)sizeof(int32_t), 8) +
                   xd_round_up(header.entries * xd_type_size(m->type), 8);
    return header;
}

/* The most rows in a group. For each, the kernel keeps a value and five sums in registers, or four
 * sums on an ISA with only 16 registers. */
static int group_rows(xd_order_t order) {
    return order.lanes > 1 ? 1 : xd_cpu_isa()->registers > 16 ? XD_GROUP_ROWS : 3;
}

xd_sparse_t *xd_make_table(const xd_dense_t *matrix, xd_order_t order, bool keeps_zeros) {
    const size_t rows = (size_t)matrix->rows;
    pattern_t pattern = {.words = xd_ceil_div(matrix->cols, 64)};
    pattern.bits = xd_calloc(rows * (size_t)pattern.words, sizeof *pattern.bits);
    hashed_row_t *sorted = xd_malloc(rows * sizeof *sorted);
    xd_row_segment_t *groups = xd_calloc(rows, sizeof *groups);
    xd_sparse_t *table = NULL;
    if (pattern.bits && sorted && groups) {
        find_pattern(matrix, &pattern, keeps_zeros);
        find_groups(&pattern, matrix->rows, group_rows(order), sorted, groups);
        const xd_sparse_t header = add_groups(matrix, &pattern, groups, order, NULL);
        if ((table = xd_calloc(1, (size_t)header.bytes))) {
            *table = header;
            add_groups(matrix, &pattern, groups, order, table);
        }
    }
    xd_free(pattern.bits);
    xd_free(sorted);
    xd_free(groups);
    return table;
}
