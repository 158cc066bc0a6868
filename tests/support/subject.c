#include "tests/support/subject.h"

static bool is_set_to(const char *name, const char *value) {
    const char *set = getenv(name);
    return set && strcmp(set, value) == 0;
}

subject_t subject(void) {
    const char *tier = getenv("XD_REQUIRE_TIER");
    subject_t s = {.tier = tier ? tier : ""};
    if (is_set_to("XD_TEST_ACCURACY", "reproducible"))
        s.accuracy = XD_ACCURACY_REPRODUCIBLE;
    if (is_set_to("XD_TEST_ACCURACY", "reduced"))
        s.accuracy = XD_ACCURACY_REDUCED;
    if (strncmp(s.tier, "cu", 2) == 0)
        s.device = XD_PLACEMENT_CUDA;
    if (strncmp(s.tier, "vulkan", 6) == 0)
        s.device = XD_PLACEMENT_VULKAN;
    const bool df64 = strstr(s.tier, "df64"),
               f16 = strstr(s.tier, "coopmat") || strstr(s.tier, "wmma");
    const bool reduced = f16 && s.accuracy == XD_ACCURACY_REDUCED;
    s.type = f16 || strstr(s.tier, "f32") || is_set_to("XD_TEST_TYPE", "f32") ? XD_DATATYPE_F32
                                                                              : XD_DATATYPE_F64;
    s.exact = s.device == XD_PLACEMENT_HOST || s.accuracy == XD_ACCURACY_REPRODUCIBLE;
    s.steady = strcmp(s.tier, "cublas") != 0; /* its kernel depends on the batch's size */
    s.picky = df64 || (f16 && !reduced);
    s.loss = df64 ? 0x1p-40 : reduced ? 0x1.01p-10 : f16 ? 0x1p-21 : 0;
    return s;
}

bool on_gpu(void) {
    return subject().device != XD_PLACEMENT_HOST;
}

xd_data_t subject_type(xd_data_t wanted) {
    return on_gpu() ? subject().type : wanted;
}
