/* Which tile of which item a thread works on. */

const int SIDE_A = 0, SIDE_B = 1;
const int BM = TX * RM * MM, BN = TY * RN * MN;
const int SLOT_THREADS = TX * TY * TEAM;

/* A tile of one group's C. Its block takes `turns` items, so that all slots meet every barrier. */
struct Job {
    c_place c;
    int row, col;
    int first, items, turns;
};

/* Rows of op(A) or columns of op(B), which both are called lines. */
struct Lines {
    place origin;
    offset ld;
    int count; /* 0 if the slot has no item this turn */
};

int parts(int size, int part) {
    return (size - 1) / part + 1;
}

bool is_along_k(int side) {
    return (side == SIDE_A ? A_ALONG_K : B_ALONG_K) != 0;
}

GemmArgs specialised(GemmArgs p) {
    p.m = FIXED_M != 0 ? FIXED_M : p.m;
    p.n = FIXED_N != 0 ? FIXED_N : p.n;
    p.k = FIXED_K != 0 ? FIXED_K : p.k;
    p.lda = FIXED_LDA != 0 ? FIXED_LDA : p.lda;
    p.ldb = FIXED_LDB != 0 ? FIXED_LDB : p.ldb;
    p.ldc = FIXED_LDC != 0 ? FIXED_LDC : p.ldc;
    return p;
}

Job find_job(GemmArgs p, int block, int slot) {
    /* Tiles go across bands of a few rows, so that those that run together share A and B in L2. */
    const int BAND = 8;
    int down = parts(p.m, BM), across = parts(p.n, BN);
    int tile = block % (down * across), leader = block / (down * across) * SLOTS;
    int top = tile / across / BAND * BAND, height = min(BAND, down - top);
    int group = min(leader + slot, p.groups - 1);
    Job job;
    job.row = (top + (tile - top * across) % height) * BM;
    job.col = (tile - top * across) / height * BN;
    if (p.group_size != 0) {
        job.first = group * p.group_size;
        job.items = job.turns = p.group_size;
        job.c = p.c + group * p.stride_c;
    } else {
        job.first = int(load_table(p.table + 3 * group));
        job.items = int(load_table(p.table + 3 * group + 1));
        job.turns = int(load_table(p.table + 3 * min(leader, p.groups - 1) + 1));
        job.c = p.c + load_table(p.table + 3 * group + 2);
    }
    job.c += job.row + job.col * p.ldc;
    if (leader + slot >= p.groups)
        job.items = 0;
    return job;
}

/* Those of an item from line `first` on, up to `most`. */
Lines find_lines(GemmArgs p, int side, int item, int first, int most) {
    Lines lines;
    lines.ld = side == SIDE_A ? p.lda : p.ldb;
    lines.count = min(most, (side == SIDE_A ? p.m : p.n) - first);
    lines.origin = (side == SIDE_A ? p.a : p.b) + (is_along_k(side) ? first * lines.ld : first);
    if (p.group_size != 0)
        lines.origin += item * (side == SIDE_A ? p.stride_a : p.stride_b);
    else
        lines.origin += load_table(p.table + 3 * p.groups + 2 * item + side);
    return lines;
}

Lines lines_of_turn(GemmArgs p, int side, Job job, int turn) {
    bool live = turn < job.items;
    Lines lines = find_lines(p, side, job.first + (live ? turn : 0),
                             side == SIDE_A ? job.row : job.col, side == SIDE_A ? BM : BN);
    lines.count = live ? lines.count : 0;
    return lines;
}

place element_of(Lines lines, int side, int line, int step) {
    return lines.origin + (is_along_k(side) ? line * lines.ld + step : step * lines.ld + line);
}

Lines next_panel(Lines lines, int side) {
    lines.origin = element_of(lines, side, 0, BK);
    return lines;
}

/* The scan's result for this line of an item. */
exponent_place exponent_at(GemmArgs p, int side, int item, int line) {
    return p.exponents + 1 + item * (p.m + p.n) + (side == SIDE_A ? 0 : p.m) + line;
}
