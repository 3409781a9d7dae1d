# SPDX-License-Identifier: Apache-2.0
# These need only headers of the profiler, and so are built for every back end.
stiva_add_test(profiler_names test_fence_names.cpp test_function_names.cpp)

if(NOT STIVA_ENABLE_PROFILER)
  return()
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# The page's tests need Selenium, which a distribution installs for its own Python alone.
find_program(STIVA_CHROMEDRIVER chromedriver)
set(python ${Python3_EXECUTABLE})
set(chromedriver "")
foreach(candidate ${Python3_EXECUTABLE} /usr/bin/python3)
  execute_process(COMMAND ${candidate} -c "import sys, selenium; assert sys.version_info >= (3, 10)"
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(STIVA_CHROMEDRIVER AND status EQUAL 0)
    set(python ${candidate})
    set(chromedriver ${STIVA_CHROMEDRIVER})
    break()
  endif()
endforeach()

include(replay.cmake)

add_library(profiler_other_tool MODULE other_tool.cpp)
stiva_set_host_only(profiler_other_tool)

add_executable(test_profiler known_allocations.cpp)
target_link_libraries(test_profiler PRIVATE Stiva::stiva)
stiva_set_warnings(test_profiler)
target_compile_options(test_profiler PRIVATE -g) # the report names its lines
add_dependencies(test_profiler stiva_command profiler_replay profiler_other_tool)

set(environment
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
  STIVA_TEST_COMMAND=$<TARGET_FILE:stiva_command>
  STIVA_TEST_PLUGIN=$<TARGET_FILE:stiva_profiler>
  STIVA_TEST_REPLAY=$<TARGET_FILE:profiler_replay>
  STIVA_TEST_PROGRAMS=$<TARGET_FILE:test_profiler>
  STIVA_TEST_OTHER_TOOL=$<TARGET_FILE:profiler_other_tool>
  STIVA_TEST_CHROMEDRIVER=${chromedriver}
  STIVA_TEST_CMAKE=${CMAKE_COMMAND}
  STIVA_TEST_BUILD=${PROJECT_BINARY_DIR}/src)
set(unittest ${python} -B -m unittest --verbose)

foreach(suite advice baseline command crashes format operations page plugin programs)
  stiva_add_test_run(profiler_${suite} COMMAND ${unittest} test_${suite} ENVIRONMENT ${environment})
endforeach()

if(STIVA_ENABLE_EXAMPLES)
  stiva_add_test_run(profiler_mini_application COMMAND ${unittest} test_mini_application
    ENVIRONMENT ${environment} STIVA_TEST_MINI_APPLICATION=$<TARGET_FILE:finite_volume>)
endif()

if(STIVA_ENABLE_MPI)
  add_executable(profiler_ranks ranks.cpp)
  target_link_libraries(profiler_ranks PRIVATE Stiva::mpi)
  stiva_set_warnings(profiler_ranks)
  list(JOIN MPIEXEC_PREFLAGS " " preflags)
  stiva_add_mpi_test_run(profiler_mpi COMMAND ${unittest} test_mpi
    ENVIRONMENT ${environment} STIVA_TEST_RANKS=$<TARGET_FILE:profiler_ranks> OMP_NUM_THREADS=1
      "STIVA_TEST_MPIEXEC=${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${preflags}")
endif()
