/* A strip whose vectors run down the columns of S and Y. A tile is a few vectors high and as wide
 * as the strip. A vector of S that is all zero is left out, and any other has its zeros masked off,
 * so that they meet no Inf or NaN of X. */
#include "jit/llvm/sparse/strip.h"

enum { VECTOR_BYTES = 64 };

/* The places in each tile over which the prefetches of the next panel are spread. */
enum { TILE_PREFETCHES = 8 };

/* The part of S that lies in one vector of rows. */
typedef struct {
    int first;             /* row */
    uint16_t masks[XD_KC]; /* for each column, the lanes that have an entry */
    char values[XD_KC][VECTOR_BYTES];
} band_t;

static void fill_band(const xd_sparse_t *table, int first, band_t *band) {
    const int size = xd_type_size(table->type);
    const xd_row_segment_t *s = xd_sparse_segments(table), *end = s + table->segments;
    const int32_t *column = xd_sparse_columns(table);
    const char *value = xd_sparse_values(table);
    memset(band, 0, sizeof *band);
    band->first = first;
    for (; s < end; s++)
        for (int step = 0; step < s->steps; step++, column++)
            for (int i = 0; i < s->rows; i++, value += size) {
                const int64_t lane = s->row[i] - first;
                if (lane < 0 || lane * size >= VECTOR_BYTES)
                    continue;
                band->masks[*column] |= (uint16_t)(1 << lane);
                memcpy(band->values[*column] + lane * size, value, (size_t)size);
            }
}

static xd_value_t load_constant(xd_ir_t *ir, LLVMTypeRef type, const void *bytes, int size) {
    xd_value_t value = xd_ir_field(ir, type, xd_emit_constant(ir, bytes, size), 0);
    LLVMSetVolatile(value, true);
    return value;
}

/* NULL for a mask of all lanes. LLVM turns a choice by a mask that it knows into a shuffle after a
 * whole multiply-add, whose other lanes could raise exceptions. So the mask is loaded. */
static xd_value_t load_mask(xd_ir_t *ir, uint16_t mask, int lanes) {
    if (mask == (1 << lanes) - 1)
        return NULL;
    return xd_ir_cast(ir, load_constant(ir, xd_ir_integers(ir, lanes / 8, 1), &mask, lanes / 8),
                      xd_ir_lanes(LLVMInt1TypeInContext(ir->context), lanes));
}

static bool has_entries(const band_t bands[], int count, int column) {
    for (int v = 0; v < count; v++)
        if (bands[v].masks[column])
            return true;
    return false;
}

typedef xd_value_t sums_t[XD_MOST_MASKED_COLUMNS][XD_MOST_MASKED_VECTORS];

static void emit_step(xd_sparse_ir_t *e, const band_t bands[], int count, int column, sums_t sums) {
    xd_ir_t *ir = &e->ir;
    const int lanes = VECTOR_BYTES / ir->size;
    xd_value_t values[XD_MOST_MASKED_VECTORS] = {NULL}, masks[XD_MOST_MASKED_VECTORS] = {NULL};
    for (int v = 0; v < count; v++)
        if (bands[v].masks[column]) {
            values[v] =
                load_constant(ir, xd_ir_vector(ir, lanes), bands[v].values[column], VECTOR_BYTES);
            masks[v] = load_mask(ir, bands[v].masks[column], lanes);
        }
    for (int j = 0; j < e->strips->width; j++) {
        xd_value_t x = xd_ir_splat(ir, xd_ir_load(ir, e->x, xd_span(column, 1), j), lanes);
        for (int v = 0; v < count; v++) {
            xd_value_t sum = values[v] ? xd_ir_fma(ir, values[v], x, sums[j][v]) : sums[j][v];
            sums[j][v] =
                masks[v] ? LLVMBuildSelect(ir->builder, masks[v], sum, sums[j][v], "") : sum;
        }
    }
}

/* A column of Y is read before it is written, since the last band may overlap the one before. */
static void emit_tile(xd_sparse_ir_t *e, const band_t bands[], int count) {
    xd_ir_t *ir = &e->ir;
    const int lanes = VECTOR_BYTES / ir->size;
    sums_t sums;
    for (int j = 0; j < XD_MOST_MASKED_COLUMNS; j++)
        for (int v = 0; v < XD_MOST_MASKED_VECTORS; v++)
            sums[j][v] = LLVMConstNull(xd_ir_vector(ir, lanes));
    int steps = 0, done = 0;
    for (int column = 0; column < e->table->cols; column++)
        steps += has_entries(bands, count, column);
    const int64_t parts = xd_max(1, xd_min(steps, TILE_PREFETCHES));
    for (int column = 0, part = 0; column < e->table->cols; column++) {
        for (; part < parts && done >= xd_part_start(steps, part, parts); part++)
            xd_ir_prefetch_streams(ir, (int)(xd_part_start(TILE_PREFETCHES, part + 1, parts) -
                                             xd_part_start(TILE_PREFETCHES, part, parts)));
        if (has_entries(bands, count, column)) {
            emit_step(e, bands, count, column, sums);
            done++;
        }
    }
    for (int j = 0; j < e->strips->width; j++) {
        for (int v = 0; v < count; v++) {
            xd_value_t old = e->plan->beta == XD_SCALAR_ZERO
                                 ? NULL
                                 : xd_ir_load(ir, e->y, xd_span(bands[v].first, lanes), j);
            sums[j][v] = xd_emit_sparse_merge(e, sums[j][v], old, e->plan->beta, lanes);
        }
        for (int v = 0; v < count; v++)
            xd_ir_store(ir, sums[j][v], e->y, xd_span(bands[v].first, lanes), j);
    }
}

static int64_t count_bands(const xd_sparse_ir_t *e) {
    return xd_ceil_div(e->table->rows, VECTOR_BYTES / e->ir.size);
}

void xd_begin_prefetches(xd_sparse_ir_t *e, xd_value_t next_x, xd_value_t next_y) {
    const xd_sparse_strips_t *s = e->plan->strips;
    const int64_t width = (int64_t)s[0].count * s[0].width + (int64_t)s[1].count * s[1].width;
    xd_ir_t *ir = &e->ir;
    ir->fetches_to_l2 = true;
    ir->steps = xd_ceil_div(count_bands(e), XD_MOST_MASKED_VECTORS) * (s[0].count + s[1].count) *
                TILE_PREFETCHES;
    if (xd_is_compact(e->plan->x, e->table->cols))
        ir->streams[ir->stream_count++] = (xd_stream_t){next_x, width * e->plan->x.col * ir->size};
    if (xd_is_compact(e->plan->y, e->table->rows))
        ir->streams[ir->stream_count++] = (xd_stream_t){next_y, width * e->plan->y.col * ir->size};
}

/* The last tile has at least two bands if S has. */
void xd_emit_masked_strip(xd_sparse_ir_t *e) {
    static band_t bands[XD_MOST_MASKED_VECTORS];
    const int lanes = VECTOR_BYTES / e->ir.size, rows = e->table->rows;
    const int64_t all = count_bands(e), tiles = xd_ceil_div(all, XD_MOST_MASKED_VECTORS);
    for (int64_t tile = 0; tile < tiles; tile++) {
        const int64_t first = xd_part_start(all, tile, tiles);
        const int count = (int)(xd_part_start(all, tile + 1, tiles) - first);
        for (int v = 0; v < count; v++)
            fill_band(e->table, (int)xd_min((first + v) * lanes, rows - lanes), &bands[v]);
        emit_tile(e, bands, count);
    }
}
