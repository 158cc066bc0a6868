# The package xd. Its extension module has libxd linked in, and finds the LLVM module in its own folder.
# The same layout is made in the build folder, for the tests.
python = import('python').find_installation(pure: false, required: get_option('python'), modules: 'numpy')
have_python = python.found()
if have_python
  subdir('xd')
endif
