#include "tests/support/gemm/pinned.h"

#include <float.h>
#include <link.h>
#include <math.h>

enum { SKIPPED = 77 };

const char *pinned_tier(void) {
    const char *tier = getenv("XD_REQUIRE_TIER");
    if (!tier) {
        fputs("set XD_REQUIRE_TIER to the tier under test\n", stderr);
        exit(1);
    }
    return tier;
}

static int is_validation_layer(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    return strstr(library->dlpi_name, "khronos_validation") != NULL;
}

/* Exits as skipped if the tier is missing, which tests/jit/gpu/on.sh may count as a failure. A
 * kernel that fails its probe or does not compile is always a failure. */
static void require_gpu_tier(void) {
    const xd_gemm_desc_t desc = desc_of(plain_shape(1, 1, 1), XD_PLACEMENT_HOST);
    if (!xd_gemm_dispatch_desc(&desc, NULL)) {
        printf("SKIP %s: %s\n", pinned_tier(), xd_last_error());
        exit(strstr(xd_last_error(), "probe") || strstr(xd_last_error(), "NVRTC:") ? 1 : SKIPPED);
    }
    if (subject().device == XD_PLACEMENT_VULKAN && getenv("VK_INSTANCE_LAYERS") &&
        !dl_iterate_phdr(is_validation_layer, NULL)) {
        puts("the validation layer was not loaded");
        exit(1);
    }
}

void require_pins(void) {
    const char *isa = getenv("XD_REQUIRE_ISA");
    if (!xd_isa()) {
        printf("SKIP %s on %s: %s\n", pinned_tier(), isa, xd_last_error());
        exit(strstr(xd_last_error(), "this CPU lacks it") ? SKIPPED : 1);
    }
    if (!XD_LLVM && strcmp(pinned_tier(), "llvm") == 0) {
        printf("SKIP llvm on %s: xd was built without LLVM\n", xd_isa());
        exit(SKIPPED);
    }
    if (on_gpu())
        require_gpu_tier();
    if (isa && strcmp(isa, xd_isa()) != 0) {
        printf("the kernels are for %s, not %s\n", xd_isa(), isa);
        exit(1);
    }
}

xd_gemm_config_t *dispatch_pinned(xd_gemm_shape_t shape, xd_registry_t *registry) {
    xd_gemm_config_t *config = dispatch(shape, registry);
    assert_string_equal(xd_gemm_tier(config), pinned_tier());
    return config;
}

void expect_like_loop(const matrix_t *batched, const matrix_t *looped, int terms) {
    if (subject().steady) {
        expect_same_bits(batched, looped);
        return;
    }
    const double unit = looped->type == XD_DATATYPE_F64 ? DBL_EPSILON : FLT_EPSILON;
    for (int col = 0; col < looped->cols; col++) {
        double largest = 1;
        for (int row = 0; row < looped->rows; row++)
            largest = fmax(largest, fabs(matrix_get(looped, row, col)));
        for (int row = 0; row < looped->rows; row++)
            assert_true(fabs(matrix_get(batched, row, col) - matrix_get(looped, row, col)) <=
                        (terms + 3) * unit * largest);
    }
}

int open_registry(void **state) {
    *state = xd_registry_create();
    return *state ? 0 : -1;
}

int close_registry(void **state) {
    xd_gemm_release_registry(*state);
    return 0;
}
