# Only headers are needed to build: the driver, NVRTC and cuBLAS are opened at run time.
cuda_root = ''
if get_option('cuda').allowed()
  roots = [get_option('toolkit')]
  if roots == [''] and not meson.is_cross_build()
    nvcc = find_program('nvcc', required: false)
    roots = [nvcc.found() ? fs.parent(fs.parent(nvcc.full_path())) : '', '/usr/local/cuda']
  endif
  foreach root : roots
    complete = root != '' and cuda_root == ''
    foreach header : ['cuda.h', 'nvrtc.h', 'cublas_v2.h']
      complete = complete and fs.is_file(root / 'include' / header)
    endforeach
    if complete
      cuda_root = root
    endif
  endforeach
endif
have_cuda = get_option('cuda').require(cuda_root != '',
  error_message: 'no CUDA toolkit with cuda.h, nvrtc.h and cublas_v2.h; -Dtoolkit names one').allowed()
# Searched last, as a toolkit in /usr shares its folder with the C library.
cuda_headers = declare_dependency(compile_args: have_cuda ? '-idirafter' + cuda_root / 'include' : [])

gpu_sources += files('tiers.c')
if have_cuda
  gpu_sources += files('cublas.c', 'driver.c', 'graph.c', 'kernel.c', 'loader.c', 'nvrtc.c')
endif
