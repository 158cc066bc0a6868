/* The "subject" is the tier under test, which XD_REQUIRE_TIER names; this says what a test may
 * expect of it. XD_TEST_ACCURACY may be "reproducible" or "reduced", and XD_TEST_TYPE "f32" for a
 * tier that has both f32 and f64. The functions only read the environment, so any thread may call
 * them, and they cannot fail. */
#ifndef XD_TESTS_SUBJECT_H
#define XD_TESTS_SUBJECT_H

#include "tests/support/test.h"

typedef struct {
    const char *tier; /* empty if none is pinned */
    xd_accuracy_t accuracy;
    xd_placement_t device; /* XD_PLACEMENT_HOST for a CPU tier */
    xd_data_t type;        /* the type in which a GPU tier is tested */
    bool exact;            /* it gives the documented bits */
    bool steady;           /* a batch gives the bits of its loop */
    bool picky;            /* it declines infinities, NaNs and exponents far apart */
    double loss;           /* the relative error of a product, beyond the type's rounding */
} subject_t;

subject_t subject(void);

bool on_gpu(void);

/* The subject's own type on a GPU, and otherwise `wanted`. */
xd_data_t subject_type(xd_data_t wanted);

#endif
