/* A slot's threads fetch BK steps of a tile's lines into registers, while they still multiply the
 * steps before. Consecutive threads read along whichever dimension is contiguous. */

const int HELD = ((BM > BN ? BM : BN) * BK + SLOT_THREADS - 1) / SLOT_THREADS;

SHARED int line_exponents[SCALED ? SLOTS * (BM + BN) : 1];

/* An element of a panel. */
struct Spot {
    bool exists;
    int position, line, step;
};

/* Thread t owns rows t, t + TX and so on, for coalesced stores to C, and yet reads VM of them as
 * one vector. So the lines of a panel are interleaved. */
int line_at(int side, int position) {
    int vector = side == SIDE_A ? VM : VN, threads = side == SIDE_A ? TX : TY;
    int within = position % (threads * vector);
    return position - within + within / vector + within % vector * threads;
}

/* The one that a thread holds in register `index`. */
Spot spot_of(int side, int thread, int index) {
    int lines = side == SIDE_A ? BM : BN, element = thread + index * SLOT_THREADS;
    Spot spot;
    spot.exists = (index + 1) * SLOT_THREADS <= lines * BK || element < lines * BK;
    spot.position = is_along_k(side) ? element / BK : element % lines;
    spot.step = is_along_k(side) ? element % BK : element / lines;
    spot.line = line_at(side, spot.position);
    return spot;
}

void fetch_as(bool whole, Lines lines, int side, int steps, int thread, INOUT stored held[HELD]) {
    UNROLL for (int i = 0; i < HELD; i++) {
        Spot spot = spot_of(side, thread, i);
        held[i] = padding(side);
        if (spot.exists && (whole || (spot.line < lines.count && spot.step < steps))) {
            place from = element_of(lines, side, spot.line, spot.step);
            held[i] = side == SIDE_A ? load_a(from) : load_b(from);
        }
    }
}

/* The panel at the lines' origin, of which `steps` are left. Nearly all those of a large tile are
 * whole, and are worth code without tests. */
void fetch(Lines lines, int side, int steps, int thread, INOUT stored held[HELD]) {
    if (RM * RN > 32 && lines.count == (side == SIDE_A ? BM : BN) && steps >= BK)
        fetch_as(true, lines, side, steps, thread, held);
    else
        fetch_as(false, lines, side, steps, thread, held);
}

int exponent_of_line(int slot, int side, int line) {
    return SCALED ? line_exponents[slot * (BM + BN) + (side == SIDE_A ? 0 : BM) + line] : 0;
}

void fetch_both(Lines a, Lines b, int steps, int thread, INOUT stored held_a[HELD],
                INOUT stored held_b[HELD]) {
    fetch(a, SIDE_A, steps, thread, held_a);
    fetch(b, SIDE_B, steps, thread, held_b);
}

void fetch_exponents(GemmArgs p, Job job, int turn, int slot, int thread) {
    if (!SCALED)
        return;
    sync_block();
    for (int i = thread; i < BM + BN; i += SLOT_THREADS) {
        int side = i < BM ? SIDE_A : SIDE_B, line = i < BM ? job.row + i : job.col + i - BM;
        int exponent = LEAST_SCALE;
        if (turn < job.items && line < (i < BM ? p.m : p.n))
            exponent = load_exponent(exponent_at(p, side, job.first + turn, line));
        line_exponents[slot * (BM + BN) + i] = exponent;
    }
    sync_block();
}
