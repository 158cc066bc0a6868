/* The exponent of an f32, for kernels that scale it. */

const int NOT_FINITE = 255;

/* A line of smaller numbers would need a factor beyond f32's range. */
const int LEAST_SCALE = 15;

int biased_exponent(float x) {
    return int(to_bits(x) >> 23) & NOT_FINITE;
}

bool is_zero(float x) {
    return to_bits(x) << 1 == 0u;
}

float power_of_two(int exponent) {
    return from_bits(uint(exponent + 127) << 23, 0u);
}
