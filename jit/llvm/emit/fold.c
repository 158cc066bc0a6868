#include "jit/llvm/emit/fold.h"

void xd_prepare_folding(xd_ir_t *ir) {
    const xd_plan_t *plan = ir->plan;
    if (!xd_are_widest(&plan->product, plan->lanes) ||
        !(plan->strips[1].folded || plan->edge.strips[1].folded))
        return;
    for (int i = 0; i < 2; i++) {
        const int run = plan->lanes / 2 >> i; /* a power of two */
        unsigned odd_runs = 0;
        for (int lane = 0; lane < plan->lanes; lane++)
            odd_runs |= (unsigned)((lane & run) != 0) << lane;
        ir->blend_masks[i] = xd_ir_mask(ir, odd_runs, plan->lanes);
    }
}

/* Takes `run` lanes from x and from y in turn, each from its own place. */
static xd_value_t blend(xd_ir_t *ir, xd_value_t x, xd_value_t y, int run) {
    const int lanes = ir->plan->lanes;
    if (ir->blend_masks[0])
        return LLVMBuildSelect(ir->builder, ir->blend_masks[run < lanes / 2], y, x, "");
    int picks[XD_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = lane + lane / run % 2 * lanes;
    return xd_ir_shuffle(ir, x, y, picks, lanes);
}

xd_value_t xd_fold_column(xd_ir_t *ir, xd_folding_t *folding, xd_value_t x, int column, int fold) {
    _Static_assert(XD_MAX_FOLD == 4, "xd_folding_t holds two pairs");
    if (fold == 1)
        return x;
    const int lanes = ir->plan->lanes, pair = column / 2 % 2;
    if (column % 2 == 0)
        folding->even = x;
    folding->pairs[pair] = column % 2 ? blend(ir, folding->even, x, lanes / 2) : x;
    if ((column + 1) % fold && column + 1 < folding->columns)
        return NULL;
    return fold == 4 && pair ? blend(ir, folding->pairs[0], folding->pairs[1], lanes / 4)
                             : folding->pairs[pair];
}

void xd_unfold(xd_ir_t *ir, xd_value_t vectors[][XD_MAX_SPANS], const xd_strip_t *strip,
               int columns) {
    static const int quarters[XD_MAX_FOLD] = {0, 2, 1, 3};
    for (int i = strip->span_count - strip->folded; i < strip->span_count; i++)
        for (int j = columns - 1; j >= 0; j--) {
            const int place = j % xd_fold(strip, i);
            vectors[j][i] =
                xd_ir_slice(ir, vectors[j - place][i], quarters[place] * ir->plan->lanes / 4,
                            strip->spans[i].lanes);
        }
}
