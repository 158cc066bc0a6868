program = executable('providers', 'providers.c', dependencies: [support, xd_dep])
test('providers', program, env: threads_env, suite: 'api', kwargs: common)

if blas.found()
  program = executable('system_blas', 'real_providers.c', c_args: '-D__BLAS', dependencies: [support, xd_dep, blas])
  test('system BLAS', program, args: 'blas', suite: 'api', kwargs: common)
else
  test('system BLAS', skip, args: ['system BLAS', 'needs libblas-dev'], suite: 'api')
endif
