/* The input is an environment, with a variable on each line. Every setting stays within its range.
 */
#include "tests/fuzz/fuzz.h"

#include "registry/base/settings.h"

#include <unistd.h>

static bool is_within(double value, double least, double most) {
    return value >= least && value <= most;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size), *variables[64], *rest = NULL, **own = environ;
    assert(text);
    int count = 0;
    while ((variables[count] = strtok_r(count ? NULL : text, "\n", &rest)) && count < 63)
        count++;
    variables[count] = NULL;
    static xd_settings_t s;
    memset(&s, 0xff, sizeof s);
    environ = variables;
    xd_settings_read(&s);
    environ = own;
    free(text);

    assert(is_within(s.warmup, 1, 254) && is_within(s.threads, 0, 1024));
    assert(s.omp_threads >= 0 && s.omp_thread_limit >= 0 && s.blas_threads >= 0);
    assert(is_within(s.bm, 0, 1024) && is_within(s.bn, 0, 1024) && is_within(s.bk, 0, 1024));
    assert(is_within(s.jit_max, 0, 2e19) && is_within(s.gpu_threshold, 0, 2e19));
    assert(is_within(s.cuda_mma, -1, 1) && s.gpu_device >= -1 && s.rank >= -1 && s.local_rank >= 0);
    assert(s.print >= XD_PRINT_OFF && s.syrk_print >= 0 && s.cache_bytes >= 1 << 20);
    assert(memchr(s.backend, 0, sizeof s.backend) && memchr(s.tier, 0, sizeof s.tier) &&
           memchr(s.isa, 0, sizeof s.isa));
    assert(memchr(s.module_path, 0, XD_PATH_SIZE) && memchr(s.cuda_path, 0, XD_PATH_SIZE) &&
           memchr(s.cache_folder, 0, XD_PATH_SIZE));
    assert(*s.cache_folder == '/' || !*s.cache_folder);
    return 0;
}
