# Its name is not LIBXSMM's, so that only a program that asks for it gets it.
libxdxsmm = shared_library('xdxsmm', 'xsmm.c', dependencies: xd_dep, install: true, install_rpath: '$ORIGIN', kwargs: hidden)
