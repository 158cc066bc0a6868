/* Modules and launches. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/cuda/bridge.h"
#include "tests/support/cuda/driver/queue.h"
#include "tests/support/cuda/ptx/ptx.h"

enum { MAX_GRID_X = 0x7fffffff, MAX_GRID_YZ = 65535, MAX_BLOCK_Z = 64 };

typedef struct {
    const kernel_t *kernel;
    const program_t *program;
    int dynamic_shared_limit;
} function_t;

typedef struct {
    program_t *program;
    object_t *functions[];
} module_t;

static const char *find_ptx(const void *cubin) {
    if (strncmp(cubin, ELFMAG, SELFMAG) != 0)
        return NULL;
    const char *tail = (const char *)cubin + cubin_size(cubin);
    return strncmp(tail, PTX_MARK, sizeof PTX_MARK) == 0 ? tail + sizeof PTX_MARK : NULL;
}

static void destroy_module(void *body) {
    module_t *module = body;
    for (size_t i = 0; i < module->program->kernel_count; i++)
        destroy_object(module->functions[i]);
    free_program(module->program);
    free(module);
}

/* A cubin runs on later minor versions of its architecture, unless it is a Tegra's. */
static bool runs_here(int arch, bool is_text) {
    const bool tegra = arch == 87 || arch == 101;
    return arch <= model->arch && (is_text || (arch / 10 == model->arch / 10 && !tegra));
}

CUresult cuModuleLoadData(CUmodule *handle, const void *cubin) {
    ENTER(NEEDS_CONTEXT);
    const bool is_text = strncmp(cubin, "//", 2) == 0; /* as NVRTC's PTX begins */
    const char *ptx = is_text ? cubin : find_ptx(cubin);
    if (!ptx)
        return misuse(CUDA_ERROR_INVALID_IMAGE,
                      "neither PTX nor a cubin from the stand-in's NVRTC");
    program_t *program = parse_program(ptx);
    if (!program)
        return CUDA_ERROR_INVALID_PTX;
    if (!runs_here(program->arch, is_text)) {
        free_program(program);
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    }
    module_t *module = allocate(sizeof *module + program->kernel_count * sizeof(object_t *));
    module->program = program;
    for (size_t i = 0; i < program->kernel_count; i++) {
        const kernel_t *kernel = &program->kernels[i];
        function_t *function = allocate(sizeof *function);
        *function = (function_t){kernel, program, DEFAULT_SHARED_BYTES - (int)kernel->shared_bytes};
        module->functions[i] = create_object(FUNCTION, function, free);
    }
    *handle = create_object(MODULE, module, destroy_module);
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule handle) {
    ENTER(NEEDS_CONTEXT);
    object_t *object;
    TRY(find_object(handle, MODULE, &object));
    TRY(check_unused(((const module_t *)object->body)->program));
    destroy_object(object);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule handle, const char *name) {
    ENTER(NEEDS_CONTEXT);
    object_t *object;
    TRY(find_object(handle, MODULE, &object));
    const module_t *module = object->body;
    for (size_t i = 0; i < module->program->kernel_count; i++)
        if (strcmp(module->program->kernels[i].name, name) == 0) {
            *function = (CUfunction)module->functions[i];
            return CUDA_SUCCESS;
        }
    return CUDA_ERROR_NOT_FOUND;
}

static CUresult find_function(CUfunction handle, function_t **function) {
    object_t *object;
    TRY(find_object(handle, FUNCTION, &object));
    *function = object->body;
    if (object->device != current_device())
        return misuse(CUDA_ERROR_INVALID_HANDLE, "the function belongs to another context");
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
    ENTER(NEEDS_CONTEXT);
    function_t *function;
    TRY(find_function(handle, &function));
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        return misuse(CUDA_ERROR_INVALID_VALUE, "unknown attribute");
    if (value < 0 || value > model->shared_bytes - (int)function->kernel->shared_bytes)
        return misuse(CUDA_ERROR_INVALID_VALUE, "more shared memory than the device has");
    function->dynamic_shared_limit = value;
    return CUDA_SUCCESS;
}

static bool fits(const unsigned size[3], unsigned x, unsigned y, unsigned z) {
    return size[0] - 1 < x && size[1] - 1 < y && size[2] - 1 < z;
}

static CUresult check_limits(const launch_t *launch, const function_t *function) {
    const unsigned threads = launch->block[0] * launch->block[1] * launch->block[2];
    if (!fits(launch->grid, MAX_GRID_X, MAX_GRID_YZ, MAX_GRID_YZ))
        return misuse(CUDA_ERROR_INVALID_VALUE, "the grid is empty or too large");
    if (!fits(launch->block, MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, MAX_BLOCK_Z) ||
        threads > MAX_BLOCK_THREADS || threads > launch->kernel->max_threads)
        return misuse(CUDA_ERROR_INVALID_VALUE, "the block is empty or too large");
    if (launch->dynamic_shared_bytes > (unsigned)function->dynamic_shared_limit)
        return misuse(CUDA_ERROR_INVALID_VALUE, "more shared memory than the function may have");
    return CUDA_SUCCESS;
}

static void run_launch(const void *launch) {
    run_kernel(launch);
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream_handle, void **parameters, void **extra) {
    ENTER(NEEDS_CONTEXT);
    function_t *function;
    stream_t *stream;
    TRY(find_function(handle, &function));
    TRY(find_own_stream(stream_handle, &stream));
    const kernel_t *kernel = function->kernel;
    if (extra || (kernel->parameter_count && !parameters))
        return misuse(CUDA_ERROR_INVALID_VALUE, "parameters must be given as kernelParams");
    const launch_t shape = {
        .kernel = kernel,
        .device = stream->device,
        .grid = {grid_x, grid_y, grid_z},
        .block = {block_x, block_y, block_z},
        .dynamic_shared_bytes = shared_bytes,
    };
    TRY(check_limits(&shape, function));
    launch_t *launch = allocate(sizeof *launch + kernel->parameter_bytes);
    *launch = shape;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const span_t span = kernel->parameters[i];
        memcpy(launch->parameters + span.start, parameters[i], span.size);
    }
    submit(stream, (work_t){.run = run_launch, .arguments = launch, .uses = {function->program}});
    return CUDA_SUCCESS;
}
