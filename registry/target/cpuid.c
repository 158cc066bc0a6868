/* Asks the CPU what it can run. A file of its own, so that a test can stand in for the CPU. */
#include "registry/target/dot.h"

static const xd_core_t usual_core = {.fma_latency = 5};

#if defined(__x86_64__)

#include <cpuid.h>

/* The features that __builtin_cpu_supports lacks in some compilers. CPUID traps in a virtual
 * machine, so `has` asks only once. */
enum { ASKED = 1, F16C = 2, AVX_VNNI = 4, AFTER_ZEN_4 = 8 };

static bool has(int feature) {
    static _Atomic int known;
    if (!known) {
        unsigned a = 0, b = 0, c = 0, d = 0;
        int found = ASKED;
        if (__get_cpuid(1, &a, &b, &c, &d)) {
            const unsigned family = (a >> 8 & 0xf) + (a >> 20 & 0xff);
            found |= (c >> 29 & 1 ? F16C : 0) |
                     (__builtin_cpu_is("amd") && family > 0x19 ? AFTER_ZEN_4 : 0);
        }
        known = found | (__get_cpuid_count(7, 1, &a, &b, &c, &d) && a >> 4 & 1 ? AVX_VNNI : 0);
    }
    return known & feature;
}

/* A part of the vendor's name, and the family and the model without the stepping. */
uint64_t xd_cpu_model(void) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    const uint64_t vendor = __get_cpuid(0, &a, &b, &c, &d) ? b : 0;
    return __get_cpuid(1, &a, &b, &c, &d) ? vendor << 32 | a >> 4 : 0;
}

xd_core_t xd_cpu_core(void) {
    if (__builtin_cpu_is("intel"))
        return (xd_core_t){.fma_latency = 4, .whole_vectors = true, .wide_rows = true};
    /* Measured on Zen 5, where a blend for every third multiply-add costs nothing. */
    if (has(AFTER_ZEN_4))
        return (xd_core_t){.fma_latency = 5, .wide_rows = true, .free_shuffles = true};
    if (!__builtin_cpu_is("amdfam19h"))
        return usual_core;
    /* Measured on Zen 3, where a ninth store costs a tile 5 cycles, and a twelfth 20. */
    if (!__builtin_cpu_supports("avx512f"))
        return (xd_core_t){.fma_latency = 4, .stalls_on_stores = true, .cheap_blends = true};
    /* On Zen 4, prefetching only to L2 makes items in memory arrive a third sooner, and items
     * already in L2 a tenth later. */
    xd_core_t core = usual_core;
    core.fetches_to_l2 = core.splits_vectors = true;
    return core;
}

const char *xd_cpu_features(xd_isa_id_t id) {
    /* A constructor of the host program may get here before the compiler's own has run. */
    __builtin_cpu_init();
    const bool fma = __builtin_cpu_supports("avx") && __builtin_cpu_supports("fma");
    const bool avx2 = fma && __builtin_cpu_supports("avx2") && has(F16C);
    const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512bw");
    switch (id) {
    case XD_ISA_AVX512: return avx512 ? "+avx512f,+avx512vl,+avx512dq,+avx512bw" : NULL;
    case XD_ISA_AVX2: return avx2 ? "+avx2,+fma,+f16c" : NULL;
    case XD_ISA_SCALAR: return fma ? "+avx,+fma" : NULL;
    case XD_ISA_UNFUSED: return "";
    default: return NULL;
    }
}

const char *xd_cpu_dot_features(xd_isa_id_t isa, xd_dot_id_t dot) {
    const bool wide = isa == XD_ISA_AVX512;
    if (!wide && isa != XD_ISA_AVX2)
        return NULL;
    if (dot == XD_DOT_VNNI && wide)
        return __builtin_cpu_supports("avx512vnni") ? ",+avx512vnni" : NULL;
    if (dot == XD_DOT_VNNI)
        return has(AVX_VNNI) ? ",+avxvnni" : NULL;
    if (dot == XD_DOT_BF16)
        return wide && __builtin_cpu_supports("avx512bf16") ? ",+avx512bf16" : NULL;
    return dot == XD_DOT_MADD ? "" : NULL;
}

#else

#include <sys/auxv.h>

const char *xd_cpu_dot_features(xd_isa_id_t isa, xd_dot_id_t dot) {
    enum { DOT_PRODUCT = 1 << 20 }; /* HWCAP_ASIMDDP */
    return isa == XD_ISA_NEON && dot == XD_DOT_SDOT && getauxval(AT_HWCAP) & DOT_PRODUCT
               ? ",+dotprod"
               : NULL;
}

/* The implementer and the part number of the core that this thread is on. */
uint64_t xd_cpu_model(void) {
    uint64_t id = 0;
#if defined(__aarch64__)
    enum { MAY_READ_ID = 1 << 11 }; /* HWCAP_CPUID */
    if (getauxval(AT_HWCAP) & MAY_READ_ID)
        __asm__("mrs %0, midr_el1" : "=r"(id));
#endif
    return id & 0xff00fff0;
}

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
