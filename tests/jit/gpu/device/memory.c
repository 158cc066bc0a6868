/* Buffers and events, on the device of the pinned tier. */
#include "tests/support/gemm/mirror.h"
#include "tests/support/gemm/pinned.h"

#include <unistd.h>

static xd_placement_t device;

/* The buffer is larger than the pieces in which xd sends and fetches it. */
TEST(bytes_go_there_and_back) {
    enum { BYTES = (17 << 20) + 3 };
    static unsigned char sent[BYTES], back[BYTES];
    for (size_t i = 0; i < BYTES; i++)
        sent[i] = (unsigned char)(i % 251 + 1);
    char *first = xd_device_alloc(device, BYTES),
         *second = xd_device_alloc(XD_PLACEMENT_DEVICE, BYTES + 1);
    assert_true(first && second && (uintptr_t)first % 256 == 0);
    OK(xd_device_write(first, sent, BYTES));
    for (size_t i = 0; i < 48; i++) {
        OK(xd_device_zero(first + 17 * i, i % 12));
        memset(sent + 17 * i, 0, i % 12);
    }
    OK(xd_device_copy(second + 1, first, BYTES));
    OK(xd_device_free(first));
    OK(xd_device_read(back, second + 1, BYTES));
    assert_true(memcmp(back, sent, BYTES) == 0);
    OK(xd_device_free(second));
    OK(xd_device_free(xd_device_alloc(device, 0)));
}

static void wait_and_read(int number, void *event) {
    int reached = 0;
    OK(number ? xd_event_follow(event) : xd_event_wait(event));
    OK(xd_device_wait(device));
    for (OK(xd_event_query(event, &reached)); !reached; OK(xd_event_query(event, &reached)))
        assert_true(number);
}

TEST(events_mark_queued_work) {
    problem_t p = problem_create(plain_shape(1, 1, 1), AT_END);
    const mirror_t a = mirror(&p.a, device, 0), b = mirror(&p.b, device, 0),
                   c = mirror(&p.c, device, 0);
    xd_registry_t *registry = xd_registry_create();
    OK(xd_gemm_call(dispatch_desc(desc_of(p.shape, XD_PLACEMENT_DEVICE), registry), a.data, b.data,
                    c.data));
    xd_event_t *event = xd_event_record(device);
    assert_non_null(event);
    xd_gemm_release_registry(registry); /* its kernel may not have run yet */
    run_threads(wait_and_read, event, 2);
    xd_event_release(event);
    xd_event_release(NULL);
    unmirror(a, &p.a);
    unmirror(b, &p.b);
    unmirror(c, &p.c);
    expect_right(&p);
    problem_free(&p);
}

TEST(mistakes_are_named) {
    char host[64] = "", *x = xd_device_alloc(device, 64);
    int reached = 0;
    assert_null(xd_device_alloc(XD_PLACEMENT_HOST, 8));
    expect_text(xd_last_error(), "must name a device");
    assert_null(
        xd_event_record((xd_placement_t)9)); // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange)
    expect_text(xd_last_error(), "placement is 9");
    assert_null(xd_device_alloc(device, (size_t)1 << 50));
    expect_error(xd_device_write(x + 1, host, 64), XD_ERROR_ARGUMENT, "1 bytes past the end");
    expect_error(xd_device_write(host, host, 8), XD_ERROR_PLACEMENT, "device is 0x");
    expect_error(xd_device_read(NULL, x, 8), XD_ERROR_ARGUMENT, "host is NULL");
    expect_error(xd_device_zero(x, SIZE_MAX), XD_ERROR_ARGUMENT, "overflows");
    expect_error(xd_device_copy(x + 8, x, 9), XD_ERROR_ARGUMENT, "overlap");
    expect_error(xd_device_copy(x, host, 8), XD_ERROR_PLACEMENT, "from is 0x");
    expect_error(xd_device_free(x + 8), XD_ERROR_ARGUMENT, "the start of one");
    expect_error(xd_event_query(NULL, &reached), XD_ERROR_ARGUMENT, "event is NULL");
    OK(xd_device_free(x));
    expect_error(xd_device_free(x), XD_ERROR_PLACEMENT, "lies in no");
    OK(xd_device_free(NULL));
}

static void use_inherited_device(void) {
    assert_null(xd_device_alloc(device, 8));
    fputs(xd_last_error(), stderr);
    _exit(0); /* the validation layer would wait for threads that the fork has not copied */
}

TEST(a_forked_child_has_no_device) {
    expect_text(in_child(use_inherited_device, NULL), "was forked");
}

int main(void) {
    require_pins();
    device = subject().device;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_go_there_and_back),
        cmocka_unit_test(events_mark_queued_work),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(a_forked_child_has_no_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
