#include "output.h"

#include "../common/common.h"
#include "../common/numbers.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool as_json, has_members;
static FILE *json;
static char *held;
static size_t held_size;
static int depth;

void begin_output(bool wanted) {
    as_json = wanted;
    if (!(json = open_memstream(&held, &held_size)))
        die("out of memory");
    json_open(NULL, '{');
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

static void write_string(const char *text) {
    fputc('"', json);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\' || *text == '\n')
            fprintf(json, "\\%c", *text == '\n' ? 'n' : *text);
        else if ((unsigned char)*text < ' ')
            fprintf(json, "\\u%04x", (unsigned)*text);
        else
            fputc(*text, json);
    }
    fputc('"', json);
}

static void begin_member(const char *key) {
    if (depth > 0)
        fprintf(json, "%s\n%*s", has_members ? "," : "", 2 * depth, "");
    has_members = true;
    if (key)
        fprintf(json, "\"%s\": ", key);
}

void json_open(const char *key, char bracket) {
    begin_member(key);
    fputc(bracket, json);
    has_members = false;
    depth++;
}

void json_close(char bracket) {
    fprintf(json, "\n%*s%c", 2 * --depth, "", bracket);
    has_members = true;
}

void json_text(const char *key, const char *text) {
    begin_member(key);
    write_string(text);
}

void json_number(const char *key, double number) {
    begin_member(key);
    if (isfinite(number))
        fprintf(json, "%.15g", number);
    else
        fputs("null", json);
}

void json_bool(const char *key, bool truth) {
    begin_member(key);
    fputs(truth ? "true" : "false", json);
}

void json_shape(const xd_gemm_shape_t *s) {
    static const char *const keys[] = {"m", "n", "k", "lda", "ldb", "ldc", "alpha", "beta"};
    const double values[] = {s->m, s->n, s->k, s->lda, s->ldb, s->ldc, s->alpha, s->beta};
    json_text("type", type_of(s->datatype)->name);
    json_text("trans", (char[]){s->transa, s->transb, '\0'});
    for (int i = 0; i < COUNT(keys); i++)
        json_number(keys[i], values[i]);
}
