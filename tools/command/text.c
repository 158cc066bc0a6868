#include "text.h"

#include "../common/common.h"

#include <iconv.h>
#include <string.h>

void normalise(char *text) {
    static const char *const signs[][2] = {{"\ufeff", ""},  {"\u00d7", "x"}, {"\u2212", "-"},
                                           {"\u00a0", " "}, {"\u202f", " "}, {"\x1a", ""},
                                           {"\r\n", "\n"},  {"\r", "\n"}};
    char *out = text;
    while (*text) {
        int i = 0;
        while (i < COUNT(signs) && strncmp(text, signs[i][0], strlen(signs[i][0])) != 0)
            i++;
        const char *letter = i < COUNT(signs) ? signs[i][1] : text;
        if (*letter)
            *out++ = *letter;
        text += i < COUNT(signs) ? strlen(signs[i][0]) : 1;
    }
    *out = '\0';
}

bool decode(const char *bytes, size_t size, char *text) {
    if (size < 2 || (memcmp(bytes, "\xff\xfe", 2) != 0 && memcmp(bytes, "\xfe\xff", 2) != 0))
        return strlen(memcpy(text, bytes, size)) == size;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    char *in = (char *)bytes, *end = text;
    size_t room = 2 * size;
    const bool whole = iconv(converter, &in, &size, &end, &room) != SIZE_MAX;
    iconv_close(converter);
    return whole && text + strlen(text) == end;
}

bool is_blank(const char *line) {
    return !line[strspn(line, " \t,;\"")];
}

static bool has_unquoted(const char *line, char separator) {
    for (bool quoted = false; *line; line++) {
        quoted ^= *line == '"';
        if (*line == separator && !quoted)
            return true;
    }
    return false;
}

/* Copies the first cell of `line` to *out as a string, and advances *out past it. Returns where the
 * cell ends in `line`, or NULL if a quote is not closed. */
static const char *take_cell(const char *line, char separator, char **out) {
    const char *first = *out;
    line += strspn(line, separator == '\t' ? " " : " \t");
    if (*line == '"') {
        for (line++; line[0] != '"' || line[1] == '"'; line += *line == '"' ? 2 : 1) {
            if (!*line)
                return NULL;
            *(*out)++ = *line;
        }
        line++;
    }
    while (*line && *line != separator)
        *(*out)++ = *line++;
    while (*out > first && strchr(" \t", (*out)[-1]))
        --*out;
    *(*out)++ = '\0';
    return line;
}

const char *split_cells(const char *line, char preferred, cells_t *cells) {
    if (strlen(line) > MAX_ROW_BYTES)
        return "the line is longer than 4096 bytes";
    const char candidates[] = {(char)(preferred == ' ' ? '\0' : preferred), '\t', ';', ',', ' '};
    int choice = 0;
    while (choice < COUNT(candidates) - 1 && !has_unquoted(line, candidates[choice]))
        choice++;
    cells->separator = candidates[choice];
    char *out = cells->room;
    for (cells->count = 0; cells->count < MAX_CELLS; line++) {
        cells->cell[cells->count++] = out;
        if (!(line = take_cell(line, cells->separator, &out)))
            return "a quote is not closed";
        if (is_blank(line))
            return NULL;
    }
    return "the line has more than 64 columns";
}
