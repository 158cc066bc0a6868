/* Makes a call into the driver fail. There is a file for each interface. */
#ifndef XD_TESTS_INJECT_H
#define XD_TESTS_INJECT_H

#include <stdbool.h>

typedef enum { NO_MEMORY, FAILURE, LOSS } fault_t;

/* The nth from now that can; 0 is none. Vulkan's device must be open. */
void inject(int nth, fault_t fault);
bool injected(void);

#endif
