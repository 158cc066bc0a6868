/* Instructions that only touch registers. They compute every lane, active or not, so that their
 * loops vectorise; no operand may therefore make one trap. */
#include "tests/support/cuda/ptx/run/machine.h"
#include "tests/support/cuda/ptx/run/numbers.h"

#define SET(value)                                                                                 \
    EACH_LANE (i)                                                                                  \
    result[i] = (value)

typedef double reals_t[LANES];

static void extend_all(const lanes_t bits, type_t type, uint64_t *restrict result) {
    SET(extend(bits[i], type));
}

/* Computing in f64 and rounding again is exact for f32, except in fma. */
static void widen(const lanes_t bits, type_t type, double *restrict result) {
    switch (type.bits) {
    case 16: SET(as_half(bits[i])); break;
    case 32: SET(as_float(bits[i])); break;
    default: SET(as_double(bits[i]));
    }
}

static void narrow(const reals_t values, type_t type, uint64_t *restrict result) {
    switch (type.bits) {
    case 16: SET(half_bits(values[i])); break;
    case 32: SET(float_bits((float)values[i])); break;
    default: SET(double_bits(values[i]));
    }
}

/* A NaN loses to a number, and -0 is less than 0. */
static double least(double a, double b) {
    return isnan(b) || a < b || (a == b && signbit(a)) ? a : b;
}

static void compute_reals(op_t op, const reals_t a, const reals_t b, double *restrict result) {
    switch (op) {
    case ADD: SET(a[i] + b[i]); break;
    case SUBTRACT: SET(a[i] - b[i]); break;
    case MULTIPLY: SET(a[i] * b[i]); break;
    case DIVIDE: SET(a[i] / b[i]); break;
    case RECIPROCAL: SET(1 / a[i]); break;
    case ROOT: SET(a[i] < 0 ? NAN : sqrt(a[i])); break;
    case MINIMUM: SET(least(a[i], b[i])); break;
    case MAXIMUM: SET(-least(-a[i], -b[i])); break;
    case NEGATE: SET(-a[i]); break;
    case ABSOLUTE: SET(fabs(a[i])); break;
    default: SET(copysign(b[i], a[i]));
    }
}

static bool relation_holds(unsigned wanted, bool less, bool equal, bool greater) {
    return wanted & (less ? LESS : equal ? EQUAL : greater ? GREATER : UNORDERED);
}

static void compute_floats(const warp_t *warp, uint64_t *restrict result) {
    const instruction_t *in = warp->instruction;
    reals_t a, b, values;
    widen(operand(warp, 1), in->type, a);
    widen(operand(warp, 2), in->type, b);
    if (in->op == COMPARE) {
        SET(relation_holds(in->mode, a[i] < b[i], a[i] == b[i], b[i] < a[i]));
        return;
    }
    compute_reals(in->op, a, b, values);
    narrow(values, in->type, result);
}

static void fuse(const warp_t *warp, uint64_t *restrict result) {
    const uint64_t *a = operand(warp, 1), *b = operand(warp, 2), *c = operand(warp, 3);
    if (warp->instruction->type.bits == 64)
        SET(double_bits(fma(as_double(a[i]), as_double(b[i]), as_double(c[i]))));
    else
        SET(float_bits(fmaf(as_float(a[i]), as_float(b[i]), as_float(c[i]))));
}

static uint64_t high_product(uint64_t a, uint64_t b, type_t type) {
    if (type.bits < 64)
        return a * b >> type.bits;
    const uint64_t high = (uint64_t)(__extension__(unsigned __int128) a * b >> 64);
    return type.family == SIGNED ? high - (a >> 63) * b - (b >> 63) * a : high;
}

/* PTX leaves a division by zero to the machine. */
static uint64_t quotient(uint64_t a, uint64_t b, type_t type) {
    if (b == 0)
        return UINT64_MAX;
    if (type.family != SIGNED)
        return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t shift_right(uint64_t a, uint64_t count, type_t type) {
    const uint64_t sign = type.family == SIGNED ? -(a >> 63) : 0;
    return (count < 64 ? (a ^ sign) >> count : 0) ^ sign;
}

static uint64_t shift_left(uint64_t a, uint64_t count) {
    return count < 64 ? a << count : 0;
}

static uint64_t funnel_count(uint64_t count, int mode) {
    return mode == WRAP ? count % 32 : (uint32_t)count < 32 ? (uint32_t)count : 32;
}

static uint64_t extract(uint64_t a, uint64_t start, uint64_t length, type_t type) {
    const type_t field = {type.family, (uint8_t)length};
    return extend(shift_right(a, (uint8_t)start, type), field);
}

static uint64_t insert(uint64_t field, uint64_t into, uint64_t start, uint64_t length) {
    const uint64_t mask = shift_left(low_bits((uint8_t)length), (uint8_t)start);
    return (into & ~mask) | (shift_left(field, (uint8_t)start) & mask);
}

static uint64_t permute(uint64_t bytes, uint64_t selectors) {
    uint64_t word = 0;
    for (int i = 0; i < 4; i++, selectors >>= 4) {
        const uint64_t byte = bytes >> 8 * (selectors & 7) & 0xff;
        word |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return word;
}

static uint64_t leading_zeros(uint64_t a, type_t type) {
    return a ? (uint64_t)(__builtin_clzll(a) - 64 + type.bits) : type.bits;
}

/* The integer operations whose result depends on how their operands are extended. */
static void compute_integers(const warp_t *warp, uint64_t *restrict result) {
    const type_t type = warp->instruction->type;
    const int mode = warp->instruction->mode;
    const uint64_t *count = operand(warp, 2), *c = operand(warp, 3);
    lanes_t a, b;
    extend_all(operand(warp, 1), type, a);
    extend_all(operand(warp, 2), type, b);
    switch (warp->instruction->op) {
    case COMPARE:
        SET(0 != (mode & (a[i] == b[i] ? EQUAL : is_less(a[i], b[i], type) ? LESS : GREATER)));
        break;
    case MULTIPLY: SET(a[i] * b[i]); break;
    case MULTIPLY_ADD: SET(a[i] * b[i] + c[i]); break;
    case MULTIPLY_HIGH: SET(high_product(a[i], b[i], type)); break;
    case DIVIDE: SET(quotient(a[i], b[i], type)); break;
    case REMAINDER: SET(a[i] - quotient(a[i], b[i], type) * b[i]); break;
    case MINIMUM: SET(is_less(a[i], b[i], type) ? a[i] : b[i]); break;
    case MAXIMUM: SET(is_less(a[i], b[i], type) ? b[i] : a[i]); break;
    case ABSOLUTE: SET(a[i] >> 63 ? -a[i] : a[i]); break;
    case SHIFT_RIGHT: SET(shift_right(a[i], (uint32_t)count[i], type)); break;
    case FUNNEL_LEFT: SET((b[i] << 32 | a[i]) << funnel_count(c[i], mode) >> 32); break;
    case FUNNEL_RIGHT: SET((b[i] << 32 | a[i]) >> funnel_count(c[i], mode)); break;
    case EXTRACT: SET(extract(a[i], b[i], c[i], type)); break;
    case INSERT: SET(insert(a[i], b[i], c[i], operand(warp, 4)[i])); break;
    case PERMUTE: SET(permute(b[i] << 32 | a[i], c[i])); break;
    case LEADING_ZEROS: SET(leading_zeros(a[i], type)); break;
    default: SET((uint64_t)__builtin_popcountll(a[i]));
    }
}

static double round_to_integer(double value, int mode) {
    switch (mode) {
    case NEAREST_INTEGER: return rint(value);
    case TOWARDS_ZERO: return trunc(value);
    case DOWNWARDS: return floor(value);
    default: return ceil(value);
    }
}

static uint64_t saturate(double value, type_t to, type_t from) {
    const int bits = to.family == SIGNED ? to.bits - 1 : to.bits;
    if (isnan(value))
        return from.bits == 64 || to.bits == 64 ? UINT64_C(1) << (to.bits - 1) : 0;
    if (value >= ldexp(1, bits))
        return low_bits((uint64_t)bits);
    if (to.family != SIGNED)
        return value > 0 ? (uint64_t)value : 0;
    return (uint64_t)(int64_t)fmax(value, -ldexp(1, bits));
}

/* Rounds once, to the precision of `to` or more. */
static double from_integer(uint64_t a, type_t to, type_t from) {
    if (to.bits == 32)
        return from.family == SIGNED ? (float)(int64_t)a : (float)a;
    return from.family == SIGNED ? (double)(int64_t)a : (double)a;
}

static void convert(const warp_t *warp, uint64_t *restrict result) {
    const type_t to = warp->instruction->type, from = warp->instruction->source_type;
    const int mode = warp->instruction->mode;
    const uint64_t *a = operand(warp, 1);
    if (to.family != FLOAT && from.family != FLOAT) {
        SET(extend(extend(a[i], from), to));
        return;
    }
    reals_t values;
    if (from.family == FLOAT)
        widen(a, from, values);
    else
        EACH_LANE (i)
            values[i] = from_integer(extend(a[i], from), to, from);
    if (mode >= NEAREST_INTEGER)
        EACH_LANE (i)
            values[i] = round_to_integer(values[i], mode);
    if (to.family == FLOAT)
        narrow(values, to, result);
    else
        SET(extend(saturate(values[i], to, from), to));
}

static void pack(const warp_t *warp, uint64_t *restrict result) {
    const int parts = warp->instruction->operand_count - 1;
    const unsigned bits = warp->instruction->type.bits / (unsigned)parts;
    SET(0);
    for (int part = parts; part > 0; part--)
        SET(result[i] << bits | (operand(warp, part)[i] & low_bits(bits)));
}

static void unpack(warp_t *warp, mask_t lanes) {
    const int parts = warp->instruction->result_count;
    const int bits = warp->instruction->type.bits / parts;
    for (int part = 0; part < parts; part++) {
        lanes_t result;
        SET(operand(warp, parts)[i] >> part * bits);
        set_result(warp, part, lanes, result, defined_in(warp, parts, parts + 1));
    }
}

static uint64_t window(const instruction_t *in) {
    return in->space == GLOBAL ? 0 : (uint64_t)in->space << SPACE_SHIFT;
}

static void evaluate(const warp_t *warp, uint64_t *restrict result) {
    const instruction_t *in = warp->instruction;
    const uint64_t *a = operand(warp, 1), *b = operand(warp, 2), *c = operand(warp, 3);
    switch (in->op) {
    case MOVE: SET(a[i]); return;
    case SELECT: SET(c[i] & 1 ? a[i] : b[i]); return;
    case PACK: pack(warp, result); return;
    case CONVERT: convert(warp, result); return;
    case TO_GENERIC: SET(a[i] + window(in)); return;
    case FROM_GENERIC: SET(a[i] - window(in)); return;
    default: break;
    }
    if (in->type.family == FLOAT) {
        (in->op == MULTIPLY_ADD ? fuse : compute_floats)(warp, result);
        return;
    }
    switch (in->op) {
    case ADD: SET(a[i] + b[i]); break;
    case SUBTRACT: SET(a[i] - b[i]); break;
    case NEGATE: SET(-a[i]); break;
    case AND: SET(a[i] & b[i]); break;
    case OR: SET(a[i] | b[i]); break;
    case XOR: SET(a[i] ^ b[i]); break;
    case NOT: SET(~a[i]); break;
    case SHIFT_LEFT: SET(shift_left(a[i], (uint32_t)b[i])); break;
    default: compute_integers(warp, result);
    }
}

static mask_t where_defined(const warp_t *warp) {
    const instruction_t *in = warp->instruction;
    const mask_t all = defined_in(warp, 1, in->operand_count);
    if (all == ALL_LANES)
        return all;
    if (in->op == SELECT) {
        const mask_t first = true_lanes(operand(warp, 3));
        return defined_in(warp, 3, 4) &
               ((first & defined_in(warp, 1, 2)) | (~first & defined_in(warp, 2, 3)));
    }
    /* These can hide an undefined operand, or keep it to bits that are never used. */
    if (in->op == AND || in->op == OR || in->op == PACK || in->op == INSERT || in->op == PERMUTE)
        return defined_in(warp, 1, 2) | defined_in(warp, 2, 3);
    return all;
}

void compute(warp_t *warp, mask_t lanes) {
    const instruction_t *in = warp->instruction;
    if (in->op == UNPACK) {
        unpack(warp, lanes);
        return;
    }
    if (in->op == MULTIPLY_ADD && in->type.family == FLOAT)
        counters.fmas += __builtin_popcount(lanes);
    _Alignas(32) lanes_t result;
    evaluate(warp, result);
    set_result(warp, 0, lanes, result, where_defined(warp));
}
