/* Arithmetic in the type in which the operands are stored. vulkan/df64.comp defines the same
 * functions for pairs of f32. */

#define real stored

real zero() {
    return real(0);
}

/* The value of elements beyond an operand's edge. A's padding times B's is -0, which changes no
 * sum, not even the sign of a zero. */
stored padding(int side) {
    return side == SIDE_A ? stored(-0.0) : stored(0);
}

real decode(stored x, int exponent) {
    return x;
}

real add(real x, real y) {
    return x + y;
}

real multiply_add(real a, real b, real sum) {
    return fma(a, b, sum);
}

/* Whether merge needs C's old value. `first` is true until the item has updated C once. */
bool reads_c(GemmArgs p, bool first) {
    return !first || FROM_WIDE(p.beta) != real(0);
}

/* C's new value: alpha sum + beta c if `first`, and else alpha sum + c. */
stored merge(GemmArgs p, real sum, int exponents, stored c, bool first) {
    real alpha = FROM_WIDE(p.alpha);
    if (!reads_c(p, first))
        return alpha * sum;
    return fma(alpha, sum, first ? FROM_WIDE(p.beta) * c : c);
}
