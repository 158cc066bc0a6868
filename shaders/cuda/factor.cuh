// Part of solve.cu: LU and Cholesky. Each lane keeps a row of A in registers, and the updates run
// from left to right, so each element meets its products in the order of docs/numerics.md.

// The largest x of the team.
INLINE uint team_max(uint x) {
#if __CUDA_ARCH__ >= 800
    if (TEAM_LANES == WARP)
        return __reduce_max_sync(ALL_LANES, x);
#endif
    UNROLL for (int distance = TEAM_LANES / 2; distance > 0; distance /= 2)
        x = max(x, __shfl_xor_sync(ALL_LANES, x, distance));
    return x;
}

// Of the candidates, leaves those whose key is the largest.
INLINE bool has_largest(bool candidate, uint key) {
    return (team_max(candidate ? key : 0) == key) & candidate;
}

// Magnitudes are ordered as their bits are, so they are compared a word at a time.
INLINE bool has_largest_magnitude(bool candidate, double x) {
    return has_largest(has_largest(candidate, uint(__double2hiint(x)) & 0x7fffffff),
                       uint(__double2loint(x)));
}

INLINE bool has_largest_magnitude(bool candidate, float x) {
    return has_largest(candidate, __float_as_uint(x) & 0x7fffffff);
}

// The position of the pivot of column k, in which this lane has x. A NaN is a candidate only at
// position k, and then wins.
INLINE int find_pivot(stored x, int position, int k) {
    const bool largest = has_largest_magnitude(position == k || (position > k && x == x), x);
    return WARP - int(team_max(largest ? uint(WARP - position) : 0));
}

// Where the row at `position` is after rows k and p have been exchanged.
INLINE int after_exchange(int position, int k, int p) {
    return position == p ? k : position == k ? p : position;
}

// Rows are never moved: each lane only tracks the position that its row would have. Returns `info`.
INLINE int factor_lu(const SolveArgs &p, const Item &item, Scratch &s) {
    const int lane = item.lane;
    stored row[N];
    UNROLL for (int j = 0; j < N; j++)
        row[j] = item.has_row ? item.a[lane + j * p.lda] : stored(lane == j);
    int info = 0, position = lane < N ? lane : -1, own_pivot = 0;
    UNROLL for (int k = 0; k < N; k++) {
        const int pivot = k + 1 < N ? find_pivot(row[k], position, k) : k;
        own_pivot = lane == k ? pivot : own_pivot;
        position = after_exchange(position, k, pivot);
        stored *u = s.pivot_rows[k % 2]; // two buffers in turn need only one barrier
        if (position == k) {
            UNROLL for (int j = k; j < N; j++)
                u[j] = row[j];
        }
        __syncwarp();
        const stored d = u[k];
        info = info == 0 && d == 0 ? k + 1 : info;
        if (k + 1 < N && position > k) {
            // One division serves both forms of `over`.
            const bool regular = has_reciprocal(d);
            const stored quotient = (regular ? stored(1) : row[k]) / d;
            row[k] = regular ? row[k] * quotient : d != 0 ? quotient : row[k];
            UNROLL for (int j = k + 1; j < N; j++)
                row[j] = fma(-row[k], u[j], row[j]);
        }
    }
    if (item.has_row && !INVERTS) {
        const offset lda =
            opaque(int(p.lda)); // or each column's offset would be kept from its load
        UNROLL for (int j = 0; j < N; j++)
            item.a[position + j * lda] = row[j];
        item.ipiv[lane] = own_pivot + 1;
    }
    if (SWEEPS > 0 && lane < N) {
        UNROLL for (int j = 0; j < N; j++)
            s.matrix[j][position] = row[j];
        s.origin[position] = lane;
    }
    return info;
}

// Factors the lower triangle of s.matrix in place. A column is stored only once it is final, so a
// failure leaves the later ones as they were. Returns `info`.
INLINE int factor_cholesky(int lane, Scratch &s) {
    stored row[N];
    UNROLL for (int j = 0; j < N; j++)
        row[j] = lane < N && j <= lane ? s.matrix[j][lane] : stored(0);
    int info = 0;
    UNROLL for (int k = 0; k < N; k++) {
        const stored square = __shfl_sync(ALL_LANES, row[k], k, TEAM_LANES), root = sqrt(square);
        const stored l = lane == k ? root : row[k] * (1 / root);
        const bool positive = square > 0;
        if (info == 0 && lane < N && (positive ? lane >= k : lane == k))
            s.matrix[k][lane] = positive ? l : square;
        info = info == 0 && !positive ? k + 1 : info;
        __syncwarp();
        UNROLL for (int j = k + 1; j < N; j++)
            row[j] = fma(-l, s.matrix[k][j], row[j]);
    }
    return info;
}

// Sets s.origin from an item's given pivots. Returns false if one is not from 1 to N.
INLINE bool read_pivots(const Item &item, Scratch &s) {
    const int lane = item.lane;
    const uint given = item.has_row ? uint(item.ipiv[lane]) - 1 : 0;
    const bool valid = team_max(given) < N;
    int position = lane;
    UNROLL for (int k = 0; k < N; k++)
        position =
            after_exchange(position, k, __shfl_sync(ALL_LANES, valid ? given : 0, k, TEAM_LANES));
    if (lane < N)
        s.origin[position] = lane;
    return valid;
}
