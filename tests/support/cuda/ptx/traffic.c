/* What a request would cost on a device. */
#include "tests/support/cuda/ptx/request.h"

enum { SECTOR_BYTES = 32, BANKS = 32, BANK_BYTES = 4 };

/* Adds a value to a set unless it is there. Neighbours mostly agree, so the search goes backwards.
 */
static int include(uint64_t *set, int count, uint64_t value) {
    for (int i = count; i-- > 0;)
        if (set[i] == value)
            return count;
    set[count] = value;
    return count + 1;
}

void count_sectors(const request_t *request, int64_t bytes) {
    uint64_t sectors[LANES];
    int count = 0;
    EACH_OF (i, request->lanes)
        count = include(sectors, count, request->address[i] / SECTOR_BYTES);
    if (request->use != WRITE) {
        counters.bytes_loaded += bytes;
        counters.sectors_loaded += count;
    }
    if (request->use != READ) {
        counters.bytes_stored += bytes;
        counters.sectors_stored += count;
    }
}

/* Accesses are aligned, so two that are `width` bytes wide share all their banks or none. */
static int wavefronts(const request_t *request, mask_t group, uint32_t width) {
    const int shift = __builtin_ctz(width);
    uint64_t units[BANKS][LANES];
    uint8_t depths[BANKS] = {0};
    int deepest = 0;
    EACH_OF (i, group) {
        const uint64_t bank = request->address[i] / BANK_BYTES % BANKS;
        const int depth = include(units[bank], depths[bank], request->address[i] >> shift);
        depths[bank] = (uint8_t)depth;
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest;
}

void count_wavefronts(const request_t *request) {
    const uint32_t width = request->size > BANK_BYTES ? request->size : BANK_BYTES;
    const uint32_t group_size = BANKS * BANK_BYTES / width;
    for (uint32_t first = 0; first < LANES; first += group_size) {
        const mask_t group = request->lanes & ALL_LANES >> (LANES - group_size) << first;
        if (!group)
            continue;
        const int count = wavefronts(request, group, width);
        if (request->collective && request->use == WRITE) {
            counters.wmma_store_conflicts += count - 1;
        } else {
            counters.wavefronts += count;
            counters.bank_conflicts += count - 1;
        }
    }
}
