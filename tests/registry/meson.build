foreach name : ['registry', 'toy_kind']
  test(name, executable(name, name + '.c', cpuid_source, dependencies: [support, internals]), suite: 'units', kwargs: common)
endforeach
