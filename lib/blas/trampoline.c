/* The routines by which libblastrampoline, Julia's switchboard for the BLAS, recognises a library
 * and its conventions. It then forwards the program's calls to them too, so they are complete. Only
 * Julia's spelling is exported. */
#include "lib/blas/arguments.h"

#include <complex.h>
#include <math.h>

/* The index, from 1, of the first element of the largest magnitude; 0 for an empty vector. */
XD_API int64_t isamax_64_(const int64_t *n, const float *x, const int64_t *incx) {
    if (*n < 1 || *incx < 1)
        return 0;
    int64_t best = 0;
    for (int64_t i = 1; i < *n; i++)
        if (isgreater(fabsf(x[i * *incx]), fabsf(x[best * *incx])))
            best = i;
    return best + 1;
}

/* Element `i` of a vector of `n`, which runs backwards if `increment` is negative. */
static double complex element(xd_data_t type, const void *vector, int64_t n, int64_t increment,
                              int64_t i) {
    const int64_t index = (increment < 0 ? i + 1 - n : i) * increment;
    const char *at = (const char *)vector + index * xd_bytes_of_type(type);
    return __builtin_complex(xd_part_of(type, at, 0), xd_part_of(type, at, 1));
}

static double complex conjugated_dot(xd_data_t type, int64_t n, const void *x, int64_t incx,
                                     const void *y, int64_t incy) {
    double complex sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += conj(element(type, x, n, incx, i)) * element(type, y, n, incy, i);
    return sum;
}

/* These three return their results as gfortran does. */

XD_API float sdot_64_(const int64_t *n, const float *x, const int64_t *incx, const float *y,
                      const int64_t *incy) {
    double sum = 0;
    for (int64_t i = 0; i < *n; i++)
        sum += creal(element(XD_DATATYPE_F32, x, *n, *incx, i)) *
               creal(element(XD_DATATYPE_F32, y, *n, *incy, i));
    return (float)sum;
}

XD_API float complex cdotc_64_(const int64_t *n, const void *x, const int64_t *incx, const void *y,
                               const int64_t *incy) {
    return (float complex)conjugated_dot(XD_DATATYPE_C32, *n, x, *incx, y, *incy);
}

XD_API double complex zdotc_64_(const int64_t *n, const void *x, const int64_t *incx, const void *y,
                                const int64_t *incy) {
    return conjugated_dot(XD_DATATYPE_C64, *n, x, *incx, y, *incy);
}

/* Julia's BLAS.set_num_threads calls, in each library, the setters of the libraries that it knows.
 * This one is BLIS's. Of those it alone has no namesake in Julia's own OpenBLAS, which a preloaded
 * xd would hide. */
XD_API void bli_thread_set_num_threads64_(int count) {
    xd_set_num_threads(count < 0 ? 0 : count); /* which refuses more than it could use */
}
