/* Creates and reads matrix elements of any xd_data_t. The caller owns `data`, which is not NULL.
 * fill_randomly is for one thread only. Nothing here fails. */
#ifndef XD_TOOLS_NUMBERS_H
#define XD_TOOLS_NUMBERS_H

#include <complex.h>
#include <stdbool.h>
#include <xd/xd.h>

typedef struct {
    const char *name;
    int size;              /* in bytes */
    xd_data_t accumulator; /* the type of C */
    double roundoff;       /* the relative error of one accumulation; 0 for integers */
} type_t;

const type_t *type_of(xd_data_t type);

static inline bool is_complex(xd_data_t type) {
    return type == XD_DATATYPE_C64 || type == XD_DATATYPE_C32;
}

void fill_randomly(xd_data_t type, void *data, size_t count);

/* Reads data[index]. An f16 or bf16 value must have come from fill_randomly, since its exponent is
 * assumed rather than read. */
long double complex number_at(xd_data_t type, const void *data, int64_t index);

#endif
