/* The functions of real.h for complex numbers, with the CPU's order of operations. The includer
 * defines `stored` as a pair, whose members x and y have the type `component`, and `pair`, which
 * makes one. */

#define real stored

real zero() {
    return pair(component(0), component(0));
}

/* No padding could keep the sign of a zero in both parts of a sum, so none may be multiplied. */
stored padding(int side) {
    return zero();
}

real decode(stored z, int exponent) {
    return z;
}

real add(real z, real w) {
    return pair(z.x + w.x, z.y + w.y);
}

real multiply_add(real a, real b, real sum) {
    component q = CONJUGATE_A != 0 ? -a.y : a.y, v = CONJUGATE_B != 0 ? -b.y : b.y;
    return pair(fma(-q, v, fma(a.x, b.x, sum.x)), fma(a.x, v, fma(q, b.x, sum.y)));
}

/* sum + i y z. A y of 0 multiplies nothing, so that it turns no infinity into a NaN. */
real add_turned(component y, real z, real sum) {
    return y == component(0) ? sum : pair(fma(-y, z.y, sum.x), fma(y, z.x, sum.y));
}

real scaled(component x, component y, real z) {
    return add_turned(y, z, pair(x * z.x, x * z.y));
}

bool reads_c(GemmArgs p, bool first) {
    return !first || FROM_WIDE(p.beta) != component(0) ||
           FROM_WIDE(EPILOGUE(p).second) != component(0);
}

stored merge(GemmArgs p, real sum, int exponents, stored c, bool first) {
    component x = FROM_WIDE(p.alpha), y = FROM_WIDE(EPILOGUE(p).first);
    if (!reads_c(p, first))
        return scaled(x, y, sum);
    real old = first ? scaled(FROM_WIDE(p.beta), FROM_WIDE(EPILOGUE(p).second), c) : c;
    return add_turned(y, sum, pair(fma(x, sum.x, old.x), fma(x, sum.y, old.y)));
}
