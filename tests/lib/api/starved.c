/* Each of xd's own allocations, mappings and thread starts fails in turn, on whichever thread it is
 * made. A call then gives the right result, or fails for want of memory and leaves its output
 * alone. With XD_TEST_DEVICE the calls are those of a GPU. This program replaces glibc's functions,
 * and tells xd's calls by the caller's address. */
#include "tests/support/gemm/mirror.h"
#include "tests/support/workloads.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *real_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void *real_realloc(void *memory, size_t size) __asm__("__libc_realloc");

static atomic_long countdown; /* the allocation that takes it from 1 to 0 fails */
static void *libxd;
static const char *device; /* XD_TEST_DEVICE, or NULL */

static void *object_at(void *address) {
    struct dl_find_object found; /* dladdr would take the loader's lock */
    return _dl_find_object(address, &found) == 0 ? found.dlfo_map_start : NULL;
}

static bool is_to_fail(void *caller) {
    const bool fails = libxd && object_at(caller) == libxd && --countdown == 0;
    if (fails)
        errno = ENOMEM;
    return fails;
}

static void *allocate(size_t alignment, size_t size, void *caller) {
    return is_to_fail(caller) ? NULL : real_memalign(alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return allocate(alignment, size, __builtin_return_address(0));
}

void *realloc(void *ptr, size_t size) {
    return is_to_fail(__builtin_return_address(0)) ? NULL : real_realloc(ptr, size);
}

/* Meson builds with 64-bit file offsets, under which this is mmap64, as xd's calls are. */
void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset) {
    if (is_to_fail(__builtin_return_address(0)))
        return MAP_FAILED;
    return (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset); // NOLINT(*-int-to-ptr)
}

int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg) {
    if (is_to_fail(__builtin_return_address(0)))
        return EAGAIN;
    return (__extension__(__typeof__(&pthread_create))
                dlsym(RTLD_NEXT, "pthread_create"))(newthread, attr, start_routine, arg);
}

void *malloc(size_t size) {
    return allocate(16, size, __builtin_return_address(0));
}

void *calloc(size_t nmemb, size_t size) {
    void *memory = allocate(16, nmemb * size, __builtin_return_address(0));
    return memory ? memset(memory, 0, nmemb * size) : NULL;
}

int posix_memalign(void **memptr, size_t alignment, size_t size) {
    *memptr = allocate(alignment, size, __builtin_return_address(0));
    return *memptr ? 0 : ENOMEM;
}

char *strdup(const char *s) {
    char *copy = allocate(16, strlen(s) + 1, __builtin_return_address(0));
    return copy ? memcpy(copy, s, strlen(s) + 1) : NULL;
}

enum { N = 300, UNTOUCHED = -7 };
static float ones[2 * N * N], c[2 * N * N] = {UNTOUCHED};

static bool is_starved(bool failed) {
    if (failed && (countdown > 0 ||
                   !(strstr(xd_last_error(), "memory") || strstr(xd_last_error(), "no thread"))))
        fail_msg("%s", xd_last_error());
    return failed;
}

/* Judges a call by the first element of its output, and resets that. */
static void expect(float value, xd_status_t status) {
    assert_true(c[0] == (is_starved(status != XD_OK) ? UNTOUCHED : value));
    c[0] = UNTOUCHED;
}

static xd_gemm_desc_t cube(xd_data_t type, int size) {
    return (xd_gemm_desc_t){sizeof(xd_gemm_desc_t),
                            .shape = {type, 'T', 'N', size, size, size, size, size, size, 1, 0}};
}

static void use_configs(xd_gemm_desc_t desc, xd_registry_t *registry) {
    const float sum = (float)desc.shape.k;
    const xd_gemm_config_t *config = xd_gemm_dispatch_desc(&desc, registry);
    if (is_starved(!config))
        return;
    is_starved(xd_gemm_promote(config) != XD_OK);
    expect(sum, xd_gemm_call(config, ones, ones, c));
    expect(sum, xd_gemm_strided(ones, 0, ones, 0, c, 0, 2, config));
    xd_gemm_packed_t *packed = xd_gemm_pack_a(config, ones);
    if (!is_starved(!packed))
        expect(sum, xd_gemm_call_packed(packed, ones, c));
    xd_gemm_release_packed(packed);
}

static void use_a_registry(void) {
    xd_registry_t *registry = xd_registry_create();
    if (is_starved(!registry))
        return;
    xd_gemm_desc_t desc = cube(XD_DATATYPE_F32, 5);
    use_configs(desc, registry);
    use_configs(cube(XD_DATATYPE_F32, N), registry);
    expect(4,
           xd_gemm_stack(ones, ones, c, &(xd_gemm_item_t){2, 3, 4, 0, 0, 0}, 1, &desc, registry));
    xd_gemm_plan_t *plan =
        xd_gemm_plan_stack(&(xd_gemm_item_t){2, 3, 4, 0, 0, 0}, 1, &desc, registry);
    if (!is_starved(!plan))
        expect(4, xd_gemm_plan_run(plan, ones, ones, c));
    xd_gemm_plan_release(plan);
    desc.epilogue.activation = XD_ACTIVATION_RELU;
    use_configs(desc, registry);
    const xd_gemm_config_t *update = xd_syr2k_dispatch(XD_DATATYPE_F32, N, N, N, N, N, registry);
    if (!is_starved(!update))
        expect(2 * N, xd_syr2k(update, 'U', 1, 0, ones, ones, c));
    xd_gemm_release_registry(registry);
}

static void use_no_config(void) {
    for (int use = 0; use < 9; use++)
        expect(3, xd_sgemm('N', 'N', 3, 3, 3, 1, ones, 3, ones, 3, 0, c, 3));
    xd_registry_wait(NULL);
    const xd_gemm_desc_t desc = cube(XD_DATATYPE_C32, 40);
    expect(0, xd_gemm(&desc, ones, ones, c));
    expect(999, xd_gemv(XD_PLACEMENT_HOST, XD_DATATYPE_F32, 'N', 2, 999, NULL, ones, 2, ones, -1,
                        NULL, c, 1));
    expect(64, xd_fft_f32(64, ones, c));
    xd_explanation_t explanation;
    is_starved(xd_gemm_explain(&desc, &explanation) != XD_OK);
}

static int workload;

/* Small with a sparse operator, before and after its promotion, and then large enough for threads.
 */
static void use_a_workload(void) {
    static const workload_size_t sizes[] = {
        {.n = 6, .count = 20}, {.n = 6, .count = 20}, {.n = 35, .count = 150}};
    for (int i = 0; i < COUNT(sizes); i++) {
        xd_registry_wait(NULL);
        const workload_outcome_t outcome = run_workload(workload, sizes[i]);
        if (outcome == WORKLOAD_WRONG)
            fail_msg("%s is wrong with n = %d", workload_name(workload), sizes[i].n);
        is_starved(outcome == WORKLOAD_REFUSED);
    }
}

static void use_a_device(void) {
    const xd_placement_t placement =
        strcmp(device, "cuda") == 0 ? XD_PLACEMENT_CUDA : XD_PLACEMENT_VULKAN;
    xd_gemm_desc_t desc = cube(XD_DATATYPE_F32, 2);
    const xd_gemm_config_t *config = xd_gemm_dispatch_desc(&desc, NULL);
    if (!is_starved(!config))
        expect(2, xd_gemm_index(ones, (int[]){4, 0}, ones, (int[]){0, 8}, c, (int[]){8, 0},
                                sizeof(int), 0, 2, config));
    expect(4, xd_fft_f32(4, ones, c));
    float *x = xd_device_alloc(placement, 8 * sizeof *x);
    if (is_starved(!x))
        return;
    if (!is_starved(xd_device_write(x, ones, 8 * sizeof *x) != XD_OK))
        expect(8, xd_dot(placement, XD_DATATYPE_F32, 8, x, 1, x, 1, c));
    desc.placement = placement;
    const xd_gemm_item_t item = {2, 2, 2, .c = 4};
    xd_gemm_plan_t *plan = xd_gemm_plan_stack(&item, 1, &desc, NULL);
    if (!is_starved(!plan) && !is_starved(xd_device_write(x, ones, 4 * sizeof *x) != XD_OK) &&
        !is_starved(xd_gemm_plan_run(plan, x, x, x) != XD_OK))
        expect(2, xd_device_read(c, x + 4, sizeof *c));
    xd_gemm_plan_release(plan);
    xd_event_t *event = xd_event_record(placement);
    is_starved(!event);
    xd_event_release(event);
    is_starved(xd_device_free(x) != XD_OK);
}

static void (*work)(void);

static void starve(void) {
    libxd = object_at(dlsym(RTLD_NEXT, "xd_version"));
    work();
    fputs(countdown > 0 ? "fed" : "starved", stderr);
}

/* The cache spares most of the compiles, and has allocations of its own. */
static void starve_in_turn(void (*body)(void), int step, int least, const char *more_setting) {
    char setting[] = "XD_CACHE_DIR=/tmp/xd-cache-XXXXXX";
    const char *folder = mkdtemp(strchr(setting, '/'));
    assert_non_null(folder);
    work = body;
    for (countdown = random_between(1, step);
         strcmp(in_child(starve, "XD_CACHE=1", setting, "XD_NUM_THREADS=3", more_setting, NULL),
                "fed") != 0;)
        countdown += step;
    remove_tree(folder);
    printf("about %ld allocations\n", countdown - 1);
    assert_true(countdown > least);
}

TEST(calls_with_configs) {
    starve_in_turn(use_a_registry, 1, 12, NULL);
}

TEST(calls_without) {
    starve_in_turn(use_no_config, 1, 6, NULL);
}

TEST(every_workload) {
    for (workload = 0; workload < WORKLOADS; workload++)
        starve_in_turn(use_a_workload, by_effort(11, 5, 1), 0, "XD_GEMM_JIT_WARMUP=1");
}

TEST(calls_on_a_device) {
    starve_in_turn(use_a_device, by_effort(29, 29, 1), 30, NULL);
}

int main(void) {
    const struct CMUnitTest on_the_cpu[] = {cmocka_unit_test(calls_with_configs),
                                            cmocka_unit_test(calls_without),
                                            cmocka_unit_test(every_workload)},
                            on_a_gpu[] = {cmocka_unit_test(calls_on_a_device)};
    for (int i = 0; i < COUNT(ones); i++)
        ones[i] = 1;
    device = getenv("XD_TEST_DEVICE");
    return device ? cmocka_run_group_tests(on_a_gpu, NULL, NULL)
                  : cmocka_run_group_tests(on_the_cpu, NULL, NULL);
}
