/* Finds the largest exponent of each line, that is, of each row of op(A) and column of op(B).
 * Kernels whose arithmetic has a narrow range scale the line by it.
 *
 * Unless SPREAD is 0, this also sets the flag in exponents[0] if some line cannot be scaled into
 * range: one that holds an infinity, a NaN or a subnormal number, or spans more than SPREAD
 * binades. */

/* A block takes SCAN_LINES lines, with SCAN_LANES threads for each. */
const int SCAN_LINES = 16, SCAN_LANES = 8;
/* UNFIT stands for the exponent of an infinity, a NaN or a subnormal, and exceeds any SPREAD. */
const int UNFIT = -4096, NO_EXPONENT = 4096;

SHARED int highest[(SCAN_LINES + 4) * SCAN_LANES];
SHARED int lowest[(SCAN_LINES + 4) * SCAN_LANES];

void run_block(GemmArgs given, int block, int thread) {
    GemmArgs p = specialised(given);
    int blocks_a = parts(p.m, SCAN_LINES), blocks = blocks_a + parts(p.n, SCAN_LINES);
    int item = block / blocks, side = block % blocks < blocks_a ? SIDE_A : SIDE_B;
    if (item >= p.items)
        return;
    int first = (block % blocks - (side == SIDE_A ? 0 : blocks_a)) * SCAN_LINES;
    Lines lines = find_lines(p, side, item, first, SCAN_LINES);
    int line = is_along_k(side) ? thread / SCAN_LANES : thread % SCAN_LINES;
    int lane = is_along_k(side) ? thread % SCAN_LANES : thread / SCAN_LINES;
    int high = LEAST_SCALE, low = NO_EXPONENT;
    for (int step = lane; step < p.k && line < lines.count; step += SCAN_LANES) {
        place from = element_of(lines, side, line, step);
        stored x = side == SIDE_A ? load_a(from) : load_b(from);
        int exponent = biased_exponent(x);
        exponent = exponent == 0 || exponent == NOT_FINITE ? UNFIT : exponent;
        high = max(high, exponent);
        low = is_zero(x) ? low : min(low, exponent);
    }
    int pitch = SCAN_LINES + (is_along_k(side) ? 4 : 0); /* avoids bank conflicts */
    highest[lane * pitch + line] = high;
    lowest[lane * pitch + line] = low;
    sync_block();
    if (thread >= lines.count)
        return;
    high = LEAST_SCALE;
    low = NO_EXPONENT;
    UNROLL for (int i = 0; i < SCAN_LANES; i++) {
        high = max(high, highest[i * pitch + thread]);
        low = min(low, lowest[i * pitch + thread]);
    }
    store_exponent(exponent_at(p, side, item, first + thread), high);
    if (SPREAD != 0 && high - low > SPREAD)
        raise_flag(p.exponents);
}
