# A project that has xd as a subproject. tests/install.sh adds the sources and the wrap.
project('client', 'c', 'fortran')

foreach source, name : {'example.c': 'xd', 'plain.c': 'xdblas', 'gradient.f90': 'xd-fortran'}
  test(name, executable(name + '-client', source, dependencies: dependency(name)), env: 'XD_REQUIRE_TIER=llvm')
endforeach
