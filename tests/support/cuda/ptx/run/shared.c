/* Shared memory. Two accesses race if barriers do not order them, whichever happened to run first.
 */
#include <string.h>

#include "tests/support/cuda/ptx/run/request.h"

enum { SEVERAL_WARPS = MAX_WARPS, LARGEST_CELL = 16 };

/* Threads that have touched a cell and are not ordered among themselves, and when the last did. */
typedef struct {
    tick_t time;
    mask_t lanes;
    uint16_t warp, use;
} party_t;

typedef struct {
    party_t writers, readers;
} cell_t;

static const char write_race[] = "race with another thread's write";

static _Alignas(64) unsigned char bytes[SHARED_SIZE];

/* A cell is as large as the kernel's smallest store. Time only advances, so what earlier blocks
 * have left in them reads as never written. */
static cell_t cells[SHARED_SIZE];
static int cell_shift;

static uint32_t stored_size(const kernel_t *kernel, const instruction_t *in) {
    if (in->op == COPY_ASYNC)
        for (size_t i = 0; i < kernel->constant_count; i++)
            if (kernel->constants[i].id == in->operands[2])
                return (uint32_t)kernel->constants[i].value;
    if (in->space != SHARED && in->space != GENERIC)
        return LARGEST_CELL;
    if (in->op == STORE)
        return in->type.bits / 8U * (in->operand_count - 1U);
    return in->op == ATOMIC || in->op == WMMA_STORE ? in->type.bits / 8U : LARGEST_CELL;
}

static bool is_read(const kernel_t *kernel, register_id_t id) {
    for (const instruction_t *in = kernel->code; in < kernel->code + kernel->length; in++)
        for (int i = in->result_count; i < in->operand_count; i++)
            if (in->operands[i] == id)
                return true;
    return false;
}

void find_ignored_bytes(kernel_t *kernel) {
    for (instruction_t *in = kernel->code; in < kernel->code + kernel->length; in++) {
        const unsigned size = in->type.bits / 8U;
        if (in->op == LOAD && in->result_count > 1)
            for (unsigned part = 0; part < in->result_count; part++)
                if (!is_read(kernel, in->operands[part]))
                    in->ignored_bytes |= ((1U << size) - 1) << part * size;
    }
}

static bool is_ignored(const instruction_t *in, uint32_t cell) {
    const uint32_t whole = (1U << (1 << cell_shift)) - 1;
    return in->ignored_bytes && (in->ignored_bytes >> (cell << cell_shift) & whole) == whole;
}

void prepare_shared(const kernel_t *kernel) {
    uint32_t sizes = LARGEST_CELL;
    for (size_t i = 0; i < kernel->length; i++)
        sizes |= stored_size(kernel, &kernel->code[i]);
    cell_shift = __builtin_ctz(sizes);
}

void synchronise_lanes(warp_t *warp, mask_t lanes) {
    block.now++;
    if (lanes == warp->members) {
        warp->synchronised = block.now;
        return;
    }
    warp->partly_synchronised = block.now;
    tick_t joined[LANES] = {0};
    EACH_OF (i, lanes)
        EACH_LANE (j)
            joined[j] = warp->known[i][j] > joined[j] ? warp->known[i][j] : joined[j];
    EACH_OF (i, lanes)
        joined[i] = block.now;
    EACH_OF (i, lanes)
        memcpy(warp->known[i], joined, sizeof joined);
}

static bool is_single(mask_t lanes) {
    return (lanes & (lanes - 1)) == 0;
}

/* Those of the party's lanes that are not ordered before every lane of `who`. */
static inline mask_t unordered(const party_t *party, const warp_t *warp, mask_t who) {
    if (party->time < block.synchronised)
        return 0;
    if (party->warp != warp->number)
        return party->lanes;
    if (party->time < warp->synchronised)
        return 0;
    const mask_t others = is_single(who) ? party->lanes & ~who : party->lanes;
    if (party->time >= warp->partly_synchronised)
        return others;
    mask_t lanes = 0;
    EACH_OF (i, others)
        EACH_OF (j, who)
            lanes |= (mask_t)(party->time >= warp->known[j][i]) << i;
    return lanes;
}

static inline void join(party_t *party, const warp_t *warp, mask_t who, use_t use) {
    const mask_t others = unordered(party, warp, who);
    const int from = others && party->warp != warp->number ? SEVERAL_WARPS : warp->number;
    *party = (party_t){block.now, others | who, (uint16_t)from, (uint16_t)use};
}

/* Records an access, or says what is wrong with it. */
static inline const char *touch(cell_t *cell, const warp_t *warp, mask_t who, use_t use) {
    const party_t *writers = &cell->writers;
    const bool written = writers->time >= block.started;
    if (!written && (use == READ || use == UPDATE))
        return "uninitialised, or no barrier after its write";
    if (written && writers->use == FILL)
        return "cp.async has not been waited for";
    if (!(use == UPDATE && writers->use == UPDATE) && unordered(writers, warp, who))
        return write_race;
    if (use != READ && unordered(&cell->readers, warp, who))
        return cell->readers.use == READ ? "race with another thread's read" : write_race;
    /* The atomics that follow this one must be ordered after a plain write too. */
    if (use == UPDATE && writers->use != UPDATE && writers->time >= cell->readers.time)
        cell->readers = *writers;
    join(use == READ ? &cell->readers : &cell->writers, warp, who, use);
    return NULL;
}

static uint32_t offset_of(uint64_t address) {
    return address % (1 << VARIABLE_SHIFT);
}

static bool is_within_variable(uint32_t address, uint32_t size) {
    const kernel_t *kernel = block.launch->kernel;
    const uint32_t number = address >> VARIABLE_SHIFT, offset = offset_of(address);
    if (number >= kernel->variable_count)
        return false;
    const span_t span = kernel->variables[number];
    const uint32_t end = span.start + (number ? span.size : block.launch->dynamic_shared_bytes);
    return span.start && offset >= span.start && offset + size <= end;
}

/* Inlined, so that reads get a copy without the cases of the other uses. */
__attribute__((always_inline)) static inline void touch_all(const warp_t *warp,
                                                            const request_t *request, use_t use) {
    const uint32_t size = request->size, cell_count = ((size - 1) >> cell_shift) + 1;
    uint32_t origin;
    const pattern_t *pattern = find_pattern(request, &origin);
    for (int spot = 0; spot < pattern->spot_count; spot++) {
        const uint32_t address = origin + pattern->spots[spot].step;
        const mask_t lanes = pattern->spots[spot].lanes;
        const unsigned lane = first_lane(lanes);
        if (!is_within_variable(address, size))
            trap_access(warp, request, lane, CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds", "shared");
        const bool collides = (use == WRITE || use == FILL) && !is_single(lanes);
        const char *problem = collides ? write_race : NULL;
        cell_t *cell = &cells[offset_of(address) >> cell_shift];
        for (uint32_t i = 0; i < cell_count && !problem; i++)
            if (!is_ignored(warp->instruction, i))
                problem = touch(&cell[i], warp, request->collective ? ALL_LANES : lanes, use);
        if (problem)
            trap_access(warp, request, lane, CUDA_ERROR_LAUNCH_FAILED, problem, "shared");
    }
    count_wavefronts(request, pattern);
}

void serve_shared(const warp_t *warp, request_t *request) {
    if (request->use == READ)
        touch_all(warp, request, READ);
    else
        touch_all(warp, request, request->use);
    if (request->lanes == ALL_LANES)
        EACH_LANE (i)
            request->data[i] = bytes + offset_of(request->address[i]);
    else
        EACH_OF (i, request->lanes)
            request->data[i] = bytes + offset_of(request->address[i]);
}

void complete_fill(const warp_t *warp, unsigned lane, uint32_t address, uint32_t size) {
    const uint32_t offset = offset_of(address);
    for (uint32_t cell = offset >> cell_shift; cell < (offset + size) >> cell_shift; cell++)
        cells[cell].writers = (party_t){block.now, 1U << lane, (uint16_t)warp->number, WRITE};
}
