foreach name : ['queue', 'registry', 'toy_kind', 'tuning']
  test(name, executable(name, name + '.c', cpuid_source, dependencies: [support, internals]), suite: 'units', kwargs: common)
endforeach
