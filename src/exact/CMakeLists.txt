# SPDX-License-Identifier: Apache-2.0
set(sources device.cpp host.cpp slices.cpp)
target_sources(stiva PRIVATE ${sources})
set_property(SOURCE ${sources} TARGET_DIRECTORY stiva APPEND PROPERTY COMPILE_OPTIONS ${stiva_strict_math})
