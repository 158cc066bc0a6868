/* No loop over k spills a register, in any candidate for the ISA that the argument names. The code
 * is only compiled, so this CPU need not have that ISA. */
#include "tests/support/gemm/typed.h"

#include "jit/llvm/module/loader.h"
#include "lib/cpu/blocking.h"
#include "registry/problem/gemm.h"
#include "registry/worker.h"

static const struct {
    xd_isa_id_t id;
    const char *features, *multiply_add;
} targets[] = {{XD_ISA_AVX512, "+avx512f,+avx512vl,+avx512dq,+avx512bw", "vfmadd"},
               {XD_ISA_AVX2, "+avx2,+fma,+f16c", "vfmadd"},
               {XD_ISA_NEON, "+neon", "fmla"}},
  *target;

typedef struct {
    int loops, spills;
} tally_t;

/* Counts the innermost loops that multiply, and their spills and reloads, by LLVM's comments. A
 * loop over k is one basic block, so it ends at the first label after its header. */
static tally_t count_spills(const char *assembly) {
    tally_t tally = {0, 0};
    for (const char *at = assembly; (at = strstr(at, "This Inner Loop Header")); at++) {
        const char *label = strstr(at, "\n.L"), *block = strstr(at, " %bb.");
        char *body = strndup(at, (size_t)((block && block < label ? block : label) - at));
        assert_non_null(body);
        if (strstr(body, target->multiply_add)) {
            tally.loops++;
            tally.spills += count_lines_with(body, " Spill") + count_lines_with(body, " Reload");
        }
        free(body);
    }
    return tally;
}

TEST(the_count_sees_a_spill) {
    char assembly[256];
    snprintf(assembly, sizeof assembly,
             ".LBB0_1: # =>This Inner Loop Header\n %s\n mov # 32-byte Spill\n"
             "# %%bb.2:\n mov # 32-byte Reload\n.Lfunc_end0:",
             target->multiply_add);
    const tally_t tally = count_spills(assembly);
    assert_true(tally.loops == 1 && tally.spills == 1);
}

typedef struct {
    xd_plans_t plans;
    xd_bytes_t assembly;
    xd_reason_t reason;
} job_t;

static void compile(void *context) {
    job_t *job = context;
    if (xd_llvm_open(target->features, &job->reason))
        xd_llvm_emit(&job->plans, XD_LLVM_ASSEMBLY, &job->assembly, &job->reason);
}

static xd_plans_t with_batch_loop(const xd_plan_t *plan, const xd_isa_t *isa) {
    if (!xd_has_batch_loop(plan))
        return (xd_plans_t){{*plan}, 1};
    const xd_batch_form_t form =
        (xd_batch_form_t)random_between(XD_BATCH_POINTERS, XD_BATCH_STRIDES);
    const bool is_short = xd_has_short_loops(plan) && random_between(0, 1);
    return (xd_plans_t){
        {*plan, is_short ? xd_plan_short_batch(plan, isa, form) : xd_plan_batch(plan, isa, false)},
        2};
}

/* One of the candidates for a random shape, with one of its loops over a batch. A quarter of
 * the whole products take any leading dimensions. */
static xd_plans_t draw_plans(const xd_gemm_shape_t *shape, const xd_isa_t *isa) {
    xd_product_t product = xd_product(shape);
    const bool whole =
        (xd_is_small(&product) || xd_is_long(&product)) && xd_can_plan(&product, isa);
    xd_gemm_problem_t general;
    if (whole && random_between(0, 3) == 0 &&
        xd_with_any_ld(&(xd_gemm_problem_t){*shape, product}, &general))
        product = general.product;
    if (!whole) {
        const xd_blocking_t blocking = xd_blocking(&product, isa);
        product = xd_block(&product, &blocking, false);
    }
    const xd_plan_list_t list =
        xd_plan_candidates(&product, isa, whole ? XD_ROLE_CALL : XD_ROLE_BLOCK);
    xd_plan_t other; /* the first plan of another kind of core */
    if (whole && random_between(0, 7) == 0 &&
        xd_plan_variation(&product, isa, XD_ROLE_CALL, (xd_variation_t){.other_shuffles = true},
                          &other))
        return with_batch_loop(&other, isa);
    return with_batch_loop(&list.plan[random_between(0, 1) * random_between(0, list.count - 1)],
                           isa);
}

static xd_gemm_shape_t draw_shape(void) {
    static const xd_data_t others[] = {XD_DATATYPE_C64, XD_DATATYPE_C32, XD_DATATYPE_BF16,
                                       XD_DATATYPE_F16};
    const xd_gemm_shape_t s = random_shape(random_between(0, 7) ? 48 : 400);
    if (random_between(0, 3))
        return s;
    const xd_gemm_shape_t other =
        vary_desc(others[random_between(0, COUNT(others) - 1)], s.m, s.n, s.k).shape;
    return xd_shape_normalised(&other);
}

/* If it does not, the innermost loop is the one over tiles, which also finishes them. */
static bool tiles_loop_over_k(const xd_plan_t *plan) {
    xd_plan_t last = *plan; /* for the last block of k */
    xd_product_t *p = &last.product;
    if (p->k > p->order.kc)
        p->k %= p->order.kc;
    if (plan->slice)
        p->k = (int)xd_min((p->k - 1) % plan->slice + 1,
                           (xd_depth(&plan->product) - 1) % plan->slice + 1);
    return p->order.lanes > 1 ||
           p->k - (plan->staggers ? xd_staggered_steps(&last) : 0) >= 2 * plan->unroll;
}

static bool loops_over_k(const xd_plan_t *plan) {
    return tiles_loop_over_k(plan) &&
           (!plan->edge.rows || tiles_loop_over_k((xd_plan_t[]){xd_plan_of_edge(plan)}));
}

static void expect_no_spills(int shapes, bool only_folded) {
    int loops = 0, spilling = 0;
    for (int i = 0; i < shapes; i++) {
        xd_gemm_shape_t s;
        job_t job = {.assembly = {NULL, 0}};
        do {
            s = draw_shape();
            job.plans = draw_plans(&s, xd_isa_row(target->id));
        } while (!loops_over_k(&job.plans.plan[0]) ||
                 (only_folded && !job.plans.plan[0].strips[1].folded));
        if (!xd_worker_call(compile, &job, &job.reason) || !job.assembly.data) {
            fail_msg("%s", job.reason.text);
            return;
        }
        const tally_t tally = count_spills(job.assembly.data);
        free(job.assembly.data);
        loops += tally.loops;
        if (tally.spills == 0)
            continue;
        spilling++;
        printf("%d spills and reloads: type %d %c%c ld=%d,%d,%d alpha=%g beta=%g: ", tally.spills,
               s.datatype, s.transa, s.transb, s.lda, s.ldb, s.ldc, s.alpha, s.beta);
        xd_describe_plan(&job.plans.plan[0], stdout);
        putchar('\n');
    }
    assert_true(loops > shapes);
    assert_int_equal(spilling, 0);
}

TEST(no_loop_over_k_spills) {
    expect_no_spills(by_effort(40, 300, 2000), false);
}

TEST(nor_does_one_that_folds) {
    if (target->id != XD_ISA_NEON)
        expect_no_spills(by_effort(10, 60, 1000), true);
    else
        SKIP("no plan for NEON folds");
}

static void expect_no_spill(const xd_plan_t *plan) {
    job_t job = {.plans = with_batch_loop(plan, xd_isa_row(target->id))};
    if (!xd_worker_call(compile, &job, &job.reason) || !job.assembly.data) {
        fail_msg("%s", job.reason.text);
        return;
    }
    const tally_t tally = count_spills(job.assembly.data);
    free(job.assembly.data);
    assert_true(tally.loops > 0);
    assert_int_equal(tally.spills, 0);
}

/* Each row of such a tile has an address of its own, and together they take all the registers. */
TEST(nor_does_a_transposed_tile_with_any_leading_dimensions) {
    const xd_gemm_shape_t s = shape_of(XD_DATATYPE_F32, "TT", 2, 294, 148, 0, 0.7, -1.3);
    xd_gemm_problem_t general;
    assert_true(xd_with_any_ld(&(xd_gemm_problem_t){s, xd_product(&s)}, &general));
    xd_plan_t plan;
    assert_true(xd_plan_variation(&general.product, xd_isa_row(target->id), XD_ROLE_CALL,
                                  (xd_variation_t){.transposed = true}, &plan));
    expect_no_spill(&plan);
}

/* With few columns, a candidate has the tallest tile that the planner allows. */
TEST(nor_does_a_tall_complex_column) {
    const xd_gemm_shape_t s = shape_of(XD_DATATYPE_C64, "NN", 42, 3, 16, 0, 1, 1);
    const xd_product_t product = xd_product(&s);
    const xd_plan_list_t list = xd_plan_candidates(&product, xd_isa_row(target->id), XD_ROLE_CALL);
    for (int i = 0; i < list.count; i++)
        if (loops_over_k(&list.plan[i]))
            expect_no_spill(&list.plan[i]);
}

int main(int argc, char **argv) {
    for (int i = 0; i < COUNT(targets) && argc == 2; i++)
        if (strcmp(argv[1], xd_isa_row(targets[i].id)->name) == 0)
            target = &targets[i];
    if (!target)
        return 2;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_count_sees_a_spill), cmocka_unit_test(no_loop_over_k_spills),
        cmocka_unit_test(nor_does_one_that_folds),
        cmocka_unit_test(nor_does_a_transposed_tile_with_any_leading_dimensions),
        cmocka_unit_test(nor_does_a_tall_complex_column)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
