/* Instructions that multiply a group of steps along k, packed into one word, and add them to one
 * lane. The table is all that the registry, the planner and the generator know of them. */
#ifndef XD_REGISTRY_TARGET_DOT_H
#define XD_REGISTRY_TARGET_DOT_H

#include "registry/target/isa.h"

#include <xd/gemm.h>

/* In order of preference, but for the first. */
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
    bool exact;                /* it gives the bits of the documented order */
    bool extension;            /* of its ISA, which XD_DOT=0 does without */
    bool accumulates;          /* else it takes an addition, and a register for that */
    bool offset;               /* B's bytes are unsigned, and so packed with 128 added */
    bool overloaded;           /* its intrinsic is, on the types of the sums and of the bytes */
    const char *intrinsics[3]; /* LLVM's, for 128, 256 and 512 bits */
} xd_dot_t;

/* The word of B that stands for zeros, if it is offset. The sums begin at minus what it gives. */
#define XD_OFFSET_ZEROS 0x80808080U

const xd_dot_t *xd_dot_row(xd_dot_id_t id);

/* The best for a type on this CPU. */
xd_dot_id_t xd_dot_choose(const xd_isa_t *isa, xd_data_t type, xd_accuracy_t accuracy);

/* What it adds to xd_cpu_features, each with its comma; NULL if this CPU lacks it. */
const char *xd_cpu_dot_features(xd_isa_id_t isa, xd_dot_id_t dot);

#endif
