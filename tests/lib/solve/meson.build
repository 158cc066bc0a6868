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
