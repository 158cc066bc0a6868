/* The exponent of an f32, for the kernels that scale their operands. */

/* The biased exponent of infinities and NaNs. */
const int NOT_FINITE = 255;

/* The least biased exponent that the scan reports for a line. Scaling up from a smaller one would
 * need a factor beyond f32's range. */
const int LEAST_SCALE = 15;

int biased_exponent(stored x) {
    return int(to_bits(x) >> 23) & NOT_FINITE;
}

/* Tests the exponent and the mantissa separately, because Mesa turns a test of all 31 bits into a
 * comparison of floats, which flushes subnormals. */
bool is_zero(stored x) {
    return biased_exponent(x) + int(to_bits(x) & 0x7fffffu) == 0;
}
