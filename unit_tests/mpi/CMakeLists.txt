# SPDX-License-Identifier: Apache-2.0
if(NOT STIVA_ENABLE_MPI)
  return()
endif()

add_executable(test_mpi mpi.cpp)
target_include_directories(test_mpi PRIVATE ..)
target_link_libraries(test_mpi PRIVATE Stiva::mpi GTest::gtest GTest::gmock)
stiva_set_warnings(test_mpi)

foreach(ranks 1 2 3 4)
  math(EXPR threads "5 - ${ranks}")
  stiva_add_mpi_test_run(mpi_${ranks}_ranks ENVIRONMENT OMP_NUM_THREADS=${threads}
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS} $<TARGET_FILE:test_mpi>)
endforeach()
