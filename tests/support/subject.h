/* The tier under test, which XD_REQUIRE_TIER names, and what may be asked of it. XD_TEST_ACCURACY
 * is "reproducible" or "reduced", and XD_TEST_TYPE, for a tier that has both, "f32". */
#ifndef XD_TESTS_SUBJECT_H
#define XD_TESTS_SUBJECT_H

#include "tests/support/test.h"

typedef struct {
    const char *tier; /* empty if none is pinned */
    xd_accuracy_t accuracy;
    xd_placement_t device; /* the host for a CPU tier */
    xd_data_t type;        /* the one in which a GPU tier is tested */
    bool exact;            /* it gives the documented bits */
    bool steady;           /* a batch gives the bits of its loop */
    bool picky;            /* it declines infinities, NaNs and wide spreads */
    double loss;           /* the relative error of a product, beyond the type's rounding */
} subject_t;

subject_t subject(void);

bool on_gpu(void);

/* The type that stands in for this one. */
xd_data_t subject_type(xd_data_t wanted);

#endif
