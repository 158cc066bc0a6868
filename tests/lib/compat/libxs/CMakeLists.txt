# A project that finds LIBXS, compiles libxs_jit.F itself in free form, and wraps gfortran's warnings.
cmake_minimum_required(VERSION 3.16)
project(client C Fortran)
find_package(libxs 1.0 CONFIG REQUIRED)

add_executable(in_c client.c)
target_link_libraries(in_c libxs::libxs)

get_target_property(folders libxs::libxs INTERFACE_INCLUDE_DIRECTORIES)
find_file(jit_source libxs_jit.F PATHS ${folders} NO_DEFAULT_PATH)
add_executable(in_fortran client.f90 ${jit_source})
target_compile_options(in_fortran PRIVATE -ffree-form -std=f2008 -fcheck=array-temps)
target_link_options(in_fortran PRIVATE -Wl,--wrap=_gfortran_runtime_warning_at,-u,__wrap__gfortran_runtime_warning_at)
target_link_libraries(in_fortran libxs::libxs)
