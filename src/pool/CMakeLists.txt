# SPDX-License-Identifier: Apache-2.0
# The pool knows memory and streams through two interfaces, and does not link Kokkos.
find_package(Threads REQUIRED)

add_library(stiva_pool errors.cpp settings.cpp text.cpp)
target_include_directories(stiva_pool PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_compile_features(stiva_pool PUBLIC cxx_std_20)
target_link_libraries(stiva_pool PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
