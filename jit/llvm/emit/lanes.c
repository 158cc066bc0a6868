#include "jit/llvm/emit/lanes.h"

/* LLVM selects instructions block by block. Within one, it spends most of its time on trying to
 * merge the stages of a transposition, which cannot be done. */
static void begin_block(xd_ir_t *ir) {
    LLVMBasicBlockRef next = LLVMAppendBasicBlockInContext(ir->context, ir->function, "");
    LLVMBuildBr(ir->builder, next);
    LLVMPositionBuilderAtEnd(ir->builder, next);
}

/* Transposes each square of width x width lanes in `width` vectors. */
static void transpose(xd_ir_t *ir, xd_value_t v[], int width, int lanes) {
    for (int span = 1; span < width; span *= 2) {
        begin_block(ir);
        int even[XD_MAX_LANES], odd[XD_MAX_LANES];
        for (int i = 0; i < lanes; i++) {
            even[i] = i & span ? lanes + i - span : i;
            odd[i] = even[i] + span;
        }
        for (int i = 0; i < width; i++) {
            if (i & span)
                continue;
            xd_value_t x = v[i], y = v[i + span];
            v[i] = xd_ir_shuffle(ir, x, y, even, lanes);
            v[i + span] = xd_ir_shuffle(ir, x, y, odd, lanes);
        }
    }
}

/* Loads `width` elements or, unless `value` is NULL, stores it. Volatile, so that LLVM neither
 * reorders them nor spends time on finding out whether it could. */
static xd_value_t load_or_store(xd_ir_t *ir, const xd_lane_array_t *array, xd_value_t start,
                                int64_t index, int width, xd_value_t value) {
    LLVMTypeRef type = xd_ir_lanes(array->element, width);
    xd_value_t address =
        xd_ir_cast(ir, xd_ir_offset(ir, start, index * array->size), LLVMPointerType(type, 0));
    xd_value_t instruction = value ? LLVMBuildStore(ir->builder, value, address)
                                   : LLVMBuildLoad2(ir->builder, type, address, "");
    LLVMSetAlignment(instruction, (unsigned)array->size);
    LLVMSetVolatile(instruction, true);
    return instruction;
}

/* Moves `width` adjacent elements, a power of two. Before the transposition, vector i has those of
 * the items i, i + width and so on. Only the elements from `fresh` on are assigned by a load. */
static void move_block(xd_ir_t *ir, const xd_lane_array_t *array, const xd_value_t starts[],
                       const xd_lane_element_t elements[], int width, int fresh, bool store) {
    const int pieces = array->items / width;
    xd_value_t v[XD_MAX_LANES];
    for (int i = 0; i < width; i++) {
        xd_value_t loaded[XD_MAX_LANES];
        for (int q = 0; q < pieces && !store; q++)
            loaded[q] =
                load_or_store(ir, array, starts[i + q * width], elements->index, width, NULL);
        v[i] = store ? *elements[i].vector : xd_ir_join(ir, loaded, pieces);
    }
    transpose(ir, v, width, array->lanes);
    if (store && pieces > 1 && width > 1)
        begin_block(ir);
    for (int i = 0; i < width; i++) {
        for (int q = 0; q < pieces && store; q++)
            load_or_store(ir, array, starts[i + q * width], elements->index, width,
                          xd_ir_slice(ir, v[i], q * width, width));
        if (!store && i >= fresh)
            *elements[i].vector = array->items == 1 ? xd_ir_splat(ir, v[i], array->lanes) : v[i];
    }
}

/* Blocks are as wide as the run allows. The last is as narrow as covers the rest, but at least 16
 * bytes wide, and is moved back to overlap its neighbour. */
static void move_run(xd_ir_t *ir, const xd_lane_array_t *array, const xd_value_t starts[],
                     const xd_lane_element_t elements[], int count, bool store) {
    int width = array->items;
    while (width > count)
        width /= 2;
    for (int done = 0; done < count; done += width) {
        while (width * array->size > 16 && width / 2 >= count - done)
            width /= 2;
        const int first = (int)xd_min(done, count - width);
        move_block(ir, array, starts, elements + first, width, done - first, store);
    }
}

void xd_move_lanes(xd_ir_t *ir, const xd_lane_array_t *array, const xd_lane_element_t elements[],
                   int count, bool store) {
    xd_value_t starts[XD_MAX_LANES] = {array->base};
    for (int i = 1; i < array->items; i++) {
        xd_value_t offset = xd_ir_field(ir, ir->i64, array->offsets, i * (int64_t)sizeof(int64_t));
        starts[i] = LLVMBuildGEP2(ir->builder, ir->byte, array->base, &offset, 1, "");
    }
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && elements[end].index == elements[end - 1].index + 1)
            end++;
        move_run(ir, array, starts, elements + first, end - first, store);
    }
}
