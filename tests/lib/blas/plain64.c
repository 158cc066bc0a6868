/* A program that knows only the BLAS, and has 64-bit integers. With the low half of its increment,
 * which is 0, the call would be refused. */
#include <stdint.h>

void dgemv_(const char *trans, const int64_t *m, const int64_t *n, const double *alpha,
            const double *a, const int64_t *lda, const double *x, const int64_t *incx,
            const double *beta, double *y, const int64_t *incy);

int main(void) {
    const int64_t one = 1, two = 2, far = (int64_t)1 << 32;
    const double a[] = {2, 3}, x = 5, unit = 1;
    double y[] = {1, 1};
    dgemv_("N", &two, &one, &unit, a, &two, &x, &far, &unit, y, &one);
    return y[0] != 11 || y[1] != 16;
}
