#include "jit/gpu/bound/source.h"

#include <inttypes.h>
#include <limits.h>

/* As bits, which no locale changes, and which can be an infinity or a NaN. */
static uint64_t bits_of(const xd_rows_t *rows, int64_t entry) {
    uint32_t single;
    if (rows->table->type == XD_DATATYPE_F64)
        return xd_bits(((const double *)rows->values)[entry]);
    memcpy(&single, (const float *)rows->values + entry, sizeof single);
    return single;
}

/* The group's rows go through their columns together, so each element of X is loaded once. */
static void write_group(const xd_rows_t *rows, int first, int count, FILE *source) {
    const int64_t *starts = rows->starts + first;
    const int kc = rows->table->order.kc;
    int64_t next[XD_OPERATOR_GROUP];
    fprintf(source, "l.begin(%d);\n", first);
    for (int r = 0; r < count; r++)
        if ((next[r] = starts[r]) == starts[r + 1])
            fprintf(source, "l.merge(%d);\n", r);
    for (;;) {
        int col = INT_MAX;
        for (int r = 0; r < count; r++)
            if (next[r] < starts[r + 1] && rows->cols[next[r]] < col)
                col = rows->cols[next[r]];
        if (col == INT_MAX)
            break;
        fprintf(source, "l.load(%d);", col);
        for (int r = 0; r < count; r++) {
            if (next[r] == starts[r + 1] || rows->cols[next[r]] != col)
                continue;
            fprintf(source, " l.add(%d, l.value(%#" PRIx64 "ULL));", r, bits_of(rows, next[r]++));
            if (next[r] == starts[r + 1] || rows->cols[next[r]] / kc != col / kc)
                fprintf(source, " l.merge(%d);", r);
        }
        fputc('\n', source);
    }
    fprintf(source, "l.end(%d);\n", first);
}

/* Warps take the groups in turn, which evens out parts of S that are denser than others. */
static void write_warp(const xd_operator_plan_t *plan, const xd_rows_t *rows, int warp,
                       FILE *source) {
    const int height = rows->table->rows;
    fprintf(source, "if (warp == %d) {\n", warp);
    for (int first = warp * plan->group; first < height; first += plan->warps * plan->group)
        write_group(rows, first, (int)xd_min(plan->group, height - first), source);
    fputs("}\n", source);
}

void xd_write_operator(const xd_operator_plan_t *plan, const xd_rows_t *rows, FILE *source) {
    const xd_sparse_t *s = rows->table;
    fprintf(source, "const int COMPILED = %d, DENSE = %d, FORM = %d;\n", XD_OPERATOR_COMPILED,
            XD_OPERATOR_DENSE, (int)plan->form);
    fprintf(source, "const int ROWS = %d, COLS = %d, ORDER_KC = %d, ORDER_LANES = %d;\n", s->rows,
            s->cols, s->order.kc, s->order.lanes);
    fprintf(source, "const int GROUP = %d, PER_LANE = %d, SHARED_BYTES = %d;\n", plan->group,
            plan->per_lane, plan->shared);
    fprintf(source, "const bool X_BY_COLUMNS = %d, Y_BY_COLUMNS = %d, READS_Y = %d;\n",
            plan->x_by_columns, plan->y_by_columns, plan->reads_y);
    fprintf(source, "const bool STAGES_X = %d, STAGES_Y = %d;\n", plan->stages_x, plan->stages_y);
    fputs("template <class Lane> INLINE void run_compiled(Lane &l, int warp) {\n", source);
    for (int warp = 0; plan->form == XD_OPERATOR_COMPILED && warp < plan->warps; warp++)
        write_warp(plan, rows, warp, source);
    fputs("}\n", source);
}
