/* Passes a bad lda to the drop-in, in a process that has the real MKL. real_providers.sh builds it,
 * with and without OWN_HANDLER. */
#include <stdio.h>

void cblas_dgemm(int, int, int, int, int, int, double, const void *, int, const void *, int, double,
                 void *, int);

#ifdef OWN_HANDLER
void mkl_set_xerbla(void (*handler)(const char *, const int *, int));

static void handle(const char *name, const int *place, int length) {
    printf("the handler hears of argument %d of %.*s\n", *place, length, name);
}
#endif

int main(void) {
    enum { COLUMN_MAJOR = 102, NO_TRANS = 111 };
    double x[4] = {0};
#ifdef OWN_HANDLER
    mkl_set_xerbla(handle);
#endif
    cblas_dgemm(COLUMN_MAJOR, NO_TRANS, NO_TRANS, 2, 2, 2, 1, x, 1, x, 2, 0, x, 2);
    return 0;
}
