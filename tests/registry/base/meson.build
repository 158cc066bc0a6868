program = executable('settings', 'settings.c', c_args: paths, dependencies: [support, xd_dep])
test('settings', program, env: threads_env, suite: 'api', kwargs: common)
