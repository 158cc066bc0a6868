/* Part of kernel_tmpl.c: moves numbers between the caller's arrays and the lanes of vectors.
 *
 * A run is a number of adjacent elements in each of LANES arrays, which begin at base + at[lane].
 * Element e of all of them makes up the vector buffer[places[e]]. */

/* The places of a run whose vectors are adjacent. */
static const int adjacent[XD_SOLVE_LEAF] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                            11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                            22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

XD_INLINE void space_places(int places[], int count, int step) {
    for (int i = 0; i < count; i++)
        places[i] = i * step;
}

XD_INLINE vector load(const void *from) {
    vector x;
    memcpy(&x, from, sizeof x);
    return x;
}

XD_INLINE void store(void *to, vector x) {
    memcpy(to, &x, sizeof x);
}

/* The lanes from `first` until `end`. Either may lie outside the vector. */
XD_INLINE mask_t lanes_between(int first, int end) {
    return mask_of(((1U << xd_min(end, LANES)) - 1) & ~0U << xd_max(first, 0));
}

#ifndef MASKED_FNMADD
/* c - a b in the chosen lanes, and c in the others, which raise no exception. */
XD_INLINE vector fnmadd_where(mask_t mask, vector a, vector b, vector c) {
    const vector zero = splat(0);
    return blend(mask, fnmadd(blend(mask, a, zero), blend(mask, b, zero), blend(mask, c, zero)), c);
}
#endif

#ifdef ONE_LANE

XD_INLINE real first_lane(vector x) {
    return x;
}

XD_INLINE void to_integers(int to[LANES], vector x) {
    *to = (int)x;
}

XD_INLINE vector from_integers(const int from[LANES]) {
    return (real)*from;
}

XD_INLINE vector interleave(vector x, vector y, const int span, const bool odd) {
    (void)span;
    return odd ? y : x;
}

#else

typedef int integers_t __attribute__((vector_size(LANES * sizeof(int))));

XD_INLINE real first_lane(vector x) {
    return x[0];
}

XD_INLINE void to_integers(int to[LANES], vector x) {
    const integers_t integers = __builtin_convertvector(x, integers_t);
    memcpy(to, &integers, sizeof integers);
}

XD_INLINE vector from_integers(const int from[LANES]) {
    integers_t integers;
    memcpy(&integers, from, sizeof integers);
    return __builtin_convertvector(integers, vector);
}

/* Cuts x and y into spans of lanes, and takes their even spans in turn, or their `odd` ones. */
XD_INLINE vector interleave(vector x, vector y, const int span, const bool odd) {
    lane_index_t picks __attribute__((vector_size(sizeof x))) = {0};
    UNROLL for (int i = 0; i < LANES; i++)
        picks[i] = (i & span ? LANES + i - span : i) + (odd ? span : 0);
#ifdef __clang__ /* it has no shuffle by a vector, but makes one of this loop */
    vector result = x;
    UNROLL for (int i = 0; i < LANES; i++)
        result[i] = picks[i] < LANES ? x[picks[i] % LANES] : y[picks[i] % LANES];
    return result;
#else
    return __builtin_shuffle(x, y, picks);
#endif
}

#endif

/* Transposes each square of width x width lanes in `width` vectors. */
XD_INLINE void transpose(vector v[], const int width) {
    UNROLL for (int stage = 0; stage < 4; stage++) {
        const int span = 1 << stage;
        UNROLL for (int i = 0; i < width; i++) {
            if (span >= width || i & span)
                continue;
            const vector x = v[i], y = v[i + span];
            v[i] = interleave(x, y, span, false);
            v[i + span] = interleave(x, y, span, true);
        }
    }
}

/* Moves a run of LANES or PIECE elements into the buffer, or `out` of it. */
XD_INLINE void move_block(vector *buffer, const int places[], char *base, const int64_t at[],
                          const int width, const bool out) {
    vector v[LANES];
    UNROLL for (int i = 0; i < width; i++) {
        if (out)
            v[i] = buffer[places[i]];
        else
            v[i] = width == LANES ? load(base + at[i]) : load_pieces(base, at + i);
    }
    transpose(v, width);
    UNROLL for (int i = 0; i < width; i++) {
        if (!out)
            buffer[places[i]] = v[i];
        else if (width == LANES)
            store(base + at[i], v[i]);
        else
            store_pieces(base, at + i, v[i]);
    }
}

/* The last block is moved back to overlap its neighbour, so nothing outside the run is touched. */
XD_INLINE void move_run(vector *buffer, const int places[], real *base, const int64_t at[],
                        int count, const bool out) {
    int done = 0;
    for (; count >= LANES && count - done > LANES / 2; done += LANES) {
        const int e = (int)xd_min(done, count - LANES);
        move_block(buffer, places + e, (char *)(base + e), at, LANES, out);
    }
    for (; PIECE < LANES && count >= PIECE && done < count; done += PIECE) {
        const int e = (int)xd_min(done, count - PIECE);
        move_block(buffer, places + e, (char *)(base + e), at, PIECE, out);
    }
    for (; done < count; done++) {
        real *lanes = (real *)&buffer[places[done]];
        UNROLL for (int i = 0; i < LANES; i++) {
            real *element = (real *)((char *)(base + done) + at[i]);
            *(out ? element : &lanes[i]) = out ? lanes[i] : *element;
        }
    }
}

__attribute__((noinline)) static void read_run(vector *buffer, const int places[], real *base,
                                               const int64_t at[], int count) {
    move_run(buffer, places, base, at, count, false);
}

__attribute__((noinline)) static void write_run(vector *buffer, const int places[], real *base,
                                                const int64_t at[], int count) {
    move_run(buffer, places, base, at, count, true);
}
