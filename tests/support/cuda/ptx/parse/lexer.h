/* The tokens of PTX: words, which may hold dots, strings, and single characters. */
#ifndef XD_TESTS_SUPPORT_CUDA_PTX_PARSE_LEXER_H
#define XD_TESTS_SUPPORT_CUDA_PTX_PARSE_LEXER_H

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char text[256]; /* "" at the end */
    int line;
} token_t;

typedef struct {
    const char *rest;
    token_t next;
    jmp_buf rejected;
} lexer_t;

/* Reports a fault and jumps to `rejected`. */
_Noreturn void reject(lexer_t *lexer, const char *what, const token_t *token);

token_t take(lexer_t *lexer);
bool next_is(const lexer_t *lexer, const char *text);

/* Takes the next token if it is `text`, and returns whether it was. */
bool take_if(lexer_t *lexer, const char *text);

/* Takes the next token, and rejects it unless it is `text`. */
void expect(lexer_t *lexer, const char *text);

/* Takes the next token, and rejects it unless it is an integer. */
uint64_t take_integer(lexer_t *lexer);

#endif
