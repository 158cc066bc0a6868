/* The exponent of an f32, for kernels that scale it. */

const int NOT_FINITE = 255;

/* A line of smaller numbers would need a factor beyond f32's range. */
const int LEAST_SCALE = 15;

int biased_exponent(stored x) {
    return int(to_bits(x) >> 23) & NOT_FINITE;
}

/* By its two fields, since Mesa turns a test of all 31 bits into one that flushes subnormals. */
bool is_zero(stored x) {
    return biased_exponent(x) + int(to_bits(x) & 0x7fffffu) == 0;
}
