/* Turns the bytes of a file into plain text, and a line into CSV cells. These functions allocate
 * nothing and keep no state, so any thread may call them. No pointer may be NULL. */
#ifndef XD_COMMAND_TEXT_H
#define XD_COMMAND_TEXT_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_CELLS = 64, MAX_ROW_BYTES = 4096 };

/* Copies the bytes to `text`, converting them to UTF-8 if they begin with a UTF-16 byte-order mark.
 * `text` must be zeroed, with room for 2 * size + 1 bytes. Returns false if the bytes are not text:
 * they hold a NUL character, or invalid UTF-16. */
bool decode(const char *bytes, size_t size, char *text);

/* Replaces, in place, Unicode's multiplication sign, minus sign and no-break spaces with ASCII, and
 * CR or CRLF with LF. Removes byte-order marks and DOS's end-of-file character. */
void normalise(char *text);

/* Whether the line has nothing but separators and quotes. */
bool is_blank(const char *line);

typedef struct {
    const char *cell[MAX_CELLS]; /* without their quotes and outer blanks */
    int count;
    char separator;
    char room[MAX_ROW_BYTES + 1]; /* what `cell` points into */
} cells_t;

/* Splits the line at the first of these that it has outside quotes: `preferred` (0 for none), tab,
 * semicolon, comma, blank. Returns NULL, or a static message that says what is wrong. */
const char *split_cells(const char *line, char preferred, cells_t *cells);

#endif
