# SPDX-License-Identifier: Apache-2.0
# Each test makes a mistake and sees it reported. The tests skip themselves where their tool is not watching.
stiva_add_test(misuse test_checks.cpp test_sanitizers.cpp)
stiva_add_test_run(misuse_checked COMMAND test_misuse ENVIRONMENT STIVA_CHECK=1)
stiva_add_test_run(misuse_direct COMMAND test_misuse ENVIRONMENT STIVA_ALLOCATOR=direct)

if(STIVA_KOKKOS_HAS_CUDA AND NOT STIVA_PORTABLE)
  find_program(STIVA_COMPUTE_SANITIZER compute-sanitizer)
endif()
if(STIVA_COMPUTE_SANITIZER)
  foreach(mistake WritePastTheEnd WriteAfterRelease)
    stiva_add_test_run(compute_sanitizer_${mistake} COMMAND ${STIVA_COMPUTE_SANITIZER} $<TARGET_FILE:test_misuse>
      --gtest_also_run_disabled_tests --gtest_filter=ComputeSanitizer.DISABLED_${mistake})
    set_tests_properties(compute_sanitizer_${mistake} PROPERTIES
      PASS_REGULAR_EXPRESSION "Invalid __global__ write of size 4")
  endforeach()
endif()
