project('xd', 'c',
  version: '0.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.0',
  default_options: ['c_std=c11', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=3', 'pkgconfig.relocatable=true'],
)

fs = import('fs')
cc = meson.get_compiler('c')
cpu = host_machine.cpu_family()

# The x86-64 instruction sets that get kernels. 'scalar' stands for those of all CPUs without AVX2.
with_isa = {'avx512': true, 'avx2': true, 'scalar': true}
if get_option('native') and cpu == 'x86_64'
  best_isa = 'scalar'
  foreach isa, macro : {'avx2': '__AVX2__', 'avx512': '__AVX512VL__'}
    best_isa = cc.get_define(macro, args: '-march=native') == '' ? best_isa : isa
  endforeach
  with_isa = {'avx512': best_isa == 'avx512', 'avx2': best_isa == 'avx2', 'scalar': best_isa == 'scalar'}
endif
foreach isa, built : with_isa
  add_project_arguments('-DXD_WITH_@0@=@1@'.format(isa.to_upper(), built.to_int()), language: 'c')
endforeach

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DXD_VERSION="@0@"'.format(meson.project_version()),
  '-DXD_TRACE=@0@'.format(get_option('trace').to_int()),
  '-DXD_WARMUP_SLOTS=@0@'.format(get_option('warmup_slots')),
  '-ffp-contract=off',  # only the summation order says what is fused
  cc.get_supported_arguments(
    '-fstack-clash-protection',
    '-Wconversion',
    '-Wno-enum-float-conversion',  # in C an enumerator is an int
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
  ),
  language: 'c',
)

public_include = include_directories('include')
private_include = [include_directories('.'), public_include]

libm = cc.find_library('m', required: false)
system_deps = [dependency('threads'), libm, cc.find_library('dl', required: false)]

# The option keeps its released name, though the threads are xd's own.
have_threads = get_option('openmp').allowed()
add_project_arguments('-DXD_THREADS=@0@'.format(have_threads.to_int()), language: 'c')

subdir('include')
subdir('registry')
subdir('jit/llvm')
subdir('jit/gpu')
subdir('jit/vulkan')
subdir('jit/cuda')
subdir('shaders')
subdir('lib')
subdir('tools')
subdir('tests')

summary({
  'LLVM tier': have_llvm ? 'LLVM ' + llvm_version : false,
  'Vulkan tiers': have_vulkan,
  'Cooperative matrices': have_coopmat,
  'CUDA tiers': have_cuda ? cuda_root : false,
  'Disk cache': have_cache,
  'Threads': have_threads,
  'Fortran': have_fortran,
  'Tracing': get_option('trace'),
  'Tests': cmocka.found(),
}, bool_yn: true)
