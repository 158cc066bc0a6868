/* Stands in for registry/target/cpuid.c, and claims AVX-512 on a CPU with AVX2. The generator then
 * plans 512-bit tiles, which LLVM legalises for the features that are really there. */
#include "registry/target/dot.h"
#include "tests/support/test.h"

bool emulates_vectors(void) {
    return true;
}

const char *xd_cpu_features(xd_isa_id_t id) {
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    return id == XD_ISA_AVX512 && avx2 ? "+avx2,+fma,+f16c" : NULL;
}

uint64_t xd_cpu_model(void) {
    return 0;
}

xd_core_t xd_cpu_core(void) {
    return (xd_core_t){.fma_latency = 5};
}

/* LLVM does not split the intrinsics of one width. */
const char *xd_cpu_dot_features(xd_isa_id_t isa, xd_dot_id_t dot) {
    (void)isa, (void)dot;
    return NULL;
}
