foreach name : ['registry']
  test(name, executable(name, name + '.c', cpuid_source, dependencies: [support, internals]), suite: 'units', kwargs: common)
endforeach
