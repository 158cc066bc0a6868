/* What a request would cost on a device. */
#include <string.h>

#include "tests/support/cuda/ptx/run/request.h"

enum { SECTOR_BYTES = 32, BANKS = 32, BANK_BYTES = 4, CACHE_BITS = 8 };

/* Returns the position of `value` in a set, to which it is added if it is new. */
static int include(uint64_t *set, int *count, uint64_t value) {
    for (int i = *count; i-- > 0;)
        if (set[i] == value)
            return i;
    set[*count] = value;
    return (*count)++;
}

void count_sectors(const request_t *request, int64_t bytes) {
    uint64_t sectors[LANES], highest = 0;
    int count = 0;
    EACH_OF (i, request->lanes) {
        const uint64_t sector = request->address[i] / SECTOR_BYTES;
        /* Most requests ascend, and need no search. */
        if (sector > highest)
            sectors[count++] = highest = sector;
        else
            include(sectors, &count, sector);
    }
    if (request->use != WRITE) {
        counters.bytes_loaded += bytes;
        counters.sectors_loaded += count;
    }
    if (request->use != READ) {
        counters.bytes_stored += bytes;
        counters.sectors_stored += count;
    }
}

/* Accesses are aligned and of one size, so two share all their banks or none. */
static int wavefronts(const uint32_t steps[LANES], mask_t group) {
    uint64_t words[BANKS][LANES];
    int depths[BANKS] = {0}, deepest = 0;
    EACH_OF (i, group) {
        const uint32_t word = steps[i] / BANK_BYTES, bank = word % BANKS;
        include(words[bank], &depths[bank], word);
        deepest = depths[bank] > deepest ? depths[bank] : deepest;
    }
    return deepest;
}

static void work_out(pattern_t *pattern) {
    uint64_t distinct[LANES];
    EACH_OF (i, pattern->lanes) {
        const int spot = include(distinct, &pattern->spot_count, pattern->steps[i]);
        pattern->spots[spot].step = pattern->steps[i];
        pattern->spots[spot].lanes |= 1U << i;
    }
    const uint32_t width = pattern->size > BANK_BYTES ? pattern->size : BANK_BYTES;
    const uint32_t group_size = BANKS * BANK_BYTES / width;
    for (uint32_t first = 0; first < LANES; first += group_size) {
        const mask_t group = pattern->lanes & ALL_LANES >> (LANES - group_size) << first;
        const int count = wavefronts(pattern->steps, group);
        pattern->wavefronts += count;
        pattern->conflicts += count ? count - 1 : 0;
    }
}

const pattern_t *find_pattern(const request_t *request, uint32_t *origin) {
    static pattern_t cache[1 << CACHE_BITS];
    const mask_t lanes = request->lanes;
    const uint32_t base = (uint32_t)request->address[first_lane(lanes)] / BANK_BYTES * BANK_BYTES;
    uint32_t steps[LANES], hash = lanes + request->size;
    for (uint32_t i = 0; i < LANES; i++) {
        steps[i] = ((uint32_t)request->address[i] - base) & -(lanes >> i & 1);
        hash += steps[i] * (2 * i + 1);
    }
    pattern_t *pattern = &cache[hash * 0x9e3779b1 >> (32 - CACHE_BITS)];
    if (pattern->lanes != lanes || pattern->size != request->size ||
        memcmp(pattern->steps, steps, sizeof steps) != 0) {
        *pattern = (pattern_t){.lanes = lanes, .size = request->size};
        memcpy(pattern->steps, steps, sizeof steps);
        work_out(pattern);
    }
    *origin = base;
    return pattern;
}

void count_wavefronts(const request_t *request, const pattern_t *pattern) {
    if (request->collective && request->use == WRITE) {
        counters.wmma_store_conflicts += pattern->conflicts;
    } else {
        counters.wavefronts += pattern->wavefronts;
        counters.bank_conflicts += pattern->conflicts;
    }
}
