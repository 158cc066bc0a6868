/* Asks the CPU what it can run. A file of its own, so that a test can stand in for the CPU. */
#include "registry/isa.h"

#include <limits.h>

static const xd_core_t usual_core = {.fma_latency = 5, .store_burst = INT_MAX};

#if defined(__x86_64__)

xd_core_t xd_cpu_core(void) {
    /* Measured on Zen 3, where a ninth store costs a tile 5 cycles, and a twelfth 20. */
    if (__builtin_cpu_is("amdfam19h") && !__builtin_cpu_supports("avx512f"))
        return (xd_core_t){.fma_latency = 4, .store_burst = 8};
    return usual_core;
}

const char *xd_cpu_features(xd_isa_id_t id) {
    /* A constructor of the host program may get here before the compiler's own has run. */
    __builtin_cpu_init();
    const bool fma = __builtin_cpu_supports("avx") && __builtin_cpu_supports("fma");
    const bool avx2 = fma && __builtin_cpu_supports("avx2");
    const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
    switch (id) {
    case XD_ISA_AVX512: return avx512 ? "+avx512f,+avx512vl,+avx512dq" : NULL;
    case XD_ISA_AVX2: return avx2 ? "+avx2,+fma" : NULL;
    case XD_ISA_SCALAR: return fma ? "+avx,+fma" : NULL;
    case XD_ISA_UNFUSED: return "";
    default: return NULL;
    }
}

#else

xd_core_t xd_cpu_core(void) {
    return usual_core;
}

const char *xd_cpu_features(xd_isa_id_t id) {
#if defined(__aarch64__)
    return id == XD_ISA_NEON || id == XD_ISA_SCALAR ? "+neon" : NULL;
#else
    return id == XD_ISA_SCALAR ? "" : NULL;
#endif
}

#endif
