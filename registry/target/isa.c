#include "registry/target/isa.h"

#include "registry/base/arith.h"

#include <string.h>
#include <unistd.h>

static const xd_isa_t rows[XD_ISA_COUNT] = {
    /* id, name, vector_bytes, registers, panel_vectors, fused */
    {XD_ISA_AVX512, "avx512", 64, 32, 3, true},  {XD_ISA_AVX2, "avx2", 32, 16, 2, true},
    {XD_ISA_NEON, "neon", 16, 32, 4, true},      {XD_ISA_SCALAR, "scalar", 0, 16, 2, true},
    {XD_ISA_UNFUSED, "scalar", 0, 16, 2, false},
};

const xd_isa_t *xd_isa_row(xd_isa_id_t id) {
    return &rows[id];
}

const xd_isa_t *xd_isa_choose(const char *pin, xd_reason_t *reason) {
    static const bool built[XD_ISA_COUNT] = {XD_WITH_AVX512, XD_WITH_AVX2, true, XD_WITH_SCALAR,
                                             XD_WITH_SCALAR};
    const char *cause = "the choices are scalar, avx2, avx512 and neon";
    for (const xd_isa_t *isa = rows; isa < rows + XD_ISA_COUNT; isa++) {
        if (*pin && strcmp(pin, isa->name) != 0)
            continue;
        if (xd_cpu_features(isa->id) && built[isa->id])
            return isa;
        cause = xd_cpu_features(isa->id) ? "xd was built with -Dnative, for another instruction set"
                                         : "this CPU lacks it";
    }
    xd_decline(reason, "%s%s%s%s", *pin ? "XD_REQUIRE_ISA=" : "", pin, *pin ? ": " : "", cause);
    return NULL;
}

int64_t xd_cpu_second_cache(void) {
    static _Atomic int64_t bytes;
    if (!bytes)
        bytes = xd_max(1, sysconf(_SC_LEVEL2_CACHE_SIZE));
    return bytes;
}

/* Some systems report no size, and a virtual machine may report that of all its host's caches. */
int64_t xd_cpu_last_cache(void) {
    enum { LEAST = 8 << 20, MOST = 48 << 20 };
    static _Atomic int64_t bytes;
    if (!bytes)
        bytes = xd_min(MOST, xd_max(LEAST, sysconf(_SC_LEVEL3_CACHE_SIZE)));
    return bytes;
}
