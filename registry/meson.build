error_source = files('error.c')
cpuid_source = files('cpuid.c')
registry_sources = error_source + files(
  'dot.c',
  'epilogue.c',
  'isa.c',
  'order.c',
  'policy.c',
  'product.c',
  'profile.c',
  'registry.c',
  'settings.c',
  'shape.c',
  'slot.c',
  'stack.c',
  'summary.c',
  'table.c',
  'thread.c',
  'tier.c',
  'trace.c',
  'warmup.c',
  'worker.c',
)
