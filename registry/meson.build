error_source = files('base/error.c')
cpuid_source = files('target/cpuid.c')
registry_sources = error_source + files(
  'base/descriptor.c',
  'base/memory.c',
  'base/settings.c',
  'base/signals.c',
  'base/stack.c',
  'cache/cache.c',
  'cache/digest.c',
  'cache/folder.c',
  'cache/history.c',
  'chain.c',
  'explain.c',
  'host/affinity.c',
  'host/cgroup.c',
  'host/descriptors.c',
  'host/loaded.c',
  'host/openmp.c',
  'host/spare_core.c',
  'host/thread.c',
  'host/thread_count.c',
  'policy/meter.c',
  'policy/payback.c',
  'policy/warmup.c',
  'problem/bound.c',
  'problem/fft.c',
  'problem/gemm.c',
  'problem/gemm/epilogue.c',
  'problem/gemm/order.c',
  'problem/gemm/product.c',
  'problem/gemm/shape.c',
  'problem/gemv.c',
  'problem/reduction.c',
  'problem/solve.c',
  'problem/stack/distinct.c',
  'problem/stack/runs.c',
  'problem/syrk.c',
  'queue.c',
  'registry.c',
  'slot.c',
  'summary.c',
  'table.c',
  'target/dot.c',
  'target/isa.c',
  'trace/profile.c',
  'trace/trace.c',
  'upgrade.c',
  'worker.c',
)

# Only its header is used, which holds all of it.
if get_option('xxhash') != ''
  xxhash = declare_dependency(compile_args: ['-isystem', get_option('xxhash')])
else
  xxhash = dependency('libxxhash', version: '>=0.8', required: get_option('cache'), include_type: 'system',
    allow_fallback: get_option('cache').enabled())
endif
have_cache = xxhash.found()
xxhash_header = xxhash.partial_dependency(compile_args: true, includes: true)
