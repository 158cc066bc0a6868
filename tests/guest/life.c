/* What may befall a process, at random moments, while xd compiles and another thread multiplies.
 * With XD_TEST_DEVICE, that thread's shape moves to a GPU, which the fake clock of
 * tests/jit/gpu/fixture makes the faster. A "life" is one such child process. */
#include "tests/support/gemm/mirror.h"

#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { SET_MDWE = 65, GET_MDWE = 66, REFUSE_EXEC_GAIN = 1 };

static const char *device;            /* XD_TEST_DEVICE, or NULL */
static const char *compiler = "llvm"; /* the tier that small shapes are to end on */
static unsigned draws;                /* this child's state for rand_r */
static pthread_t multiplier;
static atomic_bool stopping;
static _Atomic(const char *) heavy_tier = "";

static void pause_up_to(int microseconds) {
    sleep_microseconds(rand_r(&draws) % microseconds);
}

static const xd_gemm_config_t *heat_new_shape(xd_registry_t *registry) {
    static atomic_int count;
    const int number = count++;
    const xd_gemm_config_t *config = NULL;
    for (int use = 0; use < 8; use++)
        config =
            dispatch(plain_shape(4 + number % 8, 2 + number / 8 % 8, 5 + number / 64), registry);
    return config;
}

static xd_gemm_shape_t heavy_shape(void) {
    return shape_of(XD_DATATYPE_F32, "NT", 64, 48, 64, 0, 1, 0);
}

static void multiply_heavy(void) {
    problem_t p = problem_create(heavy_shape(), AT_END);
    problem_one_shot(&p);
    heavy_tier = xd_last_tier();
    expect_right_as(&p, (subject_t){.exact = !device, .loss = device ? 0x1p-20 : 0});
    problem_free(&p);
}

static void *keep_multiplying(void *unused) {
    OK(xd_gemm_promote(dispatch(heavy_shape(), NULL)));
    do {
        multiply_heavy();
        sleep_microseconds(device ? 100 : 3000);
    } while (!stopping);
    return unused;
}

static void slow_exit_handler(void) {
    sleep_microseconds(40000);
    multiply_heavy();
}

static void be_born(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    atexit(slow_exit_handler);
    /* The program's own thread blocks the signal; xd's and the driver's must do so by themselves.
     */
    heat_new_shape(NULL);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    assert_int_equal(pthread_create(&multiplier, NULL, keep_multiplying, NULL), 0);
}

static void call_exit(int number, void *unused) {
    (void)number, (void)unused;
    exit(0);
}

/* Only the main thread may exit until a GPU driver has made its first build. */
static void exit_from_any_thread(void) {
    heat_new_shape(NULL);
    if (rand_r(&draws) % 3 && (!device || strstr(heavy_tier, device)))
        run_threads(call_exit, NULL, 1); /* a thread that has never used xd */
    exit(0);
}

static void fork_and_go_on(void) {
    if (is_sanitised()) /* sanitisers allow no new thread in the child */
        return;
    const xd_gemm_config_t *queued = heat_new_shape(NULL);
    const pid_t child = fork();
    if (child == 0) {
        alarm(200);
        multiply_heavy();
        OK(xd_gemm_promote(queued));
        assert_string_equal(xd_gemm_tier(queued), compiler);
        expect_config_right(queued);
        _exit(0); /* a driver's exit handlers would wait for threads that were not copied */
    }
    expect_clean_exit(child);
}

static void release_a_registry(void) {
    xd_registry_t *registry = xd_registry_create();
    for (int use = 0; use < 8; use++)
        dispatch(heavy_shape(), registry);
    const xd_gemm_config_t *config = heat_new_shape(registry);
    pause_up_to(device ? 200000 : 20000);
    expect_config_right(config);
    xd_gemm_release_registry(registry);
}

static void use_xd(int number, void *unused) {
    (void)number, (void)unused;
    expect_config_right(heat_new_shape(NULL));
    multiply_heavy();
}

static void let_threads_come_and_go(void) {
    run_threads(use_xd, NULL, 3);
}

static void call_on_a_small_stack(void) {
    run_on_small_stack(use_xd, NULL);
}

static void trap_exceptions(void) {
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
    use_xd(0, NULL);
    fedisableexcept(FE_ALL_EXCEPT);
}

static void wait_for_a_signal(void) {
    sigset_t set;
    int got = 0;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    kill(getpid(), SIGTERM);
    pause_up_to(5000);
    assert_int_equal(sigwait(&set, &got), 0);
    assert_int_equal(got, SIGTERM);
}

/* Lavapipe brings an LLVM of its own, which another would displace. */
static bool can_load_another_llvm(void) {
    return access(SHARED_LLVM, R_OK) == 0 && !(device && strcmp(device, "vulkan") == 0);
}

/* Loads it with RTLD_GLOBAL, the way most likely to disturb xd's. */
static void use_another_llvm(void) {
    if (!can_load_another_llvm())
        return;
    void *llvm = dlopen(SHARED_LLVM, RTLD_LAZY | RTLD_GLOBAL);
    assert_non_null(llvm);
    void *found[] = {dlsym(llvm, "LLVMContextCreate"), dlsym(llvm, "LLVMContextDispose")};
    struct {
        void *(*create)(void), (*dispose)(void *);
    } context;
    assert_true(found[0] && found[1]);
    memcpy(&context, (void *)found, sizeof context);
    context.dispose(context.create());
}

static void (*events[])(void) = {fork_and_go_on,        release_a_registry, let_threads_come_and_go,
                                 call_on_a_small_stack, trap_exceptions,    wait_for_a_signal,
                                 use_another_llvm};

static void live_through_every_event(void) {
    be_born();
    for (int left = COUNT(events); left > 0; left--) {
        const int next = rand_r(&draws) % left;
        heat_new_shape(NULL);
        pause_up_to(device ? 150000 : 8000);
        events[next]();
        events[next] = events[left - 1];
    }
    const xd_gemm_config_t *last = heat_new_shape(NULL);
    OK(xd_gemm_promote(last));
    assert_string_equal(xd_gemm_tier(last), compiler);
    stopping = true;
    pthread_join(multiplier, NULL);
    multiply_heavy();
    expect_text(heavy_tier, device ? device : compiler);
    exit_from_any_thread();
}

static void exit_early(void) {
    be_born();
    for (int i = 0; i < 10; i++)
        heat_new_shape(NULL);
    /* While the driver opens or compiles, or else once calls run on it. */
    const bool late = device && rand_r(&draws) % 3 == 0;
    while (late && !strstr(heavy_tier, device))
        sleep_microseconds(1000);
    pause_up_to(device && !late ? 600000 : 70000);
    exit_from_any_thread();
}

static void lose_executable_memory(void) {
    be_born();
    const xd_gemm_config_t *early = heat_new_shape(NULL);
    pause_up_to(70000);
    assert_int_equal(prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0), 0);
    const xd_gemm_config_t *late = heat_new_shape(NULL);
    OK(xd_gemm_promote(late));
    assert_string_equal(xd_gemm_tier(late), "generic");
    expect_config_right(late);
    expect_config_right(early);
    exit_from_any_thread();
}

/* Runs `life` in many children, three in four of them with the disk cache. The cache is emptied
 * after each child or, since a GPU's compiler is slow, after every fiftieth with a device. */
static void repeat(void (*life)(void), int usual, const char *setting) {
    char place[] = "XD_CACHE_DIR=/tmp/xd-cache-XXXXXX";
    const char *folder = mkdtemp(strchr(place, '/'));
    assert_non_null(folder);
    for (int i = 0; i < by_effort(2, device ? 2 : usual, 200); i++) {
        draws = (unsigned)random_bits();
        const char *errors = in_child(life, "XD_GPU_SOFTWARE=1", "XD_NUM_THREADS=1", place,
                                      i % 4 ? "XD_CACHE=1" : "XD_CACHE=0", setting, NULL);
        assert_string_equal(errors, "");
        if (!device || i % 50 == 49)
            remove_tree(folder);
    }
    remove_tree(folder);
}

TEST(exit_at_any_moment) {
    repeat(exit_early, 20, NULL);
}

TEST(every_event_at_any_moment) {
    if (is_sanitised())
        SKIP_PART("sanitisers do not support new threads after a fork with threads");
    if (!can_load_another_llvm())
        SKIP_PART("a second LLVM needs libLLVM.so, and no lavapipe");
    repeat(live_through_every_event, 8, NULL);
}

TEST(executable_memory_is_refused_at_any_moment) {
    if (prctl(GET_MDWE, 0, 0, 0, 0) < 0)
        SKIP("this kernel lacks PR_SET_MDWE");
    repeat(lose_executable_memory, 8, NULL);
}

TEST(the_llvm_module_is_missing_or_mismatched) {
    compiler = "generic";
    repeat(live_through_every_event, 2, "XD_MODULE_PATH=/nonexistent");
    repeat(live_through_every_event, 2, "XD_MODULE_PATH=" STALE_MODULE_FOLDER);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exit_at_any_moment),
        cmocka_unit_test(every_event_at_any_moment),
        cmocka_unit_test(executable_memory_is_refused_at_any_moment),
        cmocka_unit_test(the_llvm_module_is_missing_or_mismatched),
    };
    /* Lavapipe cannot live without executable memory, and no driver depends on the module. */
    const struct CMUnitTest on_a_gpu[] = {tests[0], tests[1]};
    device = getenv("XD_TEST_DEVICE");
    compiler = XD_LLVM ? "llvm" : "generic";
    return device ? cmocka_run_group_tests(on_a_gpu, NULL, NULL)
                  : cmocka_run_group_tests(tests, NULL, NULL);
}
