/* Tile plans and blockings for every ISA, whatever this CPU has. */
#include "tests/support/problem.h"

#include "jit/llvm/plan.h"
#include "lib/cpu/blocking.h"

static void expect_covered(const xd_strip_t *strip) {
    bool covered[XD_MAX_SPANS * 16] = {false};
    assert_in_range(strip->span_count, 1, XD_MAX_SPANS);
    for (const xd_span_t *span = strip->spans; span < strip->spans + strip->span_count; span++)
        for (int lane = 0; lane < span->lanes; lane++) {
            const int row = xd_span_row(*span, lane);
            assert_in_range(row, 0, strip->rows - 1);
            assert_int_equal(xd_span_row(*span, xd_span_lane(*span, row)), row);
            covered[row] = true;
        }
    for (int row = 0; row < strip->rows; row++)
        assert_true(covered[row]);
}

static void expect_sound(const xd_product_t *p, const xd_isa_t *isa) {
    const xd_plan_t plan = xd_plan(p, isa, XD_ROLE_CALL);
    int rows = 0;
    for (const xd_strip_t *s = plan.strips; s < plan.strips + 2; s++) {
        rows += s->rows * s->count;
        if (s->count == 0 || p->order.lanes > 1)
            continue;
        expect_covered(s);
        assert_int_equal(s->columns[0].size * s->columns[0].count +
                             s->columns[1].size * s->columns[1].count,
                         p->n);
        assert_true(s->span_count * s->columns[s->columns[0].count == 0].size < isa->registers);
        assert_true(!plan.pack_a ||
                    xd_panel_height(s) * p->k * xd_type_size(p->type) <= XD_STACK_PANEL);
    }
    assert_int_equal(rows, p->m);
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
        if (!xd_is_small(&product)) {
            const xd_blocking_t b = xd_blocking(&product, isa);
            assert_true(b.mb > 0 && b.nb > 0 && b.mc % b.mb == 0 && b.ma >= b.mb && b.kb >= b.kc);
            assert_true(!b.pack_a || b.mb == product.m || b.ma == b.mb);
            product = xd_block(&product, &b, false);
        }
        expect_sound(&product, isa);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_cover_c_within_the_registers_and_the_stack)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
