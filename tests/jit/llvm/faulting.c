/* Runs a generated kernel, for symbols.sh. With an argument, the kernel writes to a C that is not
 * there. */
#include <stdio.h>
#include <unistd.h>
#include <xd/xd.h>

int main(int argc, char **argv) {
    static double a[5 * 4], b[4 * 3], c[5 * 3];
    static char *volatile nowhere = NULL;
    (void)argv;
    printf("%d\n", (int)getpid());
    return xd_dgemm('N', 'T', 5, 3, 4, 1, a, 5, b, 3, 0, argc > 1 ? (void *)&nowhere[64] : c, 5) !=
           XD_OK;
}
