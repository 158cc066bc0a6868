#include "output.h"

#include "../common/common.h"
#include "../common/numbers.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool as_json;
static FILE *json;
static char *held; /* what has been written to `json`, until end_output prints it */
static size_t held_size;

void begin_output(bool wanted) {
    as_json = wanted;
    if (!(json = open_memstream(&held, &held_size)))
        die("out of memory");
    json_begin(json, INT_MAX);
}

void end_output(void) {
    json_close('}');
    if (fclose(json) != 0)
        die("out of memory");
    if (as_json)
        puts(held);
    free(held);
    if (fflush(stdout) != 0 || ferror(stdout))
        die("the output cannot be written: %s", strerror(errno));
}

void say(const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (!as_json)
        vprintf(format, args);
    va_end(args);
    fflush(stdout);
}

void progress(const char *format, ...) {
    va_list args;
    va_start(args, format);
    vfprintf(as_json ? stderr : stdout, format, args);
    va_end(args);
    fflush(stdout);
}

void json_shape(const xd_gemm_shape_t *s) {
    static const char *const keys[] = {"m", "n", "k", "lda", "ldb", "ldc", "alpha", "beta"};
    const double values[] = {s->m, s->n, s->k, s->lda, s->ldb, s->ldc, s->alpha, s->beta};
    json_text("type", type_of(s->datatype)->name);
    json_text("trans", (char[]){s->transa, s->transb, '\0'});
    for (int i = 0; i < COUNT(keys); i++)
        json_number(keys[i], values[i]);
}
