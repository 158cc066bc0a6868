/* Multiplies panels in shared memory by ordinary multiply-adds, in the arithmetic that the includer
 * defines. */

/* A thread owns OWNED elements of C, and keeps LANES partial sums for each. */
const int OWNED = RM * RN, SUMS = LANES * OWNED;
const int STAGE = PANEL_A + PANEL_B;

SHARED real panels[SLOTS * STAGES * STAGE];

void multiply_steps(int stage, int first, int count, int thread, INOUT real sums[SUMS]) {
    int from_a = stage + first * PITCH_A + thread % TX * VM;
    int from_b = stage + PANEL_A + first * PITCH_B + thread / TX * VN;
    UNROLL for (int step = 0; step < count; step++) {
        real a[RM], b[RN];
        UNROLL for (int i = 0; i < RM; i++)
            a[i] = panels[from_a + step * PITCH_A + i / VM * TX * VM + i % VM];
        UNROLL for (int j = 0; j < RN; j++)
            b[j] = panels[from_b + step * PITCH_B + j / VN * TY * VN + j % VN];
        UNROLL for (int i = 0; i < OWNED; i++) {
            int at = step % LANES * OWNED + i;
            sums[at] = multiply_add(a[i % RM], b[i / RM], sums[at]);
        }
    }
}

/* Adds the upper half of the partial sums to the lower half, until one is left for each element. */
void add_lanes(INOUT real sums[SUMS]) {
    UNROLL for (int i = SUMS - 1; i >= OWNED; i--) {
        int lane = i / OWNED, distance = lane >= 8 ? 8 : lane >= 4 ? 4 : lane >= 2 ? 2 : 1;
        sums[i - distance * OWNED] = add(sums[i - distance * OWNED], sums[i]);
    }
}
