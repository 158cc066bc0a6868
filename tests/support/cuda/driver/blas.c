/* The device's side of cuBLAS. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "registry/base/half.h"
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

/* A dense, column-major matrix. `imaginary` is NULL for a real type. */
typedef struct {
    int rows, columns;
    double *real, *imaginary;
} dense_t;

static bool is_complex(cudaDataType type) {
    return type == CUDA_C_64F || type == CUDA_C_32F;
}

/* The bytes of a real element, or of one part of a complex one. */
static size_t part_size(cudaDataType type) {
    return type == CUDA_R_64F || type == CUDA_C_64F   ? 8
           : type == CUDA_R_32F || type == CUDA_C_32F ? 4
                                                      : 2;
}

static void move_number(void *number, cudaDataType type, double *value, direction_t direction) {
    union {
        float value;
        uint32_t bits;
    } single = {direction == SCATTER ? (float)*value : 0};
    if (part_size(type) == 8) {
        memcpy(direction == SCATTER ? number : value, direction == SCATTER ? value : number, 8);
    } else if (direction == SCATTER && part_size(type) == 4) {
        *(float *)number = single.value;
    } else if (direction == SCATTER) {
        *(uint16_t *)number = type == CUDA_R_16F ? xd_to_f16(single.bits) : xd_to_bf16(single.bits);
    } else {
        single.bits = part_size(type) == 4 ? *(const uint32_t *)number
                      : type == CUDA_R_16F ? xd_from_f16(*(const uint16_t *)number)
                                           : xd_from_bf16(*(const uint16_t *)number);
        *value = single.value;
    }
}

/* Copies between op(matrix) of one item and `dense`. */
static CUresult move(const job_t *job, const blas_matrix_t *matrix, int item, const dense_t *dense,
                     direction_t direction) {
    const size_t part = part_size(matrix->type), size = dense->imaginary ? 2 * part : part;
    const int length = matrix->transposed ? dense->columns : dense->rows;
    const int lines = matrix->transposed ? dense->rows : dense->columns;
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
        for (long i = 0; i < length; i++) {
            const long at = matrix->transposed ? i * dense->rows + line : line * dense->rows + i;
            const size_t element = offset + (size_t)i * size;
            move_number(allocation->data + element, matrix->type, &dense->real[at], direction);
            if (!dense->imaginary)
                continue;
            move_number(allocation->data + element + part, matrix->type, &dense->imaginary[at],
                        direction);
            dense->imaginary[at] *= matrix->conjugated ? -1 : 1;
        }
    }
    return CUDA_SUCCESS;
}

/* Rounds `count` numbers, `step` apart, to 55 bits below the largest of them. */
static void share_exponent(double *numbers, long count, long step) {
    double largest = 0;
    for (long i = 0; i < count; i++)
        largest = fmax(largest, fabs(numbers[i * step]));
    for (long i = 0; i < count && isnormal(largest); i++)
        numbers[i * step] =
            ldexp(rint(ldexp(numbers[i * step], 55 - ilogb(largest))), ilogb(largest) - 55);
}

/* Adds `sign` times the product of one part of A and one of B to that part of the sums. */
static void add_product(const blas_gemm_t *gemm, double sign, const double *a, const double *b,
                        double *sums) {
    const long m = gemm->m, n = gemm->n, k = gemm->k;
    for (long j = 0; j < n; j++)
        for (long l = 0; l < k; l++)
            for (long i = 0; i < m; i++)
                sums[j * m + i] = fma(a[l * m + i], sign * b[j * k + l], sums[j * m + i]);
}

static CUresult add_products(const job_t *job, int item, const dense_t *a, const dense_t *b,
                             const dense_t *sums) {
    const blas_gemm_t *gemm = &job->gemm;
    TRY(move(job, &gemm->a, item, a, GATHER));
    TRY(move(job, &gemm->b, item, b, GATHER));
    for (long i = 0; gemm->fixed_point && i < gemm->m; i++)
        share_exponent(a->real + i, gemm->k, gemm->m);
    for (long j = 0; gemm->fixed_point && j < gemm->n; j++)
        share_exponent(b->real + j * gemm->k, gemm->k, 1);
    add_product(gemm, 1, a->real, b->real, sums->real);
    if (sums->imaginary) {
        add_product(gemm, -1, a->imaginary, b->imaginary, sums->real);
        add_product(gemm, 1, a->imaginary, b->real, sums->imaginary);
        add_product(gemm, 1, a->real, b->imaginary, sums->imaginary);
    }
    return CUDA_SUCCESS;
}

/* Sums in f64 for every type. `dense` has A, B, C and the sums, all zero. */
static CUresult multiply(const job_t *job, int item, const dense_t dense[4]) {
    const blas_gemm_t *gemm = &job->gemm;
    const dense_t *c = &dense[2], *sums = &dense[3];
    const bool multiplies = gemm->alpha != 0 && gemm->k > 0;
    if (multiplies)
        TRY(add_products(job, item, &dense[0], &dense[1], sums));
    if (gemm->beta != 0)
        TRY(move(job, &gemm->c, item, c, GATHER));
    for (long i = 0; i < (long)gemm->m * gemm->n; i++) {
        if (!c->imaginary) {
            const double scaled = creal(gemm->beta) * c->real[i];
            c->real[i] = multiplies ? fma(creal(gemm->alpha), sums->real[i], scaled) : scaled;
            continue;
        }
        const double complex z = gemm->alpha * (sums->real[i] + sums->imaginary[i] * I) +
                                 gemm->beta * (c->real[i] + c->imaginary[i] * I);
        c->real[i] = creal(z);
        c->imaginary[i] = cimag(z);
    }
    return move(job, &gemm->c, item, c, SCATTER);
}

static dense_t create_dense(cudaDataType type, int rows, int columns) {
    const size_t count = (size_t)rows * (size_t)columns;
    double *numbers = allocate((is_complex(type) ? 2 : 1) * count * sizeof *numbers);
    return (dense_t){rows, columns, numbers, is_complex(type) ? numbers + count : NULL};
}

static void run_gemm(const void *arguments) {
    const job_t *job = arguments;
    const blas_gemm_t *g = &job->gemm;
    for (int item = 0; item < g->count && !sticky_error(); item++) {
        const dense_t dense[] = {
            create_dense(g->a.type, g->m, g->k), create_dense(g->a.type, g->k, g->n),
            create_dense(g->a.type, g->m, g->n), create_dense(g->a.type, g->m, g->n)};
        multiply(job, item, dense);
        for (int i = 0; i < COUNT(dense); i++)
            free(dense[i].real);
    }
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
