# xd in someone else's process.
host = declare_dependency(dependencies: [support, xd_dep],
  link_with: static_library('host', 'host.c', dependencies: support))
guest = common + {'suite': 'guest'}

foreach name : ['resources', 'life']
  test(name, executable(name, name + '.c', c_args: paths, dependencies: host), env: threads_env, kwargs: guest)
endforeach
foreach name : ['pool', 'thread_count', 'signals', 'descriptors']
  test(name, executable(name, name + '.c', dependencies: [host, workloads]), env: no_gpu_env,
    kwargs: guest + {'suite': ['guest'] + {'thread_count': ['large'], 'pool': ['threads']}.get(name, [])})
endforeach
foreach name : ['hardships', 'moments']
  test(name, executable(name, name + '.c', dependencies: [host, workloads]), env: threads_env, kwargs: guest)
endforeach
test('cgroup', executable('cgroup', 'cgroup.c', cpuid_source, dependencies: [support, internals]), kwargs: guest)

program = executable('constructors', 'constructors.c', export_dynamic: true, dependencies: host)
test('constructors', program, args: shared_module('plugin', 'plugin.c'), env: threads_env, kwargs: guest)

unload = executable('unload', 'unload.c', include_directories: public_include, dependencies: system_deps)
test('unload', unload, args: libxd, env: no_gpu_env, kwargs: guest)
if get_option('bare_tests')
  test('unload a plugin', skip, args: ['unload a plugin', 'its host must not link xd, as the substitute for cmocka does'], suite: 'guest')
else
  program = executable('unload_plugin', 'unload_plugin.c', dependencies: support)
  test('unload a plugin', program, args: workloads_plugin, env: threads_env, kwargs: guest)
endif

program = executable('openmp', 'openmp.c', dependencies: host)
foreach runtime : ['libgomp.so.1', 'libomp.so.5']
  foreach moment : ['before', 'after']
    title = '@0@ loaded @1@ xd'.format(runtime, moment)
    if have_threads and not sanitised
      test(title, program, args: [runtime, moment], env: no_gpu_env, kwargs: guest)
    else
      test(title, skip, args: [title, 'needs threads, and no sanitiser'], suite: 'guest')
    endif
  endforeach
endforeach

# Built by clients.sh too, and here so that the compilers and linters check it.
executable('client', 'client.c', dependencies: [xd_dep, system_deps])
foreach name : ['affinity', 'mpi', 'plugins', 'static', 'valgrind', 'cp2k']
  if get_option('trace') and not sanitised
    test(name, find_program('clients.sh'), args: [lib_folder, have_llvm ? 'llvm' : 'generic', name], env: no_gpu_env,
      kwargs: guest + {'depends': [llvm_module, libxdblas, libxd_static]})
  else
    test(name, skip, args: [name, 'needs tracing, and no sanitiser'], suite: 'guest')
  endif
endforeach
