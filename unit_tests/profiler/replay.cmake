# SPDX-License-Identifier: Apache-2.0
# The tests and the benchmarks both use it, and either may be built alone.
if(NOT TARGET profiler_replay)
  find_package(Threads REQUIRED)
  add_executable(profiler_replay ${CMAKE_CURRENT_LIST_DIR}/replay.cpp)
  target_link_libraries(profiler_replay PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(profiler_replay PROPERTIES ENABLE_EXPORTS ON)
  target_compile_options(profiler_replay PRIVATE -g) # the report names its lines
  stiva_set_host_only(profiler_replay)
endif()
