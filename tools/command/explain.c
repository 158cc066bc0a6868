#include "command.h"
#include "operators.h"

#include <stdlib.h>

static void show_gate(const xd_gate_t *gate) {
    say("  %-12s%s: %s\n", gate->tier, gate->passed ? "passes" : "declines",
        gate->passed ? gate->plan : gate->reason);
    json_open(NULL, '{');
    json_text("tier", gate->tier);
    json_bool("passed", gate->passed);
    json_text("reason", gate->reason);
    json_text("plan", gate->plan);
    json_close('}');
}

static void show_candidates(const xd_candidates_t *list) {
    json_open("candidates", '[');
    for (const xd_candidate_t *c = list->candidates; c < list->candidates + list->count; c++) {
        char time[32] = "not timed";
        if (c->nanoseconds > 0)
            snprintf(time, sizeof time, "%.1f ns", c->nanoseconds);
        say("  %-12s%12s  %s\n", c->chosen ? "chosen" : "candidate", time, c->plan);
        json_open(NULL, '{');
        json_text("plan", c->plan);
        json_number("nanoseconds", c->nanoseconds);
        json_bool("chosen", c->chosen);
        json_close('}');
    }
    json_close(']');
}

/* Lists the code of `packed` or, if that is NULL, of `entry`. */
static void show_listings(const entry_t *entry, const xd_gemm_packed_t *packed,
                          const options_t *options) {
    static const char *const keys[] = {"ir", "asm", "ptx"};
    for (xd_listing_t listing = 0; listing <= XD_LISTING_PTX; listing++) {
        if (!options->listings[listing])
            continue;
        char *code =
            packed ? xd_gemm_listing_packed(packed, listing) : entry_listing(entry, listing);
        if (!code)
            die("--%s: %s", keys[listing], xd_last_error());
        say("\n%s", code);
        json_text(keys[listing], code);
        free(code);
    }
}

static void show_explanation(const xd_explanation_t *e) {
    say("  %-12s%.1f flops a byte; the gate is %g\n  %-12s%d use%s\n", "intensity", e->intensity,
        e->intensity_gate, "hot after", e->warmup, e->warmup > 1 ? "s" : "");
    json_number("intensity", e->intensity);
    json_number("intensity_gate", e->intensity_gate);
    json_number("warmup", e->warmup);
    json_open("gates", '[');
    for (int i = 0; i < e->count; i++)
        show_gate(&e->gates[i]);
    json_close(']');
}

static void show_tier(const char *tier) {
    say("  %-12s%s\n", "ends on", tier);
    json_text("tier", tier);
}

static void explain_operator(const operator_entry_t *entry, const options_t *options) {
    xd_gemm_packed_t *packed = promoted_operator(entry, NULL);
    xd_explanation_t e;
    require(xd_gemm_explain_packed(packed, &e) == XD_OK);
    json_open(NULL, '{');
    show_operator(entry, packed);
    show_explanation(&e);
    show_tier(xd_gemm_tier_packed(packed));
    show_listings(NULL, packed, options);
    json_close('}');
    xd_gemm_release_packed(packed);
}

static void explain(const entry_t *entry, const options_t *options) {
    xd_explanation_t e;
    if (explain_entry(entry, &e) != XD_OK)
        refuse_entry(entry, xd_last_error());
    say("%s on %s\n", entry_text(entry), xd_isa());
    json_entry(entry);
    show_explanation(&e);
    xd_candidates_t candidates;
    const char *tier = try_promotion(entry, &candidates);
    show_candidates(&candidates);
    show_tier(tier);
    show_listings(entry, NULL, options);
}

int run_explain(const options_t *options) {
    const shape_list_t *list = read_arguments(options->arguments);
    json_open("shapes", '[');
    for (int i = 0; i < list->count; i++) {
        say("%s", i ? "\n" : "");
        json_open(NULL, '{');
        explain(&list->entries[i], options);
        json_close('}');
    }
    json_close(']');
    json_open("operators", '[');
    for (int i = 0; i < given_operators()->count; i++) {
        say("%s", i || list->count ? "\n" : "");
        explain_operator(&given_operators()->entries[i], options);
    }
    json_close(']');
    return 0;
}
