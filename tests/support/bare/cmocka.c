#include "tests/support/test.h"

static jmp_buf skipped;

void bare_fail(const char *file, int line, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, args);
    va_end(args);
    fprintf(stderr, "\nxd's last error: %s\n", xd_last_error());
    fflush(NULL);
    abort();
}

void bare_in_range(const char *file, int line, uintmax_t value, uintmax_t least, uintmax_t most) {
    if (value < least || value > most)
        bare_fail(file, line, "%ju is not from %ju to %ju", value, least, most);
}

void bare_equal(const char *file, int line, uintmax_t value, uintmax_t expected) {
    bare_in_range(file, line, value, expected, expected);
}

void skip(void) {
    longjmp(skipped, 1);
}

/* The line is the one that tools/tally.awk counts. */
static void run_one(const struct CMUnitTest *test, void **state) {
    if (setjmp(skipped) != 0)
        return;
    test->run(state);
    printf("[       OK ] %s\n", test->name);
}

int bare_run(const struct CMUnitTest tests[], size_t count, int (*set_up)(void **),
             int (*tear_down)(void **)) {
    void *shared = NULL;
    assert_true(!set_up || set_up(&shared) == 0);
    for (const struct CMUnitTest *test = tests; test < tests + count; test++) {
        void *state = shared;
        assert_true(!test->set_up || test->set_up(&state) == 0);
        run_one(test, &state);
        assert_true(!test->tear_down || test->tear_down(&state) == 0);
    }
    return tear_down ? tear_down(&shared) : 0;
}
