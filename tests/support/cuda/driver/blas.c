/* The device's side of cuBLAS. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/cuda/bridge.h"
#include "tests/support/cuda/driver/capture.h"
#include "tests/support/cuda/heap.h"

typedef struct {
    blas_gemm_t gemm;
    int device;
} job_t;

typedef enum { GATHER, SCATTER } direction_t;

CUresult stand_in_create_blas(CUcontext *context) {
    LOCK();
    TRY(check_state(NEEDS_CONTEXT));
    TRY(check_unsafe_call());
    *context = context_of(current_device());
    live.cublas_handles++;
    return CUDA_SUCCESS;
}

void stand_in_destroy_blas(void) {
    LOCK();
    live.cublas_handles--;
}

static void move_element(void *element, size_t size, double *value, direction_t direction) {
    if (direction == GATHER)
        *value = size == sizeof(float) ? *(const float *)element : *(const double *)element;
    else if (size == sizeof(float))
        *(float *)element = (float)*value;
    else
        *(double *)element = *value;
}

/* Copies between op(matrix) of one item and a dense, column-major array. */
static CUresult move(const job_t *job, const blas_matrix_t *matrix, int item, int rows, int columns,
                     double *dense, direction_t direction) {
    const size_t size = job->gemm.element_size;
    const int length = matrix->transposed ? columns : rows;
    const int lines = matrix->transposed ? rows : columns;
    if (matrix->address % size)
        return fault(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned matrix in cuBLAS");
    for (long line = 0; line < lines; line++) {
        const uint64_t address =
            matrix->address + (uint64_t)(item * matrix->stride + line * matrix->ld) * size;
        const size_t bytes = (size_t)length * size;
        allocation_t *allocation = heap_find(address, bytes);
        if (!is_visible(allocation, job->device))
            return fault(CUDA_ERROR_ILLEGAL_ADDRESS, "out-of-bounds access in cuBLAS");
        const size_t offset = address - allocation->address;
        if (direction == SCATTER)
            mark_written(allocation, offset, bytes);
        else if (!is_written(allocation, offset, bytes))
            return fault(CUDA_ERROR_LAUNCH_FAILED, "uninitialised read in cuBLAS");
        for (long i = 0; i < length; i++)
            move_element(allocation->data + offset + (size_t)i * size, size,
                         &dense[matrix->transposed ? i * rows + line : line * rows + i], direction);
    }
    return CUDA_SUCCESS;
}

/* Sums in f64 for both types. `scratch` has room for A, B, C and one more column. */
static CUresult multiply(const job_t *job, int item, double *scratch) {
    const blas_gemm_t *gemm = &job->gemm;
    const long m = gemm->m, n = gemm->n, k = gemm->alpha == 0 ? 0 : gemm->k;
    double *a = scratch, *b = a + m * k, *c = b + k * n, *sums = c + m * n;
    if (k) {
        TRY(move(job, &gemm->a, item, gemm->m, gemm->k, a, GATHER));
        TRY(move(job, &gemm->b, item, gemm->k, gemm->n, b, GATHER));
    }
    if (gemm->beta != 0)
        TRY(move(job, &gemm->c, item, gemm->m, gemm->n, c, GATHER));
    for (long j = 0; j < n; j++) {
        memset(sums, 0, (size_t)m * sizeof *sums);
        for (long l = 0; l < k; l++)
            for (long i = 0; i < m; i++)
                sums[i] = fma(a[l * m + i], b[j * k + l], sums[i]);
        for (long i = 0; i < m; i++) {
            const double scaled = gemm->beta != 0 ? gemm->beta * c[j * m + i] : 0;
            c[j * m + i] = k ? fma(gemm->alpha, sums[i], scaled) : scaled;
        }
    }
    return move(job, &gemm->c, item, gemm->m, gemm->n, c, SCATTER);
}

static void run_gemm(const void *arguments) {
    const job_t *job = arguments;
    const size_t m = (size_t)job->gemm.m, n = (size_t)job->gemm.n, k = (size_t)job->gemm.k;
    double *scratch = allocate((m * k + k * n + m * n + m) * sizeof *scratch);
    for (int item = 0; item < job->gemm.count && !sticky_error(); item++)
        multiply(job, item, scratch);
    free(scratch);
}

CUresult stand_in_queue_gemm(const blas_gemm_t *gemm, CUstream handle) {
    LOCK();
    name_entry_point("cuBLAS");
    TRY(check_state(NEEDS_HEALTH));
    if (current_device() < 0 || context_of(current_device()) != gemm->context)
        return misuse(CUDA_ERROR_INVALID_CONTEXT, "the handle's context is not current");
    stream_t *stream;
    TRY(find_own_stream(handle, &stream));
    job_t *job = allocate(sizeof *job);
    *job = (job_t){*gemm, stream->device};
    submit(stream, (work_t){.run = run_gemm, .arguments = job});
    return CUDA_SUCCESS;
}
