// Part of solve.cu: the substitutions, with the triangle T in s.matrix. With few right-hand sides,
// each lane has one element of one of them. With many, each lane has a whole one in registers.
//
// All teams of a warp run the same loops, since they meet at shuffles and barriers. So `count`, the
// number of right-hand sides, only masks lanes.

template <int SWEEP> INLINE stored triangle(const Scratch &s, int i, int p) {
    return SWEEP & TRANSPOSED ? s.matrix[i][p] : s.matrix[p][i];
}

// x over the diagonal's element i.
INLINE stored over_diagonal(const Scratch &s, stored x, int i) {
    const stored reciprocal = s.reciprocals[i];
    return reciprocal != 0 ? x * reciprocal : x / s.matrix[i][i];
}

// Where element i of a right-hand side is read, and where it is written.
INLINE int source_row(const Scratch &s, int i) {
    return SWAPS == SWAPS_BEFORE ? s.origin[i] : i;
}

INLINE int target_row(const Scratch &s, int i) {
    return SWAPS == SWAPS_AFTER ? s.origin[i] : i;
}

// The offset of element i of right-hand side j.
INLINE offset in_b(const SolveArgs &p, int i, int j) {
    return BY_ROWS ? j + i * p.ldb : i + j * p.ldb;
}

template <int SWEEP> INLINE stored sweep_across_lanes(const Scratch &s, stored x, int i) {
    ROLLED for (int step = 0; step < N; step++) {
        const int p = SWEEP & BACKWARD ? N - 1 - step : step;
        if (!(SWEEP & UNIT) && i == p)
            x = over_diagonal(s, x, i);
        const stored solved = __shfl_sync(ALL_LANES, x, p, TEAM_LANES);
        if (SWEEP & BACKWARD ? i < p : i > p)
            x = fma(-triangle<SWEEP>(s, i, p), solved, x);
    }
    return x;
}

INLINE void solve_few(const SolveArgs &p, const Item &item, const Scratch &s, int count) {
    const int i = min(item.lane, N - 1);
    ROLLED for (int j = 0; j < p.chunk; j++) {
        const bool used = item.lane < N && j < count;
        stored x = used ? item.b[in_b(p, source_row(s, i), j)] : stored(0);
        x = sweep_across_lanes<FIRST_SWEEP>(s, x, i);
        if (SWEEPS > 1)
            x = sweep_across_lanes<SECOND_SWEEP>(s, x, i);
        __syncwarp(); // another lane has read the element that this one writes
        if (used)
            item.b[in_b(p, target_row(s, i), j)] = x;
    }
}

// Its loops are nested so that the inner one reads adjacent elements, which are loaded as vectors.
template <int SWEEP> INLINE void sweep_in_registers(const Scratch &s, stored (&x)[N]) {
    __syncwarp(); // or the compiler would keep the triangle in registers, and spill it
    UNROLL for (int outer = 0; outer < N; outer++) {
        const int i = SWEEP & BACKWARD ? N - 1 - outer : outer;
        UNROLL for (int inner = 0; inner < N; inner++) {
            const int p = SWEEP & BACKWARD ? N - 1 - inner : inner;
            if (SWEEP & TRANSPOSED && inner < outer)
                x[i] = fma(-triangle<SWEEP>(s, i, p), x[p], x[i]);
            if (!(SWEEP & UNIT) && inner == outer)
                x[i] = over_diagonal(s, x[i], i);
            if (!(SWEEP & TRANSPOSED) && inner > outer)
                x[p] = fma(-triangle<SWEEP>(s, p, i), x[i], x[p]);
        }
    }
}

// Right-hand sides that are columns pass through s.columns, so that B is read and written down its
// columns.
INLINE void solve_many(const SolveArgs &p, const Item &item, Scratch &s, int count) {
    const int lane = item.lane;
    ROLLED for (int first = 0; first < p.chunk; first += TEAM_LANES) {
        const int left = count - first;
        c_place b = item.b + in_b(p, 0, first);
        if (!BY_ROWS && lane < N) {
            UNROLL for (int j = 0; j < TEAM_LANES; j++)
                s.columns[j][lane] = j < left ? b[in_b(p, lane, j)] : stored(0);
        }
        __syncwarp();
        stored x[N];
        UNROLL for (int i = 0; i < N; i++)
            x[i] = INVERTS       ? stored(i == lane)
                   : !BY_ROWS    ? s.columns[lane][source_row(s, i)]
                   : lane < left ? b[in_b(p, i, lane)]
                                 : stored(0);
        sweep_in_registers<FIRST_SWEEP>(s, x);
        if (SWEEPS > 1)
            sweep_in_registers<SECOND_SWEEP>(s, x);
        UNROLL for (int i = 0; i < N; i++) {
            if (!BY_ROWS)
                s.columns[lane][target_row(s, i)] = x[i];
            else if (lane < left)
                b[in_b(p, target_row(s, i), lane)] = x[i];
        }
        __syncwarp();
        UNROLL for (int j = 0; j < TEAM_LANES; j++)
            if (!BY_ROWS && lane < N && j < left)
                b[in_b(p, lane, j)] = s.columns[j][lane];
    }
}

INLINE void solve(const SolveArgs &p, const Item &item, Scratch &s, int count) {
    if (HAS_DIAGONAL && item.lane < N) {
        const stored d = s.matrix[item.lane][item.lane];
        s.reciprocals[item.lane] = has_reciprocal(d) ? 1 / d : stored(0);
    }
    __syncwarp();
    if (MANY_SIDES)
        solve_many(p, item, s, count);
    else
        solve_few(p, item, s, count);
}
