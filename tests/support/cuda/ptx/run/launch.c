/* Runs the blocks of a launch, one after another. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/cuda/ptx/run/request.h"

block_t block;

static warp_t warps[MAX_WARPS];
static int warp_count;

/* The coordinates of the nth point of a box. */
static void locate(uint64_t n, const unsigned size[3], unsigned point[3]) {
    for (int axis = 0; axis < 3; axis++) {
        point[axis] = (unsigned)(n % size[axis]);
        n /= size[axis];
    }
}

void trap(const warp_t *warp, unsigned lane, CUresult code, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    unsigned thread[3];
    locate((unsigned)warp->number * LANES + lane, block.launch->block, thread);
    fault(code, "%s; %s, PTX line %d, block (%u, %u, %u), thread (%u, %u, %u)", text,
          block.launch->kernel->name, warp->instruction->line, block.index[0], block.index[1],
          block.index[2], thread[0], thread[1], thread[2]);
    longjmp(block.trapped, 1);
}

/* The memory is kept between launches, since fresh pages would cost more than most kernels do. */
static unsigned char *reserve(size_t size) {
    static unsigned char *arena;
    static size_t capacity;
    enum { CACHE_LINE = 64 };
    if (!arena || size > capacity) {
        free(arena);
        arena = allocate(size + CACHE_LINE);
        capacity = size;
    }
    return arena + (CACHE_LINE - (uintptr_t)arena % CACHE_LINE);
}

static void broadcast(warp_t *warp, int id, uint64_t value) {
    uint64_t *values = warp->values[id];
    EACH_LANE (i)
        values[i] = value;
}

/* Sets what is the same in every block. */
static void prepare_warp(warp_t *warp, unsigned threads) {
    const launch_t *launch = block.launch;
    const unsigned first = (unsigned)warp->number * LANES;
    warp->members = threads - first < LANES ? (1U << (threads - first)) - 1 : ALL_LANES;
    for (size_t i = 0; i < launch->kernel->constant_count; i++)
        broadcast(warp, launch->kernel->constants[i].id, launch->kernel->constants[i].value);
    for (int axis = 0; axis < 3; axis++) {
        broadcast(warp, NTID + axis, launch->block[axis]);
        broadcast(warp, NCTAID + axis, launch->grid[axis]);
    }
    for (unsigned lane = 0; lane < LANES; lane++) {
        unsigned thread[3];
        locate(first + lane, launch->block, thread);
        for (int axis = 0; axis < 3; axis++)
            warp->values[TID + axis][lane] = thread[axis];
        warp->values[LANEID][lane] = lane;
    }
}

static void prepare_warps(void) {
    const launch_t *launch = block.launch;
    const unsigned threads = launch->block[0] * launch->block[1] * launch->block[2];
    const size_t registers = round_up(launch->kernel->register_count, LANES);
    const size_t local_size = (size_t)launch->kernel->local_bytes * LANES;
    const size_t size = registers * (sizeof(lanes_t) + sizeof(mask_t)) + 2 * local_size;
    warp_count = (int)(round_up(threads, LANES) / LANES);
    unsigned char *memory = reserve((size_t)warp_count * size);
    for (int number = 0; number < warp_count; number++, memory += size) {
        warp_t *warp = &warps[number];
        warp->number = number;
        warp->values = (lanes_t *)memory;
        warp->defined = (mask_t *)(memory + registers * sizeof(lanes_t));
        warp->local = (unsigned char *)(warp->defined + registers);
        warp->local_defined = warp->local + local_size;
        prepare_warp(warp, threads);
    }
}

static void start_warp(warp_t *warp) {
    const kernel_t *kernel = block.launch->kernel;
    memset(warp->defined, 0, kernel->register_count * sizeof(mask_t));
    for (int id = TID; id <= LANEID; id++)
        warp->defined[id] = ALL_LANES;
    for (size_t i = 0; i < kernel->constant_count; i++)
        warp->defined[kernel->constants[i].id] = ALL_LANES;
    for (int axis = 0; axis < 3; axis++)
        broadcast(warp, CTAID + axis, block.index[axis]);
    memset(warp->local_defined, false, (size_t)kernel->local_bytes * LANES);
    memset(warp->position, 0, sizeof warp->position);
    memset(warp->groups, 0, sizeof warp->groups);
    warp->live = warp->members;
    warp->waiting = 0;
    warp->copy_count = 0;
}

/* Whether the whole block is at a barrier. A real device does not wait for threads that have
 * exited, but here such a barrier is a fault. */
static bool meet_at_barrier(void) {
    const warp_t *waiting = warps;
    while (waiting < warps + warp_count && !waiting->live)
        waiting++;
    if (waiting == warps + warp_count)
        return false;
    for (int number = 0; number < warp_count; number++)
        if (!warps[number].live || warps[number].instruction != waiting->instruction)
            trap(waiting, 0, CUDA_ERROR_LAUNCH_FAILED, "divergent barrier: warp %d is not here",
                 number);
    return true;
}

static void run_block(void) {
    counters.blocks++;
    block.serial++;
    block.started = block.now + 1;
    for (int number = 0; number < warp_count; number++)
        start_warp(&warps[number]);
    do {
        block.synchronised = ++block.now;
        for (int number = 0; number < warp_count; number++)
            run_warp(&warps[number]);
    } while (meet_at_barrier());
}

static void run_grid(const unsigned grid[3]) {
    const uint64_t count = (uint64_t)grid[0] * grid[1] * grid[2];
    for (uint64_t n = 0; n < count; n++) {
        locate(n, grid, block.index);
        run_block();
    }
}

void run_kernel(const launch_t *launch) {
    counters.launches++;
    block.launch = launch;
    block.first_serial = block.serial + 1;
    prepare_warps();
    prepare_shared(launch->kernel);
    if (!setjmp(block.trapped))
        run_grid(launch->grid);
}
