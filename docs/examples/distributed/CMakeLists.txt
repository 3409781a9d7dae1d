# SPDX-License-Identifier: Apache-2.0
if(NOT STIVA_ENABLE_MPI)
  return()
endif()

add_executable(distributed distributed.cpp)
target_link_libraries(distributed PRIVATE Stiva::mpi)
set_target_properties(distributed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
stiva_set_warnings(distributed)
# Where a cell falls in a vectorised loop depends on the slab, and must not decide whether it gets an FMA.
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  target_compile_options(distributed PRIVATE -ffp-contract=off)
endif()

if(STIVA_ENABLE_TESTS)
  stiva_add_mpi_test_run(example_distributed COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:distributed>
    -DMPIEXEC=${MPIEXEC_EXECUTABLE} -DNUMPROC_FLAG=${MPIEXEC_NUMPROC_FLAG}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/same_bits.cmake)
endif()
