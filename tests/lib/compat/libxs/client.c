/* A C program that knows only LIBXS. It prints nothing unless a check fails. */
#include <libxs/libxs.h>

#include <stdio.h>
#include <string.h>

static int failures;

static void check(int holds, const char *what) {
    if (!holds)
        failures += printf("wrong: %s\n", what) > 0;
}

/* As CP2K's DBM does: a dispatch for each block, and then the call. */
static void multiply(void) {
    const double a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8}, one = 1;
    double c[4] = {0}, triangle[4] = {0};
    for (int i = 0; i < 100; i++) {
        const libxs_gemm_config_t *config =
            libxs_gemm_dispatch(LIBXS_DATATYPE_F64, 'N', 'T', 2, 2, 2, 2, 2, 2, &one, &one, NULL);
        libxs_gemm_call(config, a, b, c);
    }
    check(c[0] == 2600 && c[1] == 3800 && c[2] == 3000 && c[3] == 4400, "GEMM");
    libxs_syrk(libxs_syrk_dispatch(LIBXS_DATATYPE_F64, 2, 2, 2, 2, NULL), 'L', 1, 0, a, triangle);
    check(triangle[0] == 10 && triangle[1] == 14 && triangle[2] == 0 && triangle[3] == 20, "SYRK");
}

static void copy(unsigned size) {
    enum { M = 3, N = 35, LDI = 4, LDO = 37, MAX_SIZE = 16 };
    static unsigned char in[LDI * N * MAX_SIZE], transposed[LDO * M * MAX_SIZE],
        back[M * N * MAX_SIZE], copied[sizeof back];
    for (size_t i = 0; i < sizeof in; i++)
        in[i] = (unsigned char)(1 + i % 251);
    libxs_otrans(transposed, in, size, M, N, LDI, LDO);
    check(!memcmp(transposed + (34 + 2 * LDO) * size, in + (2 + 34 * LDI) * size, size), "otrans");
    libxs_otrans(back, transposed, size, N, M, LDO, M);
    libxs_matcopy(copied, in, size, M, N, LDI, M);
    check(!memcmp(back, copied, M * N * size), "matcopy against two transposes");
    libxs_matcopy(copied, NULL, size, 1, N, 1, M);
    check(copied[M * size] == 0 && copied[size] == back[size], "matcopy of NULL");
    check(libxs_diff(copied, back, 1) && !libxs_diff(copied + size, back + size, 1), "diff");
}

int main(void) {
    const libxs_timer_tick_t start = libxs_timer_tick();
    multiply();
    for (unsigned size = 2; size <= 16; size *= 2)
        copy(size);
    check(libxs_timer_tick() > start && libxs_timer_duration(3000000000, 1000000000) == 2, "timer");
    const int level = libxs_cpuid(NULL);
#ifdef __x86_64__
    check(level >= LIBXS_X86_GENERIC && level <= LIBXS_X86_AVX512 &&
              (level >= LIBXS_X86_AVX) == !!__builtin_cpu_supports("avx"),
          "cpuid");
#else
    check(level == LIBXS_TARGET_ARCH_GENERIC || level >= LIBXS_AARCH64, "cpuid");
#endif
    return failures;
}
