/* Kernels that move doubles from a to c. */
#include "common.cu"

/* c[i] = a[n i] */
KERNEL gather(call_t call) {
    const long long i = blockIdx.x * blockDim.x + threadIdx.x;
    ((double *)call.c)[i] = ((const double *)call.a)[call.n * i];
}

/* Every block writes c[0]. */
KERNEL __launch_bounds__(64) collide(call_t call) {
    if (threadIdx.x == 0)
        *(double *)call.c = blockIdx.x;
}

/* Only the first n threads come to the barrier. */
KERNEL diverge(call_t call) {
    if (threadIdx.x < call.n)
        __syncthreads();
}

/* Reverses one block of elements. */
KERNEL reverse(call_t call) {
    extern __shared__ double line[];
    const int i = threadIdx.x;
    if (call.fault != NO_STORE || i != 5)
        line[i + (call.fault == OVERRUN)] = ((const double *)call.a)[i];
    if (call.fault == WARP_BARRIER)
        __syncwarp();
    else if (call.fault != NO_BARRIER)
        __syncthreads();
    ((double *)call.c)[i] = line[blockDim.x - 1 - i];
    if (call.fault == EARLY_REUSE && i == blockDim.x - 1)
        line[i] = 0;
}

/* c[i] = a[i], through a vector whose second half is never written, and used only by mistake. */
KERNEL widened(call_t call) {
    __shared__ double2 pairs[32];
    const int i = threadIdx.x;
    double x, y;
    pairs[i].x = ((const double *)call.a)[i];
    __syncthreads();
    if (call.fault == NO_STORE) {
        asm volatile("ld.shared.v2.f64 {%0, %1}, [%2];"
                     : "=d"(y), "=d"(x)
                     : "r"(shared_address(pairs + i)));
        ((double *)call.c)[i + 32] = x;
    } else {
        asm volatile("ld.shared.v2.f64 {%0, %1}, [%2+0];"
                     : "=d"(x), "=d"(y)
                     : "r"(shared_address(pairs + i)));
        ((double *)call.c)[i] = x;
    }
}

/* Transposes 32 x 32 elements through a tile whose rows are n apart. */
KERNEL transpose(call_t call) {
    __shared__ double tile[32 * 33];
    const int x = threadIdx.x, y = threadIdx.y;
    tile[y * call.n + x] = ((const double *)call.a)[y * 32 + x];
    __syncthreads();
    ((double *)call.c)[y * 32 + x] = tile[x * call.n + y];
}

/* Indexes a private array at run time, which puts it in local memory, and reads through a pointer
 * that is global in odd threads and shared in even ones: c[i] = 2 a[i] + n. */
KERNEL spaces(call_t call) {
    __shared__ double copy[32];
    const double *a = (const double *)call.a;
    const int i = threadIdx.x;
    double steps[16];
    for (int j = 0; j < 16; j++)
        steps[j] = a[i] + j;
    copy[i] = a[i];
    ((double *)call.c)[i] = steps[call.n] + (i % 2 ? a : copy)[i];
}

/* The greatest thread number in a block, which is gathered in shared memory, is or-ed into c. */
KERNEL greatest(call_t call) {
    __shared__ int found;
    if (threadIdx.x == 0)
        found = -1;
    if (call.fault == WARP_BARRIER)
        __syncwarp();
    else
        __syncthreads();
    atomicMax(&found, threadIdx.x);
    if (call.fault != NO_BARRIER)
        __syncthreads();
    if (threadIdx.x == 0)
        atomicOr((int *)call.c, found << 8 * blockIdx.x);
}

/* Each half of a warp reverses its 16 elements, or with a fault reads the other half's. */
KERNEL reverse_halves(call_t call) {
    __shared__ double line[32];
    const int i = threadIdx.x;
    line[i] = ((const double *)call.a)[i];
    __syncwarp(0xffff << (i & 16));
    double value = line[i ^ (call.fault == NO_BARRIER ? 31 : 15)];
    if (call.fault == UNSET_REGISTER)
        asm volatile("{ .reg .f64 unset; add.f64 %0, %0, unset; }" : "+d"(value));
    ((double *)call.c)[i] = value;
}

/* Reverses 64 elements, of which those from n on become 0, copying them in two groups. */
KERNEL reverse_async(call_t call) {
    __shared__ __align__(16) double line[64];
    const int i = threadIdx.x;
    for (int at = i; at < 64; at += 32) {
        asm volatile(
            "cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(shared_address(line + at)),
            "l"((const double *)call.a + at), "r"(at < call.n ? 8 : 0));
        asm volatile("cp.async.commit_group;");
    }
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    if (call.fault != NO_BARRIER)
        __syncthreads();
    ((double *)call.c)[32 + i] = line[31 - i];
    if (call.fault != LATE_WAIT)
        asm volatile("cp.async.wait_group 0;" ::: "memory");
    __syncthreads();
    ((double *)call.c)[i] = line[63 - i];
}
