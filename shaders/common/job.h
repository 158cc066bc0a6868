/* Maps a GEMM's blocks and threads to tiles and items. A "side" is the operand A or B, and a "line"
 * is a row of op(A) or a column of op(B). A tile of C has BM x BN elements. */

const int SIDE_A = 0, SIDE_B = 1;
const int BM = TX * RM * MM, BN = TY * RN * MN;
const int SLOT_THREADS = TX * TY * TEAM;

/* A slot's work: one tile of a group's C, which begins at (row, col) and has the address `c`. The
 * group has `items` items, from `first` on. Every slot of a block loops `turns` times, which is the
 * length of the block's longest group, so that all slots reach every barrier. */
struct Job {
    c_place c;
    int row, col;
    int first, items, turns;
};

/* Consecutive lines of one operand. */
struct Lines {
    place origin;
    offset ld;
    int count; /* 0 if the slot has no item this turn */
};

/* size / part, rounded up, for a positive size. */
int parts(int size, int part) {
    return (size - 1) / part + 1;
}

bool is_along_k(int side) {
    return (side == SIDE_A ? A_ALONG_K : B_ALONG_K) != 0;
}

/* Replaces the sizes that are fixed at compile time, so that the compiler can fold them. */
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
    /* Tiles are numbered band by band, and a band is a few rows of tiles, so that blocks which run
     * together share A and B in L2. */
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

/* Up to `most` lines of an item's operand, from line `first` on. */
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

/* The lines that the job's tile needs of the item numbered `turn` within its group. */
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

/* The same lines, BK steps further along k. */
Lines next_panel(Lines lines, int side) {
    lines.origin = element_of(lines, side, 0, BK);
    return lines;
}

/* Where scan.h stores the largest exponent of this line of an item. */
exponent_place exponent_at(GemmArgs p, int side, int item, int line) {
    return p.exponents + 1 + item * (p.m + p.n) + (side == SIDE_A ? 0 : p.m) + line;
}
