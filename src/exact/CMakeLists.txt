# SPDX-License-Identifier: Apache-2.0
set(sources device.cpp host.cpp slices.cpp)
target_sources(stiva PRIVATE ${sources})

# These come after a parent project's flags, and so undo them.
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
  set_property(SOURCE ${sources} TARGET_DIRECTORY stiva APPEND PROPERTY COMPILE_OPTIONS
    -fno-fast-math -ffp-contract=off)
endif()
