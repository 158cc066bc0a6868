tools_common = files('common/common.c')

demo = executable('xd-demo', 'demo.c', tools_common, dependencies: [xd_dep, libm])

bench = executable('xd-bench',
  tools_common,
  'bench/best.c',
  'bench/chart.c',
  'bench/gpu.c',
  'bench/main.c',
  'bench/numbers.c',
  'bench/overheads.c',
  'bench/own.c',
  'bench/peer_blas.c',
  'bench/peer_cublas.c',
  'bench/peer_xs.c',
  'bench/peers.c',
  'bench/race.c',
  'bench/report.c',
  'bench/roof.c',
  'bench/sets.c',
  'bench/shapes.c',
  'bench/updates.c',
  'bench/work.c',
  have_fortran ? 'bench/caller.f90' : [],
  c_args: ['-DXD_FORTRAN=@0@'.format(have_fortran.to_int()), '-DXD_DROP_IN="@0@"'.format(libxdblas.full_path())],
  link_depends: libxdblas,
  dependencies: [xd_dep, system_deps, have_fortran ? xd_fortran_dep : []],
)
