# SPDX-License-Identifier: Apache-2.0
if(NOT STIVA_ENABLE_MPI)
  return()
endif()

# Stiva calls MPI's C interface only. The choice is cached, so a parent project is left to make its own.
if(PROJECT_IS_TOP_LEVEL)
  set(MPI_CXX_SKIP_MPICXX ON)
endif()
find_package(MPI REQUIRED COMPONENTS CXX)

add_library(stiva_mpi allreduce.cpp communicator.cpp peak_report.cpp)
add_library(Stiva::mpi ALIAS stiva_mpi)
target_link_libraries(stiva_mpi PUBLIC Stiva::stiva MPI::MPI_CXX)
target_include_directories(stiva_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
stiva_set_warnings(stiva_mpi)
set_target_properties(stiva_mpi PROPERTIES EXPORT_NAME mpi POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
install(TARGETS stiva_mpi EXPORT StivaTargets)

# stiva_add_mpi_test_run(NAME COMMAND ... [ENVIRONMENT VARIABLE=value ...]): a run that starts mpiexec.
function(stiva_add_mpi_test_run name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT")
  # These let Open MPI 4 and 5 start as root, and with more ranks than cores. Others ignore them.
  # Open MPI leaks, from plug-ins that are unloaded before a suppression could name them.
  stiva_add_test_run(${name} COMMAND ${arg_COMMAND} ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
    ASAN_OPTIONS=detect_leaks=0 KOKKOS_DISABLE_WARNINGS=1 ${arg_ENVIRONMENT})
endfunction()
