# The sources that the programs share. From a static library, each links only what it calls.
tools_dep = declare_dependency(dependencies: [xd_dep, system_deps], link_with: static_library('tools',
  'bench/harness/bound.c',
  'bench/harness/own.c',
  'bench/harness/race.c',
  'bench/harness/report.c',
  'bench/harness/solve_race.c',
  'bench/harness/work.c',
  'bench/peers/blas.c',
  'bench/peers/lapack.c',
  'bench/peers/peers.c',
  'command/matrix_market.c',
  'command/shape_list.c',
  'command/text.c',
  'common/common.c',
  'common/json.c',
  'common/numbers.c',
  'common/shape_text.c',
  'common/solve_text.c',
  include_directories: public_include,
))

demo = executable('xd-demo', 'demo/blocks.c', 'demo/main.c', 'demo/operator.c', 'demo/solves.c',
  link_depends: llvm_module, dependencies: tools_dep)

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
  'command/operators.c',
  'command/output.c',
  'command/selftest.c',
  'command/shapes.c',
  'command/solves.c',
  'command/warm.c',
  dependencies: tools_dep,
  install: true,
  install_rpath: to_libdir,
)
meson.override_find_program('xd', command)
install_man('command/xd.1')

bench = executable('xd-bench',
  'bench/harness/chart.c',
  'bench/harness/cost.c',
  'bench/harness/resident.c',
  'bench/harness/roof.c',
  'bench/main.c',
  'bench/peers/cublas.c',
  'bench/peers/cublas_stack.c',
  'bench/peers/xs.c',
  'bench/sets/batches.c',
  'bench/sets/gpu/products.c',
  'bench/sets/gpu/lu.c',
  'bench/sets/gpu/operators.c',
  'bench/sets/growth.c',
  'bench/sets/load.c',
  'bench/sets/operators.c',
  'bench/sets/ops.c',
  'bench/sets/overheads.c',
  'bench/sets/payback.c',
  'bench/sets/plans.c',
  'bench/sets/sets.c',
  'bench/sets/settled.c',
  'bench/sets/shapes.c',
  'bench/sets/solves.c',
  'bench/sets/sweep.c',
  'bench/sets/syrk.c',
  'bench/sets/threads.c',
  have_fortran ? 'bench/sets/caller.f90' : [],
  c_args: ['-DXD_FORTRAN=@0@'.format(have_fortran.to_int()), '-DXD_DROP_IN="@0@"'.format(libxdblas.full_path())],
  link_depends: libxdblas,
  dependencies: [tools_dep, have_fortran ? xd_fortran_dep : []],
)
