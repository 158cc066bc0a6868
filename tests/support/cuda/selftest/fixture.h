/* What the tests of the CUDA stand-in share: compiled kernels, and three buffers on the device.
 * Each case runs in a child process, since errors stick; the parent compiles the kernels and never
 * starts the driver. One thread at a time may call, and any error fails the case. */
#ifndef XD_TESTS_CUDA_SELFTEST_FIXTURE_H
#define XD_TESTS_CUDA_SELFTEST_FIXTURE_H

#include <cuda.h>

#include "tests/support/cuda/selftest/kernels/common.cu"
#include "tests/support/cuda/stand_in.h"
#include "tests/support/test.h"

#define OK(call) assert_int_equal(call, 0)
#define EXPECT(call, code, part) (assert_int_equal(call, code), expect_text(stand_in_fault(), part))

/* A test whose body runs with a context, and with a and b on the device. */
#define DEVICE_TEST(name)                                                                          \
    static void name##_body(void);                                                                 \
    TEST(name) {                                                                                   \
        on_device(name##_body, NULL);                                                              \
    }                                                                                              \
    static void name##_body(void)

enum { SIDE = 128, ELEMENTS = SIDE * SIDE, CUBIN_SIZE = 1 << 18 };
enum { MEMORY, ARITHMETIC, UNKNOWN, ROW_ROW, ROW_COL, COL_ROW, COL_COL, MODULES };

/* Where a kernel is, and its blocks; a grid's second dimension is 1 unless the block is square. */
typedef struct {
    int module;
    const char *name;
    unsigned blocks, x, y;
} kernel_t;

extern char cubins[MODULES][CUBIN_SIZE];
extern double a[ELEMENTS], b[ELEMENTS], c[ELEMENTS]; /* on the host */
extern call_t call; /* the argument of every launch, with the device's a, b and c */
extern CUcontext context;

/* A cmocka group setup. The first call compiles `cubins` and fills a and b. */
int set_up(void **state);

/* Runs `body` in a child, with `context` current and a and b uploaded. `setting` is NAME=value, or
 * NULL. Returns the child's stderr, as in_child does. */
const char *on_device(void (*body)(void), const char *setting);

/* Loads cubins[module] into `loaded`, and returns its kernel `name`. */
CUfunction load(int module, const char *name, CUmodule *loaded);

/* Launches blocks of x by y threads, with `bytes` of dynamic shared memory. */
CUresult launch(CUfunction function, unsigned blocks, unsigned x, unsigned y, unsigned bytes);

/* Resets the counters, and launches with 8 kernel.x bytes of dynamic shared memory. Returns the
 * result of then fetching c, which is the kernel's error if it had one. */
CUresult run(kernel_t kernel, int n, fault_t fault);

/* Whether c is exactly the product of a and b, taken as dense row-major matrices. */
bool is_product(int m, int n, int k);

/* Runs the cases of interpreter.c, and returns how many failed. */
int test_interpreter(void);

/* Runs the cases of driver.c, and returns how many failed. */
int test_driver(void);

/* Runs the cases of capture.c, and returns how many failed. */
int test_capture(void);

#endif
