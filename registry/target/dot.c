#include "registry/target/dot.h"

#include "registry/base/settings.h"

static const xd_dot_t dots[XD_DOT_COUNT] = {
    {XD_DOT_NONE, "", .group = 1, .exact = true, .accumulates = true},
    {XD_DOT_VNNI, "vpdpbusd", XD_DATATYPE_I8, 4, .exact = true, .extension = true,
     .accumulates = true, .offset = true,
     .intrinsics = {"llvm.x86.avx512.vpdpbusd.128", "llvm.x86.avx512.vpdpbusd.256",
                    "llvm.x86.avx512.vpdpbusd.512"}},
    {XD_DOT_SDOT, "sdot", XD_DATATYPE_I8, 4, .exact = true, .extension = true, .accumulates = true,
     .overloaded = true, .intrinsics = {"llvm.aarch64.neon.sdot"}},
    /* On i8 widened to i16, since the instruction for bytes saturates. */
    {XD_DOT_MADD, "vpmaddwd", XD_DATATYPE_I8, 2, .exact = true,
     .intrinsics = {"llvm.x86.sse2.pmadd.wd", "llvm.x86.avx2.pmadd.wd",
                    "llvm.x86.avx512.pmaddw.d.512"}},
    {XD_DOT_BF16, "vdpbf16ps", XD_DATATYPE_BF16, 2, .extension = true, .accumulates = true,
     .intrinsics = {"llvm.x86.avx512bf16.dpbf16ps.128", "llvm.x86.avx512bf16.dpbf16ps.256",
                    "llvm.x86.avx512bf16.dpbf16ps.512"}},
};

const xd_dot_t *xd_dot_row(xd_dot_id_t id) {
    return &dots[id];
}

xd_dot_id_t xd_dot_choose(const xd_isa_t *isa, xd_data_t type, xd_accuracy_t accuracy) {
    for (const xd_dot_t *dot = dots + 1; isa && dot < dots + XD_DOT_COUNT; dot++)
        if (dot->type == type && (dot->exact || accuracy != XD_ACCURACY_REPRODUCIBLE) &&
            (!dot->extension || xd_settings()->dot) && xd_cpu_dot_features(isa->id, dot->id))
            return dot->id;
    return XD_DOT_NONE;
}
