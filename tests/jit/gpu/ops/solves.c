/* Solves on the CUDA device give the bits of docs/numerics.md, and touch nothing else. */
#include "tests/lib/solve/fixture.h"
#include "tests/support/gemm/mirror.h"

#include <float.h>
#include <math.h>

#define F64 XD_DATATYPE_F64
#define F32 XD_DATATYPE_F32

/* The arrays of a solves_t on the device. Each ends where its buffer does. */
typedef struct {
    mirror_t a, b;
    int *ipiv, *info;
} placed_t;

static const char *tier_for(xd_data_t type) {
    return type == F64 ? "cuda-f64" : "cuda-f32";
}

static int *placed_integers(const int *host, int count) {
    int *device = xd_device_alloc(XD_PLACEMENT_CUDA, (size_t)count * sizeof *host);
    OK(xd_device_write(device, host, (size_t)count * sizeof *host));
    return device;
}

static placed_t place(const solves_t *s) {
    return (placed_t){mirror(&s->a, XD_PLACEMENT_CUDA, 1), mirror(&s->b, XD_PLACEMENT_CUDA, 1),
                      placed_integers(s->ipiv, s->count * s->desc.n),
                      placed_integers(s->info, s->count)};
}

static void fetch(placed_t p, solves_t *s) {
    unmirror(p.a, &s->a);
    unmirror(p.b, &s->b);
    OK(xd_device_read(s->ipiv, p.ipiv, (size_t)(s->count * s->desc.n) * sizeof(int)));
    OK(xd_device_read(s->info, p.info, (size_t)s->count * sizeof(int)));
    OK(xd_device_free(p.ipiv));
    OK(xd_device_free(p.info));
}

/* `letters` are uplo, trans, diag and side. */
static xd_solve_desc_t desc_for(xd_solve_op_t op, xd_data_t type, int n, int nrhs,
                                const char *letters) {
    return (xd_solve_desc_t){sizeof(xd_solve_desc_t),
                             op,
                             type,
                             n,
                             nrhs,
                             n + 2,
                             (letters[3] == 'R' ? nrhs : n) + 1,
                             letters[0],
                             letters[1],
                             letters[2],
                             letters[3],
                             .placement = XD_PLACEMENT_CUDA};
}

/* Every other item is irregular, in each of the ways in turn. */
static void spoil(solves_t *s) {
    const int n = s->desc.n;
    const double least = s->desc.datatype == F64 ? DBL_MIN : FLT_MIN;
    const double scales[] = {0, least / 64, 2 / least};
    for (int item = 1; item < s->count && s->stride_a; item += 2) {
        const int k = random_between(0, n - 1), how = item / 2 % 8;
        for (int i = 0; i < n && how <= 2; i++)
            set_a(s, item, i, k, scales[how] * (1 + i / 64.0));
        for (int i = 0; i < n * n && how == 3; i++) /* ties, and exact cancellation */
            set_a(s, item, i % n, i / n, random_between(-1, 1));
        if (how == 4 || how == 5)
            set_a(s, item, how == 4 ? k : n - 1, k, NAN);
        if (how == 6)
            set_a(s, item, k, k, random_between(0, 1) ? -1 : INFINITY);
        for (int i = 0; i < n && how == 7; i++) /* candidates that differ in their last bits */
            set_a(s, item, i, 0, 1 + i % 3 * (s->desc.datatype == F64 ? DBL_EPSILON : FLT_EPSILON));
        if (how == 7 && s->desc.op == XD_SOLVE_GETRS)
            s->ipiv[item * n + k] = random_between(1, k + 1);
    }
}

typedef enum { STRIDED, IN_TASKS, SINGLY, BACKWARDS } way_t;

static void run_placed(const solves_t *s, placed_t p, const xd_solve_config_t *config, way_t way) {
    const int64_t size = (int64_t)size_of(s->desc.datatype), last = s->count - 1;
    if (way == STRIDED)
        OK(xd_solve_strided(p.a.data, s->stride_a, p.ipiv, p.b.data, s->stride_b, p.info, s->count,
                            config));
    for (int tid = 0; way == IN_TASKS && tid < 3; tid++)
        OK(xd_solve_strided_task(p.a.data, s->stride_a, p.ipiv, p.b.data, s->stride_b, p.info,
                                 s->count, config, tid, 3));
    for (int64_t i = 0; way == SINGLY && i < s->count; i++)
        OK(xd_solve_call(config, p.a.data + i * s->stride_a * size,
                         p.ipiv + (s->stride_a ? i * s->desc.n : 0),
                         p.b.data + i * s->stride_b * size, p.info + i));
    if (way == BACKWARDS)
        OK(xd_solve_strided(p.a.data + last * s->stride_a * size, -s->stride_a, NULL,
                            p.b.data + last * s->stride_b * size, -s->stride_b, p.info, s->count,
                            config));
}

static void check_batch(xd_solve_desc_t desc, int count, bool shared, way_t way) {
    solves_t s = solves_create(desc, count, shared);
    if (way != BACKWARDS)
        spoil(&s);
    solves_t expected = solves_clone(&s);
    run_mirror(&expected);
    const xd_solve_config_t *config = solves_config(&s, NULL);
    const placed_t p = place(&s);
    run_placed(&s, p, config, way);
    assert_string_equal(xd_last_tier(), tier_for(desc.datatype));
    assert_string_equal(xd_solve_tier(config), tier_for(desc.datatype));
    fetch(p, &s);
    expect_same_solves(&s, &expected, "on the device");
    solves_free(&s);
    solves_free(&expected);
}

static void check_desc(xd_solve_desc_t desc) {
    check_batch(desc, desc.n > 8 ? 17 : 67, false, STRIDED);
    check_batch(desc, 3, !factors(desc.op), random_between(0, 1) ? IN_TASKS : SINGLY);
    if (has_triangle(desc.op))
        check_batch(desc, 5, false, BACKWARDS);
}

/* Between them, these take every path of the kernel. */
TEST(every_operation_has_the_documented_bits) {
    const xd_solve_desc_t descs[] = {desc_for(XD_SOLVE_GESV, F64, 17, 2, "LNNL"),
                                     desc_for(XD_SOLVE_POSV, F32, 7, 11, "UNNL"),
                                     desc_for(XD_SOLVE_INVERSE, F64, 5, 0, "LNNL"),
                                     desc_for(XD_SOLVE_GETRS, F32, 3, 131, "LTNL"),
                                     desc_for(XD_SOLVE_TRSM, F64, 6, 9, "LNUR"),
                                     desc_for(XD_SOLVE_GETRF, F32, 13, 0, "LNNL"),
                                     desc_for(XD_SOLVE_POTRF, F64, 9, 0, "LNNL"),
                                     desc_for(XD_SOLVE_POTRS, F64, 32, 3, "LNNL"),
                                     desc_for(XD_SOLVE_GETRS, F64, 11, 1, "LTNL"),
                                     desc_for(XD_SOLVE_GESV, F32, 1, 3, "LNNL"),
                                     desc_for(XD_SOLVE_GESV, F64, 4, 5, "LNNL"),
                                     desc_for(XD_SOLVE_TRSM, F32, 2, 1, "UTNR")};
    for (int i = 0; i < by_effort(5, COUNT(descs), COUNT(descs)); i++)
        check_desc(descs[i]);
}

/* These take the most registers and shared memory, and are the slowest to compile. */
TEST(the_largest_kernels) {
    const xd_solve_desc_t descs[] = {desc_for(XD_SOLVE_GETRF, F64, 32, 0, "LNNL"),
                                     desc_for(XD_SOLVE_INVERSE, F64, 32, 0, "LNNL"),
                                     desc_for(XD_SOLVE_GESV, F64, 32, 33, "LNNL"),
                                     desc_for(XD_SOLVE_POSV, F64, 31, 33, "UNNL")};
    for (int i = 0; i < by_effort(1, 1, COUNT(descs)); i++)
        check_desc(descs[i]);
}

TEST(random_problems) {
    for (int i = 0; i < by_effort(1, 1, 4 * OPS); i++) {
        const int n = random_between(1, by_effort(6, 6, 32));
        xd_solve_desc_t desc =
            draw_desc((xd_solve_op_t)((i + XD_SOLVE_TRSM) % OPS), random_between(0, 1) ? F64 : F32,
                      n, random_between(1, random_between(0, 1) ? 3 : 2 * n));
        desc.placement = XD_PLACEMENT_CUDA;
        check_desc(desc);
    }
}

TEST(an_item_with_a_bad_pivot_is_left_alone) {
    solves_t s = solves_create(desc_for(XD_SOLVE_GETRS, F32, 3, 131, "LTNL"), 5, false);
    solves_t expected = solves_clone(&s);
    run_mirror(&expected);
    for (int item = 1; item < s.count; item += 2) {
        s.ipiv[3 * item + 1] = expected.ipiv[3 * item + 1] = item == 1 ? 0 : 4;
        expected.info[item] = -1;
        memcpy(matrix_at(&expected.b, item * s.stride_b, 0), matrix_at(&s.b, item * s.stride_b, 0),
               (size_t)s.stride_b * sizeof(float));
    }
    const placed_t p = place(&s);
    run_placed(&s, p, solves_config(&s, NULL), STRIDED);
    fetch(p, &s);
    expect_same_solves(&s, &expected, "with bad pivots");
    solves_free(&s);
    solves_free(&expected);
}

TEST(bad_arrays_are_refused_and_nothing_is_written) {
    solves_t s = solves_create(desc_for(XD_SOLVE_GESV, F64, 17, 2, "LNNL"), 2, false);
    solves_t before = solves_clone(&s);
    const xd_solve_config_t *config = solves_config(&s, NULL);
    const placed_t p = place(&s);
    char *a = p.a.data, *b = p.b.data;
    expect_error(xd_solve_call(config, s.a.data, p.ipiv, b, p.info), XD_ERROR_PLACEMENT, "a is 0x");
    expect_error(xd_solve_call(config, a, s.ipiv, b, p.info), XD_ERROR_PLACEMENT, "ipiv is 0x");
    expect_error(xd_solve_call(config, a, p.ipiv, s.b.data, p.info), XD_ERROR_PLACEMENT, "b is 0x");
    expect_error(xd_solve_call(config, a, p.ipiv, b, s.info), XD_ERROR_PLACEMENT, "info is 0x");
    expect_error(xd_solve_call(config, a, p.ipiv, b, NULL), XD_ERROR_ARGUMENT, "info is NULL");
    expect_error(xd_solve_call(config, a + 4, p.ipiv, b, p.info), XD_ERROR_ARGUMENT, "not aligned");
    expect_error(xd_solve_strided(a, s.stride_a + 1, p.ipiv, b, s.stride_b, p.info, 2, config),
                 XD_ERROR_ARGUMENT, "8 bytes past the end");
    expect_error(xd_solve_strided(a, s.stride_a, p.ipiv, b, s.stride_b, p.info + 1, 2, config),
                 XD_ERROR_ARGUMENT, "4 bytes past the end");
    expect_error(xd_solve_strided(a, s.stride_a, p.ipiv, b, INT64_MAX, p.info, 2, config),
                 XD_ERROR_ARGUMENT, "overflows");
    expect_error(xd_solve_strided(a, 0, p.ipiv, b, s.stride_b, p.info, 2, config),
                 XD_ERROR_ARGUMENT, "stride_a is 0");
    fetch(p, &s);
    expect_same_solves(&s, &before, "after refusals");
    solves_free(&s);
    solves_free(&before);
}

static void expect_refusal(xd_solve_desc_t desc, const char *part) {
    assert_null(xd_solve_dispatch(&desc, NULL));
    expect_text(xd_last_error(), part);
}

TEST(descriptors_and_empty_problems) {
    xd_solve_desc_t desc = desc_for(XD_SOLVE_GETRF, F64, 33, 0, "LNNL");
    expect_refusal(desc, "n is 33, but a solve on a device takes at most 32");
    desc.placement = XD_PLACEMENT_VULKAN;
    expect_refusal(desc, "solves run only on the host and on CUDA");
    // NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange)
    desc.placement = (xd_placement_t)4;
    expect_refusal(desc, "placement is 4");
    desc.accuracy = (xd_accuracy_t)4;
    // NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)
    expect_refusal(desc, "accuracy is 4");
    desc.size = offsetof(xd_solve_desc_t, accuracy); /* a descriptor from before the options */
    assert_string_equal(xd_solve_tier(xd_solve_dispatch(&desc, NULL)), "generic");

    int info[3] = {7, 7, 7}, *placed = placed_integers(info, 3);
    desc = desc_for(XD_SOLVE_GESV, F64, 0, 1, "LNNL");
    OK(xd_solve_strided(NULL, 0, NULL, NULL, 0, placed, 2, xd_solve_dispatch(&desc, NULL)));
    OK(xd_device_read(info, placed, sizeof info));
    assert_true(info[0] == 0 && info[1] == 0 && info[2] == 7);
    OK(xd_device_free(placed));
}

TEST(a_solve_is_explained_and_listed) {
    const xd_solve_desc_t desc = desc_for(XD_SOLVE_GETRF, F32, 3, 0, "LNNL");
    xd_explanation_t e;
    OK(xd_solve_explain(&desc, &e));
    assert_true(e.count == 1 && e.gates[0].passed);
    expect_text(e.gates[0].plan, "cuda-f32: 4 lanes for each item");
    char *code = xd_solve_listing(&desc, XD_LISTING_PTX);
    expect_text(code ? code : xd_last_error(), "shfl.sync");
    free(code);
    assert_null(xd_solve_listing(&desc, XD_LISTING_IR));
}

int main(void) {
    if (xd_device_wait(XD_PLACEMENT_CUDA) != XD_OK) {
        printf("SKIP solves on CUDA: %s\n", xd_last_error());
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation_has_the_documented_bits),
        cmocka_unit_test(the_largest_kernels),
        cmocka_unit_test(random_problems),
        cmocka_unit_test(an_item_with_a_bad_pivot_is_left_alone),
        cmocka_unit_test(bad_arrays_are_refused_and_nothing_is_written),
        cmocka_unit_test(descriptors_and_empty_problems),
        cmocka_unit_test(a_solve_is_explained_and_listed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
