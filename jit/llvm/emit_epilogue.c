/* The bias and the activation, on sums that are on their way to C. */
#include "jit/llvm/emit.h"

static int64_t value_offset(int member) {
    return (int64_t)(offsetof(xd_gemm_config_t, reserved) + (size_t)member * sizeof(double));
}

static xd_value_t distance(xd_ir_t *ir, xd_value_t from, xd_value_t to) {
    return LLVMBuildSub(ir->builder, LLVMBuildPtrToInt(ir->builder, to, ir->i64, ""),
                        LLVMBuildPtrToInt(ir->builder, from, ir->i64, ""), "");
}

/* A tile's place follows from its address, so that no loop has to carry it in a register. */
void xd_emit_bias_origin(xd_ir_t *ir, xd_matrix_t tile) {
    const xd_product_t *p = &ir->plan->product;
    const bool by_row = p->epilogue.bias == XD_BIAS_BY_ROW;
    if (p->epilogue.bias == XD_BIAS_NONE)
        return;
    xd_value_t bytes = distance(ir, ir->c, tile.base), column = xd_ir_int(ir, p->c.col * ir->size);
    if (p->n == 1)
        bytes = by_row ? LLVMBuildExactUDiv(ir->builder, bytes, xd_ir_int(ir, p->c.row), "")
                       : xd_ir_int(ir, 0);
    else if (by_row)
        bytes = LLVMBuildURem(ir->builder, bytes, column, "");
    else
        bytes = LLVMBuildMul(ir->builder, LLVMBuildUDiv(ir->builder, bytes, column, ""),
                             xd_ir_int(ir, ir->size), "");
    xd_value_t bias = xd_ir_field(ir, ir->address, ir->config, value_offset(XD_CONFIG_BIAS));
    ir->bias = LLVMBuildGEP2(ir->builder, ir->byte, bias, &bytes, 1, "");
}

static xd_value_t choose(xd_ir_t *ir, xd_value_t x, LLVMRealPredicate relation, xd_value_t bound,
                         xd_value_t yes, xd_value_t no) {
    return LLVMBuildSelect(ir->builder, LLVMBuildFCmp(ir->builder, relation, x, bound, ""), yes, no,
                           "");
}

static xd_value_t activated(xd_ir_t *ir, xd_value_t x, int lanes) {
    const xd_activation_t activation = ir->plan->product.epilogue.activation;
    xd_value_t zero = LLVMConstNull(LLVMTypeOf(x));
    if (activation == XD_ACTIVATION_NONE)
        return x;
    if (activation == XD_ACTIVATION_RELU)
        return choose(ir, x, LLVMRealOGT, zero, x, zero);
    xd_value_t low = xd_emit_scalar(ir, value_offset(XD_CONFIG_LOW), lanes);
    if (activation == XD_ACTIVATION_LEAKY_RELU) { /* times 1, a positive x raises no exception */
        xd_value_t one = xd_ir_splat(ir, LLVMConstReal(ir->element, 1), lanes);
        return LLVMBuildFMul(ir->builder, choose(ir, x, LLVMRealOGT, zero, one, low), x, "");
    }
    xd_value_t high = xd_emit_scalar(ir, value_offset(XD_CONFIG_HIGH), lanes);
    x = choose(ir, x, LLVMRealOGT, low, x, low);
    return choose(ir, x, LLVMRealOLT, high, x, high);
}

xd_value_t xd_emit_epilogue(xd_ir_t *ir, xd_value_t x, xd_span_t span, int col) {
    const xd_bias_t kind = ir->plan->product.epilogue.bias;
    const xd_matrix_t bias = {ir->bias, {1, 0}};
    if (kind == XD_BIAS_BY_ROW)
        x = LLVMBuildFAdd(ir->builder, x, xd_ir_load(ir, bias, span, 0), "");
    if (kind == XD_BIAS_BY_COLUMN)
        x = LLVMBuildFAdd(ir->builder, x,
                          xd_ir_splat(ir, xd_ir_load(ir, bias, xd_span(col, 1), 0), span.lanes),
                          "");
    return activated(ir, x, span.lanes);
}
