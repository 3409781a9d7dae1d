# SPDX-License-Identifier: Apache-2.0
# A Kokkos for a GPU, made of the headers in KOKKOS_HEADERS, which were configured for a host. It has no
# library, so its users compile and cannot link.
#
#   BACKEND         CUDA, HIP or SYCL
#   ARCH_MACROS     what Kokkos defines for the GPU, without KOKKOS_ARCH_
#   KOKKOS_FLAGS    the flags that Kokkos gives to its users

set(Kokkos_DEVICES ${BACKEND} SERIAL)
set(Kokkos_ENABLE_${BACKEND} ON)
set(Kokkos_ENABLE_SERIAL ON)

# Five headers choose Kokkos' back ends. These come first on the include path.
set(overrides ${CMAKE_CURRENT_BINARY_DIR}/kokkos)
set(macros ${ARCH_MACROS})
list(TRANSFORM macros PREPEND KOKKOS_ARCH_)
list(APPEND macros KOKKOS_ENABLE_${BACKEND} KOKKOS_ENABLE_SERIAL KOKKOS_ENABLE_CXX20)
if(BACKEND STREQUAL "CUDA")
  list(APPEND macros KOKKOS_ENABLE_CUDA_LAMBDA)
endif()
list(JOIN macros "\n#define " macros)
string(REPLACE CUDA Cuda setup_name ${BACKEND})

file(CONFIGURE OUTPUT ${overrides}/KokkosCore_config.h CONTENT [[
#include_next <KokkosCore_config.h>
#undef KOKKOS_ENABLE_OPENMP
#undef KOKKOS_ENABLE_CXX17
#define @macros@
]])
file(CONFIGURE OUTPUT ${overrides}/KokkosCore_Config_SetupBackend.hpp CONTENT [[
#include <setup/Kokkos_Setup_@setup_name@.hpp>
]])
file(CONFIGURE OUTPUT ${overrides}/KokkosCore_Config_FwdBackend.hpp CONTENT [[
#include <fwd/Kokkos_Fwd_SERIAL.hpp>
#include <fwd/Kokkos_Fwd_@BACKEND@.hpp>
]])
file(CONFIGURE OUTPUT ${overrides}/KokkosCore_Config_DeclareBackend.hpp CONTENT [[
#include <decl/Kokkos_Declare_SERIAL.hpp>
#include <decl/Kokkos_Declare_@BACKEND@.hpp>
]])
file(CONFIGURE OUTPUT ${overrides}/desul/atomics/Config.hpp CONTENT [[
#define DESUL_ATOMICS_ENABLE_@BACKEND@
]])

add_library(Kokkos::kokkoscore STATIC IMPORTED)
set_target_properties(Kokkos::kokkoscore PROPERTIES IMPORTED_LOCATION ${overrides}/absent.a)
target_include_directories(Kokkos::kokkoscore INTERFACE ${overrides} "${KOKKOS_HEADERS}")
set(in_language $<COMPILE_LANGUAGE:${Kokkos_COMPILE_LANGUAGE}>)
target_compile_definitions(Kokkos::kokkoscore INTERFACE $<${in_language}:KOKKOS_DEPENDENCE>)
target_compile_options(Kokkos::kokkoscore INTERFACE "$<${in_language}:${KOKKOS_FLAGS}>")

add_library(Kokkos::kokkos INTERFACE IMPORTED)
target_link_libraries(Kokkos::kokkos INTERFACE Kokkos::kokkoscore)

if(KERNELS_HEADERS)
  add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
  target_include_directories(Kokkos::kokkoskernels INTERFACE "${KERNELS_HEADERS}")
endif()
