# SPDX-License-Identifier: Apache-2.0
# The pool knows memory and streams through two interfaces, and does not link Kokkos.
find_package(Threads REQUIRED)

add_library(stiva_pool
  arena.cpp arena_table.cpp borrower.cpp borrower_registry.cpp checker.cpp copy_ledger.cpp errors.cpp
  host_patterns.cpp ledger.cpp lender.cpp observers.cpp report.cpp settings.cpp space_pool.cpp
  space_pool_blocks.cpp space_pool_draining.cpp table.cpp text.cpp)
target_include_directories(stiva_pool
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE ${PROJECT_SOURCE_DIR}/src)
# Only these may see the private headers, whose names could hide a parent project's.
if(STIVA_ENABLE_TESTS OR STIVA_ENABLE_BENCHMARKS)
  target_include_directories(stiva_pool INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
endif()
target_compile_features(stiva_pool PUBLIC cxx_std_20)
target_link_libraries(stiva_pool PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# One translation unit lets the compiler inline the warm path across these files.
set_target_properties(stiva_pool PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  target_compile_options(stiva_pool PRIVATE -fno-semantic-interposition)
endif()
