// A batch of solves with n up to 32, by the steps and in the order of registry/problem/solve.h. A
// team of adjacent lanes runs one item, or one chunk of its right-hand sides. A team lies within a
// warp, so no warp waits for another.
//
// jit/gpu/solve/solve.c generates these constants:
//   N, TEAM_LANES                    the order of A, and the power of two that covers it
//   FACTOR, PART, SWAPS              as in xd_solve_steps_t, with their values by name
//   SWEEPS, FIRST_SWEEP, SECOND_SWEEP  how many, and each as a sum of TRANSPOSED, BACKWARD and UNIT
//   HAS_DIAGONAL, BY_ROWS, INVERTS   likewise from the steps
//   MANY_SIDES                       whether each lane has a right-hand side of its own
#define ARGS SolveArgs
#include "cuda/prelude.cuh"

#include "generated.h"

#define INLINE __forceinline__

const int WARP = 32, TEAMS = THREADS / TEAM_LANES;
const uint ALL_LANES = ~0U;

// An odd pitch spreads a row over the banks, as well as a column.
const int PITCH = N | 1;
const bool KEEPS_MATRIX = SWEEPS > 0 || FACTOR == CHOLESKY;

// A team's shared memory.
struct __align__(16) Scratch {
    stored pivot_rows[2][(N + 3) / 4 * 4];
    // Column by column. An upper triangle is kept transposed, which the sweeps' flags allow for.
    stored matrix[KEEPS_MATRIX ? N : 1][PITCH];
    stored columns[MANY_SIDES && !BY_ROWS ? TEAM_LANES : 1][PITCH]; // of B
    stored reciprocals[N]; // of the diagonal; 0 for an element that has none
    int origin[N];         // the row of A that the pivots bring to each position
};

// A team's arrays, with B at its chunk. A team beyond the batch works on the identity, and touches
// none of them.
struct Item {
    c_place a, b;
    exponent_place ipiv;
    int lane;
    bool has_row; // the item exists, and A has a row for this lane
};

INLINE bool has_reciprocal(double d) {
    return fabs(d) >= 0x1p-1022 && fabs(d) <= 0x1p1022;
}

INLINE bool has_reciprocal(float d) {
    return fabsf(d) >= 0x1p-126f && fabsf(d) <= 0x1p126f;
}

#include "cuda/factor.cuh"
#include "cuda/sweep.cuh"

INLINE bool is_referenced(int i, int j) {
    return i < N && (i == j ? HAS_DIAGONAL : PART == ALL || (PART == LOWER) == (i > j));
}

INLINE stored &kept(Scratch &s, int i, int j) {
    return PART == UPPER ? s.matrix[i][j] : s.matrix[j][i];
}

// All loads come before the first store, so that they are in flight together.
INLINE void load_matrix(const SolveArgs &p, const Item &item, Scratch &s) {
    const int i = item.lane;
    stored row[N];
    UNROLL for (int j = 0; j < N; j++)
        row[j] = item.has_row && is_referenced(i, j) ? item.a[i + j * p.lda] : stored(i == j);
    UNROLL for (int j = 0; j < N; j++)
        if (is_referenced(i, j))
            kept(s, i, j) = row[j];
    __syncwarp();
}

INLINE void store_matrix(const SolveArgs &p, const Item &item, Scratch &s) {
    UNROLL for (int j = 0; j < N; j++)
        if (item.has_row && is_referenced(item.lane, j))
            item.a[item.lane + j * p.lda] = kept(s, item.lane, j);
}

void run_block(SolveArgs p, int block, int thread) {
    // An odd number of vectors, so that the teams of a warp read different banks.
    __shared__ uint4 scratch[TEAMS][sizeof(Scratch) / sizeof(uint4) | 1];
    const uint team = uint(thread) / TEAM_LANES, unit = uint(block) * TEAMS + team;
    const uint chunks = FACTOR == NO_FACTOR ? p.chunks : 1, index = unit / chunks;
    const int first = unit % chunks * p.chunk, lane = uint(thread) % TEAM_LANES;
    const bool exists = index < p.items;
    const Item item = {p.a + index * p.stride_a, p.b + index * p.stride_b + in_b(p, 0, first),
                       p.ipiv + index * p.stride_ipiv, lane, exists && lane < N};
    Scratch &s = *reinterpret_cast<Scratch *>(scratch[team]);
    int info = 0;
    if (FACTOR == LU)
        info = factor_lu(p, item, s);
    else
        load_matrix(p, item, s);
    if (FACTOR == CHOLESKY) {
        info = factor_cholesky(lane, s);
        store_matrix(p, item, s);
    }
    if (FACTOR == NO_FACTOR && SWAPS != NO_SWAPS && !read_pivots(item, s))
        info = -1;
    if (exists && p.info && lane == 0 && first == 0)
        p.info[index] = info;
    __syncwarp();
    if (SWEEPS > 0)
        solve(p, item, s, exists && info == 0 ? min(p.chunk, p.nrhs - first) : 0);
}
