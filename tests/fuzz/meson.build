# Each target has only the sources of the reader under test, so that instrumenting it takes seconds.
# `tools/dev fuzz` gives them libFuzzer; here they replay their seeds and past findings.
fuzzed = {
  'settings': ['registry/base/settings.c', 'registry/base/signals.c'],
  'matrix_market': ['tools/command/matrix_market.c', 'tools/command/text.c', 'tools/common/common.c'],
  'shape_list': ['tools/command/shape_list.c', 'tools/command/text.c', 'tools/common/common.c',
    'tools/common/numbers.c', 'tools/common/shape_text.c', 'tools/common/solve_text.c'],
}
if have_cache
  folder = ['registry/cache/digest.c', 'registry/cache/folder.c', 'registry/trace/trace.c',
    'registry/host/affinity.c', 'registry/host/descriptors.c', 'registry/base/error.c',
    'registry/base/settings.c', 'registry/base/signals.c', 'registry/host/thread.c']
  fuzzed += {'cache': folder + ['registry/cache/cache.c'], 'uses': folder + ['registry/cache/history.c']}
else
  test('inputs for cache', skip, args: ['inputs for cache and uses', 'xd was built without the cache'], suite: 'units')
endif
# The targets check with assert, so they and the code under test keep it whatever b_ndebug says.
fuzz_args = ['-DXD_CACHE=1', '-UNDEBUG']
foreach name, paths_in_root : fuzzed
  sources = [name + '.c']
  foreach path : paths_in_root
    sources += files('../..' / path)
  endforeach
  how = {'include_directories': private_include, 'dependencies': [system_deps, xxhash_header]}
  program = executable('replay_' + name, sources, 'replay.c', c_args: fuzz_args, kwargs: how)
  test('inputs for ' + name, program, args: meson.current_source_dir() / 'inputs' / name, suite: 'units')
  if cc.get_id() == 'clang'
    flags = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all', '-g']
    executable('fuzz_' + name, sources, c_args: [fuzz_args, flags], link_args: flags, build_by_default: false, kwargs: how)
  endif
endforeach
