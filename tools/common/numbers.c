#include "numbers.h"

#include "common.h"

const type_t *type_of(xd_data_t type) {
    static const type_t types[] = {
        {"f64", 8, XD_DATATYPE_F64, 0x1p-53},  {"f32", 4, XD_DATATYPE_F32, 0x1p-24},
        {"c64", 16, XD_DATATYPE_C64, 0x1p-51}, {"c32", 8, XD_DATATYPE_C32, 0x1p-22},
        {"f16", 2, XD_DATATYPE_F32, 0x1p-24},  {"bf16", 2, XD_DATATYPE_F32, 0x1p-24},
        {"i8", 1, XD_DATATYPE_I32, 0},         {"u8", 1, XD_DATATYPE_I32, 0},
        {"i32", 4, XD_DATATYPE_I32, 0}};
    return &types[type];
}

static int fraction_bits(xd_data_t half) {
    return half == XD_DATATYPE_F16 ? 10 : 7;
}

/* Sets data[i], where i counts real and imaginary parts separately. An f16 or bf16 value gets a
 * magnitude in [1/2, 1), which number_at relies on. */
static void put_random(xd_data_t type, void *data, size_t i) {
    const int bits = fraction_bits(type);
    switch (type) {
    case XD_DATATYPE_F64:
    case XD_DATATYPE_C64: ((double *)data)[i] = random_real(); break;
    case XD_DATATYPE_F32:
    case XD_DATATYPE_C32: ((float *)data)[i] = (float)random_real(); break;
    case XD_DATATYPE_I8: ((int8_t *)data)[i] = (int8_t)(random_below(256) - 128); break;
    case XD_DATATYPE_I32: ((int32_t *)data)[i] = random_below(256); break;
    default:
        ((uint16_t *)data)[i] =
            (uint16_t)(random_below(2) << 15 | (0x4000 - (2 << bits) + random_below(1 << bits)));
    }
}

void fill_randomly(xd_data_t type, void *data, size_t count) {
    for (size_t i = 0; i < (is_complex(type) ? 2 : 1) * count; i++)
        put_random(type, data, i);
}

long double complex number_at(xd_data_t type, const void *data, int64_t index) {
    switch (type) {
    case XD_DATATYPE_F64: return ((const double *)data)[index];
    case XD_DATATYPE_F32: return ((const float *)data)[index];
    case XD_DATATYPE_C64: return ((const double complex *)data)[index];
    case XD_DATATYPE_C32: return ((const float complex *)data)[index];
    case XD_DATATYPE_I8: return ((const int8_t *)data)[index];
    case XD_DATATYPE_I32: return ((const int32_t *)data)[index];
    default: break;
    }
    const int bits = ((const uint16_t *)data)[index], one = 1 << fraction_bits(type);
    return (bits >> 15 ? -0.5 : 0.5) * (one + bits % one) / one;
}
