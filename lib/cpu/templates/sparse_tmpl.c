/* The xd_sparse_fn of lib/cpu/sparse.h, compiled as kernel_tmpl.c is, under the name XD_SPARSE.
 *
 * A panel is cut into strips of a few vectors, and the whole table is run on each. The last vector
 * of a strip may overlap its neighbour. */
#include "lib/cpu/sparse.h"

#include "registry/problem/gemm/product.h"

#if XD_BITS == 64
typedef double real;
#else
typedef float real;
#endif

#include XD_PRIMITIVES

#include "lib/cpu/templates/vector_tmpl.h"

enum {
    STRIP_VECTORS = 5,
    MOST_VECTORS = REGISTERS > 16 ? 5 : 4, /* so that the tallest group of this ISA fits */

    MOST_PARTIAL_SUMS = XD_DOT_BYTES / sizeof(real),
};

/* A strip of a panel. */
typedef struct {
    const char *x;
    char *y;
    int64_t ldx, ldy;
    int64_t last;    /* the offset in bytes of its last vector */
    block_t scalars; /* only alpha, beta and their classes are set */
    bool unscaled;   /* alpha is 1 and beta is 0 */
    bool streams;
    int64_t x_ahead, y_ahead;
    /* The prefetches of X are spread over the steps: each step earns x_rows of credit, and a row
     * costs `steps`. */
    int64_t x_rows, steps;
    /* The rows of Y of a group, between its segments. */
    real (*pending)[STRIP_VECTORS][LANES];
} strip_t;

/* How far a strip has got through the table. */
typedef struct {
    const xd_row_segment_t *segment, *end;
    const int32_t *column;
    const real *values;
    const int32_t *prefetched; /* the next of the used columns */
    int64_t credit;
} cursor_t;

XD_INLINE int64_t offset_of(int v, const int vectors, int64_t last) {
    return v == vectors - 1 && vectors > 1 ? last : (int64_t)v * VECTOR_BYTES;
}

XD_INLINE const real *as_reals(const char *address) {
    return (const void *)address;
}

XD_INLINE void prefetch_row(uintptr_t row, const int vectors) {
#pragma GCC unroll 5
    for (uintptr_t at = 0; at < (uintptr_t)vectors * VECTOR_BYTES; at += XD_CACHE_LINE)
        __builtin_prefetch(xd_pointer(row + at), 0, 2);
}

XD_INLINE void store_streaming(void *to, vector v) {
#ifdef STREAMING_STORES
    store_past_caches(to, v);
#else
    store(to, v, LANES);
#endif
}

/* Merges the sums of a segment's rows with Y or, unless it is its group's first, with `pending`. */
XD_INLINE void merge_rows(const strip_t *s, xd_row_segment_t segment, vector sums[][STRIP_VECTORS],
                          const int rows, const int vectors, const xd_scalar_t beta) {
#pragma GCC unroll 4
    for (int i = 0; i < rows; i++) {
        const char *y =
            segment.first ? s->y + segment.row[i] * s->ldy : (const char *)s->pending[i];
        const int64_t last = segment.first ? s->last : (int64_t)(vectors - 1) * VECTOR_BYTES;
#pragma GCC unroll 5
        for (int v = 0; v < vectors; v++)
            sums[i][v] = merge(sums[i][v], as_reals(y + offset_of(v, vectors, last)), LANES,
                               &s->scalars, beta);
    }
}

XD_INLINE void store_row(char *y, const vector sums[], const int vectors, int64_t last,
                         const bool streams) {
#pragma GCC unroll 5
    for (int v = 0; v < vectors; v++)
        if (streams)
            store_streaming(y + offset_of(v, vectors, last), sums[v]);
        else
            store((void *)(y + offset_of(v, vectors, last)), sums[v], LANES);
}

/* All of Y is read before any of it is written, since vectors may overlap. */
XD_INLINE void end_segment(const strip_t *s, const xd_row_segment_t *segment,
                           vector sums[][STRIP_VECTORS], const int rows, const int vectors,
                           const bool remote) {
    const bool whole = segment->first && segment->last;
    if (__builtin_expect(!whole || !s->unscaled, 0)) {
        if (!segment->first || s->scalars.beta_class == XD_SCALAR_ONE)
            merge_rows(s, *segment, sums, rows, vectors, XD_SCALAR_ONE);
        else if (s->scalars.beta_class == XD_SCALAR_OTHER)
            merge_rows(s, *segment, sums, rows, vectors, XD_SCALAR_OTHER);
        else
            merge_rows(s, *segment, sums, rows, vectors, XD_SCALAR_ZERO);
        if (!segment->last) {
#pragma GCC unroll 4
            for (int i = 0; i < rows; i++)
                store_row((char *)s->pending[i], sums[i], vectors,
                          (int64_t)(vectors - 1) * VECTOR_BYTES, false);
            return;
        }
    }
#pragma GCC unroll 4
    for (int i = 0; i < rows; i++) {
        char *y = s->y + segment->row[i] * s->ldy;
        if (remote && s->y_ahead)
            prefetch_row((uintptr_t)y + (uintptr_t)s->y_ahead, vectors);
        if (remote && s->streams)
            store_row(y, sums[i], vectors, s->last, true);
        else
            store_row(y, sums[i], vectors, s->last, false);
    }
}

XD_INLINE void run_step(const strip_t *s, cursor_t *at, vector sums[][STRIP_VECTORS],
                        const int rows, const int vectors, const bool remote) {
    if (remote && (at->credit += s->x_rows) >= s->steps) {
        prefetch_row((uintptr_t)(s->x + *at->prefetched++ * s->ldx) + (uintptr_t)s->x_ahead,
                     vectors);
        at->credit -= s->steps;
    }
    const char *x = s->x + *at->column++ * s->ldx;
    vector factors[XD_GROUP_ROWS];
#pragma GCC unroll 4
    for (int i = 0; i < rows; i++)
        factors[i] = load(at->values++, 1);
#pragma GCC unroll 5
    for (int v = 0; v < vectors; v++) {
        const vector loaded = load(as_reals(x + offset_of(v, vectors, s->last)), LANES);
        const vector part = rows > 1 ? in_register(loaded) : loaded;
#pragma GCC unroll 4
        for (int i = 0; i < rows; i++)
            sums[i][v] = fmadd(factors[i], part, sums[i][v]);
    }
}

/* Runs segments for as long as they have so many rows. `remote` says that the strip prefetches or
 * streams. */
XD_INLINE void run_segments(const strip_t *s, cursor_t *at, const int rows, const int vectors,
                            const bool remote) {
    do {
        vector sums[XD_GROUP_ROWS][STRIP_VECTORS];
#pragma GCC unroll 4
        for (int i = 0; i < rows; i++)
#pragma GCC unroll 5
            for (int v = 0; v < vectors; v++)
                sums[i][v] = (vector){0};
        for (const int32_t *end = at->column + at->segment->steps; at->column < end;)
            run_step(s, at, sums, rows, vectors, remote);
        end_segment(s, at->segment, sums, rows, vectors, remote);
        at->segment++;
    } while (at->segment < at->end && at->segment->rows == rows);
}

XD_INLINE void run_table(const strip_t *restrict s, cursor_t at, const int vectors,
                         const bool remote) {
    _Static_assert(XD_GROUP_ROWS == 4, "there is a case for each height");
    while (at.segment < at.end)
        switch (at.segment->rows) {
        case 1: run_segments(s, &at, 1, vectors, remote); break;
        case 2: run_segments(s, &at, 2, vectors, remote); break;
        case 3: run_segments(s, &at, 3, vectors, remote); break;
        default: run_segments(s, &at, 4, vectors, remote); break;
        }
}

XD_INLINE void run_strip(const strip_t *s, cursor_t at, int vectors, const bool remote) {
    _Static_assert(STRIP_VECTORS == 5, "there is a case for each width");
    switch (vectors) {
    case 1: run_table(s, at, 1, remote); break;
    case 2: run_table(s, at, 2, remote); break;
    case 3: run_table(s, at, 3, remote); break;
    case 5:
        if (MOST_VECTORS == 5)
            run_table(s, at, 5, remote);
        break;
    default: run_table(s, at, 4, remote); break;
    }
}

__attribute__((noinline)) static void run_cached_strip(const strip_t *restrict s,
                                                       const cursor_t *at, int vectors) {
    run_strip(s, *at, vectors, false);
}

__attribute__((noinline)) static void run_remote_strip(const strip_t *restrict s,
                                                       const cursor_t *at, int vectors) {
    run_strip(s, *at, vectors, true);
}

/* For an order with several lanes, whose partial sums go by the step's column. */
static void run_partial_sums(const strip_t *s, cursor_t at, int vectors) {
    for (; at.segment < at.end; at.segment++) {
        vector totals[1][STRIP_VECTORS] = {{{0}}};
        for (int v = 0; v < vectors; v++) {
            vector sums[MOST_PARTIAL_SUMS] = {{0}};
            for (int i = 0; i < at.segment->steps; i++) {
                const char *x = s->x + at.column[i] * s->ldx + offset_of(v, vectors, s->last);
                vector *sum = &sums[(unsigned)at.column[i] % MOST_PARTIAL_SUMS];
                *sum = fmadd(load(at.values + i, 1), load(as_reals(x), LANES), *sum);
            }
#pragma GCC unroll 4
            for (int half = MOST_PARTIAL_SUMS / 2; half > 0; half /= 2)
#pragma GCC unroll 8
                for (int i = 0; i < half; i++)
                    sums[i] += sums[i + half];
            totals[0][v] = sums[0];
        }
        end_segment(s, at.segment, totals, 1, vectors, true);
        at.column += at.segment->steps;
        at.values += at.segment->steps;
    }
}

xd_sparse_fn XD_SPARSE;
void XD_SPARSE(const xd_sparse_t *table, const xd_panel_t *panel) {
    _Alignas(XD_CACHE_LINE) real pending[XD_GROUP_ROWS][STRIP_VECTORS][LANES];
    strip_t s;
    s.ldx = panel->ldx;
    s.ldy = panel->ldy;
    s.scalars.alpha = (real)panel->alpha;
    s.scalars.beta = (real)panel->beta;
    s.scalars.alpha_class = class_of(panel->alpha);
    s.scalars.beta_class = class_of(panel->beta);
    s.x_ahead = panel->x_ahead;
    s.y_ahead = panel->y_ahead;
    s.streams = panel->streams;
    s.unscaled = s.scalars.alpha_class == XD_SCALAR_ONE && s.scalars.beta_class == XD_SCALAR_ZERO;
    s.x_rows = panel->x_ahead ? table->used_cols : 0;
    s.steps = table->steps;
    s.pending = pending;
    /* A strip that streams is whole cache lines, or its stores would be written out in parts. */
    const int line = LANES > 1 && panel->streams ? XD_CACHE_LINE / VECTOR_BYTES : 1;
    const int most = MOST_VECTORS / line * line;
    for (int done = 0; done < panel->width;) {
        const int left = panel->width - done, vectors_left = (left + LANES - 1) / LANES;
        /* The last strip needs a whole vector of its own, and is faster with more. */
        const int vectors = vectors_left <= most                       ? vectors_left
                            : vectors_left < 2 * most - 1 && line == 1 ? (vectors_left + 1) / 2
                                                                       : most;
        const int width = (int)xd_min(left, (int64_t)vectors * LANES);
        s.x = panel->x + done * (int64_t)sizeof(real);
        s.y = panel->y + done * (int64_t)sizeof(real);
        s.last = (width - LANES) * (int64_t)sizeof(real);
        const cursor_t start = {
            xd_sparse_segments(table),     xd_sparse_segments(table) + table->segments,
            xd_sparse_columns(table),      xd_sparse_values(table),
            xd_sparse_used_columns(table), 0};
        if (table->order.lanes > 1)
            run_partial_sums(&s, start, vectors);
        else if (LANES > 1 && (panel->x_ahead || panel->streams))
            run_remote_strip(&s, &start, vectors);
        else
            run_cached_strip(&s, &start, vectors);
        done += width;
    }
}
