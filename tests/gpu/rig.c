#include "tests/gpu/rig.h"

#include "jit/cuda/tiers.h"
#include "jit/gpu/device/shaders.h"
#include "jit/gpu/gemm/program.h"
#include "jit/gpu/run/sample.h"
#include "jit/vulkan/tiers.h"

rig_t rig = {.cpu = 1000, .gpu = 1};

extern const xd_shader_t bad_shaders[];
static _Thread_local double now;

/* The linker sends xd's calls of these to their wrappers. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__typeof__(xd_shader) __real_xd_shader, __wrap_xd_shader;
__typeof__(xd_run_on_cpu) __real_xd_run_on_cpu, __wrap_xd_run_on_cpu;
__typeof__(xd_program_run) __real_xd_program_run, __wrap_xd_program_run;
double __wrap_xd_race_clock(bool on_cpu);

double __wrap_xd_race_clock(bool on_cpu) {
    return now += rig.tick[on_cpu];
}

void __wrap_xd_run_on_cpu(const xd_batch_t *batch) {
    now += rig.cpu * (double)batch->count;
    __real_xd_run_on_cpu(batch);
}

bool __wrap_xd_program_run(const xd_program_t *program, xd_lease_t *lease,
                           const xd_batch_t *batch) {
    const bool favoured =
        rig.favourite && strcmp(rig.favourite, program->plan.variant->tier->name) == 0;
    now += (rig.latency + rig.gpu * (double)batch->count) / (favoured ? 2 : 1);
    rig.running++;
    sleep_microseconds(rig.delay);
    const bool ok = __real_xd_program_run(program, lease, batch);
    rig.running--;
    return ok;
}

const xd_shader_t *__wrap_xd_shader(const char *name) {
    if (!rig.bad_shader || !strstr(name, rig.bad_shader))
        return __real_xd_shader(name);
    const xd_shader_t *twin = bad_shaders;
    while (twin->name && !strstr(twin->name, rig.bad_shader))
        twin++;
    assert_non_null(twin->name);
    return twin;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

xd_placement_t tested_placement(void) {
    const char *name = getenv("XD_TEST_DEVICE");
    return name && strcmp(name, "cuda") == 0 ? XD_PLACEMENT_CUDA : XD_PLACEMENT_VULKAN;
}

xd_device_t *tested_device(void) {
    return tested_placement() == XD_PLACEMENT_CUDA ? &xd_cuda_device : &xd_vulkan_device;
}

const char *either(const char *cuda, const char *vulkan) {
    return tested_placement() == XD_PLACEMENT_CUDA ? cuda : vulkan;
}

const char *in_rig(void (*body)(void), const char *setting, const char *another) {
    const char *errors = in_child(
        body, "XD_GPU_SOFTWARE=1", "XD_NUM_THREADS=1", "XD_GEMM_PRINT=1000000",
        either("VK_ICD_FILENAMES=/nonexistent", "CUDA_VISIBLE_DEVICES="), setting, another, NULL);
    if (strstr(errors, "stand-in:"))
        fail_msg("%s", errors);
    return errors;
}

xd_gemm_shape_t heavy_shape(xd_data_t type) {
    return shape_of(type, "NT", 49, 50, 64, 1, 0.7, 2);
}

bool is_cpu_tier(const char *tier) {
    return strcmp(tier, "llvm") == 0 || strcmp(tier, "generic") == 0;
}

const xd_gemm_config_t *heated(problem_t *p, xd_accuracy_t accuracy) {
    const xd_gemm_config_t *config = dispatch_desc(
        (xd_gemm_desc_t){sizeof(xd_gemm_desc_t), p->shape, .accuracy = accuracy}, NULL);
    for (int i = 0; i < 7; i++) {
        assert_true(is_cpu_tier(xd_gemm_tier(config)));
        problem_call(p, config);
    }
    xd_registry_wait(NULL);
    return config;
}

const char *checked_call(problem_t *p, const xd_gemm_config_t *config) {
    matrix_copy(&p->c, &p->before);
    OK(xd_gemm_strided(p->a.data, 0, p->b.data, 0, p->c.data, 0, 1, config));
    const char *tier = xd_last_tier();
    expect_right_as(
        p, (subject_t){.exact = is_cpu_tier(tier), .loss = strstr(tier, "df64") ? 0x1p-40 : 0});
    return tier;
}
