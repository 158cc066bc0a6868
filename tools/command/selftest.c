/* xd selftest. Each tier is checked in a child process, because xd reads XD_REQUIRE_TIER only once
 * and a GPU driver may crash. */
#include "command.h"

#include "../bench/harness/work.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const char *name, *tier;
    xd_data_t first, last; /* the range of types to check */
    int lost_bits;         /* bits of accuracy that it may lose beyond the type's usual bound */
} check_t;

static const check_t checks[] = {
    {"generic", "generic", XD_DATATYPE_F64, XD_DATATYPE_I8, 0},
    {"llvm", "llvm", XD_DATATYPE_F64, XD_DATATYPE_I8, 0},
    {"cache", "llvm", XD_DATATYPE_F64, XD_DATATYPE_I8, 0},
    {"cublas", "cublas", XD_DATATYPE_F64, XD_DATATYPE_F32, 0},
    {"cuda-f64", "cuda-f64", XD_DATATYPE_F64, XD_DATATYPE_F64, 0},
    {"cuda-f32", "cuda-f32", XD_DATATYPE_F32, XD_DATATYPE_F32, 0},
    {"cuda-wmma", "cuda-wmma", XD_DATATYPE_F32, XD_DATATYPE_F32, 2},
    {"vulkan-f64", "vulkan-f64", XD_DATATYPE_F64, XD_DATATYPE_F64, 0},
    {"vulkan-df64", "vulkan-df64", XD_DATATYPE_F64, XD_DATATYPE_F64, 10},
    {"vulkan-f32", "vulkan-f32", XD_DATATYPE_F32, XD_DATATYPE_F32, 0},
    {"vulkan-coopmat", "vulkan-coopmat", XD_DATATYPE_F32, XD_DATATYPE_F32, 2},
};

typedef enum { PASSED, FAILED, SKIPPED, OUTCOMES } outcome_t;

typedef struct {
    outcome_t outcome;
    char reason[600];
    uint64_t bits; /* a hash of all its results */
} result_t;

/* Ends the child process. `result` is in memory shared with the parent. */
static _Noreturn void exit_with(result_t *result, outcome_t outcome, const char *shape,
                                const char *reason) {
    result->outcome = outcome;
    snprintf(result->reason, sizeof result->reason, "%s%s%s", shape, *shape ? ": " : "", reason);
    exit(0);
}

static void try_shape(const check_t *check, xd_gemm_shape_t shape, result_t *result) {
    const xd_gemm_desc_t desc = desc_of(shape);
    work_t work = single_work(shape, 1);
    expected_t expected = expect(&work);
    for (int i = 0; i < SAMPLES; i++)
        expected.bound[i] *= 1 << check->lost_bits;
    const xd_status_t status = xd_gemm(&desc, work.a, work.b, work.c);
    const char *cause = strstr(xd_last_error(), "honoured: ");
    if (status == XD_ERROR_UNAVAILABLE && !result->bits)
        exit_with(result, SKIPPED, "", cause ? strchr(cause, ' ') + 1 : xd_last_error());
    if (status != XD_OK || strcmp(xd_last_tier(), check->tier) != 0)
        exit_with(result, FAILED, shape_text(&shape),
                  status ? xd_last_error() : "another tier ran");
    if (!matches(&expected, &work))
        exit_with(result, FAILED, shape_text(&shape), "the result is wrong");
    const size_t size = (size_t)type_of(type_of(shape.datatype)->accumulator)->size;
    result->bits = hash_bytes(result->bits, work.c, work.elements[2] * size);
    free_work(&work);
}

static _Noreturn void run_check(const check_t *check, result_t *result) {
    setenv("XD_REQUIRE_TIER", check->tier, 1);
    const bool cached = strcmp(check->name, "cache") == 0;
    xd_cache_info_t cache;
    xd_cache_info(&cache);
    if (cached && !cache.writable)
        exit_with(result, SKIPPED, "", cache.reason);
    for (xd_data_t type = check->first; type <= check->last; type++) {
        try_shape(check, make_shape(type, "NN", 23, 13, 5, 0, 1, 0), result);
        try_shape(check, make_shape(type, "CT", 67, 45, 37, 3, -2, 3), result);
    }
    xd_cache_info(&cache);
    if (cached && cache.compiled > 0)
        exit_with(result, FAILED, "", "a second run had to compile again");
    exit_with(result, PASSED, "", "");
}

static void run_in_child(const check_t *check, result_t *result) {
    const pid_t child = fork();
    if (child == 0)
        run_check(check, result);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        die("no process can be started");
    if (status != 0)
        *result = (result_t){FAILED, "its process did not end normally", 0};
}

int run_selftest(const options_t *options) {
    static const char *const words[OUTCOMES] = {"passed", "failed", "skipped"};
    (void)options;
    result_t *results = mmap(NULL, COUNT(checks) * sizeof *results, PROT_READ | PROT_WRITE,
                             MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (results == MAP_FAILED)
        die("out of memory");
    int counts[OUTCOMES] = {0};
    json_open("checks", '{');
    for (int i = 0; i < COUNT(checks); i++) {
        result_t *result = &results[i];
        run_in_child(&checks[i], result);
        if (i == 0 && result->outcome == SKIPPED) /* no machine lacks the generic tier */
            result->outcome = FAILED;
        if (result->outcome == PASSED && !strcmp(checks[i].tier, "llvm") &&
            result->bits != results->bits)
            *result = (result_t){FAILED, "its bits differ from those of the generic tier", 0};
        counts[result->outcome]++;
        progress("%-16s%s%s%s\n", checks[i].name, words[result->outcome],
                 *result->reason ? ": " : "", result->reason);
        json_open(checks[i].name, '{');
        json_text("outcome", words[result->outcome]);
        json_text("reason", result->reason);
        json_close('}');
    }
    json_close('}');
    for (outcome_t outcome = 0; outcome < OUTCOMES; outcome++) {
        say("%d %s%s", counts[outcome], words[outcome], outcome == SKIPPED ? "\n" : ", ");
        json_number(words[outcome], counts[outcome]);
    }
    return counts[FAILED] > 0;
}
