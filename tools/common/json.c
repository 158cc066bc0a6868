#include "json.h"

#include <math.h>
#include <stdarg.h>

static FILE *json;
static int depth, indented_levels;
static bool has_members; /* whether the innermost open object or array has any yet */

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
    if (depth > indented_levels)
        fputs(has_members ? ", " : "", json);
    else if (depth > 0)
        fprintf(json, "%s\n%*s", has_members ? "," : "", 2 * depth, "");
    has_members = true;
    if (key) {
        write_string(key);
        fputs(": ", json);
    }
}

void json_begin(FILE *stream, int levels) {
    json = stream;
    indented_levels = levels;
    json_open(NULL, '{');
}

void json_open(const char *key, char bracket) {
    json_printf(key, "%c", bracket);
    has_members = false;
    depth++;
}

void json_close(char bracket) {
    if (--depth < indented_levels)
        fprintf(json, "\n%*s", 2 * depth, "");
    fputc(bracket, json);
    has_members = true;
}

void json_text(const char *key, const char *text) {
    begin_member(key);
    write_string(text);
}

void json_printf(const char *key, const char *format, ...) {
    begin_member(key);
    va_list args;
    va_start(args, format);
    vfprintf(json, format, args);
    va_end(args);
}

void json_number(const char *key, double number) {
    json_printf(key, isfinite(number) ? "%.15g" : "null", number);
}

void json_bool(const char *key, bool truth) {
    json_printf(key, "%s", truth ? "true" : "false");
}
