#include "tests/support/cuda/control.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/cuda/bridge.h"

enum { MAX_FUNCTIONS = 128, NAME_SIZE = 64, LINE_SIZE = 512 };

stand_in_live_t live;
stand_in_counters_t counters;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool environment_is_read;
static CUresult sticky;
static char first_fault[LINE_SIZE];

static struct {
    char function[NAME_SIZE];
    long calls;
} tally[MAX_FUNCTIONS];

static struct {
    char function[NAME_SIZE];
    long calls_left;
    int code;
    bool fired;
} failure;

static void take_mutex(void) {
    pthread_mutex_lock(&mutex);
}

static void give_mutex(void) {
    pthread_mutex_unlock(&mutex);
}

static void start_child(void) {
    environment_is_read = false;
    give_mutex();
}

__attribute__((constructor)) static void survive_forks(void) {
    pthread_atfork(take_mutex, give_mutex, start_child);
}

bool lock(void) {
    take_mutex();
    return true;
}

void unlock(const bool *locked) {
    (void)locked;
    give_mutex();
}

static void *or_abort(void *memory) {
    if (!memory) {
        fputs("stand-in: the host is out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *allocate(size_t size) {
    return or_abort(calloc(1, size ? size : 1));
}

void *grow(void *array, size_t count, size_t element_size) {
    const bool may_be_full = (count & (count - 1)) == 0;
    return or_abort(may_be_full ? realloc(array, (count ? 2 * count : 1) * element_size) : array);
}

static void stick_if_fatal(int code) {
    static const int fatal[] = {
        CUDA_ERROR_ECC_UNCORRECTABLE,    CUDA_ERROR_ILLEGAL_ADDRESS,
        CUDA_ERROR_LAUNCH_TIMEOUT,       CUDA_ERROR_ASSERT,
        CUDA_ERROR_HARDWARE_STACK_ERROR, CUDA_ERROR_ILLEGAL_INSTRUCTION,
        CUDA_ERROR_MISALIGNED_ADDRESS,   CUDA_ERROR_INVALID_ADDRESS_SPACE,
        CUDA_ERROR_INVALID_PC,           CUDA_ERROR_LAUNCH_FAILED,
    };
    for (int i = 0; i < COUNT(fatal); i++)
        if (code == fatal[i] && !sticky)
            sticky = (CUresult)code;
}

CUresult sticky_error(void) {
    return sticky;
}

CUresult fault(CUresult code, const char *format, ...) {
    char line[LINE_SIZE] = "stand-in: ";
    const size_t start = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + start, sizeof line - start, format, arguments);
    va_end(arguments);
    fputs(line, stderr);
    fputc('\n', stderr);
    if (!first_fault[0])
        memcpy(first_fault, line, sizeof line);
    stick_if_fatal((int)code);
    return code;
}

static void arm(const char *function, size_t length, long nth, int code) {
    snprintf(failure.function, NAME_SIZE, "%.*s", (int)length, function);
    failure.calls_left = nth;
    failure.code = code;
    failure.fired = false;
}

static void arm_from_environment(void) {
    const char *setting = environment_is_read ? NULL : getenv("XD_EMULATE_FAIL");
    environment_is_read = true;
    if (!setting || !*setting)
        return;
    const size_t length = strcspn(setting, ":");
    char *end = NULL;
    const long nth = setting[length] ? strtol(setting + length + 1, &end, 10) : 0;
    const long code = nth > 0 && *end == ':' ? strtol(end + 1, &end, 10) : 0;
    if (code > 0 && !*end)
        arm(setting, length, nth, (int)code);
    else
        fault(CUDA_ERROR_INVALID_VALUE, "XD_EMULATE_FAIL=%s is not function:nth:code", setting);
}

static bool matches(const char *pattern, const char *function) {
    return strcmp(pattern, "*") == 0 || strcmp(pattern, function) == 0;
}

int intercept(const char *function) {
    arm_from_environment();
    int row = 0;
    while (tally[row].calls && strcmp(tally[row].function, function) != 0)
        row++;
    if (tally[row].calls++ == 0)
        snprintf(tally[row].function, NAME_SIZE, "%s", function);
    if (failure.calls_left <= 0 || !matches(failure.function, function))
        return 0;
    if (--failure.calls_left > 0)
        return 0;
    failure.fired = true;
    stick_if_fatal(failure.code);
    return failure.code;
}

int stand_in_intercept(const char *function) {
    LOCK();
    return intercept(function);
}

void stand_in_report(const char *function, const char *text) {
    LOCK();
    fault(CUDA_ERROR_INVALID_VALUE, "%s: %s", function, text);
}

void stand_in_fail(const char *function, long nth, int code) {
    LOCK();
    arm_from_environment();
    if (function)
        arm(function, strlen(function), nth, code);
    else
        failure.calls_left = 0;
}

bool stand_in_failed(void) {
    LOCK();
    return failure.fired;
}

long stand_in_calls(const char *function) {
    LOCK();
    long calls = 0;
    for (int row = 0; tally[row].calls; row++)
        calls += matches(function, tally[row].function) ? tally[row].calls : 0;
    return calls;
}

const char *stand_in_fault(void) {
    LOCK();
    return first_fault[0] ? first_fault : "";
}

stand_in_live_t stand_in_live(void) {
    LOCK();
    return live;
}

stand_in_counters_t stand_in_counters(void) {
    LOCK();
    return counters;
}

void stand_in_reset_counters(void) {
    LOCK();
    counters = (stand_in_counters_t){0};
}
