# For this architecture, by name:
#   isas        the file of primitives and the compiler flags
#   dots        the further flags of a dot-product instruction
#   converters  the flags of a build of the conversions, the FFT and the scan for a task's items, beside the baseline's
dots = {}
converters = {}
if cpu == 'x86_64'
  # Optimising and instrumenting a kernel takes minutes, which is for nothing if the sanitised tests never run it: AVX-512
  # on a machine without it, and the kernel without FMA, which runs only under qemu.
  sanitising = get_option('b_sanitize') != 'none'
  unsanitised = sanitising ? ['-fno-sanitize=all', '-g0', '-O0'] : []
  lacks_avx512 = sanitising and cc.get_define('__AVX512F__', args: '-march=native') == ''
  isas = {
    'avx512': ['avx512', ['-mavx512f', '-mavx512vl', '-mavx512dq', '-mavx512bw', '-mfma', lacks_avx512 ? unsanitised : []]],
    'avx2': ['avx2', ['-mavx2', '-mfma']],
    'scalar': ['scalar', ['-mfma']],
    'unfused': ['scalar', ['-DXD_UNFUSED', unsanitised]],
  }
  dots = {
    'avx512_vnni': ['-mavx512vnni'],
    'avx512_madd': [],
    'avx512_bf16': ['-mavx512bf16'],
    'avx2_vnni': ['-mavxvnni'],
    'avx2_madd': [],
  }
  converters = {'avx2': ['-mavx2', '-mf16c']}
elif cpu == 'aarch64'
  isas = {'neon': ['neon', []], 'scalar': ['scalar', []]}
  dots = {'neon_sdot': ['-march=armv8.2-a+dotprod'], 'neon_none': []}
else
  isas = {'scalar': ['scalar', []]}
endif

# The kernels are vectorised by hand, and spare lanes could raise exceptions.
by_hand = cc.get_supported_arguments('-fno-tree-vectorize', '-fno-tree-slp-vectorize')
# Unlike GCC, Clang assumes by default that nobody looks at floating-point exceptions, and may add some.
by_hand += cc.get_supported_arguments('-ffp-exception-behavior=maytrap')
hidden = {'include_directories': private_include, 'gnu_symbol_visibility': 'hidden'}
# Unoptimised, as in a parent project's debug build, a kernel's frame overflows a small stack.
optimised = hidden + {'override_options': get_option('optimization') in ['0', 'g'] ? ['optimization=2'] : []}
kernel_template = files('cpu/templates/kernel_tmpl.c', 'cpu/complex/kernel_tmpl.c', 'cpu/templates/sparse_tmpl.c')
kernel_args = {}
kernel_libraries = {}
foreach isa, row : isas
  # Sparse operators use the narrower ISAs too, for the last few columns.
  whole = with_isa.get(row[0], true)
  if not (whole or isa == 'scalar' or (isa == 'avx2' and with_isa['avx512']))
    continue
  endif
  foreach bits : ['64', '32']
    name = '@0@_f@1@'.format(isa, bits)
    kernel_args += {name: [
      '-DXD_BITS=' + bits,
      '-DXD_KERNEL=xd_' + name,
      '-DXD_COMPLEX=xd_@0@_c@1@'.format(isa, bits),
      '-DXD_SPARSE=xd_@0@_sparse'.format(name),
      '-DXD_PRIMITIVES="lib/cpu/isa/@0@.h"'.format(row[0]),
      by_hand,
    ]}
    kernel_libraries += {name: static_library(name, whole ? kernel_template : 'cpu/templates/sparse_tmpl.c',
      c_args: kernel_args[name] + row[1], kwargs: optimised)}
  endforeach
endforeach

# UBSan takes minutes over the vectors of words. It sees their template in the scalar kernel.
less_ubsan = get_option('b_sanitize').contains('undefined') ? '-fno-sanitize=undefined' : []
foreach name, flags : dots + {'scalar_none': []}
  isa = name.split('_')[0]
  dot = name.split('_')[1]
  if isa != 'scalar' and not with_isa.get(isa, true)
    continue
  endif
  kernel_libraries += {name: static_library(name, 'cpu/templates/words_tmpl.c', kwargs: optimised, c_args: [
    '-DXD_BITS=32',
    '-DXD_KERNEL=xd_' + name,
    '-DXD_PRIMITIVES="lib/cpu/isa/@0@.h"'.format(isa),
    '-DXD_DOT="lib/cpu/dots/@0@.h"'.format(dot),
    dot == 'bf16' ? [] : ['-DXD_INTEGER', '-fwrapv'],
    isa == 'scalar' ? [] : [isas[isa][1], less_ubsan],
    flags,
    by_hand,
  ])}
endforeach

foreach name, flags : converters + {'baseline': []}
  kernel_libraries += {name + '_loops': static_library(name + '_loops', 'cpu/templates/convert_tmpl.c', 'cpu/templates/fft_tmpl.c', 'cpu/templates/owners_tmpl.c', kwargs: optimised,
    c_args: ['-DXD_CONVERTER=xd_@0@_converter'.format(name), '-DXD_FFT=xd_@0@_fft'.format(name),
      '-DXD_FIND_OWN=xd_@0@_find_own'.format(name), '-fno-trapping-math', flags])}
endforeach

subdir('cpu/solve')

# The shortest paths to a kernel, which set a thread-local variable. On x86-64, a TLS descriptor makes that cheaper than a
# call of the C library. But glibc before 2.40 may overwrite vector registers in it, so these files use none.
tls_descriptors = ['-mtls-dialect=gnu2', '-mgeneral-regs-only']
short_paths = static_library('short_paths', 'api/gemm/hot_call.c', 'api/gemm/short_batch.c', kwargs: hidden,
  c_args: cpu == 'x86_64' and cc.has_multi_arguments(tls_descriptors) ? tls_descriptors : [])

# All but the CPU's description and its kernels, for which a test has stand-ins.
core = static_library('core',
  registry_sources,
  llvm_host_sources,
  gpu_sources,
  shader_table,
  solve_sources,
  'api/best.c',
  'api/cache.c',
  'api/caps.c',
  'api/device.c',
  'api/explain.c',
  'api/gemm/batch.c',
  'api/gemm/call.c',
  'api/gemm/config.c',
  'api/gemm/dispatch.c',
  'api/gemm/family.c',
  'api/gemm/hot_table.c',
  'api/gemm/lists.c',
  'api/gemm/packed.c',
  'api/gemm/packed_calls.c',
  'api/gemm/packed_device.c',
  'api/gemm/plan.c',
  'api/gemm/stack.c',
  'api/gemm/syrk.c',
  'api/listing.c',
  'api/reference.c',
  'api/runtime.c',
  'api/strides.c',
  'api/summary.c',
  'api/threads.c',
  'api/vector.c',
  'batch/batch_run.c',
  'batch/plan.c',
  'batch/prefetch.c',
  'batch/schedule.c',
  'batch/schedule_run.c',
  'batch/stack_run.c',
  'cpu/blocking.c',
  'cpu/driver.c',
  'cpu/families.c',
  'cpu/shallow.c',
  'cpu/finish.c',
  'cpu/kernel.c',
  'cpu/scratch.c',
  'cpu/sparse.c',
  'ops/bound/bound.c',
  'ops/bound/driven.c',
  'ops/bound/panels.c',
  'ops/bound/resident.c',
  'ops/bound/run.c',
  'ops/bound/table.c',
  'ops/bound/tier.c',
  'ops/distances.c',
  'ops/fft_cache.c',
  'ops/fft_plan.c',
  'ops/real_gemv.c',
  'ops/syrk/bands.c',
  'ops/syrk/blas.c',
  'ops/syrk/narrow.c',
  'ops/syrk/shallow.c',
  'ops/syrk/tiling.c',
  'ops/syrk/tiny.c',
  'ops/syrk/wide.c',
  'ops/vectors.c',
  'threads/pool.c',
  'threads/threads.c',
  'tiers/chains.c',
  'tiers/configs.c',
  'tiers/custom_chains.c',
  'tiers/links.c',
  'tiers/cuda_only.c',
  'tiers/cpu/estimate.c',
  'tiers/cpu/flat.c',
  'tiers/cpu/generated.c',
  'tiers/cpu/generic.c',
  'tiers/cpu/llvm.c',
  'tiers/cpu/timing.c',
  'tiers/blas.c',
  'tiers/mkl.c',
  'tiers/provider.c',
  'tiers/xsmm.c',
  c_args: [
    cc.get_supported_arguments('-fno-plt'),  # every call sets a thread-local variable, through the C library
    '-DXD_LLVM=@0@'.format(have_llvm.to_int()),
    '-DXD_CACHE=@0@'.format(have_cache.to_int()),
    '-DXD_VULKAN=@0@'.format(have_vulkan.to_int()),
    '-DXD_CUDA=@0@'.format(have_cuda.to_int()),
    '-DXD_LIBDIR="@0@"'.format(get_option('prefix') / get_option('libdir')),
  ],
  link_whole: short_paths,
  dependencies: [system_deps, vulkan_headers, cuda_headers, xxhash_header],
  include_directories: private_include,
  gnu_symbol_visibility: 'hidden',
)

kernels = []
foreach name, library : kernel_libraries
  kernels += library
endforeach

# Built here, because libxd looks for it in its own folder.
lib_folder = meson.current_build_dir()
llvm_module = []
gdb_module = []
if have_llvm
  llvm_module = shared_module('xd-llvm', llvm_module_sources,
    name_prefix: '',
    dependencies: llvm,
    link_args: llvm_module_link_args,
    link_depends: llvm_module_map,
    include_directories: private_include,
    gnu_symbol_visibility: 'hidden',
    # A sanitiser would follow LLVM's allocations and locks without seeing its code.
    override_options: ['b_sanitize=none'],
    install: true,
  )
  gdb_module = shared_module('xd-gdb', gdb_module_source, name_prefix: '', install: true, kwargs: hidden)
endif

libxd = shared_library('xd', cpuid_source,
  link_whole: [core, kernels],
  # xd's threads may be running in it when the host program calls dlclose.
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
  link_depends: [llvm_module, gdb_module],  # so that a parent project that builds only its own targets has them
  dependencies: system_deps,
  include_directories: private_include,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

libxd_static = static_library('xd', cpuid_source, link_whole: [core, kernels], kwargs: hidden, install: true)
static_needs = ['-pthread', '-lm', '-ldl']

xd_dep = declare_dependency(link_with: libxd, include_directories: public_include)
meson.override_dependency('xd', xd_dep)

pkgconfig = import('pkgconfig')
pkgconfig.generate(libxd,
  name: 'xd',
  description: 'Matrix multiplication for programs that repeat their shapes',
  libraries_private: static_needs,
)

subdir('blas')
subdir('compat/xsmm')
subdir('fortran')
subdir('cmake')
subdir('python')
subdir('compat/libxs')
