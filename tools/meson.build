# What the programs share. Each takes only what it calls.
tools_dep = declare_dependency(dependencies: [xd_dep, system_deps], link_with: static_library('tools',
  'bench/own.c',
  'bench/peer_blas.c',
  'bench/peers.c',
  'bench/race.c',
  'bench/report.c',
  'bench/work.c',
  'command/shape_list.c',
  'command/text.c',
  'common/common.c',
  'common/json.c',
  'common/numbers.c',
  'common/shape_text.c',
  include_directories: public_include,
))

demo = executable('xd-demo', 'demo.c', dependencies: tools_dep)

to_libdir = get_option('libdir')
if not fs.is_absolute(to_libdir)
  foreach part : get_option('bindir').split('/')
    to_libdir = '..' / to_libdir
  endforeach
  to_libdir = '$ORIGIN' / to_libdir
endif
command = executable('xd',
  'command/bench.c',
  'command/cache.c',
  'command/explain.c',
  'command/info.c',
  'command/main.c',
  'command/output.c',
  'command/selftest.c',
  'command/shapes.c',
  'command/warm.c',
  dependencies: tools_dep,
  install: true,
  install_rpath: to_libdir,
)
meson.override_find_program('xd', command)
install_man('command/xd.1')

bench = executable('xd-bench',
  'bench/best.c',
  'bench/chart.c',
  'bench/gpu.c',
  'bench/load.c',
  'bench/main.c',
  'bench/overheads.c',
  'bench/peer_cublas.c',
  'bench/peer_xs.c',
  'bench/roof.c',
  'bench/sets.c',
  'bench/shapes.c',
  'bench/threads.c',
  'bench/updates.c',
  have_fortran ? 'bench/caller.f90' : [],
  c_args: ['-DXD_FORTRAN=@0@'.format(have_fortran.to_int()), '-DXD_DROP_IN="@0@"'.format(libxdblas.full_path())],
  link_depends: libxdblas,
  dependencies: [tools_dep, have_fortran ? xd_fortran_dep : []],
)
