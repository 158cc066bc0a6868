/* A host that does not link xd, but opens a plugin that does, runs its workloads, and closes it at
 * a random moment of the compiles that they have started. Usage: unload_plugin PLUGIN */
#include "tests/support/test.h"
#include "tests/support/workloads.h"

#include <dlfcn.h>

enum { TURNS_OF_EACH_PROCESS = 10 };

static const char *path;
static unsigned seed;

static void open_and_close(void) {
    for (int turn = 0; turn < TURNS_OF_EACH_PROCESS; turn++) {
        void *plugin = dlopen(path, RTLD_NOW),
             *address = plugin ? dlsym(plugin, "run_workload") : NULL;
        if (!address) {
            fail_msg("%s", dlerror());
            return;
        }
        __typeof__(&run_workload) run;
        memcpy((void *)&run, (const void *)&address, sizeof run);
        const workload_size_t size = {.n = 2 + rand_r(&seed) % 34, .count = 150};
        assert_int_equal(run(rand_r(&seed) % WORKLOADS, size), WORKLOAD_RIGHT);
        sleep_microseconds(rand_r(&seed) % 30000);
        assert_int_equal(dlclose(plugin), 0);
    }
}

TEST(dlclose_at_any_moment) {
    for (int i = 0; i < by_effort(10, 30, 1000); i += TURNS_OF_EACH_PROCESS) {
        seed = (unsigned)random_bits();
        assert_string_equal(in_child(open_and_close, "XD_GEMM_JIT_WARMUP=1", NULL), "");
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(dlclose_at_any_moment)};
    path = argv[argc - 1];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
