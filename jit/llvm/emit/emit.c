/* The outline of a generated function: its signature and its attributes. */
#include "jit/llvm/emit/emit.h"

#include "jit/llvm/emit/batch.h"
#include "jit/llvm/emit/product.h"

/* A NULL value makes it one of LLVM's enum attributes. */
static void add_attribute(xd_ir_t *ir, const char *name, const char *value) {
    const unsigned length = (unsigned)strlen(name), index = (unsigned)LLVMAttributeFunctionIndex;
    const unsigned kind = LLVMGetEnumAttributeKindForName(name, length);
    LLVMAttributeRef attribute =
        value ? LLVMCreateStringAttribute(ir->context, name, length, value, (unsigned)strlen(value))
              : LLVMCreateEnumAttribute(ir->context, kind, 0);
    LLVMAddAttributeAtIndex(ir->function, index, attribute);
}

static void begin_function(xd_ir_t *ir, const char *name) {
    const bool batch = ir->plan->role == XD_ROLE_BATCH;
    LLVMTypeRef other = batch ? ir->i64 : ir->address,
                params[] = {ir->address, other, other, other};
    LLVMTypeRef result = batch ? LLVMVoidTypeInContext(ir->context) : ir->i32;
    ir->function = LLVMAddFunction(ir->module, name, LLVMFunctionType(result, params, 4, false));
    LLVMSetAlignment(ir->function, XD_CACHE_LINE);
    add_attribute(ir, "nounwind", NULL);            /* no unwind tables, which would take a page */
    add_attribute(ir, "probe-stack", "inline-asm"); /* never step over a guard page */
    LLVMPositionBuilderAtEnd(ir->builder,
                             LLVMAppendBasicBlockInContext(ir->context, ir->function, ""));
}

static void emit_call(xd_ir_t *ir) {
    xd_value_t arguments[1 + XD_OPERANDS];
    LLVMGetParams(ir->function, arguments);
    ir->config = arguments[0];
    xd_emit_stack_buffer(ir);
    xd_emit_product(ir, xd_ir_matrices(ir, arguments + 1));
    LLVMBuildRet(ir->builder, LLVMConstInt(ir->i32, XD_OK, false));
}

void xd_emit_function(LLVMModuleRef module, const char *name, const xd_plan_t *plan) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    xd_ir_t ir = {.context = context,
                  .module = module,
                  .builder = LLVMCreateBuilderInContext(context),
                  .plan = plan,
                  .size = xd_type_size(plan->product.type),
                  .byte = LLVMInt8TypeInContext(context),
                  .address = LLVMPointerType(LLVMInt8TypeInContext(context), 0),
                  .f16 = LLVMHalfTypeInContext(context),
                  .f32 = LLVMFloatTypeInContext(context),
                  .i32 = LLVMInt32TypeInContext(context),
                  .i64 = LLVMInt64TypeInContext(context)};
    ir.element = plan->product.type == XD_DATATYPE_F32 ? ir.f32 : ir.i32;
    if (plan->product.type == XD_DATATYPE_F64)
        ir.element = LLVMDoubleTypeInContext(context);
    begin_function(&ir, name);
    if (plan->role == XD_ROLE_BATCH)
        xd_emit_batch(&ir);
    else
        emit_call(&ir);
    LLVMDisposeBuilder(ir.builder);
}
