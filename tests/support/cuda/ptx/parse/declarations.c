/* Parses a module, its kernels and their variables. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/cuda/control.h"
#include "tests/support/cuda/ptx/parse/parser.h"

enum { MAX_SCOPES = 32 };

static void declare(parser_t *parser, const symbol_t *symbol) {
    parser->symbols = grow(parser->symbols, parser->symbol_count, sizeof *symbol);
    parser->symbols[parser->symbol_count++] = *symbol;
}

static type_t parse_type(lexer_t *lexer) {
    const token_t token = take(lexer);
    const type_t type = type_named(token.text);
    if (!type.bits)
        reject(lexer, "type", &token);
    return type;
}

/* Parses a variable's declaration, from after its state space. */
static symbol_t parse_variable(lexer_t *lexer, symbol_kind_t kind) {
    symbol_t symbol = {.kind = kind};
    if (take_if(lexer, ".align"))
        symbol.alignment = (uint32_t)take_integer(lexer);
    symbol.size = (parse_type(lexer).bits + 7U) / 8;
    if (!symbol.alignment)
        symbol.alignment = symbol.size;
    /* Hints about what a parameter points to. */
    if (take_if(lexer, ".ptr")) {
        take_if(lexer, ".global");
        if (take_if(lexer, ".align"))
            take_integer(lexer);
    }
    symbol.name = take(lexer);
    if (take_if(lexer, "[")) {
        symbol.size *= next_is(lexer, "]") ? 0 : (uint32_t)take_integer(lexer);
        expect(lexer, "]");
    }
    return symbol;
}

/* Places a parameter or a local variable after the `used` bytes of its space. */
static span_t parse_placed(parser_t *parser, uint32_t *used) {
    symbol_t symbol = parse_variable(&parser->lexer, ADDRESS);
    const span_t span = {round_up(*used, symbol.alignment), symbol.size};
    *used = span.start + span.size;
    symbol.value = span.start;
    declare(parser, &symbol);
    return span;
}

static void parse_shared(parser_t *parser) {
    const symbol_t symbol = parse_variable(&parser->lexer, SHARED_VARIABLE);
    declare(parser, &symbol);
}

static void parse_registers(parser_t *parser) {
    lexer_t *lexer = &parser->lexer;
    parse_type(lexer);
    do {
        symbol_t symbol = {.name = take(lexer), .kind = REGISTERS};
        if (take_if(lexer, "<")) {
            symbol.count = (uint32_t)take_integer(lexer);
            expect(lexer, ">");
        }
        symbol.value = new_registers(parser, symbol.count ? symbol.count : 1);
        declare(parser, &symbol);
    } while (take_if(lexer, ","));
}

static bool parse_declaration(parser_t *parser) {
    lexer_t *lexer = &parser->lexer;
    if (take_if(lexer, ".reg"))
        parse_registers(parser);
    else if (take_if(lexer, ".shared"))
        parse_shared(parser);
    else if (take_if(lexer, ".local"))
        parse_placed(parser, &parser->kernel->local_bytes);
    else if (take_if(lexer, ".pragma"))
        take(lexer);
    else
        return false;
    expect(lexer, ";");
    return true;
}

static void parse_body(parser_t *parser) {
    lexer_t *lexer = &parser->lexer;
    size_t outer_symbols[MAX_SCOPES] = {parser->symbol_count};
    expect(lexer, "{");
    for (int depth = 1; depth > 0;)
        if (depth < MAX_SCOPES && take_if(lexer, "{"))
            outer_symbols[depth++] = parser->symbol_count;
        else if (take_if(lexer, "}"))
            parser->symbol_count = outer_symbols[--depth];
        else if (!parse_declaration(parser))
            parse_statement(parser);
    finish_code(parser);
}

static void parse_parameters(parser_t *parser) {
    kernel_t *kernel = parser->kernel;
    expect(&parser->lexer, "(");
    while (take_if(&parser->lexer, ".param")) {
        const span_t span = parse_placed(parser, &kernel->parameter_bytes);
        kernel->parameters = grow(kernel->parameters, kernel->parameter_count, sizeof span);
        kernel->parameters[kernel->parameter_count++] = span;
        take_if(&parser->lexer, ",");
    }
    expect(&parser->lexer, ")");
}

static void parse_bounds(lexer_t *lexer, kernel_t *kernel) {
    for (;;)
        if (take_if(lexer, ".maxntid")) {
            kernel->max_threads = (uint32_t)take_integer(lexer);
            while (take_if(lexer, ","))
                kernel->max_threads *= (uint32_t)take_integer(lexer);
        } else if (take_if(lexer, ".minnctapersm") || take_if(lexer, ".maxnreg")) {
            take_integer(lexer);
        } else {
            return;
        }
}

static void parse_kernel(parser_t *parser) {
    const token_t name = take(&parser->lexer);
    const size_t name_size = strlen(name.text) + 1;
    program_t *program = parser->program;
    program->kernels = grow(program->kernels, program->kernel_count, sizeof(kernel_t));
    parser->kernel = &program->kernels[program->kernel_count++];
    *parser->kernel = (kernel_t){
        .name = memcpy(allocate(name_size), name.text, name_size),
        .max_threads = UINT32_MAX,
        .register_count = LANEID + 1,
        .variables = allocate(sizeof(span_t)),
        .variable_count = 1,
    };
    /* Each kernel places the module's shared variables anew. */
    const size_t module_symbols = parser->symbol_count;
    for (size_t i = 0; i < module_symbols; i++)
        parser->symbols[i].value = 0;
    parse_parameters(parser);
    parse_bounds(&parser->lexer, parser->kernel);
    parse_body(parser);
    parser->symbol_count = module_symbols;
}

static void parse_header(parser_t *parser) {
    lexer_t *lexer = &parser->lexer;
    take(lexer);
    expect(lexer, ".version");
    take(lexer);
    expect(lexer, ".target");
    const token_t target = take(lexer);
    if (strncmp(target.text, "sm_", 3) != 0)
        reject(lexer, "target", &target);
    parser->program->arch = (int)strtol(target.text + 3, NULL, 10);
    expect(lexer, ".address_size");
    expect(lexer, "64");
}

static void parse_module(parser_t *parser) {
    lexer_t *lexer = &parser->lexer;
    parse_header(parser);
    while (!next_is(lexer, "")) {
        if (take_if(lexer, ".visible") || take_if(lexer, ".extern") || take_if(lexer, ".weak"))
            continue;
        if (take_if(lexer, ".entry")) {
            parse_kernel(parser);
        } else if (take_if(lexer, ".shared")) {
            parse_shared(parser);
            expect(lexer, ";");
        } else {
            /* NVRTC leaves these behind for constants that it has folded. They are not declared,
             * so a use of one is rejected. */
            expect(lexer, ".global");
            while (!next_is(lexer, "") && !take_if(lexer, ";"))
                take(lexer);
        }
    }
}

static bool parses(parser_t *parser) {
    if (setjmp(parser->lexer.rejected))
        return false;
    parse_module(parser);
    return true;
}

program_t *parse_program(const char *text) {
    parser_t parser = {
        .lexer = {.rest = text, .next.line = 1},
        .program = allocate(sizeof(program_t)),
    };
    const bool known = parses(&parser);
    free(parser.symbols);
    free(parser.labels);
    free(parser.branches);
    if (known)
        return parser.program;
    free_program(parser.program);
    return NULL;
}

void free_program(program_t *program) {
    for (size_t i = 0; i < program->kernel_count; i++) {
        const kernel_t *kernel = &program->kernels[i];
        free(kernel->name);
        free(kernel->parameters);
        free(kernel->variables);
        free(kernel->constants);
        free(kernel->code);
    }
    free(program->kernels);
    free(program);
}
