/* A program that knows only the BLAS. */
void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc);

int main(void) {
    static double a[13 * 13] = {2}, b[13 * 13] = {3}, c[13 * 13];
    const int n = 13;
    const double one = 1;
    for (int i = 0; i < 1000; i++)
        dgemm_("N", "N", &n, &n, &n, &one, a, &n, b, &n, &one, c, &n);
    return c[0] != 6000;
}
