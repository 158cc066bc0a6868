/* Arithmetic in the stored type itself. df64 offers the same functions. */

#define real stored

real zero() {
    return real(0);
}

/* The product of the two sides' padding is -0, which changes no sum, not even the sign of zero. */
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

/* `first` says that nothing of this item has gone into C yet. */
bool reads_c(GemmArgs p, bool first) {
    return !first || FROM_WIDE(p.beta) != real(0);
}

stored merge(GemmArgs p, real sum, int exponents, stored c, bool first) {
    real alpha = FROM_WIDE(p.alpha);
    if (!reads_c(p, first))
        return alpha * sum;
    return fma(alpha, sum, first ? FROM_WIDE(p.beta) * c : c);
}
