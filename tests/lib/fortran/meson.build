if not have_fortran
  test('fortran', skip, args: ['fortran', 'xd was built without Fortran'], suite: 'fortran')
  subdir_done()
endif

fortran = {
  'fortran_args': fortran_args + meson.get_compiler('fortran').get_supported_arguments('-Wno-function-elimination'),
  'link_language': 'fortran',
  'include_directories': public_include,
}
program = executable('module', 'module.f90', 'layout.c', dependencies: xd_fortran_dep, kwargs: fortran)
test('module', program, args: have_llvm ? 'llvm' : 'generic', suite: 'fortran', kwargs: common)

if blas.found()
  program = executable('fixed_form', 'fixed_form.f', dependencies: [xd_fortran_dep, blas], kwargs: fortran)
  test('fixed form', program, args: 'generic', suite: 'fortran', kwargs: common)
  test('fixed form on the BLAS', program, args: 'blas', env: ['XD_GEMM_BACKEND=3'], suite: 'fortran', kwargs: common)
else
  test('fixed form', skip, args: ['fixed form', 'needs libblas-dev'], suite: 'fortran')
endif

# With the Fortran compiler's own OpenMP runtime, which only GCC's C compiler shares.
fortran_openmp = cc.get_id() == 'gcc' ? openmp : []
foreach name : ['stack', 'gradient']
  program = executable(name, examples / name + '.f90', dependencies: [xd_fortran_dep, fortran_openmp], kwargs: fortran)
  test(name + '.f90', program, env: threads_env, suite: 'examples', kwargs: common)
endforeach

fragments = custom_target(output: 'fragments.inc', input: reference_pages, command: [extract_fragments, '-v', 'language=fortran', '@INPUT@'], capture: true)
program = executable('fragments', 'fragments.f90', fragments, dependencies: xd_fortran_dep, kwargs: fortran)
test('Fortran in the manual', program, env: threads_env, suite: 'examples', kwargs: common)
