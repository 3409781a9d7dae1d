# SPDX-License-Identifier: Apache-2.0
if(NOT STIVA_ENABLE_PROFILER)
  return()
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_program(STIVA_CHROMIUM NAMES chromium chromium-browser google-chrome)

include(replay.cmake)

add_library(profiler_other_tool MODULE other_tool.cpp)
stiva_set_host_only(profiler_other_tool)

add_executable(test_profiler known_allocations.cpp)
target_link_libraries(test_profiler PRIVATE Stiva::stiva)
stiva_set_warnings(test_profiler)
add_dependencies(test_profiler stiva_command profiler_replay profiler_other_tool)

set(suites command format plugin programs)
if(STIVA_CHROMIUM)
  list(APPEND suites page)
endif()
foreach(suite IN LISTS suites)
  stiva_add_test_run(profiler_${suite}
    COMMAND Python3::Interpreter -B -m unittest --verbose test_${suite}
    ENVIRONMENT
      PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
      STIVA_TEST_COMMAND=$<TARGET_FILE:stiva_command>
      STIVA_TEST_PLUGIN=$<TARGET_FILE:stiva_profiler>
      STIVA_TEST_REPLAY=$<TARGET_FILE:profiler_replay>
      STIVA_TEST_PROGRAMS=$<TARGET_FILE:test_profiler>
      STIVA_TEST_OTHER_TOOL=$<TARGET_FILE:profiler_other_tool>
      STIVA_TEST_CHROMIUM=${STIVA_CHROMIUM}
      STIVA_TEST_CMAKE=${CMAKE_COMMAND}
      STIVA_TEST_BUILD=$<TARGET_PROPERTY:stiva_command,BINARY_DIR>)
endforeach()
