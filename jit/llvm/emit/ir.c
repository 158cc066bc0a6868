#include "jit/llvm/emit/ir.h"

#include <llvm/Config/llvm-config.h>

xd_ir_t xd_ir_open(LLVMModuleRef module, xd_data_t lane, bool fused) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    xd_ir_t ir = {.context = context,
                  .module = module,
                  .builder = LLVMCreateBuilderInContext(context),
                  .fused = fused,
                  .size = xd_type_size(lane),
                  .byte = LLVMInt8TypeInContext(context),
                  .address = LLVMPointerType(LLVMInt8TypeInContext(context), 0),
                  .f16 = LLVMHalfTypeInContext(context),
                  .f32 = LLVMFloatTypeInContext(context),
                  .i32 = LLVMInt32TypeInContext(context),
                  .i64 = LLVMInt64TypeInContext(context)};
    ir.element = lane == XD_DATATYPE_F32 ? ir.f32 : ir.i32;
    if (lane == XD_DATATYPE_F64)
        ir.element = LLVMDoubleTypeInContext(context);
    return ir;
}

void xd_ir_close(xd_ir_t *ir) {
    LLVMDisposeBuilder(ir->builder);
}

/* A NULL value makes it one of LLVM's enum attributes. */
static void add_attribute(xd_ir_t *ir, const char *name, const char *value) {
    const unsigned length = (unsigned)strlen(name), index = (unsigned)LLVMAttributeFunctionIndex;
    const unsigned kind = LLVMGetEnumAttributeKindForName(name, length);
    LLVMAttributeRef attribute =
        value ? LLVMCreateStringAttribute(ir->context, name, length, value, (unsigned)strlen(value))
              : LLVMCreateEnumAttribute(ir->context, kind, 0);
    LLVMAddAttributeAtIndex(ir->function, index, attribute);
}

void xd_ir_begin_function(xd_ir_t *ir, const char *name, LLVMTypeRef type) {
    ir->function = LLVMAddFunction(ir->module, name, type);
    LLVMSetAlignment(ir->function, XD_CACHE_LINE);
    add_attribute(ir, "nounwind", NULL);            /* no unwind tables, which would take a page */
    add_attribute(ir, "probe-stack", "inline-asm"); /* never step over a guard page */
    LLVMPositionBuilderAtEnd(ir->builder,
                             LLVMAppendBasicBlockInContext(ir->context, ir->function, ""));
}

static int lanes_of(xd_value_t value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? (int)LLVMGetVectorSize(type) : 1;
}

static xd_value_t lane_index(const xd_ir_t *ir, int lane) {
    return LLVMConstInt(ir->i32, (unsigned)lane, false);
}

xd_value_t xd_ir_int(const xd_ir_t *ir, int64_t value) {
    return LLVMConstInt(ir->i64, (uint64_t)value, true);
}

LLVMTypeRef xd_ir_lanes(LLVMTypeRef element, int lanes) {
    return lanes == 1 ? element : LLVMVectorType(element, (unsigned)lanes);
}

LLVMTypeRef xd_ir_vector(const xd_ir_t *ir, int lanes) {
    return xd_ir_lanes(ir->element, lanes);
}

LLVMTypeRef xd_ir_integers(const xd_ir_t *ir, int bytes, int lanes) {
    return xd_ir_lanes(LLVMIntTypeInContext(ir->context, 8 * (unsigned)bytes), lanes);
}

xd_value_t xd_ir_words(xd_ir_t *ir, uint32_t word, int lanes) {
    return xd_ir_splat(ir, LLVMConstInt(ir->i32, word, false), lanes);
}

xd_value_t xd_ir_cast(xd_ir_t *ir, xd_value_t x, LLVMTypeRef type) {
    return LLVMBuildBitCast(ir->builder, x, type, "");
}

xd_value_t xd_ir_allocate(xd_ir_t *ir, int64_t bytes) {
    LLVMBasicBlockRef current = LLVMGetInsertBlock(ir->builder);
    LLVMBasicBlockRef first = LLVMGetEntryBasicBlock(ir->function);
    LLVMPositionBuilder(ir->builder, first, LLVMGetFirstInstruction(first));
    xd_value_t stack = LLVMBuildArrayAlloca(ir->builder, ir->byte, xd_ir_int(ir, bytes), "");
    LLVMSetAlignment(stack, XD_CACHE_LINE);
    LLVMPositionBuilderAtEnd(ir->builder, current);
    return stack;
}

xd_value_t xd_ir_offset(xd_ir_t *ir, xd_value_t address, int64_t bytes) {
    xd_value_t index = xd_ir_int(ir, bytes);
    return bytes ? LLVMBuildGEP2(ir->builder, ir->byte, address, &index, 1, "") : address;
}

xd_matrix_t xd_ir_load_ld(xd_ir_t *ir, xd_matrix_t matrix) {
    xd_value_t ld = xd_ir_field(ir, ir->i32, ir->config, matrix.ld_offset);
    LLVMSetVolatile(ld, true);
    matrix.ld = LLVMBuildMul(ir->builder, LLVMBuildZExt(ir->builder, ld, ir->i64, ""),
                             xd_ir_int(ir, matrix.size), "");
    return matrix;
}

xd_matrix_t xd_ir_at(xd_ir_t *ir, xd_matrix_t matrix, int64_t row, int64_t col) {
    const int64_t indices[] = {row, col}, strides[] = {matrix.strides.row, matrix.strides.col};
    int64_t elements = 0, lds = 0;
    for (int i = 0; i < 2; i++)
        if (matrix.ld && strides[i] % XD_ANY_LD == 0)
            lds += indices[i] * (strides[i] / XD_ANY_LD);
        else
            elements += indices[i] * strides[i];
    if (lds) {
        xd_value_t bytes = LLVMBuildMul(ir->builder, matrix.ld, xd_ir_int(ir, lds), "");
        matrix.base = LLVMBuildGEP2(ir->builder, ir->byte, matrix.base, &bytes, 1, "");
    }
    matrix.base = xd_ir_offset(ir, matrix.base, elements * matrix.size);
    return matrix;
}

/* LLVM 14 has typed pointers; later versions fold this cast away. */
static xd_value_t pointer_to(xd_ir_t *ir, LLVMTypeRef type, xd_value_t address) {
    return xd_ir_cast(ir, address, LLVMPointerType(type, 0));
}

xd_value_t xd_ir_field(xd_ir_t *ir, LLVMTypeRef type, xd_value_t address, int64_t offset) {
    xd_value_t pointer = pointer_to(ir, type, xd_ir_offset(ir, address, offset));
    return LLVMBuildLoad2(ir->builder, type, pointer, "");
}

/* How many of a span's lanes one load or store can move, because they are adjacent in memory. */
static int piece_lanes(xd_matrix_t matrix, xd_row_span_t span) {
    if (matrix.strides.row != 1)
        return matrix.pairs ? 2 : 1;
    return span.second == span.first + span.lanes / 2 ? span.lanes : span.lanes / 2;
}

/* Passes an i32 through an empty piece of assembly, which LLVM cannot see through. */
static xd_value_t opaque(xd_ir_t *ir, xd_value_t x) {
    char nothing[] = "", constraints[] = "=r,0";
    LLVMTypeRef type = LLVMFunctionType(ir->i32, &ir->i32, 1, false);
    xd_value_t identity = LLVMGetInlineAsm(type, nothing, 0, constraints, strlen(constraints),
                                           false, false, LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(ir->builder, type, identity, &x, 1, "");
}

xd_matrix_t xd_ir_after_reading(xd_ir_t *ir, xd_matrix_t matrix, int64_t row, int64_t col) {
    xd_value_t byte = xd_ir_field(ir, ir->byte, xd_ir_at(ir, matrix, row, col).base, 0);
    LLVMSetVolatile(byte, true);
    xd_value_t word = opaque(ir, LLVMBuildZExt(ir->builder, byte, ir->i32, ""));
    xd_value_t zero = LLVMBuildLShr(ir->builder, word, xd_ir_words(ir, 8, 1), "");
    zero = LLVMBuildZExt(ir->builder, zero, ir->i64, "");
    matrix.base = LLVMBuildGEP2(ir->builder, ir->byte, matrix.base, &zero, 1, "");
    return matrix;
}

/* A mask that LLVM knew would become shuffles after whole multiply-adds, whose idle lanes could
 * raise exceptions. */
xd_value_t xd_ir_mask(xd_ir_t *ir, unsigned chosen, int lanes) {
    xd_value_t bits = opaque(ir, xd_ir_words(ir, chosen, 1));
    bits =
        LLVMBuildTrunc(ir->builder, bits, LLVMIntTypeInContext(ir->context, (unsigned)lanes), "");
    return xd_ir_cast(ir, bits, xd_ir_lanes(LLVMInt1TypeInContext(ir->context), lanes));
}

/* Loads a vector under ir->mask, or stores `value` if that is not NULL. From LLVM 22 on, these
 * intrinsics have no argument for the alignment. */
static xd_value_t move_masked(xd_ir_t *ir, xd_value_t value, xd_value_t address) {
    LLVMTypeRef type = xd_ir_vector(ir, lanes_of(ir->mask));
    LLVMTypeRef overloads[] = {type, LLVMPointerType(type, 0)};
    xd_value_t args[4];
    unsigned count = 0;
    if (value)
        args[count++] = value;
    args[count++] = address;
    if (LLVM_VERSION_MAJOR < 22)
        args[count++] = lane_index(ir, ir->size);
    args[count++] = ir->mask;
    if (!value)
        args[count++] = LLVMConstNull(type);
    return xd_ir_call(ir, value ? "llvm.masked.store" : "llvm.masked.load", overloads, 2, args,
                      count);
}

xd_value_t xd_ir_load(xd_ir_t *ir, xd_matrix_t matrix, xd_row_span_t span, int col) {
    if (span.idle)
        return move_masked(ir, NULL, xd_ir_at(ir, matrix, span.first, col).base);
    const int lanes = piece_lanes(matrix, span), count = span.lanes / lanes;
    LLVMTypeRef type =
        matrix.size == ir->size ? xd_ir_vector(ir, lanes) : xd_ir_integers(ir, matrix.size, lanes);
    xd_value_t pieces[XD_MAX_LANES] = {NULL};
    for (int i = 0; i < count; i++) {
        xd_value_t address = xd_ir_at(ir, matrix, xd_span_row(span, i * lanes), col).base;
        pieces[i] = xd_ir_field(ir, type, address, 0);
        LLVMSetAlignment(pieces[i], (unsigned)matrix.size);
        LLVMSetVolatile(pieces[i], true);
    }
    return xd_ir_join(ir, pieces, count);
}

void xd_ir_store(xd_ir_t *ir, xd_value_t value, xd_matrix_t matrix, xd_row_span_t span, int col) {
    if (span.idle) {
        move_masked(ir, value, xd_ir_at(ir, matrix, span.first, col).base);
        return;
    }
    const int lanes = piece_lanes(matrix, span);
    for (int lane = 0; lane < span.lanes; lane += lanes) {
        xd_value_t piece = xd_ir_slice(ir, value, lane, lanes);
        xd_value_t address = xd_ir_at(ir, matrix, xd_span_row(span, lane), col).base;
        address = pointer_to(ir, LLVMTypeOf(piece), address);
        xd_value_t store = LLVMBuildStore(ir->builder, piece, address);
        LLVMSetAlignment(store, (unsigned)matrix.size);
        LLVMSetVolatile(store, true);
    }
}

xd_value_t xd_ir_shuffle(xd_ir_t *ir, xd_value_t x, xd_value_t y, const int picks[], int lanes) {
    assert(lanes <= XD_MAX_LANES);
    xd_value_t mask[XD_MAX_LANES];
    for (int i = 0; i < lanes; i++)
        mask[i] = lane_index(ir, picks[i]);
    return LLVMBuildShuffleVector(ir->builder, x, y ? y : LLVMGetUndef(LLVMTypeOf(x)),
                                  LLVMConstVector(mask, (unsigned)lanes), "");
}

static xd_value_t adjacent_lanes(xd_ir_t *ir, xd_value_t x, xd_value_t y, int first, int lanes) {
    int picks[XD_MAX_LANES];
    for (int i = 0; i < lanes; i++)
        picks[i] = first + i;
    return xd_ir_shuffle(ir, x, y, picks, lanes);
}

xd_value_t xd_ir_slice(xd_ir_t *ir, xd_value_t value, int first, int lanes) {
    if (lanes == lanes_of(value))
        return value;
    if (lanes == 1)
        return LLVMBuildExtractElement(ir->builder, value, lane_index(ir, first), "");
    return adjacent_lanes(ir, value, NULL, first, lanes);
}

xd_value_t xd_ir_join(xd_ir_t *ir, xd_value_t pieces[], int count) {
    if (count > 1 && lanes_of(pieces[0]) == 1) {
        xd_value_t vector = LLVMGetUndef(xd_ir_lanes(LLVMTypeOf(pieces[0]), count));
        for (int i = 0; i < count; i++)
            vector = LLVMBuildInsertElement(ir->builder, vector, pieces[i], lane_index(ir, i), "");
        return vector;
    }
    for (; count > 1; count /= 2)
        for (int i = 0; i < count; i += 2)
            pieces[i / 2] =
                adjacent_lanes(ir, pieces[i], pieces[i + 1], 0, 2 * lanes_of(pieces[i]));
    return pieces[0];
}

xd_value_t xd_ir_splat(xd_ir_t *ir, xd_value_t scalar, int lanes) {
    if (lanes == 1)
        return scalar;
    xd_value_t vector = LLVMGetUndef(xd_ir_lanes(LLVMTypeOf(scalar), lanes));
    vector = LLVMBuildInsertElement(ir->builder, vector, scalar, lane_index(ir, 0), "");
    return xd_ir_shuffle(ir, vector, NULL, (const int[XD_MAX_LANES]){0}, lanes);
}

xd_value_t xd_ir_call(xd_ir_t *ir, const char *name, LLVMTypeRef overloads[], size_t overload_count,
                      xd_value_t args[], unsigned count) {
    const unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    assert(id != 0);
    xd_value_t callee = LLVMGetIntrinsicDeclaration(ir->module, id, overloads, overload_count);
    for (unsigned i = 0; i < count; i++)
        args[i] = xd_ir_cast(ir, args[i], LLVMTypeOf(LLVMGetParam(callee, i)));
    return LLVMBuildCall2(ir->builder, LLVMGlobalGetValueType(callee), callee, args, count, "");
}

xd_value_t xd_ir_add(xd_ir_t *ir, xd_value_t x, xd_value_t y) {
    return LLVMBuildBinOp(ir->builder, xd_ir_is_integer(ir) ? LLVMAdd : LLVMFAdd, x, y, "");
}

xd_value_t xd_ir_multiply(xd_ir_t *ir, xd_value_t x, xd_value_t y) {
    return LLVMBuildBinOp(ir->builder, xd_ir_is_integer(ir) ? LLVMMul : LLVMFMul, x, y, "");
}

xd_value_t xd_ir_fma(xd_ir_t *ir, xd_value_t a, xd_value_t b, xd_value_t c) {
    if (!ir->fused || xd_ir_is_integer(ir))
        return xd_ir_add(ir, xd_ir_multiply(ir, a, b), c);
    LLVMTypeRef type = LLVMTypeOf(a);
    return xd_ir_call(ir, "llvm.fma", &type, 1, (xd_value_t[]){a, b, c}, 3);
}

xd_value_t xd_ir_swap_pairs(xd_ir_t *ir, xd_value_t x) {
    int picks[XD_MAX_LANES];
    for (int i = 0; i < XD_MAX_LANES; i++)
        picks[i] = i ^ 1;
    return xd_ir_shuffle(ir, x, NULL, picks, lanes_of(x));
}

xd_value_t xd_ir_repeat(xd_ir_t *ir, xd_value_t x, int lanes) {
    const int period = lanes_of(x);
    if (period == 1 || period == lanes)
        return period == 1 ? xd_ir_splat(ir, x, lanes) : x;
    if (LLVMIsALoadInst(x)) /* or LLVM would not load and repeat it in one instruction */
        LLVMSetVolatile(x, false);
    int picks[XD_MAX_LANES];
    for (int i = 0; i < lanes; i++)
        picks[i] = i % period;
    return xd_ir_shuffle(ir, x, NULL, picks, lanes);
}

xd_value_t xd_ir_negate_parts(xd_ir_t *ir, xd_value_t x, bool real, bool imaginary) {
    if (!real && !imaginary)
        return x;
    LLVMTypeRef word = xd_ir_integers(ir, ir->size, 1);
    xd_value_t signs[XD_MAX_LANES];
    for (int i = 0; i < lanes_of(x); i++)
        signs[i] =
            LLVMConstInt(word, (uint64_t)(i % 2 ? imaginary : real) << (8 * ir->size - 1), false);
    xd_value_t mask = LLVMConstVector(signs, (unsigned)lanes_of(x));
    xd_value_t bits = LLVMBuildXor(ir->builder, xd_ir_cast(ir, x, LLVMTypeOf(mask)), mask, "");
    return xd_ir_cast(ir, bits, LLVMTypeOf(x));
}

void xd_ir_prefetch(xd_ir_t *ir, xd_value_t address) {
    enum { READ = 0, INTO_L2 = 2, INTO_L1 = 3, DATA = 1 };
    xd_value_t args[] = {address, lane_index(ir, READ),
                         lane_index(ir, ir->fetches_to_l2 ? INTO_L2 : INTO_L1),
                         lane_index(ir, DATA)};
    xd_ir_call(ir, "llvm.prefetch", &ir->address, 1, args, XD_COUNT(args));
}

void xd_ir_prefetch_streams(xd_ir_t *ir, int steps) {
    for (xd_stream_t *s = ir->streams; s < ir->streams + ir->stream_count; s++) {
        const int64_t bytes = xd_ceil_div(s->bytes * steps, ir->steps);
        /* If this call covers the whole operand, the last prefetch falls on its last element. */
        const int64_t last = steps == ir->steps ? bytes - XD_CACHE_LINE : bytes;
        for (int64_t at = 0; at < bytes; at += XD_CACHE_LINE)
            xd_ir_prefetch(ir, xd_ir_offset(ir, s->cursor, xd_min(at, last)));
        s->cursor = xd_ir_offset(ir, s->cursor, bytes);
    }
}

void xd_loop_carry(xd_loop_t *loop, xd_value_t *variable) {
    assert(loop->count < XD_MAX_CARRIED && !loop->body);
    loop->values[loop->count++] = variable;
}

void xd_loop_begin(xd_ir_t *ir, xd_loop_t *loop, xd_value_t count, xd_value_t *x, xd_value_t *y) {
    assert(count != xd_ir_int(ir, 0));
    if (count == xd_ir_int(ir, 1))
        return;
    xd_loop_carry(loop, x);
    xd_loop_carry(loop, y);
    for (int i = 0; i < ir->stream_count; i++)
        xd_loop_carry(loop, &ir->streams[i].cursor);
    loop->left = count;
    xd_loop_carry(loop, &loop->left);

    LLVMBasicBlockRef before = LLVMGetInsertBlock(ir->builder);
    loop->body = LLVMAppendBasicBlockInContext(ir->context, ir->function, "");
    LLVMBuildBr(ir->builder, loop->body);
    LLVMPositionBuilderAtEnd(ir->builder, loop->body);
    for (int i = 0; i < loop->count; i++) {
        loop->phis[i] = LLVMBuildPhi(ir->builder, LLVMTypeOf(*loop->values[i]), "");
        LLVMAddIncoming(loop->phis[i], loop->values[i], &before, 1);
        *loop->values[i] = loop->phis[i];
    }
}

void xd_loop_end(xd_ir_t *ir, xd_loop_t *loop) {
    if (!loop->body)
        return;
    loop->left = LLVMBuildAdd(ir->builder, loop->left, xd_ir_int(ir, -1), "");
    LLVMBasicBlockRef last = LLVMGetInsertBlock(ir->builder);
    for (int i = 0; i < loop->count; i++)
        LLVMAddIncoming(loop->phis[i], loop->values[i], &last, 1);
    LLVMBasicBlockRef after = LLVMAppendBasicBlockInContext(ir->context, ir->function, "");
    xd_value_t more = LLVMBuildICmp(ir->builder, LLVMIntNE, loop->left, xd_ir_int(ir, 0), "");
    LLVMBuildCondBr(ir->builder, more, loop->body, after);
    LLVMPositionBuilderAtEnd(ir->builder, after);
}
