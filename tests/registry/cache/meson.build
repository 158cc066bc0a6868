cache = executable('cache', 'cache.c', dependencies: [support, xd_dep])
tier_suites += {'cache': cache}
if have_cache and have_llvm
  test('cache', cache, suite: 'api', kwargs: common)
else
  test('cache', skip, args: ['cache', 'xd was built without it, or without LLVM'], suite: 'api')
endif
