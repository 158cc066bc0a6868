/* What the parsers of declarations and of instructions share. */
#ifndef XD_TESTS_SUPPORT_CUDA_PTX_PARSE_PARSER_H
#define XD_TESTS_SUPPORT_CUDA_PTX_PARSE_PARSER_H

#include "tests/support/cuda/ptx/instruction.h"
#include "tests/support/cuda/ptx/parse/lexer.h"

typedef enum { REGISTERS, ADDRESS, SHARED_VARIABLE } symbol_kind_t;

typedef struct {
    token_t name;
    symbol_kind_t kind;
    uint32_t count;           /* of numbered registers such as %r<9>; 0 for a single one */
    uint32_t size, alignment; /* of a shared variable; the size of a dynamic one is 0 */
    uint64_t value;           /* the first register, or the address: 0 until the kernel uses it */
} symbol_t;

/* A label, or a branch to one. */
typedef struct {
    token_t name;
    uint32_t position;
} mark_t;

typedef struct {
    lexer_t lexer;
    program_t *program;
    kernel_t *kernel;  /* the one being parsed */
    symbol_t *symbols; /* those in scope, the innermost last */
    mark_t *labels, *branches;
    size_t symbol_count, label_count, branch_count;
} parser_t;

/* The first of `count` new registers. */
register_id_t new_registers(parser_t *parser, uint32_t count);

/* A label or an instruction. */
void parse_statement(parser_t *parser);

/* Ends the kernel's code and resolves its branches. */
void finish_code(parser_t *parser);

#endif
