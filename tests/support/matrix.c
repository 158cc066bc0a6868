#include "tests/support/matrix.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* How many elements after each column are marked, and before the first. */
enum { MARGIN = 20 };

static const uint64_t mark64 = 0x7ff4000000c0ffee;
static const uint32_t mark32 = 0x7fa0beef;
static const uint16_t mark16 = 0x7f9d; /* a NaN in either half type */

static size_t page(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

size_t size_of(xd_data_t type) {
    static const size_t sizes[] = {8, 4, 16, 8, 2, 2, 1, 1, 4};
    return sizes[type];
}

/* The bits of a half's fraction, and the exponent of its least normal number. */
static int fraction_bits(xd_data_t type) {
    return type == XD_DATATYPE_F16 ? 10 : 7;
}

static int least_exponent(xd_data_t type) {
    return type == XD_DATATYPE_F16 ? -14 : -126;
}

static int exponent_of(xd_data_t type, double value) {
    return fabs(value) < ldexp(1, least_exponent(type)) ? least_exponent(type) : ilogb(value);
}

double rounded(xd_data_t type, double value) {
    if (type == XD_DATATYPE_F64 || !isfinite(value))
        return value;
    if (type == XD_DATATYPE_F32) {
        const volatile float narrow = (float)value; /* GCC 12 can drop a plain cast */
        return narrow;
    }
    const double unit = ldexp(1, exponent_of(type, value) - fraction_bits(type));
    value = nearbyint(value / unit) * unit;
    return fabs(value) < ldexp(1, 2 - least_exponent(type)) ? value : value * INFINITY;
}

double half_value(xd_data_t type, uint16_t bits) {
    const int one = 1 << fraction_bits(type), field = (bits & 0x7fff) / one, fraction = bits % one;
    const int exponent = least_exponent(type) + (field ? field - 1 : 0) - fraction_bits(type);
    const double magnitude = field < 0x7fff / one
                                 ? ldexp(field ? one + fraction : fraction, exponent)
                             : fraction ? NAN
                                        : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static uint16_t half_bits(xd_data_t type, double value) {
    const int one = 1 << fraction_bits(type), sign = signbit(value) ? 0x8000 : 0;
    value = fabs(rounded(type, value));
    if (!isfinite(value))
        return (uint16_t)(sign | (isnan(value) ? 0x7fff : 0x7fff / one * one));
    const int exponent = exponent_of(type, value);
    return (uint16_t)(sign | ((exponent - least_exponent(type)) * one +
                              (int)ldexp(value, fraction_bits(type) - exponent)));
}

void *matrix_at(const matrix_t *x, int64_t row, int64_t col) {
    return (char *)x->data + (row + col * x->ld) * (int64_t)size_of(x->type);
}

double matrix_get(const matrix_t *x, int64_t row, int64_t col) {
    const void *at = matrix_at(x, row, col);
    switch (x->type) {
    case XD_DATATYPE_F64: return *(const double *)at;
    case XD_DATATYPE_F32: return *(const float *)at;
    case XD_DATATYPE_I8: return *(const int8_t *)at;
    case XD_DATATYPE_U8: return *(const uint8_t *)at;
    case XD_DATATYPE_I32: return *(const int32_t *)at;
    default: return half_value(x->type, *(const uint16_t *)at);
    }
}

void matrix_set(matrix_t *x, int64_t row, int64_t col, double value) {
    void *at = matrix_at(x, row, col);
    switch (x->type) {
    case XD_DATATYPE_F64: *(double *)at = value; break;
    case XD_DATATYPE_F32: *(float *)at = (float)value; break;
    case XD_DATATYPE_I8:
    case XD_DATATYPE_U8: *(uint8_t *)at = (uint8_t)(int)value; break;
    case XD_DATATYPE_I32: *(int32_t *)at = (int32_t)value; break;
    default: *(uint16_t *)at = half_bits(x->type, value);
    }
}

static const void *mark_of(const matrix_t *x) {
    return x->type == XD_DATATYPE_F64 ? (const void *)&mark64
           : size_of(x->type) == 2    ? (const void *)&mark16
                                      : &mark32;
}

void matrix_mark(const matrix_t *x, int64_t row, int64_t col) {
    memcpy(matrix_at(x, row, col), mark_of(x), size_of(x->type));
}

/* With `write`, marks the elements around the columns. Without it, returns whether they are all
 * still marked. */
static bool visit_marks(const matrix_t *x, bool write) {
    const void *mark = mark_of(x);
    const char *first = x->mapping + page(), *end = x->mapping + x->mapped - page();
    for (int col = -1; col < x->cols && x->rows > 0; col++) {
        const bool outer = col < 0 || col == x->cols - 1;
        for (int64_t i = 0; i < MARGIN && (outer || x->rows + i < x->ld); i++) {
            char *at = col < 0 ? matrix_at(x, -1 - i, 0) : matrix_at(x, x->rows + i, col);
            if (at < first || at >= end)
                break;
            if (write)
                memcpy(at, mark, size_of(x->type));
            else if (memcmp(at, mark, size_of(x->type)) != 0)
                return false;
        }
    }
    return true;
}

bool surroundings_intact(const matrix_t *matrix) {
    return !matrix->mapping || visit_marks(matrix, false);
}

static matrix_t map(xd_data_t type, int rows, int cols, int64_t ld, placement_t placement) {
    const size_t size = size_of(type);
    const size_t bytes = rows && cols ? (size_t)((cols - 1) * ld + rows) * size : 0;
    const size_t room = (bytes + size + page() - 1) / page() * page();
    matrix_t x = {.type = type, .rows = rows, .cols = cols, .ld = ld, .mapped = room + 2 * page()};
    x.mapping = mmap(NULL, x.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(x.mapping != MAP_FAILED);
    assert_int_equal(mprotect(x.mapping + page(), room, PROT_READ | PROT_WRITE), 0);
    x.data = x.mapping + page() +
             (placement == AT_END    ? room - bytes
              : placement == SHIFTED ? size
                                     : 0);
    visit_marks(&x, true);
    return x;
}

/* Never so small that a tier with a narrow exponent range would decline the row. */
static double random_element(xd_data_t type) {
    if (type >= XD_DATATYPE_I8)
        return type == XD_DATATYPE_I32 ? random_between(-99999, 99999) : random_between(-128, 127);
    const double value = (double)(int64_t)random_bits() * 0x1p-63;
    return fabs(value) < 0x1p-20 ? 0.5 + value : value;
}

matrix_t matrix_create(xd_data_t type, int rows, int cols, int64_t ld, placement_t placement) {
    matrix_t x = map(type, rows, cols, ld, placement);
    for (int col = 0; col < cols; col++)
        for (int row = 0; row < rows; row++)
            matrix_set(&x, row, col, random_element(type));
    return x;
}

void matrix_copy(matrix_t *to, const matrix_t *from) {
    for (int col = 0; col < from->cols; col++)
        memcpy(matrix_at(to, 0, col), matrix_at(from, 0, col),
               (size_t)from->rows * size_of(from->type));
}

matrix_t matrix_clone(const matrix_t *original) {
    matrix_t x = map(original->type, original->rows, original->cols, original->ld, AT_END);
    matrix_copy(&x, original);
    return x;
}

void matrix_free(matrix_t *matrix) {
    munmap(matrix->mapping, matrix->mapped);
}

void matrix_fill(matrix_t *matrix, double value) {
    for (int col = 0; col < matrix->cols; col++)
        for (int row = 0; row < matrix->rows; row++)
            matrix_set(matrix, row, col, value);
}

void matrix_protect(matrix_t *x, bool readable) {
    const int rights = readable ? PROT_READ : PROT_NONE;
    assert_int_equal(mprotect(x->mapping + page(), x->mapped - 2 * page(), rights), 0);
}

void expect_same_bits(const matrix_t *x, const matrix_t *y) {
    for (int col = 0; col < x->cols; col++)
        for (int row = 0; row < x->rows; row++)
            if (memcmp(matrix_at(x, row, col), matrix_at(y, row, col), size_of(x->type)) != 0)
                fail_msg("element (%d, %d) is %a in one and %a in the other", row, col,
                         matrix_get(x, row, col), matrix_get(y, row, col));
}
