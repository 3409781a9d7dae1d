# SPDX-License-Identifier: Apache-2.0
stiva_add_test(copy test_deep_copy.cpp test_host_access.cpp test_ordering.cpp test_overlap.cpp test_strided.cpp)
target_include_directories(test_copy PRIVATE ${PROJECT_SOURCE_DIR}/src)

stiva_add_test_run(copy_checked COMMAND test_copy --gtest_filter=-Overlap*:Strided*:Staged* ENVIRONMENT STIVA_CHECK=1)
stiva_add_test_run(copy_traced COMMAND test_copy --gtest_filter=Trace* ENVIRONMENT STIVA_TRACE=1)

stiva_add_test(copy_elementwise test_elementwise.cpp)
