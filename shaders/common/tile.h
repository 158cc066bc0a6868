/* GEMM by ordinary multiply-adds, in the arithmetic that the includer defines. A block computes one
 * tile of a large product, or several small items. It sums in the order that KC and LANES give,
 * which can be the CPU's. */

#include "common/multiply.h"

#ifdef COMPLEX
const bool IS_COMPLEX = true;
#else
const bool IS_COMPLEX = false;
#endif

/* How many elements of C a thread loads before it stores any. Their loads overlap, but each takes a
 * register. */
const int MERGED = OWNED <= 16 ? OWNED : RM;

/* Decodes a thread's fetched elements, and writes them to the panel at `stage` in `panels`. */
void store_panel(int side, int stage, int slot, int thread, INOUT stored held[HELD]) {
    int panel = stage + (side == SIDE_A ? 0 : PANEL_A), pitch = side == SIDE_A ? PITCH_A : PITCH_B;
    UNROLL for (int i = 0; i < HELD; i++) {
        Spot spot = spot_of(side, thread, i);
        if (spot.exists)
            panels[panel + spot.step * pitch + spot.position] =
                decode(held[i], exponent_of_line(slot, side, spot.line));
    }
}

/* Unrolling is limited, or a compiler would load further ahead than the registers allow. */
void multiply_panels(int stage, int thread, INOUT real sums[SUMS]) {
    const int UNROLLED = BK > 8 && LANES == 1 ? 4 : BK;
    const int ROLLED_STEPS = (BK - 1) / UNROLLED * UNROLLED;
    ROLLED for (int first = 0; first < ROLLED_STEPS; first += UNROLLED)
        multiply_steps(stage, first, UNROLLED, thread, sums);
    multiply_steps(stage, ROLLED_STEPS, BK - ROLLED_STEPS, thread, sums);
}

/* Merges the sums over a block of k, which may be the item's `first` or its `last`, into C. */
void merge_tile(GemmArgs p, Job job, int rows, int cols, bool first, bool last, int slot,
                int thread, INOUT real sums[SUMS]) {
    UNROLL for (int begin = 0; begin < OWNED; begin += MERGED) {
        stored old[MERGED];
        UNROLL for (int i = 0; i < MERGED; i++) {
            int row = thread % TX + i % RM * TX, col = thread / TX + (begin + i) / RM * TY;
            old[i] = padding(SIDE_B);
            if (row < rows && col < cols && reads_c(p, first))
                old[i] = load_c(job.c + row + col * p.ldc);
        }
        UNROLL for (int i = 0; i < MERGED; i++) {
            int row = thread % TX + i % RM * TX, col = thread / TX + (begin + i) / RM * TY;
            int exponents =
                exponent_of_line(slot, SIDE_A, row) + exponent_of_line(slot, SIDE_B, col);
            if (row < rows && col < cols) {
                stored x = merge(p, sums[begin + i], exponents, old[i], first);
                if (last)
                    x = finished(p, x, job.row + row, job.col + col);
                store_c(job.c + row + col * p.ldc, x);
            }
        }
    }
}

/* Prefetches the tile of C, so that a small item waits for memory once, and not a second time for
 * C. */
void prefetch_tile(GemmArgs p, c_place c, int rows, int cols, int thread) {
    const int SECTOR = 256 / BITS / (IS_COMPLEX ? 2 : 1), DOWN = (BM + SECTOR - 1) / SECTOR;
    for (int i = thread; i < DOWN * BN; i += SLOT_THREADS)
        if (i % DOWN * SECTOR < rows && i / DOWN < cols)
            prefetch_c(c + i % DOWN * SECTOR + i / DOWN * p.ldc);
}

void run_block(GemmArgs given, int block, int block_thread) {
    GemmArgs p = specialised(given);
    int slot = SLOTS == 1 ? 0 : block_thread / SLOT_THREADS, stage = 0;
    Job job = find_job(p, block, slot);
    for (int turn = 0; turn < job.turns; turn++) {
        int thread = int(uint(opaque(block_thread)) % uint(SLOT_THREADS));
        Lines a = lines_of_turn(p, SIDE_A, job, turn), b = lines_of_turn(p, SIDE_B, job, turn);
        stored held_a[HELD], held_b[HELD];
        fetch_exponents(p, job, turn, slot, thread);
        fetch_both(a, b, p.k, thread, held_a, held_b);
        if (STAGES == 1 && turn == 0 && reads_c(p, true))
            prefetch_tile(p, job.c, a.count, b.count, thread);
        int step = 0;
        do {
            real sums[SUMS];
            UNROLL for (int i = 0; i < SUMS; i++)
                sums[i] = zero();
            bool first = step == 0;
            ROLLED for (int end = step + min(KC, p.k - step); step < end; step += BK) {
                int at = (slot * STAGES + stage) * STAGE;
                store_panel(SIDE_A, at, slot, thread, held_a);
                store_panel(SIDE_B, at, slot, thread, held_b);
                sync_block();
                if (p.k - step > BK) {
                    a = next_panel(a, SIDE_A);
                    b = next_panel(b, SIDE_B);
                    fetch_both(a, b, p.k - step - BK, thread, held_a, held_b);
                }
                if (IS_COMPLEX && p.k - step < BK) /* its padding may not be multiplied */
                    ROLLED
                    for (int i = 0; i < p.k - step; i++)
                        multiply_steps(at, i, 1, thread, sums);
                else
                    multiply_panels(at, thread, sums);
                if (STAGES == 1)
                    sync_block();
                stage = STAGES - 1 - stage;
            }
            add_lanes(sums);
            merge_tile(p, job, a.count, b.count, first, step >= p.k, slot, opaque(thread), sums);
        } while (step < p.k);
    }
}
