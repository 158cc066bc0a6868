/* GEMM on matrix instructions that multiply f16 and sum in f32. If SCALED, each line is scaled by a
 * power of two, so that its largest element is just under 2^15. If REFINED, each f32 is split into
 * a high and a low f16, and three products give f32's accuracy. SCALED is false for 16-bit operands
 * that the instructions take as they are.
 *
 * The includer defines SCALED, the types `narrow` and `fragment_*`, `narrowed`, `sync_team`, and
 * the functions on fragments that are declared below. */

const int TOP = SCALED ? 127 + 14 : 0; /* the biased exponent of a scaled line's largest element */
const int LOW_SHIFT = 11;              /* keeps a low part out of f16's subnormal range */
const int PARTS = 1 + REFINED, PLANE = PANEL_A + PANEL_B, FRAGMENTS = RM * RN;
const int CORRECTIONS = REFINED != 0 ? FRAGMENTS : 1, LANE_SHARE = (MM * MN + TEAM - 1) / TEAM;

/* One plane holds the high parts of both panels and, if REFINED, a second the low parts. A panel
 * has its operand's layout, so that writing it causes no bank conflicts. */
SHARED narrow planes[PARTS * PLANE];
SHARED float staged[TX * TY * MM * MN];

fragment_a load_fragment_a(int at);
fragment_b load_fragment_b(int at);
fragment_sum zero_fragment();
fragment_sum multiply_fragments(fragment_a a, fragment_b b, fragment_sum sum);
fragment_sum add_fragments(fragment_sum x, fragment_sum y, float weight_of_y);
void stage_fragment(fragment_sum sum, int at); /* into `staged`, column by column */

int in_plane(int side, int line, int step) {
    int pitch = side == SIDE_A ? PITCH_A : PITCH_B;
    return (side == SIDE_A ? 0 : PANEL_A) +
           (is_along_k(side) ? line * pitch + step : step * pitch + line);
}

float power_of_two(int exponent) {
    return from_bits(uint(exponent + 127) << 23, 0u);
}

/* The row of the tile at which a team's fragment begins. */
int top_of(int team, int fragment) {
    return (team % TX * RM + fragment % RM) * MM;
}

/* The column of the tile at which a team's fragment begins. */
int left_of(int team, int fragment) {
    return (team / TX * RN + fragment / RM) * MN;
}

/* Rounds in integers, because a compiler may drop a conversion to f16 and back, and a device's
 * conversion may truncate. */
float rounded_to_f16(float x) {
    return from_bits((to_bits(x) + 0x1000u) & 0xffffe000u, 0u);
}

/* Scales and splits a thread's fetched elements, and writes them to `planes`. */
void store_panel(int side, int thread, INOUT stored held[HELD]) {
    UNROLL for (int i = 0; i < HELD; i++) {
        Spot spot = spot_of(side, thread, i);
        if (spot.exists) {
            int at = in_plane(side, spot.line, spot.step);
            float x = held[i] * power_of_two(TOP - exponent_of_line(0, side, spot.line));
            PRECISE float high = REFINED != 0 ? rounded_to_f16(x) : x, low = x - high;
            planes[at] = narrowed(high);
            if (REFINED != 0)
                planes[REFINED * PLANE + at] = narrowed(low * power_of_two(LOW_SHIFT));
        }
    }
}

void multiply_planes(int team, INOUT fragment_sum sums[FRAGMENTS],
                     INOUT fragment_sum corrections[CORRECTIONS]) {
    UNROLL for (int step = 0; step < BK; step += MK) {
        fragment_a a[PARTS * RM];
        fragment_b b[PARTS * RN];
        UNROLL for (int i = 0; i < PARTS * RM; i++)
            a[i] = load_fragment_a(i / RM * PLANE + in_plane(SIDE_A, top_of(team, i), step));
        UNROLL for (int j = 0; j < PARTS * RN; j++)
            b[j] = load_fragment_b(j / RN * PLANE +
                                   in_plane(SIDE_B, left_of(team, j % RN * RM), step));
        UNROLL for (int f = 0; f < FRAGMENTS; f++) {
            int i = f % RM, j = f / RM, own = f % CORRECTIONS;
            /* Matrix units may truncate their sums. So unless the accuracy is reduced anyway, the
             * long sum over k is made by ordinary additions. */
            if (REFINED == 0 && HALVES == 0)
                sums[f] = multiply_fragments(a[i], b[j], sums[f]);
            else
                sums[f] =
                    add_fragments(sums[f], multiply_fragments(a[i], b[j], zero_fragment()), 1.0f);
            if (REFINED != 0) {
                corrections[own] = multiply_fragments(a[REFINED * RM + i], b[j], corrections[own]);
                corrections[own] = multiply_fragments(a[i], b[REFINED * RN + j], corrections[own]);
            }
        }
    }
}

/* Unscales a fragment and updates C with it. The fragment goes through shared memory, because only
 * the hardware knows which lane holds which element. */
void merge_fragment(GemmArgs p, Job job, int rows, int cols, int top, int left, int thread,
                    fragment_sum sum) {
    int stage = thread / TEAM * MM * MN;
    sync_team();
    stage_fragment(sum, stage);
    sync_team();
    UNROLL for (int i = 0; i < LANE_SHARE; i++) {
        int element = thread % TEAM + i * TEAM, row = top + element % MM, col = left + element / MM;
        if (element < MM * MN && row < rows && col < cols) {
            int scale =
                exponent_of_line(0, SIDE_A, row) + exponent_of_line(0, SIDE_B, col) - 2 * TOP;
            /* Two factors, because 2^scale itself may lie beyond f32's range. */
            PRECISE float value =
                staged[stage + element] * power_of_two(scale / 2) * power_of_two(scale - scale / 2);
            c_place to = job.c + row + col * p.ldc;
            float x = merge(p, value, 0, reads_c(p, true) ? load_c(to) : 0.0f, true);
            store_c(to, finished(p, x, job.row + row, job.col + col));
        }
    }
}

void run_block(GemmArgs given, int block, int thread) {
    GemmArgs p = specialised(given);
    int team = thread / TEAM;
    Job job = find_job(p, block, 0);
    for (int turn = 0; turn < job.items; turn++) {
        Lines a = lines_of_turn(p, SIDE_A, job, turn), b = lines_of_turn(p, SIDE_B, job, turn);
        stored held_a[HELD], held_b[HELD];
        fragment_sum sums[FRAGMENTS], corrections[CORRECTIONS];
        UNROLL for (int i = 0; i < FRAGMENTS; i++)
            sums[i] = corrections[i % CORRECTIONS] = zero_fragment();
        fetch_exponents(p, job, turn, 0, thread);
        fetch_both(a, b, p.k, thread, held_a, held_b);
        ROLLED for (int step = 0; step < p.k; step += BK) {
            store_panel(SIDE_A, thread, held_a);
            store_panel(SIDE_B, thread, held_b);
            sync_block();
            if (p.k - step > BK) {
                a = next_panel(a, SIDE_A);
                b = next_panel(b, SIDE_B);
                fetch_both(a, b, p.k - step - BK, thread, held_a, held_b);
            }
            multiply_planes(team, sums, corrections);
            sync_block();
        }
        int merger = opaque(thread);
        UNROLL for (int i = 0; i < FRAGMENTS; i++) {
            if (REFINED != 0)
                sums[i] =
                    add_fragments(sums[i], corrections[i % CORRECTIONS], power_of_two(-LOW_SHIFT));
            merge_fragment(p, job, a.count, b.count, top_of(merger / TEAM, i),
                           left_of(merger / TEAM, i), merger, sums[i]);
        }
    }
}
