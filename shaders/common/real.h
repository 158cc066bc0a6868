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
bool reads_c(Piece p, bool first) {
    return !first || from_bits(p.beta_low, p.beta_high) != real(0);
}

stored merge(Piece p, real sum, int exponents, stored c, bool first) {
    real alpha = from_bits(p.alpha_low, p.alpha_high);
    if (!reads_c(p, first))
        return alpha * sum;
    return fma(alpha, sum, first ? from_bits(p.beta_low, p.beta_high) * c : c);
}
