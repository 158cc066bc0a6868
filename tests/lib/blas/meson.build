program = executable('extensions', 'extensions.c', link_with: libxdblas, dependencies: [support, xd_dep])
test('BLAS extensions', program, suite: 'blas', kwargs: common)
program = executable('warm_up', 'warm_up.c', link_with: libxdblas, dependencies: [support, xd_dep])
test('BLAS warm-up', program, env: no_gpu_env, suite: ['blas', 'large'], kwargs: common)
program = executable('bands', 'bands.c', dependencies: [support, xd_dep])
test('BLAS updates in bands', program, env: no_gpu_env, suite: 'blas', kwargs: common)
test('BLAS updates in bands scalar', program, env: no_gpu_env + ['XD_REQUIRE_ISA=scalar', 'XD_TEST_LIGHT=1'], suite: ['blas', 'alike'], kwargs: common)
title = 'BLAS updates in bands avx512 on avx2'
if wide.length() > 0
  program = executable('bands-wide', 'bands.c', '../../support/wide/cpuid.c', link_with: [core, wide], dependencies: support)
  test(title, program, suite: 'emulated', kwargs: common,
    env: no_gpu_env + ['XD_REQUIRE_ISA=avx512', 'XD_TEST_LIGHT=1', 'XD_MODULE_PATH=' + lib_folder])
elif cpu == 'x86_64'
  test(title, skip, args: [title, 'needs libsimde-dev and cmocka, and no sanitiser'], suite: 'emulated')
endif
foreach name, mark : {'netlib': [], 'MKL': '-DMARK=mkl_set_xerbla', 'OpenBLAS': '-DMARK=openblas_get_config'}
  program = executable('handlers_' + name, 'handlers.c', c_args: mark, link_with: libxdblas, dependencies: [support, xd_dep])
  test('handlers of ' + name, program, suite: 'blas', kwargs: common)
endforeach
program = executable('wide', 'wide.c', link_with: libxdblas64, dependencies: [support, xd_dep])
test('64-bit BLAS', program, env: no_gpu_env, suite: 'blas', kwargs: common)
test('BLAS spellings', find_program('spellings.sh'), args: [libxdblas, libxdblas64], suite: 'blas')
blas_client = executable('plain', 'plain.c', link_with: libxdblas)
test('linked BLAS', blas_client, suite: 'blas', kwargs: common)

# A sanitiser's runtime cannot be preloaded into the system's programs, and only the trace shows that xd ran.
preloads = not sanitised and get_option('trace')
if not preloads
  test('preloaded BLAS', skip, args: ['preloaded BLAS', 'NumPy, LAPACK, ScaLAPACK and netlib need tracing, and no sanitiser'], suite: 'blas')
elif not have_llvm
  test('netlib compiled', skip, args: ['netlib compiled', 'xd was built without LLVM'], suite: 'blas')
endif
foreach name : preloads ? ['numpy', 'lapack', 'scalapack'] : []
  test(name, find_program('clients.sh'), args: [libxdblas, name, (have_cache and have_llvm).to_string()], env: no_gpu_env, suite: 'blas', kwargs: common)
endforeach
foreach letter : preloads ? ['s', 'd', 'c', 'z'] : []
  foreach mode : ['cold'] + (have_llvm ? ['compiled'] : [])
    test(' '.join('netlib', letter, mode), find_program('netlib.sh'), args: [libxdblas, letter, mode],
      suite: 'blas', kwargs: common)
  endforeach
endforeach
