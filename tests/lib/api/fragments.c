/* Runs the C fragments of the manual's reference pages, which tests/fragments.awk has extracted.
 * None may set an error. */
#include "tests/support/test.h"

#include <stdio.h>
#include <xd/threads.h>
#include <xd/xd.h>

enum { SIZE = 5, ELEMENTS = 4 * SIZE * SIZE };

/* What the fragments take as given. */
static const int m = SIZE, n = SIZE, k = SIZE, lda = SIZE, ldb = SIZE, ldc = SIZE;
static const int blocks = 2, count = 2, steps = 2;
static const size_t bytes = sizeof(double) * SIZE * SIZE;
static const double alpha = 1, beta = 1;
static const xd_gemm_shape_t shape = {
    XD_DATATYPE_F64, 'N', 'N', SIZE, SIZE, SIZE, SIZE, SIZE, SIZE, 1, 1};
static const xd_gemm_item_t items[] = {{SIZE, SIZE, SIZE, 0, 0, 0}, {2, 3, 4, 0, 0, SIZE *SIZE}};
static xd_gemm_desc_t desc;
static double memory[3][ELEMENTS];
static void *const a = memory[0], *const b = memory[1], *const c = memory[2];
static void *const x = memory[1], *const y = memory[2], *const bias = memory[1];
static void *host_a, *host_c, *device_a, *device_c, *device_x;
static float length, scales[SIZE];
static int ipiv[2 * SIZE], info[2], host_info[2];

typedef struct {
    const char *place;
    void (*run)(void);
    const char *skipped; /* why it does not run, or NULL */
} fragment_t;

#include "fragments.inc"

static const fragment_t *current;

static void run_current(void) {
    desc = (xd_gemm_desc_t){sizeof desc, .shape = shape};
    current->run();
    if (*xd_last_error())
        fail_msg("%s: %s", current->place, xd_last_error());
}

TEST(no_fragment_fails) {
    assert_true(COUNT(fragments) > 10);
    for (current = fragments; current < fragments + COUNT(fragments); current++)
        if (current->skipped)
            printf("SKIP %s, in part: %s\n", current->place, current->skipped);
        else
            in_child(run_current, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_fragment_fails)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
