/* The xd_find_own_fn called XD_FIND_OWN, compiled once for each set of flags. The compiler
 * vectorises its loops. */
#include "lib/cpu/owners.h"

#include <assert.h>

enum { GROUP = 32, WORD = 64, USUAL_OWN = 4 };

/* 1 << i at index i. Few ISAs can shift each lane by its own count. */
static const uint32_t bit[GROUP] = {
    1U << 0,  1U << 1,  1U << 2,  1U << 3,  1U << 4,  1U << 5,  1U << 6,  1U << 7,
    1U << 8,  1U << 9,  1U << 10, 1U << 11, 1U << 12, 1U << 13, 1U << 14, 1U << 15,
    1U << 16, 1U << 17, 1U << 18, 1U << 19, 1U << 20, 1U << 21, 1U << 22, 1U << 23,
    1U << 24, 1U << 25, 1U << 26, 1U << 27, 1U << 28, 1U << 29, 1U << 30, 1U << 31};

/* Bit i is set if the owner has item first + i, for `count` items. */
XD_INLINE uint32_t own_bits(const xd_source_t *c, int64_t first, int count, xd_owner_t owner,
                            const xd_batch_form_t form) {
    uint32_t bits = 0;
#pragma GCC unroll 4
    for (int i = 0; i < count; i++)
        bits |= bit[i] & -(uint32_t)xd_owns(owner, xd_source_address(c, first + i, form));
    return bits;
}

/* Appends the places of the set bits to `own`, and returns its new end. The first few are written
 * whether or not they exist, since a branch on their number would often be mispredicted. */
XD_INLINE uint16_t *append_bits(uint16_t *own, uint64_t bits, int base) {
    uint16_t *const end = own + __builtin_popcountll(bits);
    do {
#pragma GCC unroll 4
        for (int i = 0; i < USUAL_OWN; i++, bits &= bits - 1)
            *own++ = (uint16_t)(base + __builtin_ctzll(bits | 1ULL << (WORD - 1)));
    } while (bits);
    return end;
}

XD_INLINE int find(const xd_source_t c, int64_t first, int count, xd_owner_t owner, uint16_t *own,
                   const xd_batch_form_t form) {
    uint16_t *end = own;
    int i = 0;
    for (; i + WORD <= count; i += WORD) {
        const uint64_t low = own_bits(&c, first + i, GROUP, owner, form);
        const uint64_t high = own_bits(&c, first + i + GROUP, GROUP, owner, form);
        end = append_bits(end, low | high << GROUP, i);
    }
    for (; i < count; i++) {
        *end = (uint16_t)i;
        end += xd_owns(owner, xd_source_address(&c, first + i, form));
    }
    return (int)(end - own);
}

/* Plain arrays get loops of their own, in which the step is a constant. */
xd_find_own_fn XD_FIND_OWN;
int XD_FIND_OWN(const xd_batch_t *batch, int64_t first, int count, xd_owner_t owner,
                uint16_t own[XD_SCAN_ITEMS + 8]) {
    const xd_source_t c = batch->source[XD_OPERAND_C];
    if (batch->form == XD_BATCH_STRIDES)
        return find(c, first, count, owner, own, XD_BATCH_STRIDES);
    if (batch->form == XD_BATCH_POINTERS) {
        const xd_source_t pointers = {.list = c.list, .step = sizeof(void *)};
        assert(c.step == pointers.step);
        return find(pointers, first, count, owner, own, XD_BATCH_POINTERS);
    }
    const xd_source_t plain = {c.base, c.list, sizeof(int), c.size};
    return c.step == plain.step ? find(plain, first, count, owner, own, XD_BATCH_INDICES)
                                : find(c, first, count, owner, own, XD_BATCH_INDICES);
}
