/* What xd makes of a machine that has lavapipe and the stand-in for CUDA, or lacks them. */
#include "tests/support/gemm/mirror.h"

static void print_caps(void) {
    const xd_caps_t *c = xd_caps();
    const xd_tier_caps_t *const tiers[] = {&c->cublas,     &c->cuda_f64,      &c->cuda_f32,
                                           &c->cuda_wmma,  &c->vulkan_f64,    &c->vulkan_df64,
                                           &c->vulkan_f32, &c->vulkan_coopmat};
    char usable[COUNT(tiers) + 1] = "";
    for (int i = 0; i < COUNT(tiers); i++) {
        usable[i] = tiers[i]->usable ? 'y' : '-';
        assert_int_equal(tiers[i]->usable, !*tiers[i]->reason);
        fprintf(stderr, "%s\n", tiers[i]->reason);
    }
    fprintf(stderr, "tiers %s\ncuda %d %d of %d [%s] [%s] %s\nvulkan %d %d [%s] [%s] %s\n", usable,
            c->cuda.usable, c->cuda.index, c->cuda.count, c->cuda.name, c->cuda.driver,
            c->cuda.reason, c->vulkan.usable, c->vulkan.software, c->vulkan.name, c->vulkan.driver,
            c->vulkan.reason);
    assert_true(c == xd_caps() && c->llvm.usable == XD_LLVM && !*xd_last_error());
    assert_true(xd_df64_usable() == c->vulkan_df64.usable &&
                xd_coopmat_usable() == c->vulkan_coopmat.usable);
}

static void print_on_thread(int number, void *unused) {
    (void)number, (void)unused;
    print_caps();
}

static void print_from_small_stack(void) {
    run_on_small_stack(print_on_thread, NULL);
}

static char no_vulkan[] = "VK_ICD_FILENAMES=/nonexistent", no_cuda[] = "XD_EMULATE_DEVICES=0";

TEST(everything_that_is_there) {
    const char *text = in_child(print_from_small_stack, NULL);
    expect_text(text, "tiers yyyyyyyy\ncuda 1 0 of 1 [");
    expect_text(text, "vulkan 1 1 [llvmpipe");
    expect_text(text, "Mesa");
}

TEST(each_absence_has_its_reason) {
    const char *text = in_child(print_caps, no_vulkan, no_cuda, NULL);
    expect_text(text, "tiers --------\ncuda 0 0 of 0 [] [] there is no CUDA device\nvulkan 0 0 [] "
                      "[] no Vulkan driver");
    text = in_child(print_caps, no_cuda, "XD_VK_F64=0", "XD_VK_COOPMAT=0", "XD_VK_FMA=0", NULL);
    expect_text(text, "tiers -----yy-\n");
    expect_text(text, "XD_VK_F64=0");
    expect_text(text, "XD_VK_COOPMAT=0");
    expect_text(in_child(print_caps, "XD_GPU_DEVICE=1", NULL),
                "XD_GPU_DEVICE=1, but the Vulkan devices are numbered from 0 to 0");
    expect_text(in_child(print_caps, no_vulkan, "XD_EMULATE_FAIL=cuInit:1:34", NULL),
                "the toolkit's stub");
}

static void allocate_on_chosen_device(void) {
    OK(xd_device_free(xd_device_alloc(XD_PLACEMENT_CUDA, 8)));
    fprintf(stderr, "device %d of %d\n", xd_caps()->cuda.index, xd_caps()->cuda.count);
}

TEST(the_setting_or_the_local_rank_chooses) {
    static char three[] = "XD_EMULATE_DEVICES=3", rank[] = "OMPI_COMM_WORLD_LOCAL_RANK=4";
    expect_text(in_child(allocate_on_chosen_device, no_vulkan, three, rank, NULL), "device 1 of 3");
    expect_text(
        in_child(allocate_on_chosen_device, no_vulkan, three, rank, "XD_GPU_DEVICE=2", NULL),
        "device 2 of 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(everything_that_is_there),
        cmocka_unit_test(each_absence_has_its_reason),
        cmocka_unit_test(the_setting_or_the_local_rank_chooses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
