if not have_cuda
  test('solves, operators and their graph on cuda', skip, args: ['solves, operators and their graph on cuda', 'xd was built without CUDA'], suite: ['gpu', 'hardware'])
  subdir_done()
endif

no_spills = meson.current_source_dir() / 'no_spills.sh'
foreach name, fixture_of : {'solves': solve_support, 'operators': bound_support}
  program = executable(name, name + '.c', dependencies: fixture_of)
  test(name + ' on cuda', on, args: ['cuda', stand_in, no_spills, program], env: no_gpu_env, suite: ['gpu', 'hardware'], kwargs: gpu_common)
  # sm_75 has neither asynchronous copies nor reductions over a warp.
  test(name + ' for sm_75', on, args: ['cuda', stand_in, no_spills, program], env: no_gpu_env + ['XD_EMULATE_ARCH=75'],
    suite: ['gpu', 'long'], kwargs: gpu_common)
endforeach

program = executable('replay', 'replay.c', dependencies: [support, xd_dep, cuda_headers])
test('graph of every call on cuda', on, args: ['cuda', stand_in, program], suite: ['gpu', 'hardware'], kwargs: gpu_common)

if have_fortran
  program = executable('fortran_solves', 'solves.f90', dependencies: xd_fortran_dep, kwargs: fortran)
  test('Fortran solves on cuda', on, args: ['cuda', stand_in, program], suite: 'gpu', kwargs: gpu_common)
else
  test('Fortran solves on cuda', skip, args: ['Fortran solves on cuda', 'xd was built without Fortran'], suite: 'gpu')
endif
