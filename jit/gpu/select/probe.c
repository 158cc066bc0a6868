#include "jit/gpu/select/probe.h"

#include "jit/gpu/gemm/sizes.h"
#include "jit/gpu/run/sample.h"
#include "registry/base/clock.h"

#include <float.h>
#include <math.h>

/* A small shape is probed as a batch of ITEMS items. In the second round, item i updates the C
 * numbered targets[i], so that the groups differ in length. */
enum { ITEMS = 5, BATCHED_VOLUME = 1 << 17, BATCHED_ELEMENTS = 1 << 18 };
static const int targets[ITEMS] = {0, 1, 0, 2, 0};

/* The relative error allowed. The terms are all positive, so nothing cancels, and rounding errors
 * grow with the root of k. */
static double tolerance(const xd_variant_t *variant, int k) {
    if (variant->engine == XD_ENGINE_DF64)
        return 0x1p-40;
    if (variant->output != XD_OUTPUT_SUMS) /* each update of a 16-bit C may round the other way */
        return variant->type == XD_DATATYPE_F16 ? 0x1p-8 : 0x1p-5;
    if (xd_variant_is_reduced(variant))
        return 0x1p-9;
    const xd_type_t *type = xd_type(variant->type);
    return (type->lane == XD_DATATYPE_F64 ? DBL_EPSILON : FLT_EPSILON) * type->parts *
           (8 + 2 * sqrt(k));
}

static bool compare(const xd_sample_t *sample, const void *result, double allowed,
                    xd_reason_t *reason) {
    const size_t count =
        sample->bytes[XD_OPERAND_C] / (size_t)xd_element_size(&sample->config, XD_OPERAND_C);
    const size_t parts = (size_t)xd_type(sample->config.shape.datatype)->parts;
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        double error = 0, size = 0;
        for (size_t at = parts * i; at < parts * (i + 1); at++) {
            const double expected =
                xd_sample_element(sample, XD_OPERAND_C, sample->data[XD_OPERAND_C], at);
            const double got = xd_sample_element(sample, XD_OPERAND_C, result, at);
            error += got == expected ? 0 : fabs(got - expected);
            size += fabs(expected);
        }
        if (error != 0) /* fmin turns a NaN into an error of 1 */
            worst = fmax(worst, fmin(1, error / size));
    }
    if (worst <= allowed)
        return true;
    if (allowed == 0)
        return xd_decline(reason, "the probe did not get the CPU's bits");
    return xd_decline(reason, "the probe got %.0f bits, where %.0f are needed",
                      floor(log2(1 / worst)), floor(-log2(allowed)));
}

bool xd_matches_sample(const xd_sample_t *sample, const xd_variant_t *variant, int k,
                       xd_lease_t *lease) {
    const void *result =
        xd_download(lease, lease->buffers[XD_OPERAND_C].address, sample->bytes[XD_OPERAND_C]);
    const bool exact =
        xd_config_chain(&sample->config)->options.accuracy == XD_ACCURACY_REPRODUCIBLE;
    return result && compare(sample, result, exact ? 0 : tolerance(variant, k), lease->reason);
}

/* Turns a strided batch into a list of pointers, in which items share their C as `targets` says. */
static xd_batch_t as_list(xd_batch_t batch, xd_address_t items[ITEMS][XD_OPERANDS]) {
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        for (int i = 0; i < batch.count; i++)
            items[i][x] = xd_batch_address(&batch, x, x == XD_OPERAND_C ? targets[i] : i);
        batch.source[x] = (xd_source_t){.list = (const char *)&items[0][x], .step = sizeof *items};
    }
    batch.form = XD_BATCH_POINTERS;
    return batch;
}

/* Runs a sample on the device and on the CPU, and compares the results. The first round is a
 * strided batch with magnitudes far from 1, a beta of 0, and NaNs in C, which must not be read. The
 * second is a list of pointers to misaligned matrices, with general alpha and beta. For the
 * vendor's library, which may emulate floating point in fixed point, its magnitudes also vary along
 * k. */
static bool run_round(const xd_program_t *program, xd_gemm_shape_t shape, bool second,
                      xd_lease_t *lease, xd_chain_t *chain) {
    const bool batched =
        xd_shape_volume(&shape) <= BATCHED_VOLUME && xd_shape_elements(&shape) <= BATCHED_ELEMENTS;
    const double far = xd_type(shape.datatype)->lane == XD_DATATYPE_F64 ? 0x1p300
                       : shape.datatype == XD_DATATYPE_F16              ? 8
                                                                        : 0x1p40;
    shape.alpha = second ? xd_rounded(shape.datatype, 0.7) : 1;
    shape.beta = second ? xd_rounded(shape.datatype, 1.3) : 0;
    xd_sample_t sample;
    bool ok = xd_sample_create(&sample, xd_config(&shape, NULL, chain, NULL), batched ? ITEMS : 1,
                               second, lease->reason);
    if (ok && !second) {
        xd_sample_scale(&sample, XD_OPERAND_A, -far);
        xd_sample_scale(&sample, XD_OPERAND_B, 1 / far / far);
        xd_sample_scale(&sample, XD_OPERAND_C,
                        chain->options.epilogue.imaginary_beta ? -1 / far : NAN);
    }
    if (ok)
        xd_sample_scale_epilogue(&sample, second ? shape.alpha : -1 / far);
    if (ok && second && program->plan.variant->engine == XD_ENGINE_BLAS &&
        !xd_is_half(shape.datatype))
        xd_sample_spread(&sample);
    ok = ok && xd_sample_upload(&sample, lease);
    for (int on_host = 0; ok && on_host < 2; on_host++) {
        xd_address_t items[ITEMS][XD_OPERANDS];
        xd_batch_t batch = xd_sample_batch(&sample, on_host ? NULL : lease, sample.count);
        batch = second ? as_list(batch, items) : batch;
        if (on_host)
            xd_run_on_cpu(&batch);
        else
            ok = xd_program_run(program, lease, &batch);
    }
    ok = ok && xd_matches_sample(&sample, program->plan.variant, shape.k, lease);
    xd_sample_free(&sample);
    return ok;
}

bool xd_build_probed(xd_program_t *program, const xd_variant_t *variant,
                     const xd_gemm_shape_t *shape, xd_lease_t *lease, xd_chain_t *chain) {
    double start = xd_now();
    bool ok = xd_program_build(program, lease->device, variant, shape, chain->options.epilogue,
                               lease->reason);
    xd_profile_add(XD_STAGE_BUILD, start);
    if (!ok)
        return false;
    start = xd_now();
    for (int round = 0; ok && round < 2; round++)
        ok = run_round(program, xd_probed_shape(*shape), round, lease, chain);
    xd_profile_add(XD_STAGE_PROBE, start);
    if (!ok)
        xd_program_discard(program, lease->device, &lease->queue);
    return ok;
}

bool xd_variant_works(const xd_variant_t *variant, xd_lease_t *lease, xd_chain_t *chain) {
    assert(variant - lease->device->variants < XD_MAX_VARIANTS);
    xd_verdict_t *verdict = &lease->device->verdicts[variant - lease->device->variants];
    if (!verdict->tried) {
        /* C has enough elements to catch a rare error, and k is too short to average one away. */
        const xd_gemm_shape_t shape =
            xd_shape(variant->type, 'N', 'N', 29, 21, 67, 31, 67, 29, 1, 0);
        xd_chain_t lenient = {.fallback = chain->fallback,
                              .options.epilogue.output = variant->output};
        xd_program_t program = {.multiply = NULL};
        verdict->passed = lease->operations->supports(variant, lease->reason) &&
                          xd_build_probed(&program, variant, &shape, lease, &lenient);
        xd_program_discard(&program, lease->device, &lease->queue);
        xd_note_verdict(verdict, lease->reason);
    }
    return xd_tell_verdict(verdict, lease->reason);
}
