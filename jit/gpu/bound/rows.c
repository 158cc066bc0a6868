#include "jit/gpu/bound/rows.h"

#include <stdlib.h>

bool xd_sort_into_rows(const xd_sparse_t *table, xd_rows_t *rows) {
    const size_t size = (size_t)xd_type_size(table->type), entries = (size_t)table->entries;
    const size_t bytes =
        ((size_t)table->rows + 1) * sizeof(int64_t) + entries * (size + sizeof(int32_t));
    int64_t *starts = calloc(1, bytes);
    if (!starts)
        return false;
    char *values = (char *)(starts + table->rows + 1);
    *rows = (xd_rows_t){table, starts, values, (void *)(values + entries * size), bytes};

    /* starts[row + 1] is first the row's length, then where its next entry goes, and in the end
     * where the next row begins. */
    const xd_row_segment_t *first = xd_sparse_segments(table), *end = first + table->segments;
    for (const xd_row_segment_t *segment = first; segment < end; segment++)
        for (int i = 0; i < segment->rows; i++)
            starts[segment->row[i] + 1] += segment->steps;
    for (int64_t row = 0, total = 0; row < table->rows; row++) {
        const int64_t length = starts[row + 1];
        starts[row + 1] = total;
        total += length;
    }
    const int32_t *col = xd_sparse_columns(table);
    const char *value = xd_sparse_values(table);
    for (const xd_row_segment_t *segment = first; segment < end; segment++)
        for (int step = 0; step < segment->steps; step++, col++)
            for (int i = 0; i < segment->rows; i++, value += size) {
                const size_t at = (size_t)starts[segment->row[i] + 1]++;
                rows->cols[at] = *col;
                memcpy(values + at * size, value, size);
            }
    return true;
}
