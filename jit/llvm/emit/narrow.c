/* Between sums and the narrow types, with the arithmetic of lib/cpu/templates/convert_tmpl.c. */
#include "jit/llvm/emit/emit.h"

static LLVMTypeRef floats(const xd_ir_t *ir, int lanes) {
    return xd_ir_lanes(LLVMFloatTypeInContext(ir->context), lanes);
}

static LLVMTypeRef halves(const xd_ir_t *ir, int lanes) {
    return xd_ir_lanes(LLVMHalfTypeInContext(ir->context), lanes);
}

static xd_value_t with_word(xd_ir_t *ir, LLVMOpcode op, xd_value_t x, uint32_t word, int lanes) {
    return LLVMBuildBinOp(ir->builder, op, x, xd_ir_words(ir, word, lanes), "");
}

xd_value_t xd_emit_widened(xd_ir_t *ir, xd_value_t x, xd_data_t type, int lanes) {
    LLVMBuilderRef builder = ir->builder;
    if (type == XD_DATATYPE_F16)
        return LLVMBuildFPExt(builder, LLVMBuildBitCast(builder, x, halves(ir, lanes), ""),
                              floats(ir, lanes), "");
    x = with_word(ir, LLVMShl, LLVMBuildZExt(builder, x, xd_ir_integers(ir, 4, lanes), ""), 16,
                  lanes);
    return LLVMBuildBitCast(builder, x, floats(ir, lanes), "");
}

/* In the low half of each word. */
static xd_value_t to_bf16(xd_ir_t *ir, xd_value_t x, int lanes) {
    LLVMBuilderRef builder = ir->builder;
    x = LLVMBuildBitCast(builder, x, xd_ir_integers(ir, 4, lanes), "");
    xd_value_t is_nan =
        LLVMBuildICmp(builder, LLVMIntSGT, with_word(ir, LLVMAnd, x, 0x7fffffff, lanes),
                      xd_ir_words(ir, 0x7f800000, lanes), "");
    xd_value_t odd = with_word(ir, LLVMAnd, with_word(ir, LLVMLShr, x, 16, lanes), 1, lanes);
    xd_value_t rounded = LLVMBuildAdd(builder, with_word(ir, LLVMAdd, x, 0x7fff, lanes), odd, "");
    x = LLVMBuildSelect(builder, is_nan, with_word(ir, LLVMOr, x, 0x400000, lanes), rounded, "");
    return with_word(ir, LLVMLShr, x, 16, lanes);
}

/* In the low byte of each word. */
static xd_value_t requantised(xd_ir_t *ir, xd_value_t x, xd_row_span_t span, int col) {
    const xd_epilogue_kind_t steps = ir->plan->product.epilogue;
    LLVMBuilderRef builder = ir->builder;
    LLVMTypeRef type = floats(ir, span.lanes);
    xd_value_t scale =
        LLVMBuildBitCast(builder, xd_emit_values(ir, ir->scale, steps.scale, span, col), type, "");
    xd_value_t zero_point = xd_emit_scalar(ir, XD_VALUE_OFFSET(zero_point), span.lanes);
    x = LLVMBuildFMul(builder, LLVMBuildSIToFP(builder, x, type, ""), scale, "");
    for (int high = 0; high < 2; high++) {
        const int quantum = xd_least_quantum(steps.output) + high * UINT8_MAX;
        xd_value_t bound =
            LLVMBuildSub(builder, xd_ir_words(ir, (uint32_t)quantum, span.lanes), zero_point, "");
        x = xd_emit_bounded(ir, x, LLVMBuildSIToFP(builder, bound, type, ""), !high);
    }
    x = LLVMBuildFAdd(builder, x,
                      xd_ir_splat(ir, LLVMConstReal(floats(ir, 1), XD_ROUNDING_SHIFT), span.lanes),
                      "");
    return LLVMBuildAdd(builder, LLVMBuildBitCast(builder, x, LLVMTypeOf(zero_point), ""),
                        zero_point, "");
}

xd_value_t xd_emit_narrowed(xd_ir_t *ir, xd_value_t x, xd_row_span_t span, int col) {
    const xd_product_t *p = &ir->plan->product;
    const xd_output_t output = p->epilogue.output;
    if (output == XD_OUTPUT_SUMS)
        return x;
    LLVMTypeRef bits = xd_ir_integers(ir, xd_stride_unit(p, XD_OPERAND_C), span.lanes);
    if (output == XD_OUTPUT_F16)
        return LLVMBuildBitCast(
            ir->builder, LLVMBuildFPTrunc(ir->builder, x, halves(ir, span.lanes), ""), bits, "");
    x = output == XD_OUTPUT_BF16 ? to_bf16(ir, x, span.lanes) : requantised(ir, x, span, col);
    return LLVMBuildTrunc(ir->builder, x, bits, "");
}
