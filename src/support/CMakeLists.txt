# SPDX-License-Identifier: Apache-2.0
add_library(stiva_support errors.cpp settings.cpp table.cpp text.cpp)
target_include_directories(stiva_support
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE ${PROJECT_SOURCE_DIR}/src)
# Only these may see the private headers, whose names could hide a parent project's.
if(STIVA_ENABLE_TESTS OR STIVA_ENABLE_BENCHMARKS)
  target_include_directories(stiva_support INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
endif()
target_compile_features(stiva_support PUBLIC cxx_std_20)
