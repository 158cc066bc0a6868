/* Squared Euclidean distances between the rows of two row-major matrices. Any thread may call this.
 * The caller owns all three arrays, none of which may be NULL or empty. */
#ifndef XD_LIB_OPS_DISTANCES_H
#define XD_LIB_OPS_DISTANCES_H

#include <xd/base.h>

typedef struct {
    int64_t n, m, p;
    const double *a, *b; /* n x p and m x p */
    double *d;           /* n x m */
} xd_distances_t;

/* Fills job->d. It fails only if xd_dgemm does, as it may when a tier is pinned, and then returns
 * that status. Without scratch memory it computes each distance directly. */
xd_status_t xd_find_distances(const xd_distances_t *job);

#endif
