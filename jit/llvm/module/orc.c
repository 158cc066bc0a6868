/* The module's entry points: compiles IR to an object in memory, and links that with ORC. This way
 * through the C API is the same from LLVM 14 to 22. */
#include "jit/llvm/emit/emit.h"
#include "jit/llvm/module/module.h"

#include <inttypes.h>
#include <llvm-c/Error.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <stdio.h>
#include <stdlib.h>

/* Every object has its functions under the names of serial number 0. Since the JIT has one space of
 * names, they get a new number when it is loaded. */
#define STEM "xd_kernel_%016" PRIx64
enum { NAME_SIZE = 48 };

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's
extern const char __ehdr_start[] __attribute__((visibility("hidden")));

static LLVMTargetMachineRef machine;
static LLVMOrcLLJITRef jit;
static xd_reason_t link_failure; /* of the load that is running; empty if there is none */

/* LLVM's static destructors must not run at exit, while the worker may be compiling. The linker
 * sends their registrations here (--wrap), and they are dropped. */
int xd_drop_destructor(void (*destructor)(void *), void *object,
                       void *owner) __asm__("__wrap___cxa_atexit");
int xd_drop_destructor(void (*destructor)(void *), void *object, void *owner) {
    (void)destructor, (void)object, (void)owner;
    return 0;
}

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

/* ORC would print it. The look-up that caused it fails too, but does not say why. */
static void keep_error(void *reason, LLVMErrorRef error) {
    succeeded(error, reason);
}

/* For the features of xd's chosen ISA alone, so that XD_REQUIRE_ISA binds generated code too. */
static LLVMTargetMachineRef create_machine(const char *features, xd_reason_t *reason) {
    LLVMTargetRef target;
    char *message = NULL;
    if (LLVMGetTargetFromTriple(LLVM_HOST_TRIPLE, &target, &message)) {
        failed_with(message, reason);
        return NULL;
    }
    return LLVMCreateTargetMachine(target, LLVM_HOST_TRIPLE, "", features, LLVMCodeGenLevelLess,
                                   LLVMRelocPIC, LLVMCodeModelSmall);
}

/* The IR has its final loops, addresses and order, so these passes would double the compile time
 * and gain nothing. The options are global, but this LLVM is the module's own. It exits on one that
 * it does not know, so later versions get none; and LLVM 14 exits on one that comes twice. */
static void skip_needless_passes(void) {
    static const char *const options[] = {"xd",
                                          "-combiner-store-merging=false",
                                          "-disable-cgp",
                                          "-disable-constant-hoisting",
                                          "-disable-lsr",
                                          "-disable-machine-cse",
                                          "-disable-machine-licm",
                                          "-disable-machine-sink",
                                          "-enable-misched=false",
                                          "-pre-RA-sched=source"};
    if (LLVM_VERSION_MAJOR <= 22)
        LLVMParseCommandLineOptions(XD_COUNT(options), options, NULL);
}

/* A new JIT holds IR that would run the constructors of C++ code, which kernels lack. Valgrind
 * reports that IR as possibly lost, since LLVM keeps only pointers into the middle of it. */
static void drop_platform_code(void) {
    LLVMOrcJITDylibRef libraries[] = {LLVMOrcLLJITGetMainJITDylib(jit),
                                      LLVMOrcExecutionSessionGetJITDylibByName(
                                          LLVMOrcLLJITGetExecutionSession(jit), "<Platform>")};
    xd_reason_t unused;
    for (size_t i = 0; i < XD_COUNT(libraries); i++)
        if (libraries[i])
            succeeded(LLVMOrcJITDylibClear(libraries[i]), &unused);
}

/* After a failure it is called again, for the next chain. */
static bool open_jit(const char *features, xd_reason_t *reason) {
    if (LLVMInitializeNativeTarget() || LLVMInitializeNativeAsmPrinter())
        return xd_decline(reason, "LLVM has no back end for this CPU");
    if (!machine)
        machine = create_machine(features, reason);
    if (!machine || !succeeded(LLVMOrcCreateLLJIT(&jit, NULL), reason))
        return false;
    skip_needless_passes();
    drop_platform_code();
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), keep_error,
                                            &link_failure);
    return true;
}

static void name_function(char name[NAME_SIZE], uint64_t serial, int index) {
    snprintf(name, NAME_SIZE, STEM "_%d", serial, index);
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
    if (LLVMTargetMachineEmitToMemoryBuffer(
            machine, module, form == XD_LLVM_OBJECT ? LLVMObjectFile : LLVMAssemblyFile, &message,
            &buffer))
        return failed_with(message, reason);
    const bool copied =
        copy_out(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer), code, reason);
    LLVMDisposeMemoryBuffer(buffer);
    return copied;
}

/* In a context of its own, so that nothing of it outlasts the compile. */
static bool emit(const xd_plan_t plans[], int count, xd_llvm_form_t form, xd_bytes_t *code,
                 xd_reason_t *reason) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("xd", context);
    LLVMSetTarget(module, LLVM_HOST_TRIPLE);
    LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(jit));
    for (int i = 0; i < count; i++) {
        char name[NAME_SIZE];
        name_function(name, 0, i);
        xd_emit_function(module, name, &plans[i]);
    }
    const bool written = write_module(module, form, code, reason);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
    return written;
}

static void discard(xd_llvm_object_t *object) {
    LLVMOrcResourceTrackerRef tracker = (LLVMOrcResourceTrackerRef)object;
    xd_reason_t unused;
    succeeded(LLVMOrcResourceTrackerRemove(tracker), &unused);
    LLVMOrcReleaseResourceTracker(tracker);
}

static void renumber(xd_bytes_t code, uint64_t serial) {
    char from[NAME_SIZE], to[NAME_SIZE];
    const size_t length = (size_t)snprintf(from, sizeof from, STEM, (uint64_t)0);
    snprintf(to, sizeof to, STEM, serial);
    const char *end = code.data + code.size;
    for (char *at = code.data; (at = memmem(at, (size_t)(end - at), from, length)); at += length)
        memcpy(at, to, length);
}

static xd_llvm_object_t *load(xd_bytes_t code, int count, xd_llvm_fn *functions[],
                              xd_reason_t *reason) {
    static uint64_t serial;
    renumber(code, ++serial);
    LLVMMemoryBufferRef object =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(code.data, code.size, "xd");
    LLVMOrcSymbolStringPoolClearDeadEntries(
        LLVMOrcExecutionSessionGetSymbolStringPool(LLVMOrcLLJITGetExecutionSession(jit)));
    LLVMOrcResourceTrackerRef tracker =
        LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit));
    link_failure.text[0] = '\0';
    bool linked = succeeded(LLVMOrcLLJITAddObjectFileWithRT(jit, tracker, object), reason);
    for (int i = 0; i < count && linked; i++) {
        LLVMOrcExecutorAddress address = 0;
        char name[NAME_SIZE];
        name_function(name, serial, i);
        linked = succeeded(LLVMOrcLLJITLookup(jit, &address, name), reason);
        memcpy((void *)&functions[i], &address, sizeof functions[i]);
    }
    if (linked)
        return (xd_llvm_object_t *)tracker;
    if (link_failure.text[0])
        *reason = link_failure;
    discard((xd_llvm_object_t *)tracker);
    return NULL;
}

extern __attribute__((visibility("default"))) const xd_llvm_module_t xd_llvm_module;
const xd_llvm_module_t xd_llvm_module = {
    XD_LLVM_MODULE_VERSION, sizeof(xd_plan_t), __ehdr_start, open_jit, emit, load, discard};
