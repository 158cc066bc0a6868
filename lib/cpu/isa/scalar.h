/* Any CPU. The contract of an ISA's file is in lib/cpu/templates/kernel_tmpl.c. */
#include <math.h>

enum { VECTOR_BYTES = sizeof(real), REGISTERS = 16, TILE_VECTORS = 3, TRANSPOSE_DEPTH = 1 };

typedef real vector __attribute__((vector_size(VECTOR_BYTES)));

XD_INLINE vector load_repeated(const real *from, const int bytes) {
    (void)bytes;
    return (vector){*from};
}

#ifndef XD_INTEGER

XD_INLINE vector fmadd(vector a, vector b, vector c) {
#if defined(XD_UNFUSED) /* an FMA in software is some fifty times slower */
    return a * b + c;
#elif XD_BITS == 64
    return (vector){fma(a[0], b[0], c[0])};
#else
    return (vector){fmaf(a[0], b[0], c[0])};
#endif
}

XD_INLINE void load_transposed(const real *from, int64_t ld, vector out[TRANSPOSE_DEPTH]) {
    (void)ld;
    memcpy(out, from, sizeof *from);
}

#endif

/* These two are never called: one lane holds no pair. */
XD_INLINE vector swap_pairs(vector x) {
    return x;
}

XD_INLINE void transpose_pieces(const vector pair[2], const int bytes) {
    (void)pair, (void)bytes;
}

XD_INLINE vector in_register(vector x) {
    return x;
}
