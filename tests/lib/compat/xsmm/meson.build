program = executable('xsmm_names', 'names.c', link_with: libxdxsmm, dependencies: [support, xd_dep])
test('LIBXSMM names', program, env: no_gpu_env, suite: 'api', kwargs: common)
if sanitised or not get_option('trace') or meson.is_cross_build()
  test('PyFR', skip, args: ['PyFR', 'needs tracing, no sanitiser and a native build'], suite: 'blas')
else
  test('PyFR', find_program('pyfr.sh'), args: [libxdxsmm, have_llvm ? 'llvm' : 'generic'], suite: 'blas', kwargs: common)
endif
