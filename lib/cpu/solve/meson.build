# The generic kernels of solves, for each ISA and type. Without errno, a square root is one instruction.
# UBSan would double the time to compile the vector kernels, and sees their template in the scalar one.
foreach isa, row : isas
  if not with_isa.get(row[0], true)
    continue
  endif
  foreach bits : ['64', '32']
    name = 'solve_@0@_f@1@'.format(isa, bits)
    kernel_libraries += {name: static_library(name, 'kernel_tmpl.c', kwargs: optimised, c_args: [
      '-DXD_BITS=' + bits,
      '-DXD_KERNEL=xd_' + name,
      '-DXD_PRIMITIVES="lib/cpu/solve/isa/@0@.h"'.format(row[0]),
      '-fno-math-errno',
      cc.get_supported_arguments('-fno-tree-loop-distribute-patterns'),
      by_hand,
      isa == 'scalar' ? [] : less_ubsan,
      row[1],
    ])}
  endforeach
endforeach

solve_sources = files(
  'kernel.c',
  '../../api/solve/call.c',
  '../../api/solve/device.c',
  '../../api/solve/dispatch.c',
  '../../ops/solve/batch.c',
  '../../ops/solve/blocked.c',
  '../../ops/solve/item.c',
  '../../ops/solve/run.c',
  '../../tiers/solve/llvm.c',
  '../../../jit/llvm/plan/solve.c',
)
