/* Decoded PTX: what the parser makes and the machine runs. */
#ifndef XD_TESTS_CUDA_INSTRUCTION_H
#define XD_TESTS_CUDA_INSTRUCTION_H

#include <stdbool.h>

#include "tests/support/cuda/ptx/ptx.h"

enum { MAX_OPERANDS = 32 };

/* Every operand is a register, constants and special registers too. The x, y and z of a special
 * register have consecutive numbers. */
typedef uint16_t register_id_t;
enum { NO_REGISTER = 0, TID = 1, NTID = 4, CTAID = 7, NCTAID = 10, LANEID = 13 };

typedef struct constant {
    register_id_t id;
    uint64_t value;
} constant_t;

/* A shared address holds its variable's number above its offset in the block's memory, so that an
 * overrun into a neighbour is seen. Dynamic memory is variable 0, and lies after all the others. */
enum { VARIABLE_SHIFT = 20, DYNAMIC_START = 64 << 10, SHARED_SIZE = 320 << 10 };

/* A generic address that is not global is the space, shifted, plus the address within it. */
typedef enum { GENERIC, GLOBAL, SHARED, LOCAL, PARAMETER } space_t;
enum { SPACE_SHIFT = 56 };

typedef enum { UNSIGNED = 1, SIGNED = 2, FLOAT = 4 } family_t;

/* A predicate is unsigned and has one bit. */
typedef struct {
    uint8_t family, bits;
} type_t;

/* clang-format off */
typedef enum {
    /* Sorted by the unit that executes them: arithmetic, ... */
    MOVE, PACK, UNPACK, SELECT, COMPARE, CONVERT, TO_GENERIC, FROM_GENERIC,
    ADD, SUBTRACT, MULTIPLY, MULTIPLY_HIGH, MULTIPLY_ADD, DIVIDE, REMAINDER, RECIPROCAL, ROOT,
    MINIMUM, MAXIMUM, NEGATE, ABSOLUTE, COPY_SIGN,
    AND, OR, XOR, NOT, SHIFT_LEFT, SHIFT_RIGHT, FUNNEL_LEFT, FUNNEL_RIGHT,
    EXTRACT, INSERT, PERMUTE, LEADING_ZEROS, POPULATION,
    /* ... memory, ... */
    LOAD, STORE, ATOMIC, PREFETCH, COPY_ASYNC, COMMIT_GROUP, WAIT_GROUP, WAIT_ALL,
    /* ... tensor cores and exchanges, which need the whole warp, ... */
    MMA, WMMA_LOAD_A, WMMA_LOAD_B, WMMA_MMA, WMMA_STORE, SHUFFLE, WARP_MAXIMUM,
    /* ... and the scheduler. */
    BRANCH, EXIT, WARP_BARRIER, BLOCK_BARRIER,
} op_t;
/* clang-format on */

/* The modes of COMPARE (the relations that give true), CONVERT, the funnel shifts, SHUFFLE and
 * wmma. That of ATOMIC is an op_t. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
enum { NO_ROUNDING, TO_NEAREST, NEAREST_INTEGER, TOWARDS_ZERO, DOWNWARDS, UPWARDS };
enum { WRAP, CLAMP };
enum { BY_INDEX, BUTTERFLY };
enum { FIRST_BY_COLUMNS = 1, SECOND_BY_COLUMNS = 2, OF_BF16 = 4 };

struct instruction {
    uint8_t op, mode, space;
    type_t type, source_type;
    uint8_t result_count, operand_count;
    bool guard_negated;
    register_id_t guard;
    register_id_t operands[MAX_OPERANDS]; /* as written, so the results come first */
    int32_t offsets[2];                   /* of the operands that are addresses */
    uint32_t target;                      /* of a branch */
    uint32_t rank;                        /* of a divergent warp's paths, the lowest runs first */
    uint32_t ignored_bytes;               /* bytes of a load whose register nothing reads */
    int line;
};

/* Fills in the operation and types from text such as "mul.wide.s32"; false if it is unknown. */
bool decode_opcode(const char *opcode, instruction_t *instruction);

/* The type that a suffix such as ".f32" names, or one of 0 bits if it names none. */
type_t type_named(const char *name);

void rank_instructions(kernel_t *kernel);

/* NVRTC widens a load of three values to a vector of four, whose last may be padding. */
void find_ignored_bytes(kernel_t *kernel);

static inline uint32_t round_up(uint32_t offset, uint32_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

#endif
