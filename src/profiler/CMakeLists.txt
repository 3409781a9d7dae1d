# SPDX-License-Identifier: Apache-2.0
# The Kokkos Tools plug-in and the stiva command. Neither links Kokkos, so one build serves every program.
if(NOT STIVA_ENABLE_PROFILER)
  return()
endif()

find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 2 REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_path(STIVA_LIBDW_INCLUDE_DIR elfutils/libdwfl.h)
find_library(STIVA_LIBDW_LIBRARY dw)
if(NOT STIVA_LIBDW_INCLUDE_DIR OR NOT STIVA_LIBDW_LIBRARY)
  message(FATAL_ERROR "STIVA_ENABLE_PROFILER needs libdw, of elfutils (Debian: libdw-dev). "
    "Install it, or add its prefix to CMAKE_PREFIX_PATH.")
endif()

add_library(stiva_profiler MODULE format/write.cpp
  plugin/calls.cpp plugin/crashes.cpp plugin/destination.cpp plugin/history.cpp plugin/hooks.cpp plugin/paging.cpp
  plugin/queue.cpp plugin/recorder.cpp plugin/regions.cpp plugin/session.cpp plugin/stacks.cpp plugin/unwind.cpp)
target_link_libraries(stiva_profiler PRIVATE stiva_support_embedded nlohmann_json::nlohmann_json Threads::Threads
  ${CMAKE_DL_LIBS})
# Its signal handlers must outlive a dlclose, and must not wait for the loader to bind a symbol.
target_link_options(stiva_profiler PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/plugin/exports.map LINKER:-z,nodelete,-z,now)

add_executable(stiva_symbols symbols/main.cpp)
target_include_directories(stiva_symbols SYSTEM PRIVATE ${STIVA_LIBDW_INCLUDE_DIR})
target_link_libraries(stiva_symbols PRIVATE ${STIVA_LIBDW_LIBRARY})
set(symbols_file stiva-symbols)
set_target_properties(stiva_symbols PROPERTIES OUTPUT_NAME ${symbols_file} DEBUG_POSTFIX ""
  INSTALL_RPATH_USE_LINK_PATH ON RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib/stiva>)
add_dependencies(stiva_profiler stiva_symbols)

foreach(part page.html page.css chart.js tables.js)
  file(READ page/${part} ${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${part})
endforeach()
configure_file(page/page_text.hpp.in page_text.hpp @ONLY)

# Optimising what runs once would double the time to build the command. It is listed last, so that the
# linker keeps the optimised copy of each template.
set(run_once command/advice.cpp command/notes.cpp
  command/autopool.cpp command/check.cpp command/document.cpp command/launch.cpp command/main.cpp
  command/page.cpp command/report.cpp command/run.cpp command/terminal.cpp)
if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
  set_property(SOURCE ${run_once} PROPERTY COMPILE_OPTIONS -Xcompiler) # or it warns of a second -O
endif()
set_property(SOURCE ${run_once} APPEND PROPERTY COMPILE_OPTIONS -O0)
add_executable(stiva_command
  format/read.cpp command/charts.cpp command/gain.cpp command/json_output.cpp command/origins.cpp
  command/summary.cpp command/temporaries.cpp command/totals.cpp command/waits.cpp ${run_once})
target_link_libraries(stiva_command PRIVATE
  stiva_support_embedded nlohmann_json::nlohmann_json CLI11::CLI11 fmt::fmt-header-only Threads::Threads)
add_dependencies(stiva_command stiva_profiler stiva_autopool)

# The command finds the plug-in relative to itself, in the build tree and in a prefix that may move.
file(RELATIVE_PATH installed_directory ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/stiva)
set(plugin_file ${CMAKE_SHARED_MODULE_PREFIX}stiva_profiler${CMAKE_SHARED_MODULE_SUFFIX})
configure_file(build_facts.hpp.in build_facts.hpp @ONLY)
set_target_properties(stiva_profiler PROPERTIES EXPORT_NAME profiler DEBUG_POSTFIX ""
  LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib/stiva>)
set_target_properties(stiva_command PROPERTIES EXPORT_NAME command OUTPUT_NAME stiva
  RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)

foreach(target stiva_profiler stiva_symbols stiva_command)
  stiva_set_host_only(${target})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endforeach()

install(TARGETS stiva_command stiva_profiler EXPORT StivaTargets LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/stiva)
install(TARGETS stiva_symbols RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/stiva)
