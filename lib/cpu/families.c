#include "lib/cpu/families.h"

#include "lib/cpu/kernel.h"

/* All in words. PACK_DEPTH is how much of each panel is packed before the next, so that memory is
 * read in long runs. The buffer for transposing has BUFFER_RUNS runs of RUN_LENGTH. */
enum { PACK_DEPTH = 8, RUN_LENGTH = 64, BUFFER_RUNS = 16 };

/* At most `count` lines and `steps` steps of x, from `line` and `step` on. */
static xd_lines_t part_of(const xd_family_t *family, xd_lines_t x, int64_t line, int64_t count,
                          int64_t step, int64_t steps) {
    x.data =
        (const char *)x.data + (line * x.line_stride + step * x.step_stride) * family->element_size;
    x.count = (int)xd_min(count, x.count - line);
    x.steps = (int)xd_min(steps, x.steps - step);
    return x;
}

static xd_form_t form_of(const xd_family_t *family, xd_operand_t operand) {
    return ((const xd_form_t *)family->context)[operand];
}

static int words_of(const xd_family_t *family, const xd_lines_t *lines) {
    return (int)xd_ceil_div(lines->steps, family->group);
}

/* Transposes the buffer: its runs become the rows of the column-major `to`. */
static void transpose_block(uint32_t *to, int ld, const uint32_t *buffer, int runs, int length) {
    xd_cpu_kernel(XD_DATATYPE_F32)
        ->pack(to, ld, buffer, (xd_strides_t){RUN_LENGTH, 1}, runs, length);
}

/* Packs one panel of an A with contiguous rows, by converting into a buffer and transposing
 * that. */
static void pack_transposed_a(const xd_family_t *family, uint32_t *to, int height,
                              const xd_lines_t *rows) {
    uint32_t buffer[BUFFER_RUNS * RUN_LENGTH];
    const int64_t group = family->group;
    for (int64_t i = 0; i < rows->count; i += BUFFER_RUNS)
        for (int64_t p = 0; p * group < rows->steps; p += RUN_LENGTH) {
            const xd_lines_t part =
                part_of(family, *rows, i, BUFFER_RUNS, p * group, RUN_LENGTH * group);
            xd_cpu_converter()->along(form_of(family, XD_OPERAND_A), buffer, RUN_LENGTH, &part);
            transpose_block(to + p * height + i, height, buffer, part.count,
                            words_of(family, &part));
        }
}

static void pack_a(const xd_family_t *family, void *to, int height, const xd_lines_t *rows) {
    const int64_t group = family->group, words = words_of(family, rows);
    const int64_t depth = rows->line_stride == 1 ? PACK_DEPTH : words;
    for (int64_t p = 0; p < words; p += depth)
        for (int64_t i = 0; i < rows->count; i += height) {
            const xd_lines_t part = part_of(family, *rows, i, height, p * group, depth * group);
            uint32_t *panel = (uint32_t *)to + i * words + p * height;
            if (rows->line_stride == 1)
                xd_cpu_converter()->across(form_of(family, XD_OPERAND_A), panel, height, &part);
            else
                pack_transposed_a(family, panel, height, &part);
        }
}

static void pack_b(const xd_family_t *family, void *to, int ld, const xd_lines_t *columns) {
    const xd_form_t form = form_of(family, XD_OPERAND_B);
    if (columns->step_stride == 1) {
        xd_cpu_converter()->along(form, to, ld, columns);
        return;
    }
    uint32_t buffer[BUFFER_RUNS * RUN_LENGTH];
    const int64_t group = family->group;
    for (int64_t p = 0; p * group < columns->steps; p += BUFFER_RUNS)
        for (int64_t j = 0; j < columns->count; j += RUN_LENGTH) {
            const xd_lines_t part =
                part_of(family, *columns, j, RUN_LENGTH, p * group, BUFFER_RUNS * group);
            xd_cpu_converter()->across(form, buffer, RUN_LENGTH, &part);
            transpose_block((uint32_t *)to + j * ld + p, ld, buffer, words_of(family, &part),
                            part.count);
        }
}

static const xd_cpu_kernel_t *complex_kernel(const xd_family_t *family) {
    return xd_cpu_kernel(family->element_size == sizeof(double) ? XD_DATATYPE_C32
                                                                : XD_DATATYPE_C64);
}

/* `height` counts words. Each complex element of A becomes 2 x 2 words. */
static void pack_complex_a(const xd_family_t *family, void *to, int height,
                           const xd_lines_t *rows) {
    const int64_t depth = rows->line_stride == 1 ? PACK_DEPTH : rows->steps;
    for (int64_t p = 0; p < rows->steps; p += depth)
        for (int64_t i = 0; i < rows->count; i += height / 2) {
            const xd_lines_t part = part_of(family, *rows, i, height / 2, p, depth);
            char *panel = (char *)to + (2 * i * rows->steps + p * height) * family->element_size;
            complex_kernel(family)->expand(panel, height, &part);
        }
}

/* A complex B needs only copying. */
static void pack_complex_b(const xd_family_t *family, void *to, int ld, const xd_lines_t *x) {
    complex_kernel(family)->pack(
        to, ld / 2, x->data, (xd_strides_t){x->step_stride, x->line_stride}, x->steps, x->count);
}

#define FAMILY(size, group, a, b)                                                                  \
    {                                                                                              \
        size, group, pack_a, pack_b, .context = (const xd_form_t[]) {                              \
            a, b                                                                                   \
        }                                                                                          \
    }

static const xd_family_t by_type[] = {
    [XD_DATATYPE_C64] = {16, 1, pack_complex_a, pack_complex_b, .context = NULL},
    [XD_DATATYPE_C32] = {8, 1, pack_complex_a, pack_complex_b, .context = NULL},
    [XD_DATATYPE_F16] = FAMILY(2, 1, XD_FORM_F16, XD_FORM_F16),
    [XD_DATATYPE_BF16] = FAMILY(2, 1, XD_FORM_BF16, XD_FORM_BF16),
    [XD_DATATYPE_I8] = FAMILY(1, 1, XD_FORM_I8, XD_FORM_I8),
};

static const xd_family_t by_dot[XD_DOT_COUNT] = {
    [XD_DOT_VNNI] = FAMILY(1, 4, XD_FORM_I8_QUAD, XD_FORM_OFFSET_QUAD),
    [XD_DOT_SDOT] = FAMILY(1, 4, XD_FORM_I8_QUAD, XD_FORM_I8_QUAD),
    [XD_DOT_MADD] = FAMILY(1, 2, XD_FORM_I8_PAIR, XD_FORM_I8_PAIR),
    [XD_DOT_BF16] = FAMILY(2, 2, XD_FORM_BF16_PAIR, XD_FORM_BF16_PAIR),
};

const xd_family_t *xd_family_of(const xd_product_t *product) {
    if (!xd_is_lowered(product))
        return NULL;
    return product->dot != XD_DOT_NONE ? &by_dot[product->dot] : &by_type[product->lowering.type];
}
