# SPDX-License-Identifier: Apache-2.0
stiva_add_test(copy
  test_batch.cpp test_deep_copy.cpp test_host_access.cpp test_ordering.cpp test_overlap.cpp test_strided.cpp test_transfers.cpp)
target_include_directories(test_copy PRIVATE ${PROJECT_SOURCE_DIR}/src)

stiva_add_test_run(copy_checked COMMAND test_copy --gtest_filter=-Overlap*:Strided*:Staged*:Helpers* ENVIRONMENT STIVA_CHECK=1)
# The part that ThreadSanitizer runs.
stiva_add_test_run(copy_threads COMMAND test_copy --gtest_filter=Helpers*:Staged*)
stiva_add_test_run(copy_traced COMMAND test_copy --gtest_filter=Trace* ENVIRONMENT STIVA_TRACE=1)

stiva_add_test(copy_elementwise test_elementwise.cpp)
