#include "tests/support/pinned.h"

enum { SKIPPED = 77 };

const char *pinned_tier(void) {
    const char *tier = getenv("XD_REQUIRE_TIER");
    if (!tier) {
        fputs("set XD_REQUIRE_TIER to the tier under test\n", stderr);
        exit(1);
    }
    return tier;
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

int open_registry(void **state) {
    *state = xd_registry_create();
    return *state ? 0 : -1;
}

int close_registry(void **state) {
    xd_gemm_release_registry(*state);
    return 0;
}
