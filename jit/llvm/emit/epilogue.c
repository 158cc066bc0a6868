/* The conversions to narrow types have the arithmetic of lib/cpu/templates/convert_tmpl.c. */
#include "jit/llvm/emit/epilogue.h"

/* The scalar is read at each use, so that it occupies no register during the loop over k. */
xd_value_t xd_emit_scalar(xd_ir_t *ir, int64_t offset, int lanes) {
    xd_value_t value = xd_ir_field(ir, LLVMDoubleTypeInContext(ir->context), ir->config, offset);
    value = xd_ir_is_integer(ir) ? LLVMBuildFPToSI(ir->builder, value, ir->element, "")
                                 : LLVMBuildFPCast(ir->builder, value, ir->element, "");
    return xd_ir_splat(ir, value, lanes);
}

/* The byte offset of the tile's first value, in an array with a value for each row or each column
 * of C. It is computed from the tile's address, so that no loop has to carry it in a register. */
static xd_value_t first_value_offset(xd_ir_t *ir, xd_matrix_t tile, bool by_row) {
    const xd_product_t *p = &ir->plan->product;
    xd_value_t from = LLVMBuildPtrToInt(ir->builder, ir->c, ir->i64, "");
    xd_value_t to = LLVMBuildPtrToInt(ir->builder, tile.base, ir->i64, "");
    xd_value_t bytes = LLVMBuildSub(ir->builder, to, from, "");
    xd_value_t column = xd_ir_int(ir, p->c.col * tile.size);
    if (!by_row)
        return p->n == 1 ? xd_ir_int(ir, 0)
                         : LLVMBuildMul(ir->builder, LLVMBuildUDiv(ir->builder, bytes, column, ""),
                                        xd_ir_int(ir, (int64_t)ir->size * xd_parts(p)), "");
    bytes = p->n == 1 ? LLVMBuildExactUDiv(ir->builder, bytes, xd_ir_int(ir, p->c.row), "")
                      : LLVMBuildURem(ir->builder, bytes, column, "");
    return LLVMBuildMul(ir->builder, bytes, xd_ir_int(ir, ir->size / tile.size), "");
}

/* The address of the tile's first value, in the array whose pointer is at `offset` in the config.
 */
static xd_value_t first_value(xd_ir_t *ir, xd_matrix_t tile, int64_t offset, xd_bias_t kind) {
    xd_value_t bytes = kind == XD_BIAS_NONE ? xd_ir_int(ir, 0)
                                            : first_value_offset(ir, tile, kind == XD_BIAS_BY_ROW);
    xd_value_t values = xd_ir_field(ir, ir->address, ir->config, offset);
    return LLVMBuildGEP2(ir->builder, ir->byte, values, &bytes, 1, "");
}

void xd_emit_epilogue_addresses(xd_ir_t *ir, xd_matrix_t tile) {
    const xd_epilogue_kind_t kind = ir->plan->product.epilogue;
    if (kind.bias != XD_BIAS_NONE)
        ir->bias = first_value(ir, tile, XD_VALUE_OFFSET(bias), kind.bias);
    if (xd_requantises(kind.output))
        ir->scale = first_value(ir, tile, XD_VALUE_OFFSET(scale), kind.scale);
}

/* Loads the biases or scales of a span of the tile's column `col`. `origin` is from first_value. */
static xd_value_t load_values(xd_ir_t *ir, xd_value_t origin, xd_bias_t kind, xd_row_span_t span,
                              int col) {
    const xd_matrix_t values = xd_ir_matrix(ir, origin, (xd_strides_t){1, 0});
    const int parts = xd_parts(&ir->plan->product);
    if (kind == XD_BIAS_BY_ROW)
        return xd_ir_load(ir, values, span, 0);
    xd_value_t x =
        xd_ir_load(ir, values, xd_span(kind == XD_BIAS_BY_COLUMN ? col * parts : 0, parts), 0);
    return xd_ir_repeat(ir, x, span.lanes);
}

static xd_value_t load_from_pair(xd_ir_t *ir, int which) {
    const int64_t offset = XD_VALUE_OFFSET(pair_f64) + (int64_t)which * ir->size;
    return xd_ir_field(ir, ir->element, ir->config, offset);
}

xd_value_t xd_emit_pair(xd_ir_t *ir, int which, int lanes) {
    return xd_ir_splat(ir, load_from_pair(ir, which), lanes);
}

/* Compares x > bound if `from_below` is true, and otherwise x < bound. */
static xd_value_t is_within(xd_ir_t *ir, xd_value_t x, xd_value_t bound, bool from_below) {
    LLVMTypeRef type = LLVMTypeOf(x);
    const bool integer =
        (LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type) == ir->i32;
    return integer
               ? LLVMBuildICmp(ir->builder, from_below ? LLVMIntSGT : LLVMIntSLT, x, bound, "")
               : LLVMBuildFCmp(ir->builder, from_below ? LLVMRealOGT : LLVMRealOLT, x, bound, "");
}

/* Returns x where is_within holds, and otherwise the bound. */
static xd_value_t bounded(xd_ir_t *ir, xd_value_t x, xd_value_t bound, bool from_below) {
    return LLVMBuildSelect(ir->builder, is_within(ir, x, bound, from_below), x, bound, "");
}

/* Applies the upper bound if `high` is 1, and otherwise the lower. The bound is read twice, so that
 * LLVM cannot see a maximum or a minimum here. The max and min instructions of x86 would flush a
 * subnormal x that the generic kernel leaves as it is. */
static xd_value_t clamped(xd_ir_t *ir, xd_value_t x, int high, int lanes) {
    xd_value_t again = load_from_pair(ir, high);
    LLVMSetVolatile(again, true);
    return LLVMBuildSelect(ir->builder, is_within(ir, x, xd_emit_pair(ir, high, lanes), !high), x,
                           xd_ir_splat(ir, again, lanes), "");
}

/* A positive x is replaced by -1 before the slope multiplies it, since the product could overflow.
 * With +1, LLVM would see an identity on AVX-512, and multiply every lane. */
static xd_value_t leaky_relu(xd_ir_t *ir, xd_value_t x, int lanes) {
    xd_value_t positive =
        LLVMBuildFCmp(ir->builder, LLVMRealOGT, x, LLVMConstNull(LLVMTypeOf(x)), "");
    xd_value_t spare = xd_ir_splat(ir, LLVMConstReal(ir->element, -1), lanes);
    xd_value_t scaled = xd_ir_multiply(ir, xd_emit_pair(ir, 0, lanes),
                                       LLVMBuildSelect(ir->builder, positive, spare, x, ""));
    return LLVMBuildSelect(ir->builder, positive, x, scaled, "");
}

/* Applies `op` to x and a 32-bit constant. */
static xd_value_t with_word(xd_ir_t *ir, LLVMOpcode op, xd_value_t x, uint32_t word, int lanes) {
    return LLVMBuildBinOp(ir->builder, op, x, xd_ir_words(ir, word, lanes), "");
}

/* Rounds f32 to the nearest bf16, ties to even. The result is in the low half of each 32-bit lane.
 */
static xd_value_t to_bf16(xd_ir_t *ir, xd_value_t x, int lanes) {
    LLVMBuilderRef builder = ir->builder;
    x = xd_ir_cast(ir, x, xd_ir_integers(ir, 4, lanes));
    xd_value_t is_nan =
        LLVMBuildICmp(builder, LLVMIntSGT, with_word(ir, LLVMAnd, x, 0x7fffffff, lanes),
                      xd_ir_words(ir, 0x7f800000, lanes), "");
    xd_value_t odd = with_word(ir, LLVMAnd, with_word(ir, LLVMLShr, x, 16, lanes), 1, lanes);
    xd_value_t rounded = LLVMBuildAdd(builder, with_word(ir, LLVMAdd, x, 0x7fff, lanes), odd, "");
    x = LLVMBuildSelect(builder, is_nan, with_word(ir, LLVMOr, x, 0x400000, lanes), rounded, "");
    return with_word(ir, LLVMLShr, x, 16, lanes);
}

/* Scales, saturates and rounds i32 sums, and adds the zero point. The result is in the low byte of
 * each 32-bit lane. */
static xd_value_t requantised(xd_ir_t *ir, xd_value_t x, xd_row_span_t span, int col) {
    const xd_epilogue_kind_t kind = ir->plan->product.epilogue;
    LLVMBuilderRef builder = ir->builder;
    LLVMTypeRef type = xd_ir_lanes(ir->f32, span.lanes);
    xd_value_t scale = xd_ir_cast(ir, load_values(ir, ir->scale, kind.scale, span, col), type);
    xd_value_t zero_point = xd_emit_scalar(ir, XD_VALUE_OFFSET(zero_point), span.lanes);
    x = LLVMBuildFMul(builder, LLVMBuildSIToFP(builder, x, type, ""), scale, "");
    for (int high = 0; high < 2; high++) {
        const int limit = xd_requantised_min(kind.output) + high * UINT8_MAX;
        xd_value_t bound =
            LLVMBuildSub(builder, xd_ir_words(ir, (uint32_t)limit, span.lanes), zero_point, "");
        x = bounded(ir, x, LLVMBuildSIToFP(builder, bound, type, ""), !high);
    }
    x = LLVMBuildFAdd(builder, x,
                      xd_ir_splat(ir, LLVMConstReal(ir->f32, XD_ROUNDING_SHIFT), span.lanes), "");
    return LLVMBuildAdd(builder, xd_ir_cast(ir, x, LLVMTypeOf(zero_point)), zero_point, "");
}

/* From sums to the bits of C's type. */
static xd_value_t narrowed(xd_ir_t *ir, xd_value_t x, xd_row_span_t span, int col) {
    const xd_output_t output = ir->plan->product.epilogue.output;
    if (output == XD_OUTPUT_SUMS)
        return x;
    LLVMTypeRef bits = xd_ir_integers(ir, xd_requantises(output) ? 1 : 2, span.lanes);
    LLVMTypeRef halves = xd_ir_lanes(ir->f16, span.lanes);
    if (output == XD_OUTPUT_F16)
        return xd_ir_cast(ir, LLVMBuildFPTrunc(ir->builder, x, halves, ""), bits);
    x = output == XD_OUTPUT_BF16 ? to_bf16(ir, x, span.lanes) : requantised(ir, x, span, col);
    return LLVMBuildTrunc(ir->builder, x, bits, "");
}

xd_value_t xd_emit_epilogue(xd_ir_t *ir, xd_value_t x, xd_row_span_t span, int col) {
    const xd_epilogue_kind_t kind = ir->plan->product.epilogue;
    if (kind.bias != XD_BIAS_NONE)
        x = xd_ir_add(ir, x, load_values(ir, ir->bias, kind.bias, span, col));
    if (kind.activation == XD_ACTIVATION_RELU)
        x = bounded(ir, x, LLVMConstNull(LLVMTypeOf(x)), true);
    if (kind.activation == XD_ACTIVATION_LEAKY_RELU)
        x = leaky_relu(ir, x, span.lanes);
    for (int high = 0; high < 2 && kind.activation == XD_ACTIVATION_CLAMP; high++)
        x = clamped(ir, x, high, span.lanes);
    return narrowed(ir, x, span, col);
}
