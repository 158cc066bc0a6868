/* Parses labels, instructions and their operands. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/cuda/control.h"
#include "tests/support/cuda/ptx/parse/parser.h"

register_id_t new_registers(parser_t *parser, uint32_t count) {
    const uint32_t first = parser->kernel->register_count;
    if (count > UINT16_MAX - first)
        reject(&parser->lexer, "too many registers before", &parser->lexer.next);
    parser->kernel->register_count += count;
    return (register_id_t)first;
}

static register_id_t constant(parser_t *parser, uint64_t value) {
    kernel_t *kernel = parser->kernel;
    for (size_t i = 0; i < kernel->constant_count; i++)
        if (kernel->constants[i].value == value)
            return kernel->constants[i].id;
    const register_id_t id = new_registers(parser, 1);
    kernel->constants = grow(kernel->constants, kernel->constant_count, sizeof(constant_t));
    kernel->constants[kernel->constant_count++] = (constant_t){id, value};
    return id;
}

/* A variable gets the alignment that it asks for and no more, since no more is promised. */
static uint64_t place_shared(parser_t *parser, const symbol_t *symbol) {
    kernel_t *kernel = parser->kernel;
    span_t *dynamic = &kernel->variables[0];
    if (symbol->size == 0) {
        if (!dynamic->start)
            dynamic->start = DYNAMIC_START + symbol->alignment;
        if (dynamic->start % symbol->alignment)
            reject(&parser->lexer, "a second alignment of dynamic memory in", &symbol->name);
        return dynamic->start;
    }
    const size_t number = kernel->variable_count++;
    const span_t last = number > 1 ? kernel->variables[number - 1] : (span_t){0};
    const uint32_t start =
        round_up(last.start + last.size, 2 * symbol->alignment) + symbol->alignment;
    kernel->variables = grow(kernel->variables, number, sizeof(span_t));
    kernel->variables[number] = (span_t){start, symbol->size};
    kernel->shared_bytes = round_up(kernel->shared_bytes, symbol->alignment) + symbol->size;
    if (start + symbol->size > DYNAMIC_START)
        reject(&parser->lexer, "too much shared memory in", &symbol->name);
    return number << VARIABLE_SHIFT | start;
}

static register_id_t special_register(const char *name) {
    static const char *const names[] = {
        "%tid.x",   "%tid.y",   "%tid.z",    "%ntid.x",   "%ntid.y",   "%ntid.z", "%ctaid.x",
        "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z", "%laneid",
    };
    for (int i = 0; i < COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return (register_id_t)(TID + i);
    return NO_REGISTER;
}

/* Which of the symbol's numbered registers this is, 0 if it is the symbol itself, or -1. */
static long number_in(const symbol_t *symbol, const char *name) {
    const size_t length = strlen(symbol->name.text);
    if (strncmp(name, symbol->name.text, length) != 0)
        return -1;
    if (!symbol->count)
        return name[length] ? -1 : 0;
    char *end;
    const long number = strtol(name + length, &end, 10);
    return end > name + length && !*end && number < symbol->count ? number : -1;
}

static register_id_t parse_name(parser_t *parser) {
    const token_t name = take(&parser->lexer);
    for (size_t i = parser->symbol_count; i-- > 0;) {
        symbol_t *symbol = &parser->symbols[i];
        const long number = number_in(symbol, name.text);
        if (number < 0)
            continue;
        if (symbol->kind == REGISTERS)
            return (register_id_t)(symbol->value + (uint64_t)number);
        if (symbol->kind == SHARED_VARIABLE && !symbol->value)
            symbol->value = place_shared(parser, symbol);
        return constant(parser, symbol->value);
    }
    const register_id_t special = special_register(name.text);
    if (!special)
        reject(&parser->lexer, "name", &name);
    return special;
}

static register_id_t parse_value(parser_t *parser, const instruction_t *instruction) {
    lexer_t *lexer = &parser->lexer;
    const char *text = lexer->next.text;
    if (text[0] == '0' && (text[1] == 'f' || text[1] == 'd')) {
        if (instruction->source_type.bits != (text[1] == 'f' ? 32 : 64))
            reject(lexer, "conversion of", &lexer->next);
        const token_t bits = take(lexer);
        return constant(parser, strtoull(bits.text + 2, NULL, 16));
    }
    if (text[0] == '-' || isdigit((unsigned char)text[0]))
        return constant(parser, take_integer(lexer));
    return take_if(lexer, "_") ? new_registers(parser, 1) : parse_name(parser);
}

static void add_operand(parser_t *parser, instruction_t *instruction) {
    if (instruction->operand_count == MAX_OPERANDS)
        reject(&parser->lexer, "operand", &parser->lexer.next);
    instruction->operands[instruction->operand_count++] = parse_value(parser, instruction);
}

static void parse_operands(parser_t *parser, instruction_t *instruction) {
    lexer_t *lexer = &parser->lexer;
    int addresses = 0;
    do {
        const bool first = instruction->operand_count == 0;
        if (addresses < COUNT(instruction->offsets) && take_if(lexer, "[")) {
            add_operand(parser, instruction);
            const bool displaced = take_if(lexer, "+") || next_is(lexer, "-");
            instruction->offsets[addresses++] = displaced ? (int32_t)take_integer(lexer) : 0;
            expect(lexer, "]");
            continue;
        }
        const bool vector = take_if(lexer, "{");
        do
            add_operand(parser, instruction);
        while (vector && take_if(lexer, ","));
        if (vector)
            expect(lexer, "}");
        if (instruction->op == SHUFFLE && take_if(lexer, "|"))
            parse_name(parser); /* a predicate, which stays undefined */
        if (first && instruction->op != WAIT_GROUP && instruction->op < BRANCH)
            instruction->result_count = instruction->operand_count;
    } while (take_if(lexer, ","));
}

/* Names the four registers of a fragment of bf16 twice, as one of f16 has them. */
static void repeat_fragment(instruction_t *instruction, int first) {
    register_id_t *at = instruction->operands + first;
    memmove(at + 4, at, (size_t)(instruction->operand_count - first) * sizeof *at);
    instruction->operand_count += 4;
    instruction->result_count = 8;
}

/* Some opcodes have forms that only their operands tell apart. */
static bool settle_form(parser_t *parser, instruction_t *instruction) {
    const bool loads = instruction->op == WMMA_LOAD_A || instruction->op == WMMA_LOAD_B;
    if (loads && instruction->mode & OF_BF16)
        repeat_fragment(instruction, 0);
    for (int first = 8; first <= 16 && instruction->op == WMMA_MMA && instruction->mode & OF_BF16;
         first += 8)
        repeat_fragment(instruction, first);
    const int count = instruction->operand_count;
    switch (instruction->op) {
    case MOVE:
        if (count > 2)
            instruction->op = instruction->result_count > 1 ? UNPACK : PACK;
        return true;
    case WMMA_LOAD_A:
    case WMMA_LOAD_B:
    case WMMA_STORE:
        if (count == 9)
            instruction->operands[instruction->operand_count++] = constant(parser, 16);
        return true;
    case BLOCK_BARRIER: return count == 1;
    default: return true;
    }
}

static void add_mark(const parser_t *parser, mark_t **marks, size_t *count, const token_t *name) {
    *marks = grow(*marks, *count, sizeof(mark_t));
    (*marks)[(*count)++] = (mark_t){*name, (uint32_t)parser->kernel->length};
}

static const mark_t *find_label(const parser_t *parser, const token_t *name) {
    for (size_t i = 0; i < parser->label_count; i++)
        if (strcmp(parser->labels[i].name.text, name->text) == 0)
            return &parser->labels[i];
    return NULL;
}

static void append(kernel_t *kernel, const instruction_t *instruction) {
    kernel->code = grow(kernel->code, kernel->length, sizeof *instruction);
    kernel->code[kernel->length++] = *instruction;
}

void parse_statement(parser_t *parser) {
    lexer_t *lexer = &parser->lexer;
    instruction_t instruction = {.line = lexer->next.line};
    if (take_if(lexer, "@")) {
        instruction.guard_negated = take_if(lexer, "!");
        instruction.guard = parse_name(parser);
    }
    const token_t word = take(lexer);
    if (take_if(lexer, ":")) {
        if (find_label(parser, &word))
            reject(lexer, "a second label", &word);
        add_mark(parser, &parser->labels, &parser->label_count, &word);
        return;
    }
    if (!decode_opcode(word.text, &instruction))
        reject(lexer, "opcode", &word);
    if (instruction.op == BRANCH) {
        const token_t label = take(lexer);
        add_mark(parser, &parser->branches, &parser->branch_count, &label);
    } else if (!next_is(lexer, ";")) {
        parse_operands(parser, &instruction);
    }
    if (!settle_form(parser, &instruction))
        reject(lexer, "form of", &word);
    expect(lexer, ";");
    append(parser->kernel, &instruction);
}

void finish_code(parser_t *parser) {
    kernel_t *kernel = parser->kernel;
    append(kernel, &(instruction_t){.op = EXIT, .line = parser->lexer.next.line});
    for (size_t i = 0; i < parser->branch_count; i++) {
        const mark_t *branch = &parser->branches[i], *label = find_label(parser, &branch->name);
        if (!label)
            reject(&parser->lexer, "label", &branch->name);
        kernel->code[branch->position].target = label->position;
    }
    parser->branch_count = parser->label_count = 0;
    rank_instructions(kernel);
    find_ignored_bytes(kernel);
}
