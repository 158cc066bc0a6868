/* cmocka, and the helpers that every test program needs. No helper returns an error: one that goes
 * wrong fails the running test. Any thread may call them, except that in_child, in_new_program and
 * write_under keep static buffers. */
#ifndef XD_TESTS_TEST_H
#define XD_TESTS_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include <cmocka.h>
#include <xd/xd.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Ends the test as skipped, with a line that `tools/dev test` repeats in its summary. */
#define SKIP(reason) (printf("SKIP %s: %s\n", __func__, reason), skip())

/* Reports a part of the test that is left out, and goes on. Use it in the test's own function and
 * outside any loop, so that the skip is counted once. */
#define SKIP_PART(reason) (printf("SKIP %s, in part: %s\n", __func__, reason), (void)fflush(stdout))

/* NEED_X ends the test as skipped if xd was built without X. */
#define NEED_LLVM() (XD_LLVM ? (void)0 : SKIP("xd was built without LLVM"))
#define NEED_TRACE() (XD_TRACE ? (void)0 : SKIP("xd was built without tracing"))

/* Scales a test's work. Returns `light` under a sanitiser or XD_TEST_LIGHT, `full` under
 * XD_TEST_FULL, and otherwise `usual`. */
int by_effort(int light, int usual, int full);

bool is_sanitised(void);

/* Whether the generic kernel's vectors are wider than the CPU's, so that each is a variable on the
 * stack. Only the programs that link wide/cpuid.c say so. */
bool emulates_vectors(void);

/* Each thread has its own sequence, which starts from XD_TEST_SEED or else a fixed
 * seed. */
uint64_t random_bits(void);

/* Includes both ends. */
int random_between(int least, int most);

/* Fails unless `text` contains `part`. */
void expect_text(const char *text, const char *part);

/* Fails unless `status` is `expected` and xd_last_error() contains `part`. */
void expect_error(xd_status_t status, xd_status_t expected, const char *part);

void remove_tree(const char *path);

void sleep_microseconds(long microseconds);

/* Runs `body` on `count` threads, at most 64, which start together and are numbered from 0. Returns
 * when all have ended. A failed assertion on one of them ends the process. */
void run_threads(void (*body)(int number, void *context), void *context, int count);

/* Runs `body` on a thread with the smallest stack that xd allows for. */
void run_on_small_stack(void (*body)(int number, void *context), void *context);

/* Runs `body` in a child process with the given NAME=value settings, whose list ends with NULL, and
 * fails unless the child exits with 0. Returns the child's stderr, valid until the next call. xd
 * reads its settings once, so a program that passes any must not use xd in the parent. */
const char *in_child(void (*body)(void), ...) __attribute__((sentinel));

/* Like in_child, but the child executes this program afresh, so that libraries load under the
 * settings. The program's main must begin with resume_new_program, which runs `body` in such a
 * child and does not return there. */
#define in_new_program(body, ...)                                                                  \
    (prepare_new_program(body), in_child(start_new_program, __VA_ARGS__))
void prepare_new_program(void (*body)(void));
void start_new_program(void);
void resume_new_program(void);

/* Waits for a child, which must exit with 0. */
void expect_clean_exit(pid_t child);

/* Takes every variable that limits or binds threads out of the environment. */
void forget_thread_settings(void);

/* Writes a file under `root`, and makes its folders. Each '@' of the text stands for `root`.
 * Returns its path, valid until the next call. */
const char *write_under(const char *root, const char *name, const char *text);

/* The number after `key` in /proc/self/status. */
long process_status(const char *key);

/* The number of lines of `text` that contain `part`. */
int count_lines_with(const char *text, const char *part);

#endif
