/* mma and wmma. Both sum with one fma for each k, in order; a tensor core may round otherwise. */
#include "tests/support/cuda/ptx/run/numbers.h"
#include "tests/support/cuda/ptx/run/request.h"

enum { TILE = 16, FRAGMENT = 8, LINE_ALIGNMENT = 32 };

typedef float tile_t[TILE][TILE];

typedef struct {
    int row, column;
} place_t;

/* A lane depends on the others' operands, so one that is undefined taints them all. */
static mask_t all_or_none(const warp_t *warp) {
    const instruction_t *in = warp->instruction;
    return defined_in(warp, in->result_count, in->operand_count) == ALL_LANES ? ALL_LANES : 0;
}

/* The PTX ISA's layout for m8n8k4 and m16n8k4 in f64, with g = lane / 4 and t = lane % 4: register
 * r of A holds (g + 8r, t), B holds (t, g), and register r of C and D holds this. */
static place_t accumulator_place(int lane, int r) {
    return (place_t){lane / 4 + 8 * (r / 2), 2 * (lane % 4) + r % 2};
}

static void mma(warp_t *warp) {
    const int results = warp->instruction->result_count, a_registers = results / 2;
    const uint64_t *b = operand(warp, results + a_registers);
    const mask_t defined = all_or_none(warp);
    lanes_t sums[4];
    for (int r = 0; r < results; r++) {
        const uint64_t *a = operand(warp, results + r / 2);
        const uint64_t *c = operand(warp, results + a_registers + 1 + r);
        EACH_LANE (i) {
            const place_t place = accumulator_place(i, r);
            double sum = as_double(c[i]);
            for (int k = 0; k < 4; k++)
                sum = fma(as_double(a[place.row % 8 * 4 + k]), as_double(b[place.column * 4 + k]),
                          sum);
            sums[r][i] = double_bits(sum);
        }
    }
    for (int r = 0; r < results; r++)
        set_result(warp, r, ALL_LANES, sums[r], defined);
    counters.tensor_fmas += results * LANES * 4;
}

/* wmma's layouts are unspecified, so these are no device's, and a kernel that relies on one fails.
 * Lane i of a fragment's first four registers holds half i / 16 of line i % 16, in reverse
 * for B so that it cannot pass for A. The other four repeat them. */
static int fragment_word(int r, bool is_b) {
    return is_b ? 3 - r % 4 : r % 4;
}

/* The same elements to a register as in two mma side by side, so that stores meet the same banks.
 */
static place_t sum_place(int lane, int r) {
    const place_t place = accumulator_place(LANES - 1 - lane, r % 4);
    return (place_t){place.row, place.column + 8 * (r / 4)};
}

static uint64_t uniform(const warp_t *warp, int index) {
    const uint64_t *values = operand(warp, index);
    const uint64_t used = warp->instruction->space == SHARED || index ? UINT32_MAX : UINT64_MAX;
    require_defined(warp, ALL_LANES, defined_in(warp, index, index + 1));
    EACH_LANE (i)
        if ((values[i] ^ values[0]) & used)
            trap(warp, (unsigned)i, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                 "divergent wmma: the lanes differ in address or stride");
    return values[0] & used;
}

/* The tile's address, and the bytes from one of its lines to the next. */
static uint64_t locate_tile(const warp_t *warp, uint64_t *stride) {
    const instruction_t *in = warp->instruction;
    const uint64_t address = uniform(warp, in->result_count) + (uint64_t)in->offsets[0];
    *stride = uniform(warp, FRAGMENT + 1) * (in->type.bits / 8U);
    if (address % LINE_ALIGNMENT || *stride % LINE_ALIGNMENT)
        trap(warp, 0, CUDA_ERROR_MISALIGNED_ADDRESS,
             "misaligned: wmma needs an address and a stride that 32 bytes divide");
    return address;
}

static void wmma_load(warp_t *warp) {
    uint64_t stride;
    const uint64_t address = locate_tile(warp, &stride);
    request_t request = {.lanes = ALL_LANES, .use = READ, .collective = true, .size = 16};
    /* Each quarter of the warp takes half of each of 8 lines. */
    EACH_LANE (i)
        request.address[i] = address + (uint64_t)(i % TILE) * stride + (uint64_t)(i / TILE) * 16;
    serve(warp, &request);
    for (int r = 0; r < FRAGMENT; r++) {
        const int word = fragment_word(r, warp->instruction->op == WMMA_LOAD_B);
        lanes_t values = {0};
        EACH_LANE (i)
            memcpy(&values[i], request.data[i] + 4 * word, 4);
        set_result(warp, r, ALL_LANES, values, ALL_LANES);
    }
}

static void unpack_fragment(const warp_t *warp, bool is_b, tile_t tile) {
    const bool by_columns = warp->instruction->mode & (is_b ? SECOND_BY_COLUMNS : FIRST_BY_COLUMNS);
    for (int r = 0; r < FRAGMENT / 2; r++) {
        const uint64_t *words = operand(warp, (is_b ? 2 : 1) * FRAGMENT + r);
        for (int half = 0; half < 2; half++) {
            float values[LANES];
            EACH_LANE (i)
                values[i] = warp->instruction->mode & OF_BF16
                                ? as_float(words[i] >> 16 * half << 16)
                                : as_half(words[i] >> 16 * half);
            EACH_LANE (i) {
                const int line = i % TILE, at = i / TILE * 8 + 2 * fragment_word(r, is_b) + half;
                *(by_columns ? &tile[at][line] : &tile[line][at]) = values[i];
            }
        }
    }
}

static void wmma_mma(warp_t *warp) {
    const mask_t defined = all_or_none(warp);
    tile_t a, b, sums;
    unpack_fragment(warp, false, a);
    unpack_fragment(warp, true, b);
    for (int r = 0; r < FRAGMENT; r++)
        EACH_LANE (i) {
            const place_t place = sum_place(i, r);
            sums[place.row][place.column] = as_float(operand(warp, 3 * FRAGMENT + r)[i]);
        }
    for (int k = 0; k < TILE; k++)
        for (int row = 0; row < TILE; row++)
            for (int column = 0; column < TILE; column++)
                sums[row][column] = fmaf(a[row][k], b[k][column], sums[row][column]);
    for (int r = 0; r < FRAGMENT; r++) {
        lanes_t values;
        EACH_LANE (i) {
            const place_t place = sum_place(i, r);
            values[i] = float_bits(sums[place.row][place.column]);
        }
        set_result(warp, r, ALL_LANES, values, defined);
    }
    counters.tensor_fmas += TILE * TILE * TILE;
}

static void wmma_store(warp_t *warp) {
    const bool by_columns = warp->instruction->mode & FIRST_BY_COLUMNS;
    const int together = by_columns ? 1 : 2; /* registers that are neighbours in memory */
    uint64_t stride;
    const uint64_t address = locate_tile(warp, &stride);
    require_defined(warp, ALL_LANES, all_or_none(warp));
    request_t request = {
        .lanes = ALL_LANES, .use = WRITE, .collective = true, .size = 4 * (uint32_t)together};
    for (int r = 0; r < FRAGMENT; r += together) {
        EACH_LANE (i) {
            const place_t place = sum_place(i, r);
            const uint64_t row = (uint64_t)place.row, column = (uint64_t)place.column;
            request.address[i] =
                address + (by_columns ? column * stride + row * 4 : row * stride + column * 4);
        }
        serve(warp, &request);
        for (int part = 0; part < together; part++)
            EACH_LANE (i)
                memcpy(request.data[i] + 4 * part, &operand(warp, 1 + r + part)[i], 4);
    }
}

void use_tensor_core(warp_t *warp) {
    switch (warp->instruction->op) {
    case MMA: mma(warp); break;
    case WMMA_MMA: wmma_mma(warp); break;
    case WMMA_STORE: wmma_store(warp); break;
    default: wmma_load(warp);
    }
}
