/* Writes one JSON object to a stream, member by member. The state is global: one object at a time,
 * from one thread. The caller owns the stream, and checks it for write errors.
 *
 * `key` is NULL for an element of an array. Keys and strings are escaped. */
#ifndef XD_TOOLS_JSON_H
#define XD_TOOLS_JSON_H

#include <stdbool.h>
#include <stdio.h>

/* Opens the outermost object, which json_close('}') ends. In the first `levels` levels of nesting
 * each member has a line of its own; anything deeper stays on its parent's line. */
void json_begin(FILE *stream, int levels);

/* Opens an object with '{' or an array with '['. */
void json_open(const char *key, char bracket);

/* Closes the innermost object with '}' or array with ']'. */
void json_close(char bracket);

void json_text(const char *key, const char *text);

/* Writes 15 significant digits, or null if the number is not finite. */
void json_number(const char *key, double number);

/* Writes what printf would, unescaped: for a number with a chosen precision. */
void json_printf(const char *key, const char *format, ...) __attribute__((format(printf, 2, 3)));

void json_bool(const char *key, bool truth);

#endif
