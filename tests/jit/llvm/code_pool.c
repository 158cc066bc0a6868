/* The pool of executable memory, with functions that only return a number. */
#include "tests/support/test.h"

#include "jit/llvm/module/code_pool.h"

#include <pthread.h>
#include <stdatomic.h>

enum { LINE = 64 };

/* Adds a function that returns `value`, padded to `size` bytes. */
static const char *add(uint16_t value, size_t size) {
    static char code[XD_LARGEST_POOLED + 1];
#ifdef __aarch64__
    const uint32_t words[] = {0x52800000U | (uint32_t)value << 5, 0xd65f03c0}; /* mov w0; ret */
#else
    const uint8_t words[] = {0xb8, (uint8_t)value, (uint8_t)(value >> 8), 0, 0,
                             0xc3}; /* mov eax; ret */
#endif
    memcpy(code, words, sizeof words);
    return xd_pool_add_code(code, size);
}

/* Clang's check of a callee's type would read the bytes before it. */
__attribute__((no_sanitize("undefined"))) static int run(const char *address) {
    int (*function)(void);
    memcpy((void *)&function, (const void *)&address, sizeof function);
    return function();
}

TEST(code_lies_side_by_side_and_gaps_are_used_again) {
    const char *first = add(1, LINE + 1), *second = add(2, LINE), *third = add(3, 8);
    assert_true((uintptr_t)first % LINE == 0);
    assert_true(second - first == 2L * LINE && third - second == LINE);
    xd_pool_remove_code(second, LINE);
    const char *larger = add(4, LINE + 1), *equal = add(5, LINE);
    assert_true(larger - third == LINE && equal == second);
    assert_true(run(first) == 1 && run(third) == 3 && run(larger) == 4 && run(equal) == 5);
    xd_pool_remove_code(first, LINE + 1);
    xd_pool_remove_code(third, 8);
    xd_pool_remove_code(larger, LINE + 1);
    xd_pool_remove_code(equal, LINE);
    assert_null(add(6, 0));
    assert_null(add(7, XD_LARGEST_POOLED + 1));
}

/* The rights of the mapping that holds `address`, or "" if none does. */
static const char *rights_at(const char *address) {
    static char rights[4];
    FILE *maps = fopen("/proc/self/maps", "r");
    rights[0] = '\0';
    if (!maps) {
        fail_msg("cannot read /proc/self/maps");
        return rights;
    }
    for (char line[4352], *at; fgets(line, sizeof line, maps);) {
        const uintptr_t begin = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);
        if (begin <= (uintptr_t)address && (uintptr_t)address < end)
            memcpy(rights, at + 1, 3);
    }
    fclose(maps);
    return rights;
}

TEST(code_of_any_size_stays_whole_and_is_unmapped_at_last) {
    enum { PIECES = 200 };
    const char *code[PIECES] = {NULL};
    size_t sizes[PIECES];
    for (int turn = 0; turn < 5 * PIECES; turn++) {
        const int i = turn < PIECES ? turn : random_between(0, PIECES - 1);
        if (code[i])
            xd_pool_remove_code(code[i], sizes[i]);
        sizes[i] = (size_t)random_between(8, turn % 8 ? 3000 : XD_LARGEST_POOLED);
        code[i] = add((uint16_t)i, sizes[i]);
        assert_non_null(code[i]);
    }
    assert_string_equal(rights_at(code[0]), "r-x");
    for (int i = 0; i < PIECES; i++) {
        assert_int_equal(run(code[i]), i);
        xd_pool_remove_code(code[i], sizes[i]);
    }
    assert_string_not_equal(rights_at(code[0]), "r-x");
}

static atomic_long calls;
static atomic_bool stop;

/* Returns NULL if every call has given 42. */
static void *keep_calling(void *address) {
    for (; !stop; calls++)
        if (run(address) != 42)
            return address;
    return NULL;
}

TEST(code_runs_on_while_its_page_is_replaced) {
    const char *running = add(42, 8);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_calling, (void *)running), 0);
    for (int i = 0; i < by_effort(2000, 10000, 50000) || calls == 0; i++) {
        const char *beside = add((uint16_t)i, 8);
        assert_true(beside - running == LINE);
        assert_int_equal(run(beside), (uint16_t)i);
        xd_pool_remove_code(beside, 8);
    }
    stop = true;
    void *wrong;
    assert_int_equal(pthread_join(thread, &wrong), 0);
    assert_null(wrong);
    xd_pool_remove_code(running, 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_lies_side_by_side_and_gaps_are_used_again),
        cmocka_unit_test(code_of_any_size_stays_whole_and_is_unmapped_at_last),
        cmocka_unit_test(code_runs_on_while_its_page_is_replaced)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
