/* The opcodes that the interpreter knows. */
#include <stdio.h>
#include <string.h>

#include "tests/support/cuda/control.h"
#include "tests/support/cuda/ptx/instruction.h"

enum { INTEGER = UNSIGNED | SIGNED, ANY = INTEGER | FLOAT, MAX_OPCODE = 96 };

/* A stem is an opcode without its types, its state space and its hints. */
static const struct {
    const char *stem;
    op_t op;
    unsigned families; /* of its first type; 0 if it has none */
    int mode;
} stems[] = {
    {"mov", MOVE, ANY, 0},
    {"selp", SELECT, ANY, 0},
    {"cvta", TO_GENERIC, INTEGER, 0},
    {"cvta.to", FROM_GENERIC, INTEGER, 0},

    {"cvt", CONVERT, ANY, NO_ROUNDING},
    {"cvt.rn", CONVERT, FLOAT, TO_NEAREST},
    {"cvt.rni", CONVERT, ANY, NEAREST_INTEGER},
    {"cvt.rzi", CONVERT, ANY, TOWARDS_ZERO},
    {"cvt.rmi", CONVERT, ANY, DOWNWARDS},
    {"cvt.rpi", CONVERT, ANY, UPWARDS},

    {"setp.eq", COMPARE, ANY, EQUAL},
    {"setp.ne", COMPARE, ANY, LESS | GREATER},
    {"setp.lt", COMPARE, ANY, LESS},
    {"setp.le", COMPARE, ANY, LESS | EQUAL},
    {"setp.gt", COMPARE, ANY, GREATER},
    {"setp.ge", COMPARE, ANY, GREATER | EQUAL},
    {"setp.num", COMPARE, FLOAT, LESS | EQUAL | GREATER},
    {"setp.nan", COMPARE, FLOAT, UNORDERED},
    {"setp.equ", COMPARE, FLOAT, UNORDERED | EQUAL},
    {"setp.neu", COMPARE, FLOAT, UNORDERED | LESS | GREATER},
    {"setp.ltu", COMPARE, FLOAT, UNORDERED | LESS},
    {"setp.leu", COMPARE, FLOAT, UNORDERED | LESS | EQUAL},
    {"setp.gtu", COMPARE, FLOAT, UNORDERED | GREATER},
    {"setp.geu", COMPARE, FLOAT, UNORDERED | GREATER | EQUAL},

    /* ptxas may fuse a floating-point mul and add that lack .rn; the interpreter never does. */
    {"add", ADD, ANY, 0},
    {"add.rn", ADD, FLOAT, 0},
    {"sub", SUBTRACT, ANY, 0},
    {"sub.rn", SUBTRACT, FLOAT, 0},
    {"mul", MULTIPLY, FLOAT, 0},
    {"mul.rn", MULTIPLY, FLOAT, 0},
    {"mul.lo", MULTIPLY, INTEGER, 0},
    {"mul.wide", MULTIPLY, INTEGER, 0},
    {"mul.hi", MULTIPLY_HIGH, INTEGER, 0},
    {"mad.lo", MULTIPLY_ADD, INTEGER, 0},
    {"mad.wide", MULTIPLY_ADD, INTEGER, 0},
    {"fma.rn", MULTIPLY_ADD, FLOAT, 0},
    {"div", DIVIDE, INTEGER, 0},
    {"div.rn", DIVIDE, FLOAT, 0},
    {"rem", REMAINDER, INTEGER, 0},
    {"rcp.rn", RECIPROCAL, FLOAT, 0},
    {"sqrt.rn", ROOT, FLOAT, 0},
    {"min", MINIMUM, ANY, 0},
    {"max", MAXIMUM, ANY, 0},
    {"neg", NEGATE, ANY, 0},
    {"abs", ABSOLUTE, ANY, 0},
    {"copysign", COPY_SIGN, FLOAT, 0},

    {"and", AND, INTEGER, 0},
    {"or", OR, INTEGER, 0},
    {"xor", XOR, INTEGER, 0},
    {"not", NOT, INTEGER, 0},
    {"shl", SHIFT_LEFT, INTEGER, 0},
    {"shr", SHIFT_RIGHT, INTEGER, 0},
    {"shf.l.wrap", FUNNEL_LEFT, INTEGER, WRAP},
    {"shf.l.clamp", FUNNEL_LEFT, INTEGER, CLAMP},
    {"shf.r.wrap", FUNNEL_RIGHT, INTEGER, WRAP},
    {"shf.r.clamp", FUNNEL_RIGHT, INTEGER, CLAMP},
    {"bfe", EXTRACT, INTEGER, 0},
    {"bfi", INSERT, INTEGER, 0},
    {"prmt", PERMUTE, INTEGER, 0},
    {"clz", LEADING_ZEROS, INTEGER, 0},
    {"popc", POPULATION, INTEGER, 0},

    {"ld", LOAD, ANY, 0},
    {"st", STORE, ANY, 0},
    {"atom.add", ATOMIC, INTEGER, ADD},
    {"atom.min", ATOMIC, INTEGER, MINIMUM},
    {"atom.max", ATOMIC, INTEGER, MAXIMUM},
    {"atom.and", ATOMIC, INTEGER, AND},
    {"atom.or", ATOMIC, INTEGER, OR},
    {"red.add", ATOMIC, INTEGER, ADD},
    {"red.min", ATOMIC, INTEGER, MINIMUM},
    {"red.max", ATOMIC, INTEGER, MAXIMUM},
    {"red.and", ATOMIC, INTEGER, AND},
    {"red.or", ATOMIC, INTEGER, OR},
    {"prefetch.L2", PREFETCH, 0, 0},
    {"cp.async.ca", COPY_ASYNC, 0, 0},
    {"cp.async.cg", COPY_ASYNC, 0, 0},
    {"cp.async.commit_group", COMMIT_GROUP, 0, 0},
    {"cp.async.wait_group", WAIT_GROUP, 0, 0},
    {"cp.async.wait_all", WAIT_ALL, 0, 0},

    {"mma.sync.aligned.m8n8k4.row.col", MMA, FLOAT, 0},
    {"mma.sync.aligned.m16n8k4.row.col", MMA, FLOAT, 0},
    {"wmma.load.a.sync.aligned.row.m16n16k16", WMMA_LOAD_A, FLOAT, 0},
    {"wmma.load.a.sync.aligned.col.m16n16k16", WMMA_LOAD_A, FLOAT, FIRST_BY_COLUMNS},
    {"wmma.load.b.sync.aligned.row.m16n16k16", WMMA_LOAD_B, FLOAT, 0},
    {"wmma.load.b.sync.aligned.col.m16n16k16", WMMA_LOAD_B, FLOAT, FIRST_BY_COLUMNS},
    {"wmma.mma.sync.aligned.row.row.m16n16k16", WMMA_MMA, FLOAT, 0},
    {"wmma.mma.sync.aligned.col.row.m16n16k16", WMMA_MMA, FLOAT, FIRST_BY_COLUMNS},
    {"wmma.mma.sync.aligned.row.col.m16n16k16", WMMA_MMA, FLOAT, SECOND_BY_COLUMNS},
    {"wmma.mma.sync.aligned.col.col.m16n16k16", WMMA_MMA, FLOAT,
     FIRST_BY_COLUMNS | SECOND_BY_COLUMNS},
    {"wmma.store.d.sync.aligned.row.m16n16k16", WMMA_STORE, FLOAT, 0},
    {"wmma.store.d.sync.aligned.col.m16n16k16", WMMA_STORE, FLOAT, FIRST_BY_COLUMNS},

    {"shfl.sync.idx", SHUFFLE, UNSIGNED, BY_INDEX},
    {"shfl.sync.bfly", SHUFFLE, UNSIGNED, BUTTERFLY},
    {"redux.sync.max", WARP_MAXIMUM, UNSIGNED, 0},

    {"bra", BRANCH, 0, 0},
    {"bra.uni", BRANCH, 0, 0},
    {"ret", EXIT, 0, 0},
    {"exit", EXIT, 0, 0},
    {"bar.warp.sync", WARP_BARRIER, 0, 0},
    {"bar.sync", BLOCK_BARRIER, 0, 0},
    {"barrier.sync", BLOCK_BARRIER, 0, 0},
};

/* The position of `word` in a list, or -1. */
static int position(const char *word, const char *const *list, int count) {
    for (int i = 0; i < count; i++)
        if (strcmp(word, list[i]) == 0)
            return i;
    return -1;
}

type_t type_named(const char *name) {
    static const char *const widths[] = {"8", "16", "32", "64"};
    if (strcmp(name, ".pred") == 0)
        return (type_t){UNSIGNED, 1};
    if (name[0] != '.' || !name[1] || !strchr("busf", name[1]))
        return (type_t){0};
    const int width = position(name + 2, widths, COUNT(widths));
    const family_t family = name[1] == 'f' ? FLOAT : name[1] == 's' ? SIGNED : UNSIGNED;
    return (type_t){(uint8_t)family, (uint8_t)(width < 0 ? 0 : 8 << width)};
}

/* Returns true if a part of an opcode, such as ".shared", is not part of the stem. A vector's
 * length is taken from the operands instead. */
static bool absorb(const char *part, instruction_t *instruction) {
    static const char *const spaces[] = {"", ".global", ".shared", ".local", ".param"};
    static const char *const hints[] = {".v2", ".v4", ".nc", ".L2::64B", ".L2::128B", ".L2::256B"};
    const bool bf16 = strcmp(part, ".bf16") == 0;
    const type_t type = type_named(bf16 ? ".f16" : part);
    instruction->mode |= bf16 ? OF_BF16 : 0;
    const int space = position(part, spaces, COUNT(spaces));
    if (type.bits && !instruction->type.bits)
        instruction->type = type;
    if (type.bits)
        instruction->source_type = type;
    if (space > 0)
        instruction->space = (uint8_t)space;
    return type.bits || space > 0 || position(part, hints, COUNT(hints)) >= 0;
}

static bool has_known_types(const instruction_t *in) {
    switch (in->op) {
    case CONVERT: return true;
    case MMA: return in->type.bits == 64;
    case WMMA_LOAD_A:
    case WMMA_LOAD_B: return in->type.bits == 16 && in->space == SHARED;
    case WMMA_MMA: return in->type.bits == 32 && in->source_type.bits == 32;
    case WMMA_STORE: return in->type.bits == 32 && (in->space == SHARED || in->space == GLOBAL);
    default: return in->type.family != FLOAT || in->type.bits >= 32;
    }
}

bool decode_opcode(const char *opcode, instruction_t *instruction) {
    char stem[MAX_OPCODE] = "", part[MAX_OPCODE];
    if (strlen(opcode) >= MAX_OPCODE)
        return false;
    for (size_t kept = 0, length; *opcode; opcode += length) {
        length = 1 + strcspn(opcode + 1, ".");
        snprintf(part, sizeof part, "%.*s", (int)length, opcode);
        if (!absorb(part, instruction))
            kept += (size_t)snprintf(stem + kept, sizeof stem - kept, "%s", part);
    }
    for (int i = 0; i < COUNT(stems); i++) {
        if (strcmp(stem, stems[i].stem) != 0)
            continue;
        instruction->op = (uint8_t)stems[i].op;
        if (instruction->mode && strncmp(stem, "wmma", 4) != 0) /* only wmma knows bf16 */
            return false;
        instruction->mode |= (uint8_t)stems[i].mode;
        const unsigned family = instruction->type.family;
        return (family ? family & stems[i].families : !stems[i].families) &&
               has_known_types(instruction);
    }
    return false;
}
