/* Tiers are opened and asked only on the worker. So a question travels there as the build of a tier
 * of its own, which then declines. */
#include <xd/explain.h>

#include "jit/cuda/tiers.h"
#include "lib/api/runtime.h"
#include "lib/tiers/cpu.h"
#include "registry/base/settings.h"
#include "registry/policy.h"

#include <stdlib.h>

typedef struct question {
    xd_chain_t courier;
    xd_request_t request;
    void (*answer)(struct question *question);
    bool answered;
    xd_explanation_t explanation;
    xd_listing_t listing;
    char *code;
    xd_reason_t reason; /* for no code */
} question_t;

static bool accept(const xd_request_t *request, xd_reason_t *reason) {
    (void)request, (void)reason;
    return true;
}

static bool deliver(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    (void)kernel;
    question_t *question = (question_t *)request->chain;
    question->answer(question);
    question->answered = true;
    *reason = (xd_reason_t){.text = ""};
    return false;
}

/* The question is not on the stack, since the child of a fork may still find it in the queue. */
static xd_status_t ask(const xd_gemm_desc_t *desc, question_t *question) {
    static const xd_tier_t courier = {.name = "explain", .accept = accept, .build = deliver};
    xd_gemm_desc_t read;
    xd_chain_t *chain = NULL;
    xd_status_t status = xd_read_desc(desc, &read);
    if (status == XD_OK)
        status = xd_admit(&read.shape, xd_options_of(&read, XD_USE_GEMM), &chain);
    if (status != XD_OK)
        return status;
    question->request = xd_request(chain, &read.shape);
    question->courier.isa = chain->isa;
    question->courier.pinned = true;
    question->courier.links[question->courier.count++].tier = &courier;
    xd_reason_t reason;
    xd_try_chain(&question->courier, &read.shape, &reason);
    return question->answered ? XD_OK : xd_fail_with(&reason);
}

static bool describe(const xd_tier_t *tier, const xd_request_t *request, xd_gate_t *gate,
                     xd_reason_t *reason) {
    FILE *out = fmemopen(gate->plan, sizeof gate->plan - 1, "w");
    if (!out)
        return xd_decline(reason, "out of memory");
    const bool described = tier->describe(request, out, reason);
    fclose(out);
    return described;
}

static void pass_gates(question_t *question) {
    const xd_request_t *request = &question->request;
    xd_chain_t *chain = request->chain;
    xd_explanation_t *e = &question->explanation;
    const xd_settings_t *settings = xd_settings();
    e->intensity = xd_product_intensity(&request->product);
    e->intensity_gate = settings->jit_max;
    const bool at_once =
        chain->pinned || xd_policy_hot(1, xd_product_cost(&request->product), settings->warmup);
    e->warmup = at_once ? 1 : settings->warmup;
    e->count = (int)xd_min(chain->count, XD_COUNT(e->gates));
    for (int i = 0; i < e->count; i++) {
        const xd_link_t *link = &chain->links[i];
        xd_gate_t *gate = &e->gates[i];
        xd_reason_t reason = {.text = ""};
        if (link->tier->accept(request, &reason)) {
            xd_chain_open(chain, i);
            reason = link->failure;
            gate->passed = link->opened &&
                           (!link->tier->describe || describe(link->tier, request, gate, &reason));
        }
        snprintf(gate->tier, sizeof gate->tier, "%s", link->tier->name);
        snprintf(gate->reason, sizeof gate->reason, "%s", gate->passed ? "" : reason.text);
    }
}

static void list(question_t *question) {
    const xd_tier_t *tier = question->listing == XD_LISTING_PTX ? &xd_cuda_tier : &xd_llvm_tier;
    xd_request_t ungated = question->request;
    ungated.chain = &question->courier;
    if (tier->accept(&ungated, &question->reason) && tier->open(ungated.chain, &question->reason))
        tier->list(&question->request, question->listing, &question->code, &question->reason);
}

static question_t *create_question(void (*answer)(question_t *)) {
    question_t *question = calloc(1, sizeof *question);
    if (question)
        question->answer = answer;
    else
        xd_fail(XD_ERROR_MEMORY, "out of memory for the answer");
    return question;
}

xd_status_t xd_gemm_explain(const xd_gemm_desc_t *desc, xd_explanation_t *explanation) {
    if (!explanation)
        return xd_fail_null("explanation");
    question_t *question = create_question(pass_gates);
    const xd_status_t status = question ? ask(desc, question) : XD_ERROR_MEMORY;
    if (status == XD_OK)
        *explanation = question->explanation;
    free(question);
    return status;
}

char *xd_gemm_listing(const xd_gemm_desc_t *desc, xd_listing_t listing) {
    if ((unsigned)listing > XD_LISTING_PTX) {
        xd_fail(XD_ERROR_ARGUMENT,
                "listing is %d, but must be one of XD_LISTING_IR, _ASSEMBLY and _PTX",
                (int)listing);
        return NULL;
    }
    question_t *question = create_question(list);
    if (!question)
        return NULL;
    question->listing = listing;
    if (ask(desc, question) == XD_OK && !question->code)
        xd_fail_with(&question->reason);
    char *code = question->code;
    free(question);
    return code;
}
