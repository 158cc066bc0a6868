/* Which handler hears of a bad argument. With MARK, the program passes for a BLAS that exports a
 * function of that name. */
#include "tests/support/test.h"

void cblas_dgemv(int, int, int, int, double, const void *, int, const void *, int, double, void *,
                 int);
void dgemv_(const char *, const int *, const int *, const double *, const double *, const int *,
            const double *, const int *, const double *, double *, const int *);

static char heard[64];

void xerbla_(const char *name, const int *place, size_t length);
void xerbla_(const char *name, const int *place, size_t length) {
    snprintf(heard, sizeof heard, "xerbla '%.*s' %d", (int)length, name, *place);
}

void cblas_xerbla(int place, const char *name, const char *format, ...);
void cblas_xerbla(int place, const char *name, const char *format, ...) {
    snprintf(heard, sizeof heard, "cblas_xerbla '%s' %d%s", name, place, format);
}

#ifdef MARK
void MARK(void);
void MARK(void) {
}
#define CBLAS_HANDLER "xerbla"
#else
#define CBLAS_HANDLER "cblas_xerbla"
#endif

TEST(a_mistake_goes_where_the_programs_blas_would_send_it) {
    enum { ROW_MAJOR = 101, NO_TRANS = 111 };
    const int one = 1, zero = 0;
    double x = 1;
    dgemv_("N", &one, &one, &x, &x, &one, &x, &zero, &x, &x, &one);
    assert_string_equal(heard, "xerbla 'DGEMV ' 8");
    cblas_dgemv(ROW_MAJOR, NO_TRANS, -1, 1, 1, &x, 1, &x, 1, 1, &x, 1);
    assert_string_equal(heard, CBLAS_HANDLER " 'cblas_dgemv' 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mistake_goes_where_the_programs_blas_would_send_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
