// f64 GEMM on tensor cores, in fragments of 16 x 8 x 4. Asynchronous copies bring the panels,
// STAGES - 1 panels ahead of the multiplication. A panel has its operand's layout.
#include "cuda/prelude.cuh"

#include "common/real.h"

#include "common/epilogue.h"

const int STAGE = PANEL_A + PANEL_B;

extern __shared__ __align__(16) double panels[];

int in_stage(int side, int line, int step) {
    const int pitch = side == SIDE_A ? PITCH_A : PITCH_B;
    return (side == SIDE_A ? 0 : PANEL_A) +
           (is_along_k(side) ? line * pitch + step : step * pitch + line);
}

// If WHOLE, the panel is aligned and lies within its operand: it is copied in pairs of elements,
// with no bounds checks to delay the next fragments. Otherwise it is copied element by element, and
// padded with zeros.
template <int SIDE, bool WHOLE>
void copy_panel(double *stage, Lines lines, int first_step, int steps, uint thread) {
    const int LINES = SIDE == SIDE_A ? BM : BN, WIDTH = WHOLE ? 2 : 1;
    const bool along_k = is_along_k(SIDE);
    const int row = (along_k ? BK : LINES) / WIDTH, rows_at_once = SLOT_THREADS / row;
    const int inner = thread % row * WIDTH;
    place from = element_of(lines, SIDE, 0, first_step) + thread / row * lines.ld + inner;
    UNROLL for (int i = 0; i < LINES * BK / WIDTH / SLOT_THREADS; i++) {
        const int outer = thread / row + i * rows_at_once;
        const int line = along_k ? outer : inner, step = along_k ? inner : outer;
        const uint to = shared_address(stage + in_stage(SIDE, line, step));
        const bool exists = WHOLE || (line < lines.count && step < steps);
        const auto source = __cvta_generic_to_global(exists ? from : lines.origin);
        if (WHOLE)
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(source)
                         : "memory");
        else
            asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(to), "l"(source),
                         "r"(exists ? 8 : 0)
                         : "memory");
        from += rows_at_once * lines.ld;
    }
}

template <int SIDE> void copy_side(double *stage, Lines lines, int step, int steps, int thread) {
    if (lines.count == (SIDE == SIDE_A ? BM : BN) && steps >= BK &&
        (offset(lines.origin) & 15) == 0 && (lines.ld & 1) == 0)
        copy_panel<SIDE, true>(stage, lines, step, steps, thread);
    else
        copy_panel<SIDE, false>(stage, lines, step, steps, thread);
}

// Starts copying panel `number` of A and of B, as one cp.async group. Past the end of k it commits
// an empty group, so that the count of groups in flight stays the same.
void request(GemmArgs p, Lines a, Lines b, int number, int thread) {
    if (number < parts(p.k, BK) && p.k > 0) {
        double *stage = panels + number % STAGES * STAGE;
        copy_side<SIDE_A>(stage, a, number * BK, p.k - number * BK, thread);
        copy_side<SIDE_B>(stage, b, number * BK, p.k - number * BK, thread);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
}

// Lane 4 g + t holds A(g, t) and A(g + 8, t), B(t, g), and columns 2 t and 2 t + 1 of C's rows g
// and g + 8.
void multiply_fragments(const double a[2], double b, double sum[4]) {
#if __CUDA_ARCH__ >= 900
    asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
                 "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
                 : "d"(a[0]), "d"(a[1]), "d"(b));
#else
    UNROLL for (int i = 0; i < 2; i++)
        asm volatile(
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(sum[2 * i]), "+d"(sum[2 * i + 1])
            : "d"(a[i]), "d"(b));
#endif
}

void multiply_panels(const double *stage, int top, int left, int lane, double sums[RN][RM][4]) {
    UNROLL for (int step = 0; step < BK; step += MK) {
        double a[RM][2];
        UNROLL for (int i = 0; i < 2 * RM; i++)
            a[i / 2][i % 2] = stage[in_stage(SIDE_A, top + 8 * i + lane / 4, step + lane % 4)];
        UNROLL for (int j = 0; j < RN; j++) {
            const double b = stage[in_stage(SIDE_B, left + MN * j + lane / 4, step + lane % 4)];
            UNROLL for (int i = 0; i < RM; i++)
                multiply_fragments(a[i], b, sums[j][i]);
        }
    }
}

// `c` is the lane's first element, at (top, left) of C, and `rows` and `cols` count from there.
void merge_tile(GemmArgs p, c_place c, int top, int left, int rows, int cols,
                double sums[RN][RM][4]) {
    UNROLL for (int j = 0; j < 2 * RN; j++) {
        const int col = j / 2 * MN + j % 2;
        double old[2 * RM];
        UNROLL for (int i = 0; i < 2 * RM; i++)
            old[i] = 8 * i < rows && col < cols && reads_c(p, true) ? c[8 * i + col * p.ldc] : 0;
        UNROLL for (int i = 0; i < 2 * RM; i++)
            if (8 * i < rows && col < cols)
                c[8 * i + col * p.ldc] =
                    finished(p, merge(p, sums[j / 2][i / 2][i % 2 * 2 + j % 2], 0, old[i], true),
                             top + 8 * i, left + col);
    }
}

void run_block(GemmArgs given, int block, int thread) {
    const GemmArgs p = specialised(given);
    const Job job = find_job(p, block, 0);
    const int lane = thread % TEAM;
    const int top = thread / TEAM % TX * RM * MM, left = thread / TEAM / TX * RN * MN;
    // Of the warps that share a tensor core, one multiplies while the other starts its copies.
    const bool asks_first = SLOT_THREADS == 4 * TEAM || thread / (4 * TEAM) % 2;
    for (int turn = 0; turn < job.items; turn++) {
        const Lines a = lines_of_turn(p, SIDE_A, job, turn),
                    b = lines_of_turn(p, SIDE_B, job, turn);
        double sums[RN][RM][4] = {};
        ROLLED for (int number = 0; number < STAGES - 1; number++)
            request(p, a, b, number, thread);
        ROLLED for (int number = 0; number * BK < p.k; number++) {
            asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
            sync_block();
            if (asks_first)
                request(p, a, b, number + STAGES - 1, opaque(thread));
            multiply_panels(panels + number % STAGES * STAGE, top, left, lane, sums);
            if (!asks_first)
                request(p, a, b, number + STAGES - 1, opaque(thread));
        }
        sync_block();
        const int row = opaque(top + lane / 4), col = opaque(left + lane % 4 * 2);
        merge_tile(p, job.c + row + col * p.ldc, job.row + row, job.col + col, a.count - row,
                   b.count - col, sums);
    }
}
