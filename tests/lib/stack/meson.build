# jit/gpu/stack runs these programs on devices.
stack_fixture = declare_dependency(link_with: static_library('stack_fixture', 'fixture.c', dependencies: support), dependencies: support)
stack_programs = {}
foreach name : ['plans', 'on_device']
  stack_programs += {name: executable(name, name + '.c', dependencies: [stack_fixture, xd_dep])}
endforeach

foreach tier : have_llvm ? ['generic', 'llvm'] : ['generic']
  test('plans ' + tier, stack_programs['plans'], env: threads_env + ['XD_REQUIRE_TIER=' + tier], suite: 'tiers', kwargs: common)
endforeach
test('plans as they warm up', stack_programs['plans'], env: threads_env, suite: 'api', kwargs: common)

plan_example = executable('plan', examples / 'plan.c', dependencies: xd_dep)
test('plan.c', plan_example, env: threads_env, suite: 'examples', kwargs: common)

if have_fortran
  test('plans in Fortran', executable('fortran_plans', 'plans.f90', dependencies: xd_fortran_dep, kwargs: fortran), suite: 'fortran', kwargs: common)
else
  test('plans in Fortran', skip, args: ['plans in Fortran', 'xd was built without Fortran'], suite: 'fortran')
endif
