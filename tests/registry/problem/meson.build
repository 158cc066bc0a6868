test('kinds', executable('kinds', 'kinds.c', cpuid_source, dependencies: [support, internals]), suite: 'units', kwargs: common)
