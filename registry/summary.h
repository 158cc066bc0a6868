/* What XD_GEMM_PRINT=0 prints about a registry as it ends. */
#ifndef XD_REGISTRY_SUMMARY_H
#define XD_REGISTRY_SUMMARY_H

#include <xd/registry.h>

/* Called with the lock held. Prints nothing unless asked to, or about an unused registry. */
void xd_summarise(xd_registry_t *registry);

#endif
