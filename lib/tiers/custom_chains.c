#include "lib/tiers/custom_chains.h"

#include "lib/tiers/configs.h"

#include <stdlib.h>

enum { MAX_CHAINS = 4096 };

typedef struct custom_chain {
    xd_chain_t chain;
    xd_recipe_t recipe;
    struct custom_chain *next;
} custom_chain_t;

static _Atomic(custom_chain_t *) custom_chains;

static bool is_same(const xd_recipe_t *x, const xd_recipe_t *y) {
    return xd_epilogue_code(x->epilogue) == xd_epilogue_code(y->epilogue) && x->type == y->type &&
           x->tiles == y->tiles && x->accuracy == y->accuracy && x->device == y->device &&
           x->tier == y->tier && x->fft == y->fft &&
           memcmp(&x->backend, &y->backend, sizeof x->backend) == 0;
}

static xd_chain_t *find_custom(const xd_recipe_t *recipe) {
    for (custom_chain_t *p = custom_chains; p; p = p->next)
        if (is_same(&p->recipe, recipe))
            return &p->chain;
    return NULL;
}

bool xd_suits_devices(xd_epilogue_kind_t epilogue) {
    return xd_epilogue_code(epilogue) && !epilogue.mapped && !xd_requantises(epilogue.output);
}

/* Call with the lock held. The chain is never freed, since all registries share it. */
static xd_status_t add_custom(const xd_recipe_t *r) {
    const int number = custom_chains ? custom_chains->chain.number + 1 : XD_OWN_CHAINS;
    if (number == MAX_CHAINS)
        return xd_fail(XD_ERROR_UNAVAILABLE, "backend is one of too many different ones");
    custom_chain_t *p = malloc(sizeof *p);
    if (!p)
        return xd_fail(XD_ERROR_MEMORY, "out of memory for a chain of tiers");
    *p = (custom_chain_t){
        {.number = number,
         .options = {r->accuracy, .sequential = r->tiles, .epilogue = r->epilogue}},
        *r,
        custom_chains};
    if (r->fft) {
        xd_link_ffts(&p->chain, r->fft);
    } else if (r->tier) {
        xd_link_required(&p->chain, r->required, r->tier);
    } else if (r->device) {
        xd_link_resident(&p->chain, r->device);
    } else if (!xd_link_cpu_tiers(
                   &p->chain, xd_epilogue_code(r->epilogue) ? NULL : &p->recipe.backend, r->type)) {
        free(p);
        return xd_refuse_pin(xd_is_plain(r->type) ? "the program supplies no such provider"
                                                  : "providers take only f64 and f32");
    } else if (xd_suits_devices(r->epilogue)) {
        xd_link_devices(&p->chain, xd_tiers);
    }
    custom_chains = p;
    return XD_OK;
}

xd_status_t xd_custom_chain(const xd_recipe_t *recipe, xd_chain_t **chain) {
    if ((*chain = find_custom(recipe)))
        return XD_OK;
    xd_lock();
    const xd_status_t status = find_custom(recipe) ? XD_OK : add_custom(recipe);
    xd_unlock();
    *chain = find_custom(recipe);
    return status;
}
