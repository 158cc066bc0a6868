#include "tests/support/cuda/ptx/parse/lexer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/cuda/control.h"

void reject(lexer_t *lexer, const char *what, const token_t *token) {
    fault(CUDA_ERROR_INVALID_PTX, "unknown PTX at line %d: %s \"%s\"", token->line, what,
          token->text);
    longjmp(lexer->rejected, 1);
}

static void skip_blanks(lexer_t *lexer) {
    for (;;) {
        if (lexer->rest[0] == '/' && lexer->rest[1] == '/')
            lexer->rest += strcspn(lexer->rest, "\n");
        if (!isspace((unsigned char)*lexer->rest))
            return;
        lexer->next.line += *lexer->rest++ == '\n';
    }
}

static size_t token_length(const char *text) {
    if (*text == '"') {
        const char *end = strchr(text + 1, '"');
        return end ? (size_t)(end - text) + 1 : 1;
    }
    for (const char *end = text;;)
        if (end[0] == ':' && end[1] == ':')
            end += 2;
        else if (isalnum((unsigned char)*end) || (*end && strchr("._$%", *end)))
            end++;
        else
            return end > text ? (size_t)(end - text) : *text != '\0';
}

token_t take(lexer_t *lexer) {
    const token_t token = lexer->next;
    skip_blanks(lexer);
    const size_t length = token_length(lexer->rest);
    if (length >= sizeof token.text)
        reject(lexer, "a long token after", &token);
    memcpy(lexer->next.text, lexer->rest, length);
    lexer->next.text[length] = '\0';
    lexer->rest += length;
    return token;
}

bool next_is(const lexer_t *lexer, const char *text) {
    return strcmp(lexer->next.text, text) == 0;
}

bool take_if(lexer_t *lexer, const char *text) {
    const bool found = next_is(lexer, text);
    if (found)
        take(lexer);
    return found;
}

void expect(lexer_t *lexer, const char *text) {
    if (!take_if(lexer, text))
        reject(lexer, "token", &lexer->next);
}

uint64_t take_integer(lexer_t *lexer) {
    const bool negative = take_if(lexer, "-");
    const token_t token = take(lexer);
    char *end;
    const uint64_t value = strtoull(token.text, &end, 0);
    if (end == token.text || (*end && strcmp(end, "U") != 0))
        reject(lexer, "number", &token);
    return negative ? -value : value;
}
