/* Instructions that multiply a group of steps along k, packed into one word, and add them to one
 * lane. The table of xd_dot_t is all that the registry, the planner and the generator know of them.
 *
 * Any thread may call these functions. They cannot fail, and return pointers to constants. */
#ifndef XD_REGISTRY_TARGET_DOT_H
#define XD_REGISTRY_TARGET_DOT_H

#include "registry/target/isa.h"

#include <xd/gemm.h>

/* After XD_DOT_NONE, in order of preference. */
typedef enum {
    XD_DOT_NONE, /* a multiply-add for each step */
    XD_DOT_VNNI,
    XD_DOT_SDOT,
    XD_DOT_MADD,
    XD_DOT_BF16,
    XD_DOT_COUNT
} xd_dot_id_t;

typedef struct {
    xd_dot_id_t id;
    const char *name;
    xd_data_t type;
    int group;
    bool exact;                /* it gives the bits that docs/numerics.md specifies */
    bool extension;            /* it is an extension of its ISA, which XD_DOT=0 turns off */
    bool accumulates;          /* if false, it needs a separate addition and a spare register */
    bool offset;               /* B's bytes are unsigned, and so packed with 128 added */
    bool overloaded;           /* its intrinsic is overloaded on the types of sums and bytes */
    const char *intrinsics[3]; /* LLVM's, for 128, 256 and 512 bits */
} xd_dot_t;

/* Four zeros of B, as packed for an instruction with `offset`. Each sum starts at minus the product
 * of A with this word, which cancels the offset. */
#define XD_OFFSET_ZEROS 0x80808080U

const xd_dot_t *xd_dot_row(xd_dot_id_t id);

/* The best instruction for a type that this CPU, `accuracy` and XD_DOT allow. XD_DOT_NONE if there
 * is none, or if `isa` is NULL. */
xd_dot_id_t xd_dot_choose(const xd_isa_t *isa, xd_data_t type, xd_accuracy_t accuracy);

/* The LLVM features to append to xd_cpu_features for `dot`, each with a leading comma. NULL if this
 * CPU lacks the instruction. */
const char *xd_cpu_dot_features(xd_isa_id_t isa, xd_dot_id_t dot);

#endif
