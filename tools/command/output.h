/* The output of a command. Every command writes both text for people and JSON, and --json chooses
 * which is printed. The JSON is held in memory until end_output, so that a command that fails
 * prints no incomplete object. For the main thread only; a failure ends the program. */
#ifndef XD_COMMAND_OUTPUT_H
#define XD_COMMAND_OUTPUT_H

#include "../common/json.h"

#include <xd/xd.h>

/* Opens the JSON object. Call it before any other function of this header or of json.h. */
void begin_output(bool json);

/* Closes the JSON object, prints it under --json, and checks that stdout could be written. */
void end_output(void);

/* Prints text for people to stdout, or nothing under --json. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints text for people to stdout, or to stderr under --json. */
void progress(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Adds the shape's fields to the JSON object that is open. */
void json_shape(const xd_gemm_shape_t *shape);

#endif
