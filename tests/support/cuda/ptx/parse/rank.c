/* Ranks instructions in reverse postorder. Wherever the compiler has put them, both arms of a
 * branch then rank before their join, so a warp that runs its lowest rank first reconverges there.
 */
#include <stdlib.h>

#include "tests/support/cuda/control.h"
#include "tests/support/cuda/ptx/instruction.h"

enum { UNSEEN, OPEN };

/* A successor of the instruction that has not been visited, or 0. The later successor is tried
 * first, which ranks a loop's exit after its body. */
static uint32_t unseen_successor(const instruction_t *code, uint32_t at) {
    const instruction_t *instruction = &code[at];
    const bool continues =
        instruction->guard || (instruction->op != BRANCH && instruction->op != EXIT);
    const uint32_t next = continues && code[at + 1].rank == UNSEEN ? at + 1 : 0;
    const bool jumps = instruction->op == BRANCH && code[instruction->target].rank == UNSEEN;
    return jumps && instruction->target > next ? instruction->target : next;
}

void rank_instructions(kernel_t *kernel) {
    instruction_t *code = kernel->code;
    uint32_t *path = allocate(kernel->length * sizeof *path);
    uint32_t rank = (uint32_t)kernel->length + OPEN;
    code[0].rank = OPEN;
    for (size_t depth = 1; depth > 0;) {
        const uint32_t successor = unseen_successor(code, path[depth - 1]);
        if (successor) {
            code[successor].rank = OPEN;
            path[depth++] = successor;
        } else {
            code[path[--depth]].rank = rank--;
        }
    }
    free(path);
}
