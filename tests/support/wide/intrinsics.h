/* Included ahead of the generic AVX-512 kernel, so that it runs on AVX2 through SIMDe. */
#include <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define __m512i simde__m512i // NOLINT: the intrinsics' own name
