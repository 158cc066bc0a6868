/* Apart from test.c, so that a test need not link xd to use the other helpers. */
#include "tests/support/test.h"

void expect_error(xd_status_t status, xd_status_t expected, const char *part) {
    assert_int_equal(status, expected);
    expect_text(xd_last_error(), part);
}
