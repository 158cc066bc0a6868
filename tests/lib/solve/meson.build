solve_support = declare_dependency(dependencies: [support, xd_dep],
  link_with: static_library('solve_fixture', 'fixture.c', 'mirror.c', c_args: '-frounding-math', dependencies: support))

bits = executable('bits', 'bits.c', dependencies: solve_support)
accuracy = executable('accuracy', 'accuracy.c', dependencies: solve_support)
foreach isa : isas.keys()
  if isa == 'unfused'
    continue
  endif
  light = isa == 'scalar' and isas.keys().length() > 1 ? ['XD_TEST_LIGHT=1'] : []
  foreach tier : ['generic', 'llvm']
    test(' '.join('solves', tier, isa), bits, kwargs: common,
      suite: ['tiers'] + (tier == 'llvm' or light.length() > 0 ? ['alike'] : []),
      env: threads_env + light + ['XD_REQUIRE_TIER=' + tier, 'XD_REQUIRE_ISA=' + isa])
  endforeach
endforeach
if cpu == 'x86_64'
  title = 'solves generic without FMA'
  if qemu.found() and not sanitised
    test(title, qemu, args: ['-cpu', 'Nehalem', bits], suite: ['emulated', 'long'], kwargs: common,
      env: threads_env + ['XD_TEST_LIGHT=1', 'XD_REQUIRE_TIER=generic', 'XD_REQUIRE_ISA=scalar'])
  else
    test(title, skip, args: [title, 'needs qemu-user, and no sanitiser'], suite: ['emulated', 'long'])
  endif
endif
test('solve accuracy', accuracy, suite: ['api', 'alike'], kwargs: common,
  env: threads_env + ['XD_REQUIRE_TIER=generic', 'OPENBLAS_NUM_THREADS=1'])

program = executable('solve_calls', 'calls.c', dependencies: solve_support)
test('solve calls', program, env: threads_env, suite: 'api', kwargs: common)
test('solves as text', executable('solve_text', 'text.c', dependencies: [support, tools_dep]), suite: 'tools')

if sanitised
  test('solve memory', skip, args: ['solve memory', 'needs the allocator of glibc, which a sanitiser replaces'], suite: 'api')
else
  program = executable('solve_memory', 'memory.c', c_args: '-fno-builtin', dependencies: solve_support)
  test('solve memory', program, env: threads_env, suite: 'api', kwargs: common)
endif

test('jacobi.c', executable('jacobi', examples / 'jacobi.c', dependencies: [xd_dep, libm]), suite: 'examples', kwargs: common)
if have_fortran
  program = executable('fortran_solves', 'solves.f90', dependencies: xd_fortran_dep, kwargs: fortran)
  test('fortran solves', program, args: have_llvm ? 'llvm' : 'generic', suite: 'fortran', kwargs: common)
else
  test('fortran solves', skip, args: ['fortran solves', 'xd was built without Fortran'], suite: 'fortran')
endif
