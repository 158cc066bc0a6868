/* One step of registry/problem/fft_plan.h, with a thread for each element that it writes, from A to
 * C by the table B. Of the piece: m, n and k are the step's count, stride and radix; items its
 * twiddles; lda the length of the buffers' planes, and ldb that of the table's. */
#define MODE(name, value) const int name = value;
#include "common/modes.h"

struct Number {
    stored x, y;
};

Number number(stored x, stored y) {
    Number z;
    z.x = x;
    z.y = y;
    return z;
}

Number times_table(Piece p, Number z, int index) {
    stored x = load_b(p.b + index), y = load_b(p.b + p.ldb + index);
    return number(fma(z.x, x, -z.y * y), fma(z.x, y, z.y * x));
}

Number element(Piece p, int index) {
    if ((p.run & FFT_FIRST) != 0)
        return number(load_a(p.a + 2 * index), load_a(p.a + 2 * index + 1));
    return number(load_a(p.a + index), load_a(p.a + p.lda + index));
}

Number pointwise(Piece p, int index) {
    if (index >= p.n)
        return number(stored(0), stored(0));
    Number z = element(p, index);
    z.y = (p.run & FFT_CONJUGATE) != 0 ? -z.y : z.y;
    if (p.ldb != 0)
        z = times_table(p, z, index);
    return z;
}

Number butterfly(Piece p, int index) {
    int j = index / p.n % p.k, run = index / p.n / p.k, t = index % p.n + run * p.n;
    Number sum = element(p, t);
    for (int k = 1; k < p.k; k++) {
        Number term = times_table(p, element(p, t + k * p.m), j * k % p.k);
        sum = number(sum.x + term.x, sum.y + term.y);
    }
    if (j > 0)
        sum = times_table(p, sum, p.k + (j - 1) * p.items + (p.items == p.m ? t : run));
    return sum;
}

void run_block(Piece p, int block, int thread) {
    int index = block * TX * TY + thread;
    if (index >= p.m * max(1, p.k))
        return;
    Number z;
    if (p.k == 0)
        z = pointwise(p, index);
    else
        z = butterfly(p, index);
    bool last = (p.run & FFT_LAST) != 0;
    store_c(p.c + (last ? 2 * index : index), z.x);
    store_c(p.c + (last ? 2 * index + 1 : p.lda + index), z.y);
}
