#include "registry/host/descriptors.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_OWN = STDERR_FILENO + 1 };

/* What the waiting thread shares with the one that has its own table. Only one runs at a time. */
typedef struct {
    xd_thread_fn *body,
        *work; /* `work` is for the waiting thread; NULL tells it that all is done */
    void *body_context, *work_context;
    sem_t asked, answered;
    int error; /* why the table was refused */
} exchange_t;

static _Thread_local exchange_t *own_exchange;

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
}

/* The copies of the host's descriptors are closed, or they would keep its pipes open and its locks
 * held. Linux before 5.9 lacks close_range; there, copies numbered from USUAL_LIMIT on last until
 * the thread ends. A container may forbid either call. */
static int leave_shared_table(void) {
    enum { CLOSE_RANGE_UNSHARING = 2, USUAL_LIMIT = 1024 };
#ifdef SYS_close_range
    if (syscall(SYS_close_range, FIRST_OWN, ~0U, CLOSE_RANGE_UNSHARING) == 0)
        return 0;
#endif
    if (unshare(CLONE_FILES) != 0)
        return errno;
    for (int descriptor = FIRST_OWN; descriptor < USUAL_LIMIT; descriptor++)
        syscall(SYS_close, descriptor);
    return 0;
}

static void run_body(void *context) {
    exchange_t *exchange = own_exchange = context;
    exchange->error = leave_shared_table();
    if (!exchange->error)
        exchange->body(exchange->body_context);
    exchange->work = NULL;
    sem_post(&exchange->asked);
}

void xd_with_shared_descriptors(xd_thread_fn *work, void *context) {
    own_exchange->work = work;
    own_exchange->work_context = context;
    sem_post(&own_exchange->asked);
    await(&own_exchange->answered);
}

bool xd_with_own_descriptors(xd_thread_fn *body, void *context, xd_reason_t *reason) {
    exchange_t exchange = {body, .body_context = context};
    pthread_t thread;
    sem_init(&exchange.asked, 0, 0);
    sem_init(&exchange.answered, 0, 0);
    if (!xd_start_thread(&thread, "xd-files", run_body, &exchange))
        return xd_decline(reason, "no thread could be started for xd's files");
    for (await(&exchange.asked); exchange.work; await(&exchange.asked)) {
        exchange.work(exchange.work_context);
        sem_post(&exchange.answered);
    }
    pthread_join(thread, NULL);
    return !exchange.error || xd_decline(reason, "a thread cannot have descriptors of its own: %s",
                                         strerror(exchange.error));
}

void xd_with_own_descriptors_if_possible(xd_thread_fn *body, void *context) {
    xd_reason_t unused;
    if (!xd_with_own_descriptors(body, context, &unused))
        body(context);
}
