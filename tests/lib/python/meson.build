# The package as it lies in the build folder. wheel.sh tests it as pip installs it.
if not have_python or sanitised
  test('Python', skip, args: ['Python', 'it needs -Dpython=enabled, and no sanitiser'], suite: 'python')
  subdir_done()
endif
test('Python', python, args: files('run.py'), suite: 'python', depends: python_package, timeout: common['timeout'],
  env: threads_env + ['PYTHONPATH=' + python_path, 'XD_TEST_TIER=' + (have_llvm ? 'llvm' : 'generic')])
if have_llvm
  test('Python wheel', find_program('wheel.sh'), suite: ['python', 'long'], timeout: common['timeout'])
endif
