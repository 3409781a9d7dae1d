# SPDX-License-Identifier: Apache-2.0
# The code that CUDA and HIP share, on a stand-in for their runtimes.
add_executable(test_backend test_native.cpp ${PROJECT_SOURCE_DIR}/src/backend/native/events.cpp)
target_include_directories(test_backend PRIVATE .)
target_link_libraries(test_backend PRIVATE stiva_pool GTest::gmock_main)
stiva_set_warnings(test_backend)
stiva_add_test_run(backend COMMAND test_backend)
