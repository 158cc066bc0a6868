// Y = alpha S X + beta Y for a constant S, in the order of registry/problem/gemm/order.h. The
// columns of all items are numbered in one sequence, and a block takes a tile of them. It copies
// its part of X to shared memory, and its warps then share the rows of Y, in groups of GROUP. Each
// lane has PER_LANE columns.
//
// jit/gpu/bound/source.c generates the members of xd_operator_plan_t as constants, and
// run_compiled, which has the pattern and the values of S if the form is COMPILED.
#define ARGS OperatorArgs
#include "cuda/prelude.cuh"

#define INLINE __forceinline__
#define BY_FOUR _Pragma("unroll 4")

#include "generated.h"

#include "common/real.h"

#include "common/epilogue.h"

const int WARP = 32, WARPS = THREADS / WARP, TILE = WARP * PER_LANE;
const int GROUPS = (ROWS + GROUP - 1) / GROUP;

// The values of a group in one column of a dense S.
struct __align__(16) Values {
    stored of_row[GROUP];
};

// A matrix whose columns are contiguous is transposed as it is copied, so its pitch is odd.
const int X_PITCH = TILE + X_BY_COLUMNS, Y_PITCH = TILE + Y_BY_COLUMNS;

// Shared memory. jit/gpu/bound/plan.c works out an upper bound of its size.
struct Tile {
    Values values[FORM == DENSE ? GROUPS * COLS : 1];
    offset x_columns[TILE], y_columns[TILE]; // where each column begins
    stored x[STAGES_X ? COLS : 1][X_PITCH];
    stored y[STAGES_Y ? ROWS : 1][Y_PITCH];
};
static_assert(sizeof(Tile) <= SHARED_BYTES, "the plan has room for the tile");

extern __shared__ Tile tiles[];

template <class T> INLINE void start_copy(T *to, const T *from) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared_address(to)),
                 "l"(__cvta_generic_to_global(from)), "n"(sizeof(T))
                 : "memory");
#else
    *to = *from;
#endif
}

INLINE void await_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    sync_block();
}

// Where the tile's column begins in X or Y. One beyond the last repeats that.
INLINE offset column_at(const OperatorArgs &p, uint column, bool of_y) {
    const uint within = min(column, uint(p.columns) - 1), item = within / uint(p.width);
    const offset step = of_y ? (Y_BY_COLUMNS ? p.ldy : 1) : (X_BY_COLUMNS ? p.ldx : 1);
    return item * (of_y ? p.stride_y : p.stride_x) + (within - item * p.width) * step;
}

// Calls move(element of `staged`, element of `matrix`, column) down the columns of a tile.
template <int HEIGHT, int PITCH, class Move>
INLINE void down_columns(stored (&staged)[HEIGHT][PITCH], stored *matrix, const offset columns[],
                         int thread, Move move) {
    BY_FOUR for (uint i = thread; i < HEIGHT * TILE; i += THREADS) {
        move(&staged[i % HEIGHT][i / HEIGHT], matrix + columns[i / HEIGHT] + i % HEIGHT,
             i / HEIGHT);
    }
}

// One lane's work on a group of rows: begin, then a load and some adds for each column of S that
// the group has, with a merge of each row after each block of k, and then end.
struct Lane {
    const OperatorArgs &p;
    Tile &tile;
    int lane;
    place x[PER_LANE];
    c_place y[PER_LANE];
    int column[PER_LANE]; // within its item
    bool exists[PER_LANE];
    stored loaded[PER_LANE], sums[GROUP * ORDER_LANES][PER_LANE], c[GROUP][PER_LANE];

    INLINE stored &y_at(int row, int v) {
        return STAGES_Y ? tile.y[row][lane + v * WARP] : y[v][row * (Y_BY_COLUMNS ? 1 : p.ldy)];
    }

    // Without a Y to read, c begins as -0, which a merge adds without changing any bit.
    INLINE void begin(int first_row) {
        UNROLL for (int r = 0; r < GROUP; r++) {
            UNROLL for (int v = 0; v < PER_LANE; v++) {
                const bool read = READS_Y && exists[v] && first_row + r < ROWS;
                c[r][v] = read ? FROM_WIDE(p.beta) * y_at(first_row + r, v) : stored(-0.0);
                UNROLL for (int l = 0; l < ORDER_LANES; l++)
                    sums[r * ORDER_LANES + l][v] = 0;
            }
        }
    }

    INLINE void load(int col) {
        UNROLL for (int v = 0; v < PER_LANE; v++)
            loaded[v] = STAGES_X ? tile.x[col][lane + v * WARP]
                                 : __ldg(x[v] + col * (X_BY_COLUMNS ? 1 : p.ldx));
    }

    INLINE void add(int sum, stored value) {
        UNROLL for (int v = 0; v < PER_LANE; v++)
            sums[sum][v] = fma(value, loaded[v], sums[sum][v]);
    }

    INLINE void merge(int r) {
        const int first = r * ORDER_LANES;
        UNROLL for (int v = 0; v < PER_LANE; v++) {
            // Lane l takes lane l + half, where half falls from ORDER_LANES / 2 to 1.
            UNROLL for (int from = ORDER_LANES - 1; from > 0; from--) {
                const int half = from >= 8 ? 8 : from >= 4 ? 4 : from >= 2 ? 2 : 1;
                sums[first + from - half][v] += sums[first + from][v];
            }
            c[r][v] = fma(FROM_WIDE(p.alpha), sums[first][v], c[r][v]);
            UNROLL for (int l = 0; l < ORDER_LANES; l++)
                sums[first + l][v] = 0;
        }
    }

    INLINE void end(int first_row) {
        GemmArgs with_epilogue;
        with_epilogue.epilogue = p.epilogue;
        UNROLL for (int r = 0; r < GROUP; r++) {
            UNROLL for (int v = 0; v < PER_LANE; v++)
                if (exists[v] && first_row + r < ROWS)
                    y_at(first_row + r, v) =
                        finished(with_epilogue, c[r][v], first_row + r, column[v]);
        }
        // Otherwise the compiler keeps what it has loaded for later groups, and spills it.
        asm volatile("" ::: "memory");
    }

    // A value of run_compiled, from the bits of an f64 or an f32.
    INLINE static stored value(unsigned long long bits) {
        return BITS == 64 ? stored(__longlong_as_double(bits))
                          : stored(__uint_as_float(uint(bits)));
    }
};

// The table is an array of Values, column by column within each group.
INLINE void run_dense(Lane &l, int group) {
    l.begin(group * GROUP);
    ROLLED for (int first = 0; first < COLS; first += ORDER_KC) {
        const int end = COLS <= ORDER_KC ? COLS : min(COLS, first + ORDER_KC);
        BY_FOUR for (int col = first; col < end; col++) {
            const Values values = l.tile.values[group * COLS + col];
            l.load(col);
            UNROLL for (int r = 0; r < GROUP; r++)
                l.add(r, values.of_row[r]);
        }
        UNROLL for (int r = 0; r < GROUP; r++)
            l.merge(r);
    }
    l.end(group * GROUP);
}

// The table has the first entry of each row and the end of the last, as offsets; then the value of
// each entry; and then its column, as an int.
INLINE void run_sparse(Lane &l, int row) {
    const table_place starts = l.p.table;
    const stored *values = reinterpret_cast<const stored *>(starts + ROWS + 1);
    const int *cols = reinterpret_cast<const int *>(values + __ldg(starts + ROWS));
    const offset first = __ldg(starts + row), end = __ldg(starts + row + 1);
    int block = COLS > ORDER_KC && first < end ? __ldg(cols + first) / ORDER_KC : 0;
    l.begin(row);
    BY_FOUR for (offset i = first; i < end; i++) {
        const uint col = __ldg(cols + i);
        const stored value = __ldg(values + i);
        l.load(col);
        if (COLS > ORDER_KC && col / ORDER_KC != block)
            l.merge(0);
        block = col / ORDER_KC;
        // Unless it is hidden, the compiler makes an index of it, and puts the sums in local
        // memory.
        const int chosen = ORDER_LANES > 1 ? opaque(1 << col % ORDER_LANES) : 1;
        UNROLL for (int sum = 0; sum < ORDER_LANES; sum++) {
            if (chosen >> sum & 1)
                l.add(sum, value);
        }
    }
    l.merge(0);
    l.end(row);
}

INLINE void load_tile(Lane &l, uint first, int thread) {
    const OperatorArgs &p = l.p;
    Tile &tile = l.tile;
    const auto copy = [](stored *to, const stored *from, uint) { start_copy(to, from); };
    if (FORM == DENSE)
        for (int i = thread; i < sizeof tile.values / sizeof(uint4); i += THREADS)
            start_copy(reinterpret_cast<uint4 *>(tile.values) + i,
                       reinterpret_cast<const uint4 *>(p.table) + i);
    if ((STAGES_X && X_BY_COLUMNS) || STAGES_Y) {
        for (int i = thread; i < TILE; i += THREADS) {
            tile.x_columns[i] = column_at(p, first + i, false);
            tile.y_columns[i] = column_at(p, first + i, true);
        }
        sync_block();
    }
    if (STAGES_X && X_BY_COLUMNS)
        down_columns(tile.x, p.x, tile.x_columns, thread, copy);
    if (STAGES_X && !X_BY_COLUMNS) {
        BY_FOUR for (int row = thread / WARP; row < COLS; row += WARPS) {
            UNROLL for (int v = 0; v < PER_LANE; v++)
                start_copy(&tile.x[row][l.lane + v * WARP], l.x[v] + row * p.ldx);
        }
    }
    if (STAGES_Y && READS_Y)
        down_columns(tile.y, p.y, tile.y_columns, thread, copy);
    await_copies();
}

void run_block(OperatorArgs p, int block, int thread) {
    const uint first = uint(block) * TILE;
    // The shuffle tells the compiler that branches on `warp` do not diverge.
    const int warp = __shfl_sync(~0U, uint(thread) / WARP, 0);
    Lane l = {p, tiles[0], int(uint(thread) % WARP)};
    UNROLL for (int v = 0; v < PER_LANE; v++) {
        const uint column = first + l.lane + v * WARP;
        l.x[v] = p.x + column_at(p, column, false);
        l.y[v] = p.y + column_at(p, column, true);
        l.column[v] = column % uint(p.width);
        l.exists[v] = column < p.columns;
    }
    load_tile(l, first, thread);
    if (FORM == COMPILED)
        run_compiled(l, warp);
    ROLLED for (int group = warp; FORM != COMPILED && group < GROUPS; group += WARPS) {
        if (FORM == DENSE)
            run_dense(l, group);
        else
            run_sparse(l, group);
    }
    if (STAGES_Y) {
        sync_block();
        down_columns(l.tile.y, p.y, l.tile.y_columns, thread,
                     [&](const stored *from, stored *to, uint column) {
                         if (first + column < p.columns)
                             *to = *from;
                     });
    }
}
