foreach name : ['rules', 'payback', 'meter']
  test(name, executable(name, name + '.c', cpuid_source, dependencies: [support, internals]), suite: 'units', kwargs: common)
endforeach
