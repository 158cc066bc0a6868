/* The generic kernel of a constant sparse matrix, which its table drives. Any thread may call these
 * functions after xd_cpu_select. They allocate nothing and cannot fail. */
#ifndef XD_LIB_CPU_SPARSE_H
#define XD_LIB_CPU_SPARSE_H

#include "registry/problem/sparse.h"

/* Some columns of X and Y, whose rows are contiguous. Distances are in bytes. */
typedef struct {
    const char *x;
    char *y;
    int64_t ldx, ldy;
    int width;
    double alpha, beta;
    /* From this panel to one that is prefetched meanwhile; 0 for none. It need not exist. Y is
     * prefetched only if X is. */
    int64_t x_ahead, y_ahead;
    /* Y is written past the caches, where the ISA has such stores. Then x_ahead may be 0, beta must
     * be 0, and each row of Y must be whole cache lines. */
    bool streams;
} xd_panel_t;

/* Y = alpha S X + beta Y, for a panel that is at least one vector wide. */
typedef void xd_sparse_fn(const xd_sparse_t *table, const xd_panel_t *panel);

/* The kernel with the widest vectors that fit a panel of this width. */
xd_sparse_fn *xd_sparse_kernel(xd_data_t type, int width);

/* As memcpy, but whole cache lines of `to` are written past the caches, where the ISA can. */
void xd_copy_streaming(void *to, const void *from, size_t bytes);

/* Call it after a thread's last streaming store, before another thread may read the result. */
XD_INLINE void xd_end_streaming(void) {
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}

#endif
