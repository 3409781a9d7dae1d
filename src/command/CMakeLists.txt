# SPDX-License-Identifier: Apache-2.0
# The stiva command. It links no Kokkos, and only the profiler's subcommands need other packages.
if(NOT TARGET stiva_autopool)
  return()
endif()

add_executable(stiva_command launch.cpp main.cpp preload.cpp)
add_executable(Stiva::command ALIAS stiva_command)
stiva_set_host_only(stiva_command)
target_include_directories(stiva_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(stiva_command PRIVATE stiva_support_embedded)
add_dependencies(stiva_command stiva_autopool)
set_target_properties(stiva_command PROPERTIES EXPORT_NAME command OUTPUT_NAME stiva
  RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
install(TARGETS stiva_command EXPORT StivaCommandTargets)

# The command finds its libraries relative to itself, so that the prefix may move.
file(RELATIVE_PATH installed_directory ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/stiva)
set(has_profiler false)
if(STIVA_ENABLE_PROFILER)
  set(has_profiler true)
endif()
configure_file(build_facts.hpp.in build_facts.hpp @ONLY)
if(NOT STIVA_ENABLE_PROFILER)
  return()
endif()

foreach(part page.html page.css chart.js tables.js)
  file(READ report/page/${part} ${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page/${part})
endforeach()
configure_file(report/page/page_text.hpp.in page_text.hpp @ONLY)

# Optimising what runs once would double the time to build the command. It is listed last, so that the
# linker keeps the optimised copy of each template.
set(run_once profiler_commands.cpp report/changes.cpp report/check.cpp report/costs.cpp report/document.cpp
  report/edits.cpp report/notes.cpp report/page.cpp report/peaks.cpp report/report.cpp report/steps.cpp
  report/terminal.cpp)
if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
  set_property(SOURCE ${run_once} PROPERTY COMPILE_OPTIONS -Xcompiler) # or it warns of a second -O
endif()
set_property(SOURCE ${run_once} APPEND PROPERTY COMPILE_OPTIONS -O0)
target_sources(stiva_command PRIVATE
  ../profiler/format/read.cpp ../profiler/format/references.cpp report/charts.cpp report/gain.cpp
  report/json_output.cpp report/operations.cpp report/origins.cpp report/page_faults.cpp report/regions.cpp
  report/summary.cpp report/temporaries.cpp report/totals.cpp report/trace.cpp ${run_once})
target_link_libraries(stiva_command PRIVATE
  nlohmann_json::nlohmann_json CLI11::CLI11 fmt::fmt-header-only Threads::Threads)
add_dependencies(stiva_command stiva_profiler)
