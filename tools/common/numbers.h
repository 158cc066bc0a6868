/* Elements of any type. */
#ifndef XD_TOOLS_NUMBERS_H
#define XD_TOOLS_NUMBERS_H

#include <complex.h>
#include <stdbool.h>
#include <xd/xd.h>

typedef struct {
    const char *name;
    int size;
    xd_data_t accumulator;
    double roundoff; /* of the rounding of its sums */
} type_t;

const type_t *type_of(xd_data_t type);

static inline bool is_complex(xd_data_t type) {
    return type == XD_DATATYPE_C64 || type == XD_DATATYPE_C32;
}

void fill_randomly(xd_data_t type, void *data, size_t count);
long double complex number_at(xd_data_t type, const void *data, int64_t index);

#endif
