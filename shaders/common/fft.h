/* One step of a plan from registry/problem/fft_plan.h. Each thread computes one complex element of
 * the target. The source, the table and the target are bound as A, B and C. */

struct Number {
    stored x, y;
};

Number number(stored x, stored y) {
    Number z;
    z.x = x;
    z.y = y;
    return z;
}

/* z times the table's entry at `index`. */
Number times_table(FftArgs p, Number z, int index) {
    stored x = load_b(p.table + index), y = load_b(p.table + p.table_pitch + index);
    return number(fma(z.x, x, -z.y * y), fma(z.x, y, z.y * x));
}

/* The source's element at `index`. */
Number element(FftArgs p, int index) {
    if (p.first != 0)
        return number(load_a(p.source + 2 * index), load_a(p.source + 2 * index + 1));
    return number(load_a(p.source + index), load_a(p.source + p.pitch + index));
}

/* The target's element at `index`, in a step whose radix is 0. */
Number pointwise(FftArgs p, int index) {
    if (index >= p.stride)
        return number(stored(0), stored(0));
    Number z = element(p, index);
    z.y = p.conjugate != 0 ? -z.y : z.y;
    if (p.table_pitch != 0)
        z = times_table(p, z, index);
    return z;
}

/* The target's element at `index`, in a Stockham pass: output j of butterfly t. */
Number butterfly(FftArgs p, int index) {
    int j = index / p.stride % p.radix, group = index / p.stride / p.radix;
    int t = index % p.stride + group * p.stride;
    Number sum = element(p, t);
    for (int k = 1; k < p.radix; k++) {
        Number term = times_table(p, element(p, t + k * p.count), j * k % p.radix);
        sum = number(sum.x + term.x, sum.y + term.y);
    }
    if (j > 0)
        sum = times_table(p, sum,
                          p.radix + (j - 1) * p.twiddles + (p.twiddles == p.count ? t : group));
    return sum;
}

void run_block(FftArgs p, int block, int thread) {
    int index = block * TX * TY + thread;
    if (index >= p.count * max(1, p.radix))
        return;
    Number z;
    if (p.radix == 0)
        z = pointwise(p, index);
    else
        z = butterfly(p, index);
    store_c(p.target + (p.last != 0 ? 2 * index : index), z.x);
    store_c(p.target + (p.last != 0 ? 2 * index + 1 : p.pitch + index), z.y);
}
