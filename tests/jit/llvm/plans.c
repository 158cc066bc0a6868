/* Tile plans and blockings for every ISA, whatever this CPU has. */
#include "tests/support/gemm/problem.h"

#include "jit/llvm/plan/plan.h"
#include "lib/cpu/blocking.h"

static void expect_covered(const xd_strip_t *strip) {
    bool covered[XD_MAX_SPANS * 16] = {false};
    assert_in_range(strip->span_count, 1, XD_MAX_SPANS);
    for (const xd_row_span_t *span = strip->spans; span < strip->spans + strip->span_count; span++)
        for (int lane = 0; lane < span->lanes - span->idle; lane++) {
            const int row = xd_span_row(*span, lane);
            assert_in_range(row, 0, strip->rows - 1);
            assert_int_equal(xd_span_row(*span, xd_span_lane(*span, row)), row);
            covered[row] = true;
        }
    for (int row = 0; row < strip->rows; row++)
        assert_true(covered[row]);
}

static void expect_tiles_sound(const xd_plan_t plan, const xd_isa_t *isa) {
    const xd_product_t *p = &plan.product;
    int rows = 0;
    for (const xd_strip_t *s = plan.strips; s < plan.strips + 2; s++) {
        rows += s->rows * s->count;
        if (s->count == 0 || p->order.lanes > 1)
            continue;
        expect_covered(s);
        assert_int_equal(s->packing_tile + s->columns[0].size * s->columns[0].count +
                             s->columns[1].size * s->columns[1].count,
                         p->n);
        assert_true(xd_tile_sums(s, s->columns[s->columns[0].count == 0].size) < isa->registers);
    }
    assert_true((xd_panel_lanes(&plan) + xd_running_lanes(&plan)) * xd_type_size(p->type) <=
                xd_panel_room(p, plan.lanes));
    assert_int_equal(rows, p->m);
}

static void expect_sound(const xd_plan_t plan, const xd_isa_t *isa) {
    if (plan.flattened.count) {
        expect_covered(&plan.flattened);
        assert_int_equal(plan.flattened.rows, plan.product.m * plan.product.n);
        return;
    }
    expect_tiles_sound(xd_plan_above_edge(&plan), isa);
    if (plan.slice && xd_has_batch_loop(&plan)) /* a loop that keeps C would pack all of k */
        assert_int_equal(xd_plan_short_batch(&plan, isa, XD_BATCH_INDICES).loop, XD_LOOP_INLINES);
    if (plan.edge.rows)
        expect_tiles_sound(xd_plan_of_edge(&plan), isa);
}

static int any_size(void) {
    return random_between(1, 1 << random_between(1, 14));
}

TEST(plans_cover_c_within_the_registers_and_the_stack) {
    for (int i = 0; i < by_effort(2000, 20000, 200000); i++) {
        const int m = any_size(), n = any_size();
        const xd_gemm_shape_t shape = vary_shape(m, n, any_size());
        const xd_isa_t *isa = xd_isa_row((xd_isa_id_t)(i % XD_ISA_COUNT));
        xd_product_t product = xd_product(&shape);
        if (!xd_is_small(&product) && !xd_is_long(&product)) {
            const xd_blocking_t b = xd_blocking(&product, isa);
            assert_true(b.mb > 0 && b.nb > 0 && b.mc % b.mb == 0 && b.ma >= b.mb && b.kb >= b.kc);
            assert_true(!b.pack_a || b.mb == product.m || b.ma == b.mb);
            product = xd_block(&product, &b, false);
        }
        const xd_plan_list_t list = xd_plan_candidates(&product, isa, XD_ROLE_CALL);
        assert_in_range(list.count, 1, XD_MAX_CANDIDATES);
        for (int c = 0; c < list.count; c++)
            expect_sound(list.plan[c], isa);
    }
}

TEST(a_loop_over_tiny_items_has_one_plan_whichever_wins_single_calls) {
    const xd_isa_t *isa = xd_isa_row(XD_ISA_AVX512);
    const xd_gemm_shape_t shape = shape_of(XD_DATATYPE_F32, "NN", 4, 4, 4, 0, 1, 1);
    const xd_product_t product = xd_product(&shape);
    const xd_plan_list_t list = xd_plan_candidates(&product, isa, XD_ROLE_CALL);
    assert_true(list.count > 2);
    for (const xd_plan_t *call = list.plan; call < list.plan + list.count; call++) {
        const bool flat =
            call->flattened.count || (xd_cpu_core().free_shuffles && !call->product.swapped);
        assert_int_equal(xd_plan_batch(call, isa, false).flattened.count, flat);
        assert_int_equal(xd_plan_short_batch(call, isa, XD_BATCH_STRIDES).flattened.count, flat);
    }
}

/* Puts 0xff in each byte of a plan that is not padding. Returns false if the compiler cannot tell.
 */
static bool mark_members(xd_plan_t *mask) {
    memset(mask, 0xff, sizeof *mask);
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(mask);
    memset(mask->strips, 0xff, sizeof mask->strips); /* GCC 12 goes astray in a long array */
    memset(&mask->edge, 0xff, sizeof mask->edge);
    return true;
#else
    return false;
#endif
}

static bool same_key(const xd_plan_t *x, const xd_plan_t *y) {
    const xd_plan_key_t keys[] = {xd_plan_key(x), xd_plan_key(y)};
    return memcmp(&keys[0], &keys[1], sizeof keys[0]) == 0;
}

/* Flips the lowest bit of each byte in turn, which keeps a bool valid. */
TEST(a_key_has_every_member_of_a_plan_and_no_padding) {
    xd_plan_t mask = {.role = XD_ROLE_CALL}, plan, changed;
    if (!mark_members(&mask))
        SKIP("needs a compiler that tells padding");
    memset(&plan, 0, sizeof plan);
    const unsigned char *member = (unsigned char *)&mask;
    for (size_t at = 0; at < sizeof plan; at++) {
        const bool in_epilogue_enum =
            at - offsetof(xd_plan_t, product.epilogue) < offsetof(xd_epilogue_kind_t, mapped);
        if (in_epilogue_enum && at % 4)
            continue; /* no valid value sets these */
        memcpy(&changed, &plan, sizeof plan);
        ((unsigned char *)&changed)[at] ^= 1;
        if (same_key(&plan, &changed) == (member[at] != 0))
            fail_msg("byte %zu of a plan %s", at, member[at] ? "is left out" : "is padding");
    }
}

TEST(a_plan_holds_the_whole_name_of_each_intrinsic) {
    const xd_gemm_shape_t shape = vary_shape(4, 4, 4);
    xd_product_t product = xd_product(&shape);
    for (product.dot = 0; product.dot < XD_DOT_COUNT; product.dot++) {
        const xd_dot_t *dot = xd_dot_row(product.dot);
        xd_plan_t plan;
        assert_true(
            xd_plan_variation(&product, xd_isa_row(0), XD_ROLE_CALL, (xd_variation_t){0}, &plan));
        for (size_t i = 0; i < XD_COUNT(dot->intrinsics); i++)
            assert_string_equal(plan.dot.intrinsics[i],
                                dot->intrinsics[i] ? dot->intrinsics[i] : "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_over_tiny_items_has_one_plan_whichever_wins_single_calls),
        cmocka_unit_test(plans_cover_c_within_the_registers_and_the_stack),
        cmocka_unit_test(a_plan_holds_the_whole_name_of_each_intrinsic),
        cmocka_unit_test(a_key_has_every_member_of_a_plan_and_no_padding)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
