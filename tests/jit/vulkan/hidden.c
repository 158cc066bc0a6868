/* Cards that a scheduler has hidden from the job. Lavapipe poses as one, beside CUDA's stand-in. */
#include "tests/jit/gpu/fixture/fixture.h"

#include "jit/vulkan/visible.h"

static xd_vk_t real;
static uint32_t vendor;
static uint8_t uuid_byte;

static void describe(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *properties) {
    real.GetPhysicalDeviceProperties2(device, properties);
    properties->properties.vendorID = vendor;
    for (VkBaseOutStructure *part = properties->pNext; part; part = part->pNext)
        if (part->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES)
            memset(((VkPhysicalDeviceIDProperties *)part)->deviceUUID, uuid_byte, VK_UUID_SIZE);
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
__typeof__(xd_vk_load) __real_xd_vk_load, __wrap_xd_vk_load;

bool __wrap_xd_vk_load(VkInstance *instance, xd_reason_t *reason) {
    const bool loaded = __real_xd_vk_load(instance, reason);
    real = xd_vk;
    xd_vk.GetPhysicalDeviceProperties2 = describe;
    return loaded;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void be_visible(void) {
    assert_non_null(xd_device_alloc(XD_PLACEMENT_VULKAN, 8));
}

static void be_hidden(void) {
    assert_null(xd_device_alloc(XD_PLACEMENT_VULKAN, 8));
    expect_text(xd_last_error(), "hides every Vulkan device");
}

/* The stand-in shows XD_EMULATE_DEVICES cards, and the second has this UUID. */
TEST(an_nvidia_card_must_be_one_that_cuda_shows) {
    vendor = 0x10de;
    uuid_byte = 2;
    in_fixture(be_hidden, "CUDA_VISIBLE_DEVICES=0", "XD_EMULATE_DEVICES=1");
    in_fixture(be_hidden, "CUDA_VISIBLE_DEVICES=", "XD_EMULATE_DEVICES=0");
    in_fixture(be_visible, "CUDA_VISIBLE_DEVICES=0,1", "XD_EMULATE_DEVICES=2");
    in_fixture(be_visible, "ROCR_VISIBLE_DEVICES=", "XD_EMULATE_DEVICES=0");
}

TEST(an_amd_card_that_cannot_be_identified_is_hidden) {
    vendor = 0x1002;
    in_fixture(be_hidden, "ROCR_VISIBLE_DEVICES=0", NULL);
    in_fixture(be_visible, "CUDA_VISIBLE_DEVICES=", NULL);
}

/* Node 0 is a CPU, and the job may not open node 1. So nodes 2 and 3 are ROCm's GPUs 0 and 1. */
TEST(rocm_numbers_the_gpus_that_it_can_open) {
    char root[] = "/tmp/xd-kfd-XXXXXX", name[80], text[160];
    assert_non_null(mkdtemp(root));
    for (int node = 0; node < 4; node++) {
        snprintf(name, sizeof name, "sys/class/kfd/kfd/topology/nodes/%d/properties", node);
        snprintf(text, sizeof text,
                 "simd_count %d\nlocation_id %d\ndomain 0\ndrm_render_minor %d\nunique_id %d\n",
                 120 * node, (9 - node) << 8, 127 + node, 0xa0 + node);
        write_under(root, name, text);
    }
    write_under(root, "dev/dri/renderD129", "");
    write_under(root, "dev/dri/renderD130", "");
    static const struct {
        const char *list;
        bool node_2, node_3;
    } cases[] = {{"0", true, false},     {"1", false, true},
                 {"1, 0", true, true},   {"", false, false},
                 {"-1,0", false, false}, {"0,x,1", true, false},
                 {"10", false, false},   {"GPU-00000000000000a3", false, true}};
    for (int i = 0; i < COUNT(cases); i++) {
        assert_false(xd_rocr_lists(root, cases[i].list, 0, 8 << 8));
        assert_false(xd_rocr_lists(root, cases[i].list, 1, 7 << 8));
        assert_int_equal(xd_rocr_lists(root, cases[i].list, 0, 7 << 8), cases[i].node_2);
        assert_int_equal(xd_rocr_lists(root, cases[i].list, 0, 6 << 8), cases[i].node_3);
    }
    remove_tree(root);
}

int main(void) {
    unsetenv("CUDA_VISIBLE_DEVICES");
    unsetenv("ROCR_VISIBLE_DEVICES");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_nvidia_card_must_be_one_that_cuda_shows),
        cmocka_unit_test(an_amd_card_that_cannot_be_identified_is_hidden),
        cmocka_unit_test(rocm_numbers_the_gpus_that_it_can_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
