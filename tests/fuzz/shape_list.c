/* The input is a shape list. It is refused with a cause, or its shapes are valid, and are read the
 * same with a byte-order mark and CRLF. */
#include "tests/fuzz/fuzz.h"

#include "tools/command/shape_list.h"

static shape_list_t lists[2];

static bool read_afresh(shape_list_t *list, const char *bytes, size_t size) {
    list->count = 0;
    return read_shape_list(list, "input", bytes, size);
}

static void check_shape(const xd_gemm_shape_t *s) {
    assert((unsigned)s->datatype <= XD_DATATYPE_I8 && s->m > 0 && s->n > 0 && s->k > 0);
    assert(s->transa && strchr("NTC", s->transa) && s->transb && strchr("NTC", s->transb));
    assert(s->lda > 0 && s->ldb > 0 && s->ldc > 0);
}

static void check_solve(const xd_solve_desc_t *d) {
    xd_solve_desc_t again;
    assert(d->n > 0 && d->lda >= d->n && d->datatype <= XD_DATATYPE_F32);
    assert(read_solve(&(draft_t){0}, solve_text(d), &again) && are_same_solves(d, &again));
}

static void check_as_windows_saves_it(const uint8_t *data, size_t size) {
    char *text = malloc(2 * size + 4);
    assert(text);
    char *end = stpcpy(text, "\ufeff");
    for (size_t i = 0; i < size; i++) {
        if (data[i] == '\n' && (i == 0 || data[i - 1] != '\r'))
            *end++ = '\r';
        *end++ = (char)data[i];
    }
    const bool read = read_afresh(&lists[1], text, (size_t)(end - text));
    free(text);
    assert(read && lists[1].count == lists[0].count);
    for (int i = 0; i < lists[0].count; i++) {
        const xd_gemm_shape_t *x = &lists[0].entries[i].shape, *y = &lists[1].entries[i].shape;
        assert(x->m == y->m && x->n == y->n && x->k == y->k && x->datatype == y->datatype);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    shape_list_t *list = &lists[0];
    if (!read_afresh(list, (const char *)data, size)) {
        assert(*list->fault && list->line >= 0 && (size_t)list->line <= size);
        for (const char *c = list->fault; *c; c++)
            assert(*c >= ' ' && *c <= '~');
        return 0;
    }
    assert(list->count > 0);
    for (int i = 0; i < list->count; i++)
        if (is_solve(&list->entries[i]))
            check_solve(&list->entries[i].solve);
        else
            check_shape(&list->entries[i].shape);
    if (data[0] < 0xfe) /* not UTF-16 */
        check_as_windows_saves_it(data, size);
    return 0;
}
