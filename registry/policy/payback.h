/* The accounts behind registry/policy/policy.h: what one kernel would cost and save, and what the
 * process can spend. Times are in nanoseconds. Unless a function says otherwise, call it with the
 * lock of registry/worker.h held. None can fail. */
#ifndef XD_REGISTRY_POLICY_PAYBACK_H
#define XD_REGISTRY_POLICY_PAYBACK_H

#include "registry/policy/policy.h"

#include <stdatomic.h>

/* A tier's estimate for a kernel that it has not built yet. */
typedef struct {
    float price;  /* the time to build it */
    float saving; /* in each use, against what runs the problem now; above 0 */
    uint64_t id;  /* its name in registry/cache/history.h; 0 if the disk cache does not keep it */
} xd_estimate_t;

/* The account of one kernel. */
typedef struct {
    xd_estimate_t estimate;
    float earlier;         /* as in xd_prospect_t, once `looked_up` */
    bool ready, offloads;  /* as in xd_prospect_t */
    bool looked_up;        /* in the history */
    _Atomic uint64_t uses; /* that have missed it */
    _Atomic uint64_t due;  /* the `uses` from which it may be worth building */
    /* After the build: the uses whose saving has yet to go to the balance, and that saving. */
    _Atomic int64_t unpaid_uses, whole_saving;
} xd_payback_t;

/* Begins the account. Other threads may be in xd_payback_count meanwhile. */
void xd_payback_open(xd_payback_t *payback, xd_estimate_t estimate, bool offloads);

/* Takes `earlier` and `ready` from the history. Returns false if that has yet to be loaded. */
bool xd_payback_look_up(xd_payback_t *payback);

xd_prospect_t xd_payback_prospect(const xd_payback_t *payback);

/* Sets `due`, and returns whether the uses have reached it. */
bool xd_payback_may_be_due(xd_payback_t *payback);

/* Without the lock: counts uses that miss the kernel, and returns whether they have reached `due`.
 */
bool xd_payback_count(xd_payback_t *payback, uint64_t uses);

/* Accounts for a build that took `time`, and that nobody waited for. One that `is_free` ran on a
 * spare core or only loaded its kernel. It costs the balance nothing, and so its savings need not
 * be counted either. */
void xd_payback_charge(xd_payback_t *payback, double time, bool is_free);

/* Without the lock: adds the saving of these uses to the balance. Returns false once the kernel's
 * savings have covered its price XD_REPAYMENTS times, or the process has XD_SURPLUS. It raises no
 * floating-point exception. */
bool xd_payback_repay(xd_payback_t *payback, uint64_t uses);

/* Moves the missed saving of a kernel that will not be built to the history. */
void xd_payback_close(xd_payback_t *payback);

/* xd_policy_builds_freely for the process now. */
bool xd_has_free_builds(bool spare_core);

/* The process's budget now. It takes a system call. */
xd_budget_t xd_current_budget(bool spare_core);

#endif
