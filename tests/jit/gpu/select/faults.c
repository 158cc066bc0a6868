/* Each call into a driver fails in turn. Operands on the host still get the right result, once;
 * those on the device get it or a clear error. */
#include "tests/jit/gpu/fixture/fixture.h"
#include "tests/jit/gpu/fixture/inject.h"

static problem_t p;
static const xd_gemm_config_t *config;
static int nth;
static fault_t fault;

/* Two launches, so that one fault falls between them. */
static void open_with_short_launches(void) {
    xd_reason_t reason;
    assert_true(xd_device_open(tested_device(), &reason));
    tested_device()->limits.depth = 32;
    p = problem_create(heavy_shape(XD_DATATYPE_F64), AT_END);
}

static void sweep(void (*attempt)(void), int least) {
    for (fault = NO_MEMORY; fault <= FAILURE; fault++) {
        nth = 0;
        do {
            inject(++nth, fault);
            attempt();
        } while (injected());
        assert_true(nth > least);
    }
    inject(0, FAILURE);
}

static void call_from_host(void) {
    const bool on_cpu = is_cpu_tier(checked_call(&p, config));
    assert_true(!on_cpu || injected());
}

static void fail_host_calls(void) {
    open_with_short_launches();
    config = heated(&p, XD_ACCURACY_DEFAULT);
    sweep(call_from_host, 10);
    assert_false(is_cpu_tier(checked_call(&p, config)));
    /* Fails the last driver call that does work, which on CUDA comes after C is written. CUDA then
     * makes two more calls, to leave the context. */
    inject(nth - (tested_placement() == XD_PLACEMENT_CUDA ? 3 : 1), LOSS);
    checked_call(&p, config);
    assert_true(injected());
}

TEST(a_host_call_falls_back_with_beta_applied_once) {
    const char *trace = in_fixture(fail_host_calls, NULL, NULL);
    expect_text(trace, either("cuLaunchKernel: CUDA_ERROR_OUT_OF_MEMORY",
                              "vkQueueSubmit: out of device memory"));
}

static bool went_well(xd_status_t status) {
    if (status != XD_OK) {
        assert_true(injected() && (status == XD_ERROR_MEMORY || status == XD_ERROR_DEVICE));
        expect_text(xd_last_error(), either("cu", "vk"));
    }
    return status == XD_OK;
}

static void call_on_device(void) {
    const size_t a = extent_of(&p.a), b = extent_of(&p.b), c = extent_of(&p.c);
    char *x = xd_device_alloc(tested_placement(), a + b + c);
    xd_event_t *event = NULL;
    matrix_copy(&p.c, &p.before);
    if (went_well(x ? XD_OK : XD_ERROR_MEMORY) && went_well(xd_device_write(x, p.a.data, a)) &&
        went_well(xd_device_write(x + a, p.b.data, b)) &&
        went_well(xd_device_write(x + a + b, p.c.data, c)) &&
        went_well(xd_gemm_batch((const void *[]){x}, (const void *[]){x + a}, (void *[]){x + a + b},
                                1, config)) &&
        went_well((event = xd_event_record(tested_placement())) ? XD_OK : XD_ERROR_DEVICE) &&
        went_well(xd_event_wait(event)) && went_well(xd_device_read(p.c.data, x + a + b, c)))
        expect_right_as(&p, (subject_t){.exact = false});
    xd_event_release(event);
    went_well(xd_device_free(x));
}

static void fail_resident_calls(void) {
    open_with_short_launches();
    config = dispatch_desc(desc_of(p.shape, tested_placement()), NULL);
    sweep(call_on_device, 20);
}

TEST(a_resident_call_reports_its_failure) {
    in_fixture(fail_resident_calls, NULL, NULL);
    if (tested_placement() == XD_PLACEMENT_CUDA)
        in_fixture(fail_resident_calls, "XD_REQUIRE_TIER=cublas", NULL);
}

static void lose_the_device(void) {
    open_with_short_launches();
    config = heated(&p, XD_ACCURACY_DEFAULT);
    assert_false(is_cpu_tier(checked_call(&p, config)));
    char *buffer = xd_device_alloc(tested_placement(), 8);
    inject(nth, LOSS);
    for (int i = 0; i < 3; i++)
        checked_call(&p, config);
    assert_true(injected() && is_cpu_tier(xd_gemm_tier(config)));
    expect_error(xd_device_zero(buffer, 8), XD_ERROR_DEVICE, "device is lost");
}

TEST(a_lost_device_stays_off) {
    for (nth = 1; nth < 24; nth += by_effort(23, 9, 1))
        expect_text(in_fixture(lose_the_device, NULL, NULL),
                    either("CUDA_ERROR_ILLEGAL_ADDRESS", "VK_ERROR_DEVICE_LOST"));
}

/* On CUDA the failure may also hit the opening of the device. Vulkan's can be injected only after
 * that. */
static void fail_a_promotion(void) {
    if (tested_placement() == XD_PLACEMENT_VULKAN)
        open_with_short_launches();
    else
        p = problem_create(heavy_shape(XD_DATATYPE_F64), AT_END);
    inject(nth, nth % 2 ? NO_MEMORY : FAILURE);
    config = heated(&p, XD_ACCURACY_DEFAULT);
    checked_call(&p, config);
    assert_true(injected());
}

TEST(a_failed_promotion_leaves_a_right_result) {
    for (nth = 1; nth < 100; nth += nth < 24 ? by_effort(13, 3, 1) : by_effort(80, 25, 1))
        in_fixture(fail_a_promotion, NULL, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_call_falls_back_with_beta_applied_once),
        cmocka_unit_test(a_resident_call_reports_its_failure),
        cmocka_unit_test(a_lost_device_stays_off),
        cmocka_unit_test(a_failed_promotion_leaves_a_right_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
