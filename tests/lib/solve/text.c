/* The xd command's reader of solves. */
#include "tests/support/test.h"

#include "tools/command/shape_list.h"

/* The entries, each with a bar after it; or the line and the cause. */
static const char *read_text(const char *input) {
    static shape_list_t list;
    static char text[512];
    list.count = 0;
    *text = '\0';
    if (!read_shape_list(&list, "list", input, strlen(input)))
        snprintf(text, sizeof text, "%d: %s", list.line, list.fault);
    for (const entry_t *e = list.entries; !*list.fault && e < list.entries + list.count; e++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s|",
                 is_solve(e) ? solve_text(&e->solve) : shape_text(&e->shape));
    return text;
}

TEST(lists_may_mix_solves_and_shapes) {
    assert_string_equal(read_text("Inverse problem\ngesv 8\n4x4x4\nGESV,8x1,double # again\n"
                                  "trsm n=4 nrhs=3 side=r diag=U f32 ld=5,3\npotrf 5 uplo=U"),
                        "gesv f64 8x1|f64 NN 4x4x4|trsm f32 4x3 diag=U side=R lda=5|"
                        "potrf f64 5 uplo=U|");
}

TEST(traces_give_their_solves) {
    assert_string_equal(
        read_text("XD INFO[1]: event=shape kind=getrf type=f32 n=6 nrhs=0 ld=7,0 uplo=L trans=N "
                  "diag=N side=L form=batch tier=llvm calls=9\n"
                  "XD INFO[1]: event=call kind=inverse type=f64 n=3 nrhs=3 ld=3,3 uplo=L trans=N "
                  "diag=N side=L form=single tier=generic\n"
                  "XD INFO[1]: event=shape kind=potrs type=f64 n=3 nrhs=0 ld=3,3 uplo=L trans=N "
                  "diag=N side=L form=single tier=generic\n"),
        "getrf f32 6 lda=7|inverse f64 3|");
}

TEST(faults_name_their_cause) {
    static const char *const cases[][2] = {
        {"4x4x4\ngesv", "2: n is missing"},
        {"gesv 0", "1: n is \"0\""},
        {"gesv 4x99999999999", "nrhs is \"99999999999\""},
        {"gesv 4 5", "n is given twice"},
        {"gesv 4 c32", "only f64 and f32"},
        {"potrf 4 uplo=X", "must be L or U"},
        {"potrf 4 trans=T", "potrf takes no trans"},
        {"potrf 4 alpha=1", "nothing is called \"alpha\""},
        {"potrf 4 lda=3", "lda is 3, but must be at least 4"},
        {"trsm 4x6 side=R ldb=4", "ldb is 4, but must be at least 6"},
        {"XD INFO[1]: event=call kind=gesv type=f64 n=3", "cut short"}};
    for (int i = 0; i < COUNT(cases); i++)
        expect_text(read_text(cases[i][0]), cases[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(lists_may_mix_solves_and_shapes),
                                       cmocka_unit_test(traces_give_their_solves),
                                       cmocka_unit_test(faults_name_their_cause)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
