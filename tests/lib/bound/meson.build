bound_support = declare_dependency(dependencies: [support, xd_dep],
  link_with: static_library('bound_fixture', 'fixture.c', dependencies: support))

products = executable('products', 'products.c', dependencies: bound_support)
paths_program = executable('paths', 'paths.c', dependencies: bound_support)
foreach isa : isas.keys()
  if isa == 'unfused'
    continue
  endif
  light = isa == 'scalar' and isas.keys().length() > 1 ? ['XD_TEST_LIGHT=1'] : []
  env = threads_env + light + ['XD_REQUIRE_ISA=' + isa]
  foreach tier : ['generic', 'llvm']
    test(' '.join('bound', tier, isa), products, env: env + ['XD_REQUIRE_TIER=' + tier], suite: ['tiers', 'alike'], kwargs: common)
  endforeach
  test('bound paths ' + isa, paths_program, env: env, suite: ['api'] + (isa == 'avx2' or isa == 'neon' ? [] : ['alike']) + (light.length() > 0 ? ['large'] : []),
    kwargs: common)
endforeach
if cpu == 'x86_64'
  foreach tier : ['generic', 'llvm']
    title = ' '.join('bound', tier, 'without FMA')
    if qemu.found() and not sanitised
      test(title, qemu, args: ['-cpu', 'Nehalem', products], suite: ['emulated', 'long'], kwargs: common,
        env: threads_env + ['XD_TEST_LIGHT=1', 'XD_REQUIRE_TIER=' + tier, 'XD_REQUIRE_ISA=scalar'])
    else
      test(title, skip, args: [title, 'needs qemu-user, and no sanitiser'], suite: ['emulated', 'long'])
    endif
  endforeach
endif
test('bound life', executable('bound_life', 'life.c', dependencies: bound_support), env: no_gpu_env, suite: 'api', kwargs: common)
