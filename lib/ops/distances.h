/* Squared distances between the rows of two row-major matrices, none of them empty. */
#ifndef XD_LIB_OPS_DISTANCES_H
#define XD_LIB_OPS_DISTANCES_H

#include <xd/base.h>

typedef struct {
    int64_t n, m, p;
    const double *a, *b;
    double *d;
} xd_distances_t;

/* Fails only if the GEMM does, under a pin. */
xd_status_t xd_find_distances(const xd_distances_t *job);

#endif
