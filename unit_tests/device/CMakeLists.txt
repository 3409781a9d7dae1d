# SPDX-License-Identifier: Apache-2.0
stiva_add_test(device test_cuda.cpp test_device.cpp)
stiva_add_test_run(device_checked COMMAND test_device --gtest_filter=Pointers* ENVIRONMENT STIVA_CHECK=1)
