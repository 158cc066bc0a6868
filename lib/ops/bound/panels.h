/* Runs the panels of one product with a bound operand, on the calling thread. It cannot fail:
 * without memory for its copies, it takes a slower path to the same result. */
#ifndef XD_LIB_OPS_BOUND_PANELS_H
#define XD_LIB_OPS_BOUND_PANELS_H

#include "jit/llvm/sparse/plan.h"
#include "registry/tier.h"

/* The entry points of a compiled kernel are of type xd_compiled_panel_fn. XD_ENTRY_CALL takes a
 * panel as the table's kernel does. If XD_ENTRY_IN_PLACE is set too, it is the same function, and
 * takes a panel where the caller has it, with no copy. The generic kernel has neither. */
enum { XD_ENTRY_IN_PLACE = XD_ENTRY_CALL + 1 };

/* How all the items of a call are run. */
typedef struct {
    const xd_sparse_t *table;
    const xd_gemm_shape_t *shape; /* for its scalars */
    const xd_layout_t *layout;
    const xd_kernel_t *kernel; /* for whole panels of the layout; NULL to run them on the table */
    bool prefetches, streams;
} xd_panel_job_t;

XD_INLINE xd_compiled_panel_fn *xd_compiled_entry(const xd_kernel_t *kernel, int place) {
    return kernel ? (xd_compiled_panel_fn *)xd_entry_point(kernel, place) : NULL;
}

/* X and Y of an item, or from some column on. */
typedef struct {
    const char *x;
    char *y;
} xd_sides_t;

/* Whether Y is laid out so that it can be written with streaming stores. `y_step` is the bytes from
 * one item to the next. */
bool xd_can_stream(const xd_layout_t *layout, const void *y, int64_t y_step);

/* Runs `width` columns. If the job prefetches, the last panel prefetches the first of `next`, which
 * need not exist. */
void xd_run_panels(const xd_panel_job_t *job, xd_sides_t at, int64_t width, xd_sides_t next);

#endif
