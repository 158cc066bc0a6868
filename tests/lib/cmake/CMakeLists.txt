# A client of the installed package. EXAMPLE is the README's program.
cmake_minimum_required(VERSION 3.16)
project(client C Fortran)
find_package(xd 0.1 REQUIRED)

function(client target source)
  add_executable(${target} ${source})
  target_link_libraries(${target} xd::${target})
endfunction()

client(xd ${EXAMPLE})
client(static ${EXAMPLE})
client(blas ../blas/plain.c)
client(fortran ../../../docs/examples/gradient.f90)
