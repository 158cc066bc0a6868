/* Runs the pinned tier on a shape of each kind of plan, for cubins.sh and compute-sanitizer. */
#include "tests/support/gemm/mirror.h"
#include "tests/support/gemm/pinned.h"

TEST(each_kind_of_plan) {
    static const int sizes[][3] = {{130, 131, 290}, {32, 32, 32}, {23, 23, 23}, {5, 13, 13},
                                   {90, 70, 40},    {300, 1, 90}, {1, 1, 50},   {768, 130, 900}};
    static const char *const transposes[] = {"NN", "TT", "TN", "NT"};
    for (int i = 0; i < by_effort(1, 2, COUNT(sizes)); i++) {
        const int *size = sizes[i % COUNT(sizes)];
        problem_t p =
            problem_create(shape_of(XD_DATATYPE_F64, transposes[(i + i / COUNT(sizes)) % 4],
                                    size[0], size[1], size[2], 0, 1, 1),
                           AT_END);
        problem_call(&p, dispatch_pinned(p.shape, NULL));
        expect_right(&p);
        problem_free(&p);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_kind_of_plan)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
