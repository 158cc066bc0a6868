/* The functions of xd_converter_t (lib/cpu/convert.h), compiled under the name XD_CONVERTER for the
 * architecture's baseline and for any extension that helps. So that the compiler vectorises them,
 * each inner loop has a fixed count and arrays that cannot alias. The last chunk of a run overlaps
 * its neighbour, or is padded. */
#include "lib/cpu/convert.h"

#include "registry/base/half.h"

#if defined(__F16C__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum { CHUNK = 8 };

XD_INLINE int group_of(const xd_form_t form) {
    return form >= XD_FORM_I8_QUAD                                ? 4
           : form == XD_FORM_BF16_PAIR || form == XD_FORM_I8_PAIR ? 2
                                                                  : 1;
}

XD_INLINE int64_t size_of(const xd_form_t form) {
    return form < XD_FORM_I8 ? 2 : 1;
}

XD_INLINE void widen_f16(void *to, const char *from) {
#if defined(__F16C__)
    _mm256_storeu_ps(to, _mm256_cvtph_ps(_mm_loadu_si128((const void *)from)));
#else
    uint16_t x[CHUNK];
    uint32_t wide[CHUNK];
    memcpy(x, from, sizeof x);
#if defined(__aarch64__)
    for (int i = 0; i < CHUNK; i += 4)
        vst1q_u32(wide + i,
                  vreinterpretq_u32_f32(vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(x + i)))));
#else
    for (int i = 0; i < CHUNK; i++)
        wide[i] = xd_from_f16(x[i]);
#endif
    memcpy(to, wide, sizeof wide);
#endif
}

XD_INLINE void narrow_f16(uint16_t to[CHUNK], const uint32_t from[CHUNK]) {
#if defined(__F16C__)
    _mm_storeu_si128(
        (void *)to, _mm256_cvtps_ph(_mm256_loadu_ps((const void *)from), _MM_FROUND_CUR_DIRECTION));
#elif defined(__aarch64__)
    for (int i = 0; i < CHUNK; i += 4)
        vst1_u16(to + i,
                 vreinterpret_u16_f16(vcvt_f16_f32(vreinterpretq_f32_u32(vld1q_u32(from + i)))));
#else
    for (int i = 0; i < CHUNK; i++)
        to[i] = xd_to_f16(from[i]);
#endif
}

/* An element's share of a word, in the low bits. */
XD_INLINE uint32_t part_of(const xd_form_t form, const char *from) {
    uint16_t half = 0;
    if (size_of(form) == 2)
        memcpy(&half, from, sizeof half);
    switch (form) {
    case XD_FORM_F16: return xd_from_f16(half);
    case XD_FORM_BF16: return xd_from_bf16(half);
    case XD_FORM_BF16_PAIR: return half;
    case XD_FORM_I8: return (uint32_t)(int8_t)*from;
    case XD_FORM_I8_PAIR: return (uint32_t)(int8_t)*from & 0xffff;
    case XD_FORM_I8_QUAD: return (uint8_t)*from;
    default: return (uint8_t)*from ^ 0x80U;
    }
}

/* Builds one word from elements that lie `step` bytes apart. If only `count` are left, too few to
 * fill the word, the remaining bits are zero. */
XD_INLINE uint32_t word_of(const xd_form_t form, const char *from, int64_t step, int64_t count) {
    uint32_t word = 0;
    for (int q = 0; q < group_of(form) && q < count; q++)
        word |= part_of(form, from + q * step) << q * 32 / group_of(form);
    return word;
}

/* Converts CHUNK full words. If `across`, they are one word from each of CHUNK adjacent lines,
 * whose steps lie `step` bytes apart. Otherwise they are consecutive words of one line. */
XD_INLINE void convert_chunk(const xd_form_t form, uint32_t *restrict to, const char *restrict from,
                             int64_t step, const bool across) {
    const int group = group_of(form);
    if (form == XD_FORM_F16) {
        widen_f16(to, from);
    } else if (across || group == 1) {
#pragma GCC unroll 1
        for (int64_t i = 0; i < CHUNK; i++)
            to[i] = word_of(form, from + i * size_of(form), step, group);
    } else if (form == XD_FORM_I8_PAIR) {
        uint16_t parts[2 * CHUNK];
#pragma GCC unroll 1
        for (int i = 0; i < 2 * CHUNK; i++)
            parts[i] = (uint16_t)part_of(form, from + i);
        memcpy(to, parts, sizeof parts);
    } else {
        memcpy(to, from, CHUNK * sizeof *to);
        for (int i = 0; i < CHUNK && form == XD_FORM_OFFSET_QUAD; i++)
            to[i] ^= 0x80808080;
    }
}

XD_INLINE void convert_as(const xd_form_t form, uint32_t *to, int64_t ld, const xd_lines_t *lines,
                          const bool across) {
    const int64_t group = group_of(form), size = size_of(form), steps = lines->steps;
    const int64_t step = across ? lines->step_stride * size : size,
                  words = xd_ceil_div(steps, group);
    const int64_t runs = across ? words : lines->count, length = across ? lines->count : words;
    const int64_t within = across ? size : group * size;
    const int64_t between = across ? group * step : lines->line_stride * size;
    const char *from = lines->data;
    for (int64_t run = 0; run < runs; run++, to += ld, from += between) {
        int64_t whole = !across ? steps / group : (run + 1) * group <= steps ? length : 0;
        whole = whole < CHUNK ? 0 : whole;
        for (int64_t next = 0; next < whole; next += CHUNK) {
            const int64_t i = xd_min(next, whole - CHUNK);
            convert_chunk(form, to + i, from + i * within, step, across);
        }
        for (int64_t i = whole; i < length; i++)
            to[i] = word_of(form, from + i * within, step, steps - (across ? run : i) * group);
    }
}

XD_INLINE void convert(xd_form_t form, uint32_t *to, int64_t ld, const xd_lines_t *lines,
                       const bool across) {
    switch (form) {
    case XD_FORM_F16: convert_as(XD_FORM_F16, to, ld, lines, across); break;
    case XD_FORM_BF16: convert_as(XD_FORM_BF16, to, ld, lines, across); break;
    case XD_FORM_BF16_PAIR: convert_as(XD_FORM_BF16_PAIR, to, ld, lines, across); break;
    case XD_FORM_I8: convert_as(XD_FORM_I8, to, ld, lines, across); break;
    case XD_FORM_I8_PAIR: convert_as(XD_FORM_I8_PAIR, to, ld, lines, across); break;
    case XD_FORM_I8_QUAD: convert_as(XD_FORM_I8_QUAD, to, ld, lines, across); break;
    default: convert_as(XD_FORM_OFFSET_QUAD, to, ld, lines, across);
    }
}

static void along(xd_form_t form, uint32_t *to, int64_t ld, const xd_lines_t *lines) {
    convert(form, to, ld, lines, false);
}

static void across(xd_form_t form, uint32_t *to, int64_t ld, const xd_lines_t *lines) {
    convert(form, to, ld, lines, true);
}

XD_INLINE void requantise(const xd_narrowing_t *how, uint8_t to[CHUNK], const uint32_t sums[CHUNK],
                          const float scales[CHUNK]) {
    const float low = (float)(xd_requantised_min(how->output) - how->zero_point),
                high = low + UINT8_MAX;
    const uint32_t zero_point = (uint32_t)how->zero_point;
#pragma GCC unroll 1
    for (int i = 0; i < CHUNK; i++) {
        float x = (float)(int32_t)sums[i] * scales[i];
        x = x > low ? x : low;
        x = (x < high ? x : high) + XD_ROUNDING_SHIFT;
        uint32_t bits;
        memcpy(&bits, &x, sizeof bits);
        to[i] = (uint8_t)(bits + zero_point);
    }
}

/* Narrows `count` sums, at most CHUNK, down column `col` from `row` on. */
XD_INLINE void narrow_chunk(const xd_narrowing_t *how, xd_columns_t c, xd_columns_t sums,
                            int64_t row, int64_t col, size_t count) {
    const int64_t at = row + col * c.ld;
    uint32_t x[CHUNK] = {0};
    memcpy(x, (const uint32_t *)sums.data + row + col * sums.ld, count * sizeof *x);
    if (xd_requantises(how->output)) {
        float scales[CHUNK] = {0};
        uint8_t quanta[CHUNK];
        if (how->scale_kind == XD_BIAS_BY_ROW)
            memcpy(scales, how->scale + row, count * sizeof *scales);
        else
            for (size_t i = 0; i < count; i++)
                scales[i] = how->scale[how->scale_kind == XD_BIAS_BY_COLUMN ? col : 0];
        requantise(how, quanta, x, scales);
        memcpy((uint8_t *)c.data + at, quanta, count);
        return;
    }
    uint16_t halves[CHUNK];
    if (how->output == XD_OUTPUT_F16)
        narrow_f16(halves, x);
    else
#pragma GCC unroll 1
        for (int i = 0; i < CHUNK; i++)
            halves[i] = xd_to_bf16(x[i]);
    memcpy((uint16_t *)c.data + at, halves, count * sizeof *halves);
}

static void narrow(const xd_narrowing_t *given, xd_columns_t c, xd_columns_t sums) {
    const xd_narrowing_t how = *given;
    for (int64_t j = 0; j < how.cols; j++) {
        if (how.rows < CHUNK)
            narrow_chunk(&how, c, sums, 0, j, (size_t)how.rows);
        else
            for (int64_t i = 0; i < how.rows; i += CHUNK)
                narrow_chunk(&how, c, sums, xd_min(i, how.rows - CHUNK), j, CHUNK);
    }
}

extern const xd_converter_t XD_CONVERTER;
const xd_converter_t XD_CONVERTER = {along, across, narrow};
