/* The input is a Matrix Market file. It is refused with a cause and one of its lines, or gives a
 * matrix within the limits. */
#include "tests/fuzz/fuzz.h"

#include "tools/command/matrix_market.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    operator_t matrix;
    matrix_fault_t fault;
    if (!read_matrix_market((const char *)data, size, &matrix, &fault)) {
        assert(*fault.cause && fault.line >= 0 && (size_t)fault.line <= size);
        return 0;
    }
    assert(matrix.rows > 0 && matrix.cols > 0 &&
           (int64_t)matrix.rows * matrix.cols <= MAX_MATRIX_ELEMENTS);
    assert(matrix.rows > 1000 / matrix.cols || (size_t)count_nonzeros(&matrix) <= size);
    free(matrix.values);
    return 0;
}
