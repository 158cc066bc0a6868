/* Schedules the lanes of a warp. Those at the same instruction run together. */
#include "tests/support/cuda/ptx/run/request.h"

static void park(warp_t *warp, mask_t lanes, uint32_t position) {
    EACH_LANE (i)
        warp->position[i] = lanes >> i & 1 ? position : warp->position[i];
}

static mask_t lanes_at(const warp_t *warp, uint32_t position) {
    mask_t lanes = 0;
    EACH_LANE (i)
        lanes |= (mask_t)(warp->position[i] == position) << i;
    return lanes & warp->live;
}

static mask_t pass_guard(const warp_t *warp, mask_t lanes) {
    const instruction_t *in = warp->instruction;
    if (!in->guard)
        return lanes;
    require_defined(warp, lanes, warp->defined[in->guard]);
    const mask_t set = true_lanes(warp->values[in->guard]);
    return lanes & (in->guard_negated ? ~set : set);
}

/* The active lanes leave their path: they jump, exit, or wait for others. */
static void part_ways(warp_t *warp, mask_t lanes, mask_t active, uint32_t position) {
    const instruction_t *in = warp->instruction;
    park(warp, lanes & ~active, position + 1);
    park(warp, active, in->op == BRANCH ? in->target : position);
    if (in->op == EXIT)
        warp->live &= ~active;
    else if (in->op != BRANCH)
        warp->waiting |= active;
}

/* Runs lanes until they diverge, or reach the rank `limit`, at which other lanes wait. */
static void run_path(warp_t *warp, mask_t lanes, uint32_t position, uint32_t limit) {
    const instruction_t *code = block.launch->kernel->code;
    do {
        const instruction_t *in = warp->instruction = &code[position];
        const mask_t active = pass_guard(warp, lanes);
        position++;
        if (!active)
            continue;
        if (in->op < LOAD) {
            compute(warp, active);
        } else if (in->op < MMA) {
            access_memory(warp, active);
        } else if (in->op < BRANCH && active == ALL_LANES) {
            (in->op < SHUFFLE ? use_tensor_core : exchange)(warp);
        } else if (in->op == BRANCH && active == lanes) {
            position = in->target;
        } else {
            part_ways(warp, lanes, active, position - 1);
            return;
        }
    } while (code[position].rank < limit);
    park(warp, lanes, position);
}

static void run_lowest_path(warp_t *warp) {
    const instruction_t *code = block.launch->kernel->code;
    uint32_t lowest = UINT32_MAX, second = UINT32_MAX, start = 0;
    mask_t lanes = 0;
    for (mask_t left = warp->live & ~warp->waiting; left;) {
        const uint32_t position = warp->position[first_lane(left)], rank = code[position].rank;
        const mask_t path = left & lanes_at(warp, position);
        left &= ~path;
        if (rank < lowest) {
            second = lowest;
            lowest = rank;
            start = position;
            lanes = path;
        } else if (rank < second) {
            second = rank;
        }
    }
    run_path(warp, lanes, start, second);
}

static const instruction_t *awaited_by(const warp_t *warp, unsigned lane) {
    return &block.launch->kernel->code[warp->position[lane]];
}

/* The lanes that this one waits for at a bar.warp.sync, or 0 if it is at none. */
static mask_t awaited_lanes(const warp_t *warp, unsigned lane) {
    const instruction_t *in = awaited_by(warp, lane);
    return in->op == WARP_BARRIER ? (mask_t)warp->values[in->operands[0]][lane] & warp->live : 0;
}

/* Lanes with the same mask may meet at different instructions. */
static void release_warp_barriers(warp_t *warp) {
    for (mask_t left = warp->waiting; left;) {
        const unsigned lane = first_lane(left);
        const mask_t group = awaited_lanes(warp, lane);
        bool complete = group >> lane & 1 && !(group & ~warp->waiting);
        EACH_OF (i, complete ? group : 0)
            complete = complete && awaited_lanes(warp, i) == group;
        left &= ~(complete ? group : 1U << lane);
        if (!complete)
            continue;
        synchronise_lanes(warp, group);
        EACH_OF (i, group)
            warp->position[i]++;
        warp->waiting &= ~group;
    }
}

/* All the live lanes are waiting. Lets some go on, or returns false if they wait for the block. */
static bool release(warp_t *warp) {
    release_warp_barriers(warp);
    if (warp->waiting != warp->live)
        return true;
    const unsigned lane = first_lane(warp->waiting);
    const instruction_t *in = warp->instruction = awaited_by(warp, lane);
    const mask_t present = lanes_at(warp, warp->position[lane]);
    if (in->op < BRANCH && present != ALL_LANES)
        trap(warp, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION, "divergent %s: only lanes %#x are here",
             in->op < SHUFFLE ? "mma" : "exchange", present);
    if (in->op == WARP_BARRIER || present != warp->members)
        trap(warp, lane, CUDA_ERROR_LAUNCH_FAILED, "divergent barrier: only lanes %#x are here",
             present);
    if (in->op == BLOCK_BARRIER)
        return false;
    warp->waiting = 0;
    return true;
}

void run_warp(warp_t *warp) {
    if (warp->waiting)
        park(warp, warp->waiting, warp->position[0] + 1);
    warp->waiting = 0;
    while (warp->live && (warp->waiting != warp->live || release(warp)))
        run_lowest_path(warp);
}
