/* As much of cmocka's interface as the tests use, for a machine with a GPU and no packages. A
 * failed assertion ends the program. */
#ifndef XD_TESTS_BARE_CMOCKA_H
#define XD_TESTS_BARE_CMOCKA_H

#include <stddef.h>
#include <stdint.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
    int (*set_up)(void **state), (*tear_down)(void **state);
};

#define cmocka_unit_test_setup_teardown(test, set_up, tear_down) {#test, test, set_up, tear_down}
#define cmocka_unit_test_setup(test, set_up) {#test, test, set_up, NULL}
#define cmocka_unit_test(test) {#test, test, NULL, NULL}
#define cmocka_run_group_tests(tests, set_up, tear_down)                                           \
    bare_run(tests, sizeof(tests) / sizeof(tests)[0], set_up, tear_down)

int bare_run(const struct CMUnitTest tests[], size_t count, int (*set_up)(void **),
             int (*tear_down)(void **));
_Noreturn void bare_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void bare_in_range(const char *file, int line, uintmax_t value, uintmax_t least, uintmax_t most);
void bare_equal(const char *file, int line, uintmax_t value, uintmax_t expected);
_Noreturn void skip(void);

#define fail_msg(...) bare_fail(__FILE__, __LINE__, __VA_ARGS__)
#define assert_true(x) ((x) ? (void)0 : fail_msg("%s", #x))
#define assert_false(x) assert_true(!(x))
#define assert_null(x) assert_true((x) == NULL)
#define assert_non_null(x) assert_true((x) != NULL)
#define assert_ptr_equal(x, y) assert_true((const void *)(x) == (const void *)(y))
#define assert_ptr_not_equal(x, y) assert_true((const void *)(x) != (const void *)(y))
#define assert_string_equal(x, y) assert_true(strcmp(x, y) == 0)
#define assert_memory_equal(x, y, bytes) assert_true(memcmp(x, y, bytes) == 0)
#define assert_int_equal(x, y) bare_equal(__FILE__, __LINE__, (uintmax_t)(x), (uintmax_t)(y))
#define assert_int_not_equal(x, y) assert_true((uintmax_t)(x) != (uintmax_t)(y))
#define assert_in_range(x, least, most)                                                            \
    bare_in_range(__FILE__, __LINE__, (uintmax_t)(x), (uintmax_t)(least), (uintmax_t)(most))

#endif
