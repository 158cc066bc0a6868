/* A command writes both of its forms, and the options choose which is seen. The JSON is held back
 * until the end, so that a failure leaves no half of it. */
#ifndef XD_COMMAND_OUTPUT_H
#define XD_COMMAND_OUTPUT_H

#include <stdbool.h>
#include <xd/xd.h>

void begin_output(bool json);
void end_output(void);

/* Text for people. Under --json the first is dropped, and the second goes to stderr. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
void progress(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The key is NULL within an array. `bracket` is one of {}[]. */
void json_open(const char *key, char bracket);
void json_close(char bracket);
void json_text(const char *key, const char *text);
void json_number(const char *key, double number);
void json_bool(const char *key, bool truth);

/* Its members, into the open object. */
void json_shape(const xd_gemm_shape_t *shape);

#endif
