#include "tests/support/cuda/selftest/fixture.h"

#include <nvrtc.h>

char cubins[MODULES][CUBIN_SIZE];
double a[ELEMENTS], b[ELEMENTS], c[ELEMENTS];
call_t call;
CUcontext context;
static void (*child_body)(void);

static void compile(int module, const char *file, const char *first, const char *second) {
    char source[64];
    snprintf(source, sizeof source, "#include \"%s\"", file);
    const char *folder = "-I" KERNEL_FOLDER;
    const char *options[] = {"-arch=sm_90", "--fmad=false", folder, first, second};
    nvrtcProgram program;
    size_t size;
    OK(nvrtcCreateProgram(&program, source, "test", 0, NULL, NULL));
    OK(nvrtcCompileProgram(program, second ? 5 : first ? 4 : 3, options));
    OK(nvrtcGetCUBINSize(program, &size));
    assert_in_range(size, 1, CUBIN_SIZE);
    OK(nvrtcGetCUBIN(program, cubins[module]));
    OK(nvrtcDestroyProgram(&program));
}

int set_up(void **state __attribute__((unused))) {
    if (*cubins[MEMORY])
        return 0;
    compile(MEMORY, "memory.cu", NULL, NULL);
    compile(ARITHMETIC, "arithmetic.cu", NULL, NULL);
    compile(UNKNOWN, "arithmetic.cu", "-DUNKNOWN", NULL);
    for (int i = 0; i < 4; i++)
        compile(ROW_ROW + i, "products.cu", i / 2 ? "-DA_ORDER=\"col\"" : "-DA_ORDER=\"row\"",
                i % 2 ? "-DB_ORDER=\"col\"" : "-DB_ORDER=\"row\"");
    /* Exact in f16, and their products' sums in f32. */
    for (int i = 0; i < ELEMENTS; i++) {
        a[i] = random_between(-200, 200);
        b[i] = random_between(-200, 200);
    }
    return 0;
}

static void upload(void) {
    OK(cuMemcpyHtoD(call.a, a, sizeof a));
    OK(cuMemcpyHtoD(call.b, b, sizeof b));
}

static void start_child(void) {
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxPushCurrent(context));
    OK(cuMemAlloc(&call.a, sizeof a));
    OK(cuMemAlloc(&call.b, sizeof b));
    OK(cuMemAlloc(&call.c, sizeof c));
    upload();
    child_body();
}

const char *on_device(void (*body)(void), const char *setting) {
    child_body = body;
    return in_child(start_child, setting, NULL);
}

CUfunction load(int module, const char *name, CUmodule *loaded) {
    CUfunction function;
    OK(cuModuleLoadData(loaded, cubins[module]));
    OK(cuModuleGetFunction(&function, *loaded, name));
    return function;
}

CUresult launch(CUfunction function, unsigned blocks, unsigned x, unsigned y, unsigned bytes) {
    return cuLaunchKernel(function, blocks, x == y ? blocks : 1, 1, x, y, 1, bytes, NULL,
                          (void *[]){&call}, NULL);
}

CUresult run(kernel_t kernel, int n, fault_t fault) {
    CUmodule module;
    call.n = n;
    call.fault = fault;
    stand_in_reset_counters();
    OK(launch(load(kernel.module, kernel.name, &module), kernel.blocks, kernel.x, kernel.y,
              8 * kernel.x));
    return cuMemcpyDtoH(c, call.c, sizeof c);
}

bool is_product(int m, int n, int k) {
    bool right = true;
    for (int i = 0; i < m * n; i++) {
        double sum = 0;
        for (int l = 0; l < k; l++)
            sum += a[i / n * k + l] * b[l * n + i % n];
        right = right && c[i] == sum;
    }
    return right;
}

int main(void) {
    const int failed = test_interpreter();
    return failed + test_driver() + test_capture();
}
