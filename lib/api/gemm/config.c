/* The entry points that take any config, whether of a GEMM, a SYRK or a SYR2K. */
#include "lib/api/runtime.h"
#include "lib/ops/syrk/syrk.h"
#include "lib/tiers/provider.h"

int xd_gemm_config_cpy(xd_gemm_config_t *config, const xd_gemm_config_t *cached) {
    if (!config)
        xd_fail_null("config");
    if (!config || xd_check_config("cached", cached) != XD_OK)
        return 0;
    *config = *cached;
    config->flags &= ~XD_GEMM_FLAG_OWNJIT;
    return 1;
}

static xd_status_t promote(const xd_gemm_config_t *config) {
    if (xd_config_slot(config))
        xd_slot_promote_now(xd_config_slot(config));
    return XD_OK;
}

xd_status_t xd_gemm_promote(const xd_gemm_config_t *config) {
    const xd_status_t status = xd_check_config("config", config);
    if (status != XD_OK)
        return status;
    if (config->reserved_word == XD_CONFIG_SYRK)
        return xd_syrk_has_tiles(config) ? xd_for_each_tile(config, promote) : XD_OK;
    return promote(xd_config_target(config));
}

const char *xd_gemm_tier(const xd_gemm_config_t *config) {
    if (xd_check_config("config", config) != XD_OK)
        return "";
    if (config->reserved_word != XD_CONFIG_SYRK)
        return xd_config_active_kernel(xd_config_target(config))->tier->name;
    if (xd_syrk_uses_blas(config))
        return xd_blas_tier.name;
    const xd_gemm_config_t tile = xd_syrk_has_tiles(config) ? xd_first_tile(config) : *config;
    return xd_config_cpu_kernel(&tile)->tier->name;
}

const char *xd_gemm_dot(const xd_gemm_config_t *config) {
    if (xd_check_config("config", config) != XD_OK)
        return "";
    return xd_dot_row(xd_gemm_product(&config->shape, &xd_config_chain(config)->options).dot)->name;
}

void xd_gemm_release(xd_gemm_config_t *config) {
    if (!config || !(config->flags & XD_GEMM_FLAG_OWNJIT))
        return;
    config->flags &= ~XD_GEMM_FLAG_OWNJIT;
    if (xd_config_slot(config) && xd_config_chain(config)->options.exact)
        xd_slot_demote(xd_config_slot(config));
}
