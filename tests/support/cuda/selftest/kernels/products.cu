/* C = A B for row-major matrices. */
#include "common.cu"

/* Cubes of a multiple of 64, by blocks of 16 x 16 threads that each hold 4 x 4 of C. */
KERNEL blocked(call_t call) {
    __shared__ double a[16][64], b[16][64];
    const int n = call.n, x = threadIdx.x, y = threadIdx.y;
    const int top = 64 * blockIdx.y, left = 64 * blockIdx.x;
    double sums[16] = {};
    for (int start = 0; start < n; start += 16) {
        for (int i = 0; i < 4; i++) {
            a[y][x + 16 * i] = ((const double *)call.a)[(top + x + 16 * i) * n + start + y];
            b[y][x + 16 * i] = ((const double *)call.b)[(start + y) * n + left + x + 16 * i];
        }
        __syncthreads();
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 16; i++)
                sums[i] = fma(a[k][y + i / 4 * 16], b[k][x + i % 4 * 16], sums[i]);
        __syncthreads();
    }
    for (int i = 0; i < 16; i++)
        ((double *)call.c)[(top + y + i / 4 * 16) * n + left + x + i % 4 * 16] = sums[i];
}

/* 16 x 8 x 4 in f64 by one warp, with instructions of n = 8 or 16 rows. */
KERNEL mma(call_t call) {
    const int group = threadIdx.x / 4, member = threadIdx.x % 4;
    const int upper = call.fault == WRONG_ORDER ? group + 8 : group, lower = upper ^ 8;
    const double *a = (const double *)call.a;
    const double b = ((const double *)call.b)[member * 8 + group];
    double c[4] = {};
    if (call.fault == DIVERGENT && threadIdx.x >= 16)
        return;
    if (call.n == 16)
        asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5},"
                     "{%6}, {%0, %1, %2, %3};"
                     : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
                     : "d"(a[upper * 4 + member]), "d"(a[lower * 4 + member]), "d"(b));
    else
        for (int i = 0; i < 4; i += 2)
            asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3},"
                         "{%0, %1};"
                         : "+d"(c[i]), "+d"(c[i + 1])
                         : "d"(a[(i ? lower : upper) * 4 + member]), "d"(b));
    for (int i = 0; i < 4; i++)
        ((double *)call.c)[(group + i / 2 * 8) * 8 + 2 * member + i % 2] = c[i];
}

#define EIGHT(kind, x)                                                                             \
    kind(x[0]), kind(x[1]), kind(x[2]), kind(x[3]), kind(x[4]), kind(x[5]), kind(x[6]), kind(x[7])
#define FIRST "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define OTHERS "{%8, %9, %10, %11, %12, %13, %14, %15}, {%16, %17, %18, %19, %20, %21, %22, %23}"

#ifdef A_ORDER
/* A 16-cube in f16 by one warp, with lines n apart in shared memory. A_ORDER and B_ORDER are "row"
 * or "col", the layouts there. */
KERNEL wmma(call_t call) {
    __shared__ __align__(32) unsigned short a[16 * 32], b[16 * 32];
    __shared__ __align__(32) float c[16 * 16];
    for (int i = threadIdx.x; i < 256; i += 32) {
        const int by_rows = i / 16 * call.n + i % 16, by_columns = i % 16 * call.n + i / 16;
        a[A_ORDER[0] == 'r' ? by_rows : by_columns] = to_half(((const double *)call.a)[i]);
        b[B_ORDER[0] == 'r' ? by_rows : by_columns] = to_half(((const double *)call.b)[i]);
    }
    __syncwarp();
    unsigned x[8], y[8];
    float sums[8] = {};
    asm volatile("wmma.load.a.sync.aligned." A_ORDER ".m16n16k16.shared.f16 " FIRST ", [%8], %9;"
                 : EIGHT("=r", x)
                 : "r"(shared_address(a)), "r"(call.n)
                 : "memory");
    asm volatile("wmma.load.b.sync.aligned." B_ORDER ".m16n16k16.shared.f16 " FIRST ", [%8], %9;"
                 : EIGHT("=r", y)
                 : "r"(shared_address(b)), "r"(call.n)
                 : "memory");
    asm volatile("wmma.mma.sync.aligned." A_ORDER "." B_ORDER ".m16n16k16.f32.f32 " FIRST
                 ", " OTHERS ", " FIRST ";"
                 : EIGHT("+f", sums)
                 : EIGHT("r", x), EIGHT("r", y));
    asm volatile("wmma.store.d.sync.aligned.row.m16n16k16.shared.f32 [%8], " FIRST
                 ", 16;" ::EIGHT("f", sums),
                 "r"(shared_address(c))
                 : "memory");
    __syncwarp();
    for (int i = threadIdx.x; i < 256; i += 32)
        ((double *)call.c)[i] = c[i];
}
#endif
