# SPDX-License-Identifier: Apache-2.0
# The only code that names a vendor's API.
if(NOT STIVA_KOKKOS_HAS_CUDA OR STIVA_PORTABLE)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(stiva PRIVATE ${sources})
target_link_libraries(stiva PRIVATE ${CMAKE_DL_LIBS})
