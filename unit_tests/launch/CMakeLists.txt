# SPDX-License-Identifier: Apache-2.0
stiva_add_test(launch test_instances.cpp test_kernels.cpp test_limits.cpp)
set_target_properties(test_launch PROPERTIES UNITY_BUILD ON)
target_compile_options(test_launch PRIVATE $<$<CONFIG:Release>:-O1> ${stiva_strict_math})
# Enough for two teams of four, or one of eight, on a host.
set_property(TEST launch APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=8)
