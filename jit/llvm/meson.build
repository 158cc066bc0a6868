llvm_host_sources = files(
  'module/choice.c',
  'module/loader.c',
  'module/object_file.c',
  'module/symbols.c',
  'plan/batch.c',
  'plan/candidates.c',
  'plan/edge.c',
  'plan/flatten.c',
  'plan/key.c',
  'plan/plan.c',
  'plan/slices.c',
  'plan/strips.c',
  'plan/text.c',
  'sparse/plan.c',
)
gdb_module_source = files('module/gdb.c')
code_pool_source = files('module/code_pool.c')
llvm_module_sources = error_source + code_pool_source + files(
  'emit/batch.c',
  'emit/dot.c',
  'emit/emit.c',
  'emit/epilogue.c',
  'emit/finish.c',
  'emit/flatten.c',
  'emit/fold.c',
  'emit/held.c',
  'emit/ir.c',
  'emit/lanes.c',
  'emit/load.c',
  'emit/pack.c',
  'emit/product.c',
  'emit/slices.c',
  'emit/solve.c',
  'emit/sums.c',
  'emit/tile.c',
  'module/object_file.c',
  'module/orc.c',
  'plan/key.c',
  'sparse/emit.c',
  'sparse/masked.c',
  'sparse/rows.c',
)

# Asked directly, because Meson's own search knows neither recent versions nor which to prefer.
llvm_config_names = [get_option('llvm_config')]
if get_option('llvm_config') == ''
  llvm_config_names = []
  foreach version : ['-19', '-22', '-21', '-20', '-18', '-17', '-16', '-15', '-14', '']
    llvm_config_names += 'llvm-config' + version
  endforeach
endif

llvm_feature = get_option('llvm').require(cpu in ['x86_64', 'aarch64'],
  error_message: 'kernels are generated for x86-64 and AArch64 only')
have_llvm = false
foreach name : llvm_feature.allowed() ? llvm_config_names : []
  llvm_config = find_program(name, required: false)
  if not llvm_config.found()
    continue
  endif
  llvm_version = run_command(llvm_config, '--version', check: false).stdout().strip()
  libraries = run_command(llvm_config, '--link-static', '--ldflags', '--libs', '--system-libs',
    'orcjit', 'nativecodegen', check: false)
  if not llvm_version.version_compare('>=14') or libraries.returncode() != 0
    message('Passing over @0@: it is older than 14, or lacks static libraries'.format(name))
    continue
  endif
  llvm_include = run_command(llvm_config, '--includedir', check: true).stdout().strip()
  llvm_libdir = run_command(llvm_config, '--libdir', check: true).stdout().strip()
  # A shared zlib that xd had loaded would displace the newer one that a plugin of the host brings.
  llvm_libraries = []
  foreach flag : libraries.stdout().split()
    archive = '-l:lib@0@.a'.format(flag.substring(2))
    used = {'-lz': 'compress2', '-lzstd': 'ZSTD_compress2'}.get(flag, '')
    private = used != '' and cc.links('', name: archive, args: ['-shared', '-Wl,--exclude-libs,ALL,-u,' + used, archive])
    llvm_libraries += private ? archive : flag
  endforeach
  llvm = declare_dependency(
    compile_args: ['-isystem', llvm_include],
    link_args: llvm_libraries + ['-l:libstdc++.a', '-static-libgcc'],
    dependencies: system_deps,
  )
  have_llvm = cc.links('''#include <llvm-c/Core.h>
      int main(void) { return !LLVMContextCreate(); }''', dependencies: llvm, name: name)
  if have_llvm
    break
  endif
endforeach
if llvm_feature.enabled() and not have_llvm
  error('No usable LLVM: install llvm-19-dev, libzstd-dev, zlib1g-dev and g++, or set -Dllvm_config')
endif

# The module's LLVM and C++ runtime are private copies. They neither meet another LLVM in the
# process, nor are torn down at exit under a compile that is still running.
llvm_module_map = meson.current_source_dir() / 'module/module.map'
llvm_module_link_args = [
  '-Wl,--version-script=' + llvm_module_map,
  '-Wl,--exclude-libs,ALL',
  '-Wl,-Bsymbolic',
  '-Wl,-z,nodelete',
  '-Wl,--wrap=__cxa_atexit',
  '-Wl,--gc-sections',
  '-Wl,--build-id=sha1',  # part of each key of the disk cache
]
