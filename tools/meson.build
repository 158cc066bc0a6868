tools_common = files('common/common.c')

demo = executable('xd-demo', 'demo.c', tools_common, dependencies: [xd_dep, libm])

bench = executable('xd-bench',
  tools_common,
  'bench/chart.c',
  'bench/main.c',
  'bench/overheads.c',
  'bench/own.c',
  'bench/peer_blas.c',
  'bench/peer_xs.c',
  'bench/peers.c',
  'bench/race.c',
  'bench/report.c',
  'bench/roof.c',
  'bench/sets.c',
  'bench/shapes.c',
  'bench/work.c',
  dependencies: [xd_dep, system_deps],
)
