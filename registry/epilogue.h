/* An epilogue in two parts: its steps, which a kernel is built for, and its values, which a kernel
 * reads from the config. */
#ifndef XD_REGISTRY_EPILOGUE_H
#define XD_REGISTRY_EPILOGUE_H

#include "registry/shape.h"

typedef struct {
    xd_bias_t bias;
    xd_activation_t activation;
    bool mapped;
} xd_steps_t;

/* The values' places among a config's `reserved` members. LOW also stands for the slope. */
enum {
    XD_CONFIG_BIAS = 3,
    XD_CONFIG_LOW,
    XD_CONFIG_HIGH,
    XD_CONFIG_MAP,
    XD_CONFIG_CONTEXT,
    XD_CONFIG_VALUES_END
};

static inline xd_steps_t xd_steps_of(const xd_epilogue_t *epilogue) {
    return (xd_steps_t){epilogue->bias_kind, epilogue->activation, epilogue->map != NULL};
}

/* 0 if there are none; each combination has its own. */
static inline int xd_steps_code(xd_steps_t steps) {
    return (int)steps.bias | (int)steps.activation << 2 | steps.mapped << 4;
}

xd_status_t xd_check_epilogue(const xd_epilogue_t *epilogue);

/* Only those that its steps use, so that no other tells two configs apart. */
void xd_put_values(xd_gemm_config_t *config, const xd_epilogue_t *epilogue);

void xd_copy_values(xd_gemm_config_t *to, const xd_gemm_config_t *from);

#endif
