/* The module's entry points: compiles IR to an object in memory, and loads that. Most objects need
 * no linking, and are copied to code_pool.h. ORC links the others. The calls of LLVM's C API here
 * are the same from LLVM 14 to 22. */
#include "jit/llvm/emit/emit.h"
#include "jit/llvm/emit/solve.h"
#include "jit/llvm/module/code_pool.h"
#include "jit/llvm/module/module.h"
#include "jit/llvm/module/object_file.h"
#include "jit/llvm/sparse/emit.h"

#include <inttypes.h>
#include <llvm-c/Error.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <stdlib.h>

enum { NAME_SIZE = 48, BUCKETS = 256 };

/* The JIT has one namespace, and functions are named after their plans. So an object is linked only
 * once, and all loads of the same plans share it. */
struct xd_llvm_object {
    uint64_t hash; /* of `key` */
    int64_t references;
    const char *pooled; /* its code, if that is in the pool; else NULL */
    size_t pooled_size;
    LLVMOrcResourceTrackerRef tracker; /* otherwise */
    xd_llvm_object_t *next;            /* in its bucket */
    size_t key_size;
    char key[];
};

/* What tells one object from another: the bytes of a flat plan, or the keys of an xd_plans_t. */
typedef struct {
    const void *key;
    size_t size;
    uint64_t hash;
} identity_t;

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's
extern const char __ehdr_start[] __attribute__((visibility("hidden")));

static LLVMTargetMachineRef machine;
static LLVMOrcLLJITRef jit;
static LLVMOrcExecutionSessionRef session; /* of `jit` */
static xd_reason_t link_failure;           /* of the load that is running; empty if there is none */

/* LLVM's static destructors must not run at exit, while the worker may be compiling. The linker
 * sends their registrations here (--wrap), and they are dropped. */
int xd_drop_destructor(void (*destructor)(void *), void *object,
                       void *owner) __asm__("__wrap___cxa_atexit");
int xd_drop_destructor(void (*destructor)(void *), void *object, void *owner) {
    (void)destructor, (void)object, (void)owner;
    return 0;
}

/* Consumes `error`, and writes its message to `reason`. */
static bool succeeded(LLVMErrorRef error, xd_reason_t *reason) {
    if (!error)
        return true;
    char *message = LLVMGetErrorMessage(error);
    xd_decline(reason, "LLVM: %s", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

static bool failed_with(char *message, xd_reason_t *reason) {
    xd_decline(reason, "LLVM: %s", message);
    LLVMDisposeMessage(message);
    return false;
}

/* ORC's error reporter, in place of the default one, which prints. The look-up that caused the
 * error fails too, but does not say why. */
static void keep_error(void *reason, LLVMErrorRef error) {
    succeeded(error, reason);
}

/* The IR has its final loops, addresses and order, so these passes would double the compile time
 * and gain nothing. The options are global, but this LLVM is the module's own. LLVM exits on an
 * option that it does not know, so versions after 22 get none. LLVM 14 also exits on an option that
 * comes twice. */
static void skip_needless_passes(void) {
    static const char *const options[] = {"xd",
                                          "-combiner-store-merging=false",
                                          "-disable-cgp",
                                          "-disable-constant-hoisting",
                                          "-disable-early-taildup",
                                          "-disable-lsr",
                                          "-disable-machine-cse",
                                          "-disable-machine-licm",
                                          "-disable-machine-sink",
                                          "-disable-postra-machine-licm",
                                          "-disable-postra-machine-sink",
                                          "-disable-tail-duplicate",
                                          "-enable-misched=false",
                                          "-pre-RA-sched=source"};
    if (LLVM_VERSION_MAJOR <= 22)
        LLVMParseCommandLineOptions(XD_COUNT(options), options, NULL);
}

/* Switches one of those passes, which moves constants out of loops, on or off for later compiles.
 */
static void set_hoisting(bool hoists) {
    const char *const options[] = {"xd", hoists ? "-disable-machine-licm=false"
                                                : "-disable-machine-licm"};
    if (LLVM_VERSION_MAJOR > 14 && LLVM_VERSION_MAJOR <= 22)
        LLVMParseCommandLineOptions(XD_COUNT(options), options, NULL);
}

/* A loop over a short batch would reload its masks and its vectors of indices for each item. Around
 * a loop over k, though, the registers that they take may make LLVM spill. */
static bool gains_from_hoisting(const xd_plans_t *plans) {
    const xd_plan_t *plan = &plans->plan[0];
    return plan->role == XD_ROLE_SHORT_BATCH && plan->unroll >= plan->product.k;
}

/* A new JIT holds IR that would run the constructors of C++ code, which kernels lack. Valgrind
 * reports that IR as possibly lost, since LLVM keeps only pointers into the middle of it. */
static void drop_platform_code(void) {
    LLVMOrcJITDylibRef libraries[] = {
        LLVMOrcLLJITGetMainJITDylib(jit),
        LLVMOrcExecutionSessionGetJITDylibByName(session, "<Platform>")};
    for (size_t i = 0; i < XD_COUNT(libraries); i++)
        if (libraries[i])
            succeeded(LLVMOrcJITDylibClear(libraries[i]), &(xd_reason_t){0});
}

/* After a failure, it is called again when the next chain opens the tier. */
static bool open_jit(const char *features, xd_reason_t *reason) {
    if (LLVMInitializeNativeTarget() || LLVMInitializeNativeAsmPrinter())
        return xd_decline(reason, "LLVM has no back end for this CPU");
    LLVMTargetRef target;
    char *message = NULL;
    if (LLVMGetTargetFromTriple(LLVM_HOST_TRIPLE, &target, &message))
        return failed_with(message, reason);
    /* It names no CPU, only the features of xd's ISA, so XD_REQUIRE_ISA binds generated code too.
     */
    if (!machine)
        machine = LLVMCreateTargetMachine(target, LLVM_HOST_TRIPLE, "", features,
                                          LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelSmall);
    if (!machine || !succeeded(LLVMOrcCreateLLJIT(&jit, NULL), reason))
        return false;
    LLVMSetTargetMachineAsmVerbosity(machine, true); /* listings then mark loops and spills */
    session = LLVMOrcLLJITGetExecutionSession(jit);
    skip_needless_passes();
    drop_platform_code();
    LLVMOrcExecutionSessionSetErrorReporter(session, keep_error, &link_failure);
    return true;
}

/* The hash is FNV-1a, since xd_digest_add does nothing in a build without the cache. If different
 * plans have the same hash, the later load fails on a duplicate symbol; it never gets the wrong
 * code. */
static identity_t identify(const void *key, size_t size) {
    identity_t identity = {key, size, 0xcbf29ce484222325};
    for (size_t i = 0; i < size; i++)
        identity.hash = (identity.hash ^ ((const unsigned char *)key)[i]) * 0x100000001b3;
    return identity;
}

/* The result points into `keys`. */
static identity_t identify_plans(const xd_plans_t *plans, xd_plan_key_t keys[XD_MAX_PLANS]) {
    for (int i = 0; i < plans->count; i++)
        keys[i] = xd_plan_key(&plans->plan[i]);
    return identify(keys, (size_t)plans->count * sizeof *keys);
}

static const char *function_name(char name[NAME_SIZE], uint64_t hash, int index) {
    snprintf(name, NAME_SIZE, "xd_kernel_%016" PRIx64 "_%d", hash, index);
    return name;
}

static bool copy_out(const char *data, size_t size, xd_bytes_t *code, xd_reason_t *reason) {
    *code = (xd_bytes_t){calloc(size + 1, 1), size};
    if (code->data)
        memcpy(code->data, data, size);
    return code->data || xd_decline(reason, "out of memory");
}

static bool write_module(LLVMModuleRef module, xd_llvm_form_t form, xd_bytes_t *code,
                         xd_reason_t *reason) {
    if (form == XD_LLVM_IR) {
        char *text = LLVMPrintModuleToString(module);
        const bool copied = copy_out(text, strlen(text), code, reason);
        LLVMDisposeMessage(text);
        return copied;
    }
    char *message = NULL;
    LLVMMemoryBufferRef buffer = NULL;
    const LLVMCodeGenFileType type = form == XD_LLVM_OBJECT ? LLVMObjectFile : LLVMAssemblyFile;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &message, &buffer))
        return failed_with(message, reason);
    const bool copied =
        copy_out(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer), code, reason);
    LLVMDisposeMemoryBuffer(buffer);
    return copied;
}

/* Each compile has an LLVM context of its own, so that no type or constant outlasts it. */
static LLVMModuleRef begin_module(void) {
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("xd", LLVMContextCreate());
    LLVMSetTarget(module, LLVM_HOST_TRIPLE);
    LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(jit));
    return module;
}

/* Writes the module in the given form, and frees it with its context. */
static bool end_module(LLVMModuleRef module, xd_llvm_form_t form, xd_bytes_t *code,
                       xd_reason_t *reason) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    const bool written = write_module(module, form, code, reason);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
    return written;
}

static bool emit(const xd_plans_t *plans, xd_llvm_form_t form, xd_bytes_t *code,
                 xd_reason_t *reason) {
    xd_plan_key_t keys[XD_MAX_PLANS];
    const uint64_t hash = identify_plans(plans, keys).hash;
    LLVMModuleRef module = begin_module();
    char name[NAME_SIZE];
    for (int i = 0; i < plans->count; i++)
        xd_emit_function(module, function_name(name, hash, i), &plans->plan[i]);
    if (!gains_from_hoisting(plans))
        return end_module(module, form, code, reason);
    set_hoisting(true);
    const bool written = end_module(module, form, code, reason);
    set_hoisting(false);
    return written;
}

/* Each adds a function called `name` to the module, for the bytes of an xd_flat_plan_t. */
static void (*const flat_emitters[XD_EMITTER_COUNT])(LLVMModuleRef module, const char *name,
                                                     const void *plan) = {
    [XD_EMITTER_SPARSE] = xd_emit_sparse, [XD_EMITTER_SOLVE] = xd_emit_solve};

static bool emit_flat(xd_flat_plan_t plan, xd_llvm_form_t form, xd_bytes_t *code,
                      xd_reason_t *reason) {
    LLVMModuleRef module = begin_module();
    char name[NAME_SIZE];
    flat_emitters[*(const xd_emitter_t *)plan.bytes](
        module, function_name(name, identify(plan.bytes, plan.size).hash, 0), plan.bytes);
    return end_module(module, form, code, reason);
}

/* Returns the link to the loaded object that has this identity, or else the NULL link that ends its
 * bucket. */
static xd_llvm_object_t **find_loaded(identity_t wanted) {
    static xd_llvm_object_t *buckets[BUCKETS];
    xd_llvm_object_t **link = &buckets[wanted.hash % BUCKETS];
    while (*link &&
           ((*link)->key_size != wanted.size || memcmp((*link)->key, wanted.key, wanted.size) != 0))
        link = &(*link)->next;
    return link;
}

static void discard(xd_llvm_object_t *object) {
    xd_llvm_object_t **link =
        find_loaded((identity_t){object->key, object->key_size, object->hash});
    assert(*link == object && object->references > 0);
    if (--object->references > 0)
        return;
    *link = object->next;
    if (object->pooled) {
        xd_pool_remove_code(object->pooled, object->pooled_size);
    } else {
        succeeded(LLVMOrcResourceTrackerRemove(object->tracker), &(xd_reason_t){0});
        LLVMOrcReleaseResourceTracker(object->tracker);
    }
    free(object);
}

/* The JIT takes a copy of the code, which it links at the first look-up. */
static bool add_to_jit(xd_llvm_object_t *object, xd_bytes_t code, xd_reason_t *reason) {
    LLVMOrcSymbolStringPoolClearDeadEntries(LLVMOrcExecutionSessionGetSymbolStringPool(session));
    object->tracker = LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit));
    LLVMMemoryBufferRef copy =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(code.data, code.size, "xd");
    return succeeded(LLVMOrcLLJITAddObjectFileWithRT(jit, object->tracker, copy), reason);
}

static bool add_to_pool(xd_llvm_object_t *object, xd_bytes_t code) {
    const xd_bytes_t image = xd_movable_image(code);
    object->pooled = xd_pool_add_code(image.data, image.size);
    object->pooled_size = image.size;
    free(image.data);
    return object->pooled != NULL;
}

static bool look_up(const xd_llvm_object_t *object, xd_bytes_t code, int index,
                    xd_llvm_fn **function, xd_reason_t *reason) {
    const char *name = function_name((char[NAME_SIZE]){0}, object->hash, index);
    LLVMOrcExecutorAddress address = 0;
    if (object->pooled)
        address = (uintptr_t)object->pooled + xd_find_function(code, index).offset;
    else if (!succeeded(LLVMOrcLLJITLookup(jit, &address, name), reason))
        return false;
    memcpy((void *)function, &address, sizeof *function);
    return true;
}

/* Sets the first `count` of `functions`. */
static xd_llvm_object_t *link_object(identity_t wanted, xd_bytes_t code, xd_llvm_fn *functions[],
                                     int count, xd_reason_t *reason) {
    xd_llvm_object_t **link = find_loaded(wanted);
    if (!*link && (*link = malloc(sizeof **link + wanted.size))) {
        **link = (xd_llvm_object_t){wanted.hash, .key_size = wanted.size};
        memcpy((*link)->key, wanted.key, wanted.size);
    }
    xd_llvm_object_t *object = *link;
    if (!object) {
        xd_decline(reason, "out of memory");
        return NULL;
    }
    link_failure.text[0] = '\0';
    bool linked =
        object->references++ > 0 || add_to_pool(object, code) || add_to_jit(object, code, reason);
    for (int i = 0; i < count && linked; i++)
        linked = look_up(object, code, i, &functions[i], reason);
    if (linked)
        return object;
    if (link_failure.text[0])
        *reason = link_failure;
    discard(object);
    return NULL;
}

static xd_llvm_object_t *load(const xd_plans_t *plans, xd_bytes_t code, xd_llvm_fn *functions[],
                              xd_reason_t *reason) {
    xd_plan_key_t keys[XD_MAX_PLANS];
    return link_object(identify_plans(plans, keys), code, functions, plans->count, reason);
}

static xd_llvm_object_t *load_flat(xd_flat_plan_t plan, xd_bytes_t code, xd_llvm_fn **function,
                                   xd_reason_t *reason) {
    return link_object(identify(plan.bytes, plan.size), code, function, 1, reason);
}

extern __attribute__((visibility("default"))) const xd_llvm_module_t xd_llvm_module;
const xd_llvm_module_t xd_llvm_module = {XD_LLVM_MODULE_VERSION,
                                         sizeof(xd_plan_t),
                                         __ehdr_start,
                                         open_jit,
                                         emit,
                                         load,
                                         discard,
                                         emit_flat,
                                         load_flat};
