test_args = [
  '-DXD_LLVM=@0@'.format(have_llvm.to_int()),
  '-DXD_CACHE=@0@'.format(have_cache.to_int()),
  '-DXD_SANITISED=@0@'.format(sanitised.to_int()),
]
support = declare_dependency(
  link_with: static_library('support',
    'errors.c',
    'gemm/mirror.c',
    'gemm/oracle.c',
    'gemm/pinned.c',
    'gemm/problem.c',
    'gemm/syrk.c',
    'gemm/typed.c',
    'matrix.c',
    'subject.c',
    'test.c',
    get_option('bare_tests') ? 'bare/cmocka.c' : [],
    c_args: test_args,
    dependencies: cmocka,
    include_directories: private_include,
  ),
  compile_args: test_args,
  dependencies: [cmocka, system_deps],
  include_directories: private_include,
)
workloads = declare_dependency(
  link_with: [static_library('workloads', 'workloads.c', include_directories: [private_include, compat_include]), libxdblas],
  dependencies: xd_dep,
)
workloads_plugin = shared_module('workloads', 'workloads.c', include_directories: [private_include, compat_include],
  link_with: libxdblas, dependencies: xd_dep)
internals = declare_dependency(link_with: [core, kernels])

subdir('stale')
if have_cuda
  subdir('cuda')
endif
