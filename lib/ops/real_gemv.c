#include "lib/ops/real_gemv.h"

#include "lib/cpu/scratch.h"
#include "lib/ops/vectors.h"
#include "registry/base/error.h"
#include "registry/base/memory.h"

/* Larger copies come from xd_malloc, whose system calls then count for little. */
enum { STACK_BYTES = 2 << 10, SCRATCH_BYTES = 256 << 10 };

xd_status_t xd_gemv_on_copies(const xd_gemv_t *g, xd_gemm_shape_t shape) {
    _Alignas(XD_CACHE_LINE) char stack[STACK_BYTES];
    const bool copies_x = g->x.step < 0 || xd_gathers_in_blocks(shape),
               copies_y = g->y.step < 0 || xd_revisits_gaps(shape);
    const size_t size = (size_t)xd_type_size(g->type),
                 y_bytes = copies_y ? (size_t)g->rows * size : 0;
    const size_t bytes = y_bytes + (copies_x ? (size_t)g->steps * size : 0);
    char *room = bytes <= sizeof stack    ? stack
                 : bytes <= SCRATCH_BYTES ? xd_scratch_take(XD_SCRATCH_OPERANDS, bytes)
                                          : NULL;
    char *copies = room ? room : xd_malloc(bytes);
    if (!copies && g->x.step > 0 && g->y.step > 0)
        return xd_gemv_as_gemm(shape, xd_pointer(g->x.first), xd_pointer(g->a),
                               xd_pointer(g->y.first));
    if (!copies)
        return xd_fail(XD_ERROR_MEMORY,
                       "out of memory for a copy of a vector with a negative stride");
    const xd_vector_t x = copies_x ? (xd_vector_t){(uintptr_t)(copies + y_bytes), 1} : g->x;
    const xd_vector_t y = copies_y ? (xd_vector_t){(uintptr_t)copies, 1} : g->y;
    xd_copy_vector(x, g->x, copies_x ? g->steps : 0, g->type);
    xd_copy_vector(y, g->y, copies_y && shape.beta != 0 ? g->rows : 0, g->type);
    shape.lda = (int)x.step;
    shape.ldc = (int)y.step;
    const xd_status_t status =
        xd_gemv_as_gemm(shape, xd_pointer(x.first), xd_pointer(g->a), xd_pointer(y.first));
    xd_copy_vector(g->y, y, copies_y && status == XD_OK ? g->rows : 0, g->type);
    xd_scratch_return(XD_SCRATCH_OPERANDS, room);
    if (!room)
        xd_free(copies);
    return status;
}
