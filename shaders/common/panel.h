/* Fetches panels from global memory into registers. A slot's threads fetch the next panel while
 * they multiply the current one. Consecutive threads read along whichever dimension is
 * contiguous. */

/* The elements of one panel that each thread holds in registers. */
const int HELD = ((BM > BN ? BM : BN) * BK + SLOT_THREADS - 1) / SLOT_THREADS;

SHARED int line_exponents[SCALED ? SLOTS * (BM + BN) : 1];

/* An element of a panel. `position` is where its line lies in shared memory; see line_at. */
struct Spot {
    bool exists;
    int position, line, step;
};

/* The line that lies at `position` in a panel. Thread t owns rows t, t + TX and so on, which makes
 * its stores to C coalesce, and yet it reads VM of those rows as one vector. So a panel's lines are
 * interleaved. */
int line_at(int side, int position) {
    int vector = side == SIDE_A ? VM : VN, threads = side == SIDE_A ? TX : TY;
    int within = position % (threads * vector);
    return position - within + within / vector + within % vector * threads;
}

/* The element that a thread holds in its register `index`. */
Spot spot_of(int side, int thread, int index) {
    int lines = side == SIDE_A ? BM : BN, element = thread + index * SLOT_THREADS;
    Spot spot;
    spot.exists = (index + 1) * SLOT_THREADS <= lines * BK || element < lines * BK;
    spot.position = is_along_k(side) ? element / BK : element % lines;
    spot.step = is_along_k(side) ? element % BK : element / lines;
    spot.line = line_at(side, spot.position);
    return spot;
}

/* If `whole`, the panel lies entirely within its operand, and no bounds are checked. */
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

/* Fetches the panel at lines.origin; `steps` steps of k remain from there. Nearly all panels of a
 * large tile are whole, so for large tiles a second copy of the code without bounds checks pays. */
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

/* Copies the scan's results for the tile's lines to `line_exponents`. It has barriers, so all
 * threads of the block must call it. */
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
