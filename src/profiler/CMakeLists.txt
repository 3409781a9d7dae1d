# SPDX-License-Identifier: Apache-2.0
# The Kokkos Tools plug-in, and its helper that reads debug information. Neither links Kokkos, so one build
# serves every program.
if(NOT STIVA_ENABLE_PROFILER)
  return()
endif()

add_library(stiva_profiler MODULE format/write.cpp
  plugin/allocator_calls.cpp plugin/child.cpp plugin/crashes.cpp plugin/destination.cpp plugin/history.cpp
  plugin/hooks.cpp plugin/labels.cpp plugin/operations.cpp plugin/paging.cpp plugin/process.cpp plugin/queue.cpp
  plugin/recorder.cpp plugin/regions.cpp plugin/session.cpp plugin/stacks.cpp plugin/unwind.cpp plugin/windows.cpp)
target_link_libraries(stiva_profiler PRIVATE stiva_support_embedded nlohmann_json::nlohmann_json Threads::Threads
  ${CMAKE_DL_LIBS})
# Its signal handlers must outlive a dlclose, and must not wait for the loader to bind a symbol.
target_link_options(stiva_profiler PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/plugin/exports.map LINKER:-z,nodelete,-z,now)
set_target_properties(stiva_profiler PROPERTIES EXPORT_NAME profiler DEBUG_POSTFIX ""
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib/stiva>)
stiva_set_host_only(stiva_profiler)

add_executable(stiva_symbols symbols/main.cpp)
target_include_directories(stiva_symbols SYSTEM PRIVATE ${STIVA_LIBDW_INCLUDE_DIR})
target_link_libraries(stiva_symbols PRIVATE ${STIVA_LIBDW_LIBRARY})
set_target_properties(stiva_symbols PROPERTIES OUTPUT_NAME stiva-symbols DEBUG_POSTFIX ""
  INSTALL_RPATH_USE_LINK_PATH ON RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib/stiva>)
stiva_set_host_only(stiva_symbols)

# Every program of a run loads this one, so it must bring neither a C++ library nor a sanitizer.
add_library(stiva_signals MODULE signals/wrappers.cpp)
target_link_libraries(stiva_signals PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(stiva_signals PRIVATE -fno-exceptions)
target_link_options(stiva_signals PRIVATE LINKER:--as-needed)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_compile_options(stiva_signals PRIVATE -fno-sanitize=all)
  target_link_options(stiva_signals PRIVATE -fno-sanitize=all)
endif()
set_target_properties(stiva_signals PROPERTIES CXX_VISIBILITY_PRESET default DEBUG_POSTFIX ""
  LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib/stiva>)
stiva_set_host_only(stiva_signals)
add_dependencies(stiva_profiler stiva_signals stiva_symbols)

install(TARGETS stiva_profiler EXPORT StivaCommandTargets LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/stiva)
install(TARGETS stiva_signals stiva_symbols DESTINATION ${CMAKE_INSTALL_LIBDIR}/stiva)
