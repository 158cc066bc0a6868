/* From the bytes of a file to its lines, and their cells. */
#ifndef XD_COMMAND_TEXT_H
#define XD_COMMAND_TEXT_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_CELLS = 64, MAX_ROW_BYTES = 4096 };

/* UTF-16 if it has that byte-order mark, and else as it is. The marks go, and the signs for times,
 * minus and a fixed space become ASCII. From malloc; NULL if it is no text. */
char *decode(const char *bytes, size_t size);

/* Cuts it off at any kind of line end. NULL after the last. */
char *take_line(char **text);

/* Whether it has nothing but separators and quotes. */
bool is_blank(const char *line);

typedef struct {
    const char *cell[MAX_CELLS]; /* without their quotes and outer blanks */
    int count;
    char separator;
    char room[MAX_ROW_BYTES + 1];
} cells_t;

/* At the `preferred` separator if the line has it; else at tabs, semicolons, commas or blanks, the
 * first kind that it has. Returns what is wrong with the line, or NULL. */
const char *split_cells(const char *line, char preferred, cells_t *cells);

#endif
