#include "registry/trace/trace.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void xd_trace_line(const char *event, const xd_problem_t *problem, const char *format, ...) {
    if (!XD_TRACE)
        return;
    char subject[192] = "", pairs[448], line[768];
    if (problem) {
        subject[0] = ' ';
        problem->kind->describe(problem, subject + 1, sizeof subject - 1);
    }
    va_list args;
    va_start(args, format);
    vsnprintf(pairs, sizeof pairs, format, args);
    va_end(args);
    const int rank = xd_settings()->rank;
    const int length = snprintf(line, sizeof line, "XD INFO[%d]: event=%s%s %s\n",
                                rank >= 0 ? rank : (int)getpid(), event, subject, pairs);
    /* A single write, so that the lines of MPI ranks do not mix. It avoids stdio, whose lock
     * another thread may have held at a fork. */
    while (write(STDERR_FILENO, line, (size_t)length) < 0 && errno == EINTR)
        continue;
}

void xd_trace_refusal(const xd_problem_t *problem, const char *refused_by, const char *tier,
                      const char *reason) {
    if (xd_tracing_events())
        xd_trace_line("refuse", problem, "tier=%s refused_by=%s reason=\"%s\"", tier, refused_by,
                      reason);
}
