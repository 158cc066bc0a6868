/* Shared memory. Two accesses race if barriers do not order them, whichever happened to run first.
 */
#include <string.h>

#include "tests/support/cuda/ptx/request.h"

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
    tick_t joined[LANES] = {0};
    EACH_OF (i, lanes)
        EACH_LANE (j)
            joined[j] = warp->known[i][j] > joined[j] ? warp->known[i][j] : joined[j];
    EACH_OF (i, lanes)
        joined[i] = block.now;
    EACH_OF (i, lanes)
        memcpy(warp->known[i], joined, sizeof joined);
}

/* Those of the party's lanes that are not ordered before `who`: one lane, or the whole warp. */
static inline mask_t unordered(const party_t *party, const warp_t *warp, mask_t who) {
    if (party->time < block.synchronised)
        return 0;
    if (party->warp != warp->number)
        return party->lanes;
    if (party->time < warp->synchronised)
        return 0;
    if (who == ALL_LANES)
        return party->lanes;
    mask_t lanes = party->lanes & ~who;
    /* In one tick, nothing orders two lanes. */
    EACH_OF (i, party->time < block.now ? lanes : 0)
        if (party->time < warp->known[first_lane(who)][i])
            lanes &= ~(1U << i);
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
        return "race with another thread's write";
    if (use != READ && unordered(&cell->readers, warp, who))
        return "race with another thread's read";
    join(use == READ ? &cell->readers : &cell->writers, warp, who, use);
    return NULL;
}

static bool is_within_variable(uint32_t address, uint32_t size) {
    const kernel_t *kernel = block.launch->kernel;
    const uint32_t number = address >> VARIABLE_SHIFT, offset = address % (1 << VARIABLE_SHIFT);
    if (number >= kernel->variable_count)
        return false;
    const span_t span = kernel->variables[number];
    const uint32_t end = span.start + (number ? span.size : block.launch->dynamic_shared_bytes);
    return span.start && offset >= span.start && offset + size <= end;
}

void serve_shared(const warp_t *warp, request_t *request) {
    const uint32_t size = request->size, cell_count = ((size - 1) >> cell_shift) + 1;
    const use_t use = request->use;
    EACH_OF (i, request->lanes) {
        if (!is_within_variable((uint32_t)request->address[i], size))
            trap_access(warp, request, i, CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds", "shared");
        const uint32_t offset = request->address[i] % (1 << VARIABLE_SHIFT);
        const mask_t who = request->collective ? ALL_LANES : 1U << i;
        for (uint32_t j = 0; j < cell_count; j++) {
            const char *problem = touch(&cells[(offset >> cell_shift) + j], warp, who, use);
            if (problem)
                trap_access(warp, request, i, CUDA_ERROR_LAUNCH_FAILED, problem, "shared");
        }
        request->address[i] = offset;
        request->data[i] = bytes + offset;
    }
    count_wavefronts(request);
}

void complete_fill(const warp_t *warp, unsigned lane, uint32_t offset, uint32_t size) {
    for (uint32_t cell = offset >> cell_shift; cell < (offset + size) >> cell_shift; cell++)
        cells[cell].writers = (party_t){block.now, 1U << lane, (uint16_t)warp->number, WRITE};
}
