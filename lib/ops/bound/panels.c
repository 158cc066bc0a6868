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
        compiled(job->shape, at.x, at.y);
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

/* For the kernel's prefetches, a side that is copied lies like its copy if its columns are nearly
 * adjacent. Otherwise nothing is gained, and the copy itself is named. */
static const char *prefetchable(const xd_side_t *side, const char *next, const char *copy) {
    return !side->copied || side->strides.col < 2 * (int64_t)side->rows ? next : copy;
}

/* `copies` has room for the copies of X and Y and, if the job streams, for a second one of Y. */
static void run_copied_panel(const xd_panel_job_t *job, xd_sides_t at, int width, xd_sides_t next,
                             char *copies) {
    const xd_layout_t *l = job->layout;
    const xd_side_t *x = &l->x, *y = &l->y;
    const xd_cpu_kernel_t *kernel = xd_cpu_kernel(job->table->type);
    const xd_sides_t seen = {x->copied ? copies : at.x,
                             y->copied ? copies + l->copy_bytes - y->rows * y->ld * l->size : at.y};
    if (x->copied)
        kernel->pack(copies, (int)x->ld, at.x, xd_transposed(x->strides), width, x->rows);
    if (y->copied && !xd_is_zero(job->shape->beta))
        kernel->pack(seen.y, (int)y->ld, at.y, xd_transposed(y->strides), width, y->rows);
    run_panel(
        job, seen, width,
        (xd_sides_t){prefetchable(x, next.x, seen.x), (char *)prefetchable(y, next.y, seen.y)});
    if (!y->copied)
        return;
    char *to = job->streams ? copies + l->copy_bytes : at.y;
    kernel->pack(to, (int)y->strides.col, seen.y, (xd_strides_t){y->ld, 1}, y->rows, width);
    if (job->streams)
        xd_copy_streaming(at.y, to, (size_t)((int64_t)y->rows * width * l->size));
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
    for (; in_place && width >= l->panel; width -= l->panel, at = at_column(l, at, l->panel))
        in_place(job->shape, at.x, at.y);
    if (width == 0)
        return;
    if (l->copy_bytes)
        run_with_copies(job, at, width, next);
    else
        run_each_panel(job, at, width, next, NULL);
}
