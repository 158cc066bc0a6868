error_source = files('base/error.c')
cpuid_source = files('cpuid.c')
registry_sources = error_source + files(
  'base/affinity.c',
  'base/cgroup.c',
  'base/descriptors.c',
  'base/loaded.c',
  'base/openmp.c',
  'base/settings.c',
  'base/signals.c',
  'base/stack.c',
  'base/thread.c',
  'base/thread_count.c',
  'cache.c',
  'digest.c',
  'dot.c',
  'epilogue.c',
  'folder.c',
  'isa.c',
  'order.c',
  'policy.c',
  'product.c',
  'profile.c',
  'registry.c',
  'shape.c',
  'slot.c',
  'summary.c',
  'table.c',
  'tier.c',
  'trace.c',
  'warmup.c',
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
