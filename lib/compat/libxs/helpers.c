/* The timer, cpuid and copies of the stand-in. */
#include <libxs/libxs_cpuid.h>
#include <libxs/libxs_mem.h>
#include <libxs/libxs_timer.h>

#include <string.h>
#include <time.h>

#ifdef __aarch64__
#include <sys/prctl.h>
#endif

enum { NANOSECONDS = 1000000000 };

libxs_timer_tick_t xd_libxs_timer_tick(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (libxs_timer_tick_t)now.tv_sec * NANOSECONDS + (libxs_timer_tick_t)now.tv_nsec;
}

double xd_libxs_timer_duration(libxs_timer_tick_t tick0, libxs_timer_tick_t tick1) {
    return (double)(tick1 > tick0 ? tick1 - tick0 : tick0 - tick1) / NANOSECONDS;
}

int xd_libxs_cpuid(const libxs_cpuid_t *info) {
    (void)info;
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))
        return LIBXS_X86_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return LIBXS_X86_AVX2;
    return __builtin_cpu_supports("avx")      ? LIBXS_X86_AVX
           : __builtin_cpu_supports("sse4.2") ? LIBXS_X86_SSE42
           : __builtin_cpu_supports("sse3")   ? LIBXS_X86_SSE3
                                              : LIBXS_X86_GENERIC;
#elif defined(__aarch64__)
    const int state = prctl(PR_SVE_GET_VL), bytes = state < 0 ? 0 : state & PR_SVE_VL_LEN_MASK;
    return bytes >= 64   ? LIBXS_AARCH64_SVE512
           : bytes >= 32 ? LIBXS_AARCH64_SVE256
           : bytes >= 16 ? LIBXS_AARCH64_SVE128
                         : LIBXS_AARCH64;
#else
    return LIBXS_TARGET_ARCH_GENERIC;
#endif
}

unsigned char xd_libxs_diff(const void *a, const void *b, unsigned char size) {
    return size > 0 && memcmp(a, b, size) != 0;
}

void xd_libxs_matcopy(void *out, const void *in, unsigned typesize, int m, int n, int ldi,
                      int ldo) {
    for (int64_t j = 0; j < n && m > 0; j++) {
        char *column = (char *)out + j * ldo * typesize;
        if (in)
            memcpy(column, (const char *)in + j * ldi * typesize, (size_t)m * typesize);
        else
            memset(column, 0, (size_t)m * typesize);
    }
}

/* It takes a band of columns at a time, whose cache lines then last for several rows. */
static inline __attribute__((always_inline)) void transpose(char *out, const char *in, int64_t size,
                                                            int m, int n, int ldi, int ldo) {
    enum { BAND = 32 };
    for (int64_t first = 0; first < n; first += BAND)
        for (int64_t i = 0; i < m; i++)
            for (int64_t j = first; j < n && j < first + BAND; j++)
                memcpy(out + (j + i * ldo) * size, in + (i + j * ldi) * size, (size_t)size);
}

void xd_libxs_otrans(void *out, const void *in, unsigned typesize, int m, int n, int ldi, int ldo) {
    switch (typesize) { /* a constant size turns memcpy into a move */
    case 4: transpose(out, in, 4, m, n, ldi, ldo); break;
    case 8: transpose(out, in, 8, m, n, ldi, ldo); break;
    case 16: transpose(out, in, 16, m, n, ldi, ldo); break;
    default: transpose(out, in, typesize, m, n, ldi, ldo);
    }
}
