/* The arguments of a launch: 128 bytes, which is all that Vulkan promises for push constants. The
 * includer supplies the types, and WIDE, which declares a member that takes up 64 bits.
 *
 * The items form groups, each of which updates one C in order. If `run` is not 0, every group has
 * that many, and the strides lead from item to item and from C to C. Otherwise the table holds, for
 * each group, its first item, its length and its C, longest first; and then each item's A and B.
 * Offsets and strides count elements. */
struct Piece {
    WIDE(place, a);
    WIDE(place, b);
    WIDE(c_place, c);
    WIDE(table_place, table);
    WIDE(exponent_place, exponents); /* a flag, then m + n for each item; see scan.h */
    WIDE(offset, lda);
    WIDE(offset, ldb);
    WIDE(offset, ldc);
    WIDE(offset, stride_a);
    WIDE(offset, stride_b);
    WIDE(offset, stride_c);
    uint alpha_low, alpha_high, beta_low, beta_high; /* an f32 has only the low word */
    int m, n, k;
    int groups, items, run;
};
