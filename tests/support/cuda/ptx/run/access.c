/* Loads, stores, atomics and asynchronous copies, and the spaces other than shared memory. */
#include <inttypes.h>

#include "tests/support/cuda/heap.h"
#include "tests/support/cuda/ptx/run/numbers.h"
#include "tests/support/cuda/ptx/run/request.h"

void trap_access(const warp_t *warp, const request_t *request, unsigned lane, CUresult code,
                 const char *problem, const char *space) {
    static const char *const uses[] = {"read", "write", "atomic", "cp.async"};
    trap(warp, lane, code, "%s: %s %s of %" PRIu32 " bytes at %#" PRIx64, problem, space,
         uses[request->use], request->size, request->address[lane]);
}

static void require_aligned(const warp_t *warp, const request_t *request, const char *space) {
    uint64_t stray = 0;
    EACH_LANE (i)
        stray |= request->address[i] & (request->size - 1);
    EACH_OF (i, stray ? request->lanes : 0)
        if (request->address[i] & (request->size - 1))
            trap_access(warp, request, i, CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned", space);
}

/* Blocks run in no set order, so none may touch what another of its launch has stored. */
static bool claim_words(allocation_t *allocation, size_t offset, size_t size, use_t use) {
    for (size_t word = offset / 4; word < (offset + size) / 4 && size >= 4; word++) {
        uint32_t *writer = &allocation->writers[word];
        if (*writer >= block.first_serial && *writer != block.serial)
            return false;
        if (use == WRITE)
            *writer = block.serial;
    }
    return true;
}

void serve_global(const warp_t *warp, request_t *request, const uint64_t *lengths) {
    require_aligned(warp, request, "global");
    allocation_t *allocation = NULL;
    size_t bytes = 0;
    EACH_OF (i, request->lanes) {
        const size_t size = lengths ? lengths[i] : request->size;
        if (!allocation || !holds(allocation, request->address[i], size))
            allocation = heap_find(request->address[i], size);
        if (!is_visible(allocation, block.launch->device))
            trap_access(warp, request, i, CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds", "global");
        const size_t offset = request->address[i] - allocation->address;
        if (request->use == WRITE)
            mark_written(allocation, offset, size);
        else if (!is_written(allocation, offset, size))
            trap_access(warp, request, i, CUDA_ERROR_LAUNCH_FAILED, "uninitialised", "global");
        if (!claim_words(allocation, offset, size, request->use))
            trap_access(warp, request, i, CUDA_ERROR_LAUNCH_FAILED, "race of blocks", "global");
        request->data[i] = allocation->data + offset;
        bytes += size;
    }
    count_sectors(request, (int64_t)bytes);
}

/* Each lane has `size` bytes, `stride` after those of the lane before. */
static void serve_private(const warp_t *warp, request_t *request, const char *space,
                          unsigned char *bytes, uint32_t size, uint32_t stride) {
    require_aligned(warp, request, space);
    EACH_OF (i, request->lanes) {
        const uint64_t offset = (uint32_t)request->address[i];
        if (offset + request->size > size)
            trap_access(warp, request, i, CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds", space);
        request->data[i] = bytes + i * stride + offset;
    }
}

static void serve_in(warp_t *warp, request_t *request, space_t space) {
    const kernel_t *kernel = block.launch->kernel;
    if (space == SHARED) {
        require_aligned(warp, request, "shared");
        serve_shared(warp, request);
    } else if (space == LOCAL) {
        serve_private(warp, request, "local", warp->local, kernel->local_bytes,
                      kernel->local_bytes);
    } else if (space == PARAMETER) {
        serve_private(warp, request, "parameter", (unsigned char *)block.launch->parameters,
                      request->use == READ ? kernel->parameter_bytes : 0, 0);
    } else {
        serve_global(warp, request, NULL);
    }
}

/* The lanes whose addresses are in this space. */
static mask_t lanes_in(const warp_t *warp, const request_t *request, space_t space) {
    if (warp->instruction->space != GENERIC)
        return warp->instruction->space == space ? request->lanes : 0;
    mask_t lanes = 0;
    EACH_OF (i, request->lanes) {
        const uint64_t window = request->address[i] >> SPACE_SHIFT;
        lanes |= (mask_t)((window >= SHARED && window <= PARAMETER ? window : GLOBAL) == space)
                 << i;
    }
    return lanes;
}

void serve(warp_t *warp, request_t *request) {
    if (warp->instruction->space != GENERIC) {
        serve_in(warp, request, warp->instruction->space);
        return;
    }
    const mask_t all = request->lanes;
    for (space_t space = GLOBAL; space <= PARAMETER; space++) {
        request->lanes = lanes_in(warp, request, space);
        if (request->lanes)
            serve_in(warp, request, space);
        request->lanes = all;
    }
}

/* Sets the members one by one, since an initialiser would also clear the large arrays. */
static void begin(request_t *request, const warp_t *warp, mask_t lanes, use_t use, uint32_t size) {
    const instruction_t *in = warp->instruction;
    const int source = in->op == COPY_ASYNC && use == READ, index = in->result_count + source;
    const uint64_t *base = operand(warp, index), offset = (uint64_t)in->offsets[source];
    require_defined(warp, lanes, defined_in(warp, index, index + 1));
    request->lanes = lanes;
    request->use = use;
    request->collective = false;
    request->size = size;
    EACH_LANE (i)
        request->address[i] = base[i] + offset;
}

/* The host is little-endian, like the device. Inlined for each size, which makes single moves. */
__attribute__((always_inline)) static inline void
move_each(const request_t *request, size_t offset, size_t size, uint64_t *values, use_t use) {
    EACH_OF (i, request->lanes) {
        uint64_t value = 0;
        if (use == READ) {
            memcpy(&value, request->data[i] + offset, size);
            values[i] = value;
        } else {
            memcpy(request->data[i] + offset, &values[i], size);
        }
    }
}

/* Copies between a register and one part of each lane's bytes. */
static void move(const request_t *request, size_t part, size_t size, uint64_t *values, use_t use) {
    switch (size) {
    case 8: move_each(request, 8 * part, 8, values, use); break;
    case 4: move_each(request, 4 * part, 4, values, use); break;
    case 2: move_each(request, 2 * part, 2, values, use); break;
    default: move_each(request, part, 1, values, use);
    }
}

static unsigned char *local_flags(const warp_t *warp, const unsigned char *data) {
    return warp->local_defined + (data - warp->local);
}

static void load(warp_t *warp, mask_t lanes) {
    const type_t type = warp->instruction->type;
    const uint32_t size = type.bits / 8U, count = warp->instruction->result_count;
    request_t request;
    begin(&request, warp, lanes, READ, size * count);
    const mask_t local = lanes_in(warp, &request, LOCAL);
    serve(warp, &request);
    for (uint32_t part = 0; part < count; part++) {
        const register_id_t id = warp->instruction->operands[part];
        uint64_t *values = warp->values[id];
        move(&request, part, size, values, READ);
        EACH_OF (i, type.family == SIGNED ? lanes : 0)
            values[i] = extend(values[i], type);
        warp->defined[id] |= lanes;
        EACH_OF (i, local)
            if (!memchr(local_flags(warp, request.data[i] + part * size), true, size))
                warp->defined[id] &= ~(1U << i);
    }
}

static void store(warp_t *warp, mask_t lanes) {
    const uint32_t size = warp->instruction->type.bits / 8U;
    const uint32_t count = warp->instruction->operand_count - 1U;
    request_t request;
    begin(&request, warp, lanes, WRITE, size * count);
    const mask_t local = lanes_in(warp, &request, LOCAL);
    serve(warp, &request);
    for (uint32_t part = 0; part < count; part++) {
        const register_id_t id = warp->instruction->operands[1 + part];
        const mask_t defined = warp->defined[id];
        require_defined(warp, lanes & ~local, defined);
        move(&request, part, size, warp->values[id], WRITE);
        EACH_OF (i, local)
            memset(local_flags(warp, request.data[i] + part * size), (int)(defined >> i & 1), size);
    }
}

static uint64_t combine(op_t op, uint64_t a, uint64_t b, type_t type) {
    switch (op) {
    case ADD: return a + b;
    case AND: return a & b;
    case OR: return a | b;
    default: return is_less(extend(a, type), extend(b, type), type) == (op == MINIMUM) ? a : b;
    }
}

static void update(warp_t *warp, mask_t lanes) {
    const instruction_t *in = warp->instruction;
    const int source = in->result_count + 1;
    request_t request;
    begin(&request, warp, lanes, UPDATE, in->type.bits / 8U);
    require_defined(warp, lanes, defined_in(warp, source, source + 1));
    serve(warp, &request);
    lanes_t old = {0};
    EACH_OF (i, lanes) {
        memcpy(&old[i], request.data[i], request.size);
        const uint64_t value = combine(in->mode, old[i], operand(warp, source)[i], in->type);
        memcpy(request.data[i], &value, request.size);
    }
    if (in->result_count)
        set_result(warp, 0, lanes, old, ALL_LANES);
}

/* The bytes move at once, but nothing may touch them until the copy is complete. */
static void copy_async(warp_t *warp, mask_t lanes) {
    const int last = warp->instruction->operand_count - 1;
    const uint32_t size = (uint32_t)operand(warp, 2)[0];
    require_defined(warp, lanes, defined_in(warp, last, last + 1));
    lanes_t lengths = {0};
    mask_t reading = 0;
    EACH_OF (i, lanes) {
        lengths[i] = (uint32_t)operand(warp, last)[i];
        reading |= (mask_t)(lengths[i] != 0) << i;
        if (lengths[i] > size)
            trap(warp, i, CUDA_ERROR_ILLEGAL_INSTRUCTION, "cp.async reads more than it copies");
    }
    request_t from, to;
    begin(&from, warp, reading, READ, size);
    begin(&to, warp, lanes, FILL, size);
    serve_global(warp, &from, lengths);
    serve_in(warp, &to, SHARED);
    warp->copies = grow(warp->copies, warp->copy_count, sizeof(copy_t));
    copy_t *copy = &warp->copies[warp->copy_count++];
    copy->lanes = lanes;
    copy->size = size;
    EACH_OF (i, lanes) {
        copy->address[i] = (uint32_t)to.address[i];
        copy->group[i] = warp->groups[i];
        memset(to.data[i], 0, size);
    }
    EACH_OF (i, reading)
        memcpy(to.data[i], from.data[i], lengths[i]);
}

static void commit_group(warp_t *warp, mask_t lanes) {
    EACH_OF (i, lanes)
        warp->groups[i]++;
}

static void wait_for_groups(warp_t *warp, mask_t lanes, uint64_t left_pending) {
    size_t kept = 0;
    for (size_t index = 0; index < warp->copy_count; index++) {
        copy_t *copy = &warp->copies[index];
        EACH_OF (i, copy->lanes & lanes)
            if (copy->group[i] + left_pending < warp->groups[i]) {
                complete_fill(warp, i, copy->address[i], copy->size);
                copy->lanes &= ~(1U << i);
            }
        if (copy->lanes)
            warp->copies[kept++] = *copy;
    }
    warp->copy_count = kept;
}

void access_memory(warp_t *warp, mask_t lanes) {
    switch (warp->instruction->op) {
    case LOAD: load(warp, lanes); break;
    case STORE: store(warp, lanes); break;
    case ATOMIC: update(warp, lanes); break;
    case PREFETCH: break; /* a hint, which cannot fault */
    case COPY_ASYNC: copy_async(warp, lanes); break;
    case COMMIT_GROUP: commit_group(warp, lanes); break;
    case WAIT_GROUP: wait_for_groups(warp, lanes, operand(warp, 0)[0]); break;
    default: commit_group(warp, lanes); wait_for_groups(warp, lanes, 0);
    }
}
