#include "lib/ops/bound/panels.h"

#include "lib/cpu/kernel.h"
#include "lib/cpu/scratch.h"
#include "lib/cpu/sparse.h"

/* A Y that is copied streams from a second copy, if each panel is one run of memory. */
bool xd_can_stream(const xd_layout_t *l, const void *y, int64_t y_step) {
    if (l->y.copied)
        return l->y.strides.col == l->y.rows;
    const uint64_t distances = (uint64_t)(y_step | l->y.ld * l->size);
    return ((uintptr_t)y | distances) % XD_CACHE_LINE == 0 && l->width * l->size >= XD_CACHE_LINE;
}

static void run_table(const xd_panel_job_t *job, const xd_panel_t *panel) {
    xd_sparse_kernel(job->table->type, panel->width)(job->table, panel);
}

/* Runs a panel whose rows are contiguous. The kernel prefetches as if the panel at `next` lay like
 * this one. */
XD_INLINE void run_panel(const xd_panel_job_t *job, xd_sides_t at, int width, xd_sides_t next) {
    const xd_layout_t *l = job->layout;
    xd_compiled_panel_fn *compiled = xd_compiled_entry(job->kernel, XD_ENTRY_CALL);
    if (compiled && width == l->panel) {
        compiled(job->shape, at.x, at.y, at.x, at.y);
        return;
    }
    xd_panel_t panel = {at.x,
                        at.y,
                        l->x.ld * l->size,
                        l->y.ld * l->size,
                        width,
                        job->shape->alpha,
                        job->shape->beta,
                        .streams = false};
    if (job->prefetches) {
        panel.x_ahead = (int64_t)((uintptr_t)next.x - (uintptr_t)at.x);
        panel.y_ahead = job->streams ? 0 : (int64_t)((uintptr_t)next.y - (uintptr_t)at.y);
    }
    if (job->streams && !l->y.copied && width * l->size >= XD_CACHE_LINE) {
        xd_panel_t lines = panel;
        lines.width -= width * l->size % XD_CACHE_LINE / l->size;
        lines.streams = true;
        run_table(job, &lines);
        panel.x += (int64_t)lines.width * l->size;
        panel.y += (int64_t)lines.width * l->size;
        panel.width -= lines.width;
    }
    if (panel.width > 0)
        run_table(job, &panel);
}

/* Prefetches `count` columns of a side that is copied. */
static void prefetch_columns(const xd_layout_t *l, const xd_side_t *side, const char *start,
                             int64_t first, int count) {
    if (!xd_is_compact(side->strides, side->rows))
        return;
    const int64_t step = side->strides.col * l->size;
    for (int64_t at = first * step; at < (first + count) * step; at += XD_CACHE_LINE)
        __builtin_prefetch(xd_pointer((uintptr_t)start + (uintptr_t)at), 0, 2);
}

/* The columns of the piece of a copy that begins at column `first`. With operands in memory, copies
 * go piece by piece, between which the prefetches and streaming stores have time to finish. */
static int piece_at(const xd_panel_job_t *job, int first, int width) {
    const int line = XD_CACHE_LINE / job->layout->size;
    return job->prefetches && width - first >= 2 * line ? line : width - first;
}

/* Copies a panel of a side to contiguous rows, and prefetches the panel at `next` unless that is
 * NULL. */
static void gather(const xd_panel_job_t *job, const xd_side_t *side, char *copy, const char *from,
                   int width, const char *next) {
    const xd_layout_t *l = job->layout;
    for (int first = 0, count; first < width; first += count) {
        count = piece_at(job, first, width);
        if (next)
            prefetch_columns(l, side, next, first, count);
        xd_cpu_kernel(job->table->type)
            ->pack(copy + (int64_t)first * l->size, (int)side->ld,
                   from + first * side->strides.col * l->size, xd_transposed(side->strides), count,
                   side->rows);
    }
}

/* Copies Y back. If the job streams, that goes through `second`. */
static void scatter(const xd_panel_job_t *job, char *to, const char *copy, int width,
                    const char *next, char *second) {
    const xd_layout_t *l = job->layout;
    const xd_side_t *y = &l->y;
    for (int first = 0, count; first < width; first += count) {
        char *piece = to + first * y->strides.col * l->size;
        count = piece_at(job, first, width);
        if (job->prefetches && !job->streams)
            prefetch_columns(l, y, next, first, count);
        xd_cpu_kernel(job->table->type)
            ->pack(job->streams ? second : piece, (int)y->strides.col,
                   copy + (int64_t)first * l->size, (xd_strides_t){y->ld, 1}, y->rows, count);
        if (job->streams)
            xd_copy_streaming(piece, second, (size_t)((int64_t)y->rows * count * l->size));
    }
}

/* `copies` has room for the copies of X and Y and, if the job streams, for a second one of Y. */
static void run_copied_panel(const xd_panel_job_t *job, xd_sides_t at, int width, xd_sides_t next,
                             char *copies) {
    const xd_layout_t *l = job->layout;
    const xd_side_t *x = &l->x, *y = &l->y;
    const xd_sides_t seen = {x->copied ? copies : at.x,
                             y->copied ? copies + l->copy_bytes - y->rows * y->ld * l->size : at.y};
    if (x->copied)
        gather(job, x, copies, at.x, width, job->prefetches ? next.x : NULL);
    if (y->copied && !xd_is_zero(job->shape->beta))
        gather(job, y, seen.y, at.y, width, NULL);
    run_panel(job, seen, width,
              (xd_sides_t){x->copied ? seen.x : next.x, y->copied ? seen.y : next.y});
    if (y->copied)
        scatter(job, at.y, seen.y, width, next.y, copies + l->copy_bytes);
}

XD_INLINE xd_sides_t at_column(const xd_layout_t *l, xd_sides_t at, int64_t column) {
    return (xd_sides_t){at.x + column * l->x.strides.col * l->size,
                        at.y + column * l->y.strides.col * l->size};
}

/* `copies` is NULL if the layout has none. */
XD_INLINE void run_each_panel(const xd_panel_job_t *job, xd_sides_t at, int64_t width,
                              xd_sides_t next, char *copies) {
    const xd_layout_t *l = job->layout;
    for (; width > 0; width -= l->panel) {
        const xd_sides_t after = width > l->panel ? at_column(l, at, l->panel) : next;
        if (copies)
            run_copied_panel(job, at, (int)xd_min(width, l->panel), after, copies);
        else
            run_panel(job, at, (int)xd_min(width, l->panel), after);
        at = after;
    }
}

/* One column needs no copy, whatever its strides. */
static void run_each_column(const xd_panel_job_t *job, xd_sides_t at, int64_t width) {
    const xd_layout_t *l = job->layout;
    for (int64_t i = 0; i < width; i++) {
        const xd_sides_t column = at_column(l, at, i);
        run_table(job, &(xd_panel_t){column.x, column.y, l->x.strides.row * l->size,
                                     l->y.strides.row * l->size, 1, job->shape->alpha,
                                     job->shape->beta, .streams = false});
    }
}

__attribute__((noinline)) static void run_with_copies(const xd_panel_job_t *job, xd_sides_t at,
                                                      int64_t width, xd_sides_t next) {
    _Alignas(XD_CACHE_LINE) char stack[XD_STACK_PANEL];
    const xd_layout_t *l = job->layout;
    const size_t bytes =
        (size_t)(l->copy_bytes + (job->streams && l->y.copied ? l->y.rows * l->y.ld * l->size : 0));
    char *copies = bytes <= sizeof stack ? stack : xd_scratch_take(XD_SCRATCH_PANELS, bytes);
    if (copies)
        run_each_panel(job, at, width, next, copies);
    else
        run_each_column(job, at, width);
    if (copies != stack)
        xd_scratch_return(XD_SCRATCH_PANELS, copies);
}

void xd_run_panels(const xd_panel_job_t *job, xd_sides_t at, int64_t width, xd_sides_t next) {
    const xd_layout_t *l = job->layout;
    xd_compiled_panel_fn *in_place = xd_compiled_entry(job->kernel, XD_ENTRY_IN_PLACE);
    for (; in_place && width >= l->panel; width -= l->panel) {
        const xd_sides_t after = width > l->panel ? at_column(l, at, l->panel) : next;
        const xd_sides_t fetched = job->prefetches ? after : at;
        in_place(job->shape, at.x, at.y, fetched.x, fetched.y);
        at = after;
    }
    if (width == 0)
        return;
    if (l->copy_bytes)
        run_with_copies(job, at, width, next);
    else
        run_each_panel(job, at, width, next, NULL);
}
