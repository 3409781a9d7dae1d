# SPDX-License-Identifier: Apache-2.0
stiva_add_test(scan test_scan.cpp)
target_compile_options(test_scan PRIVATE $<$<CONFIG:Release>:-O1>)
stiva_add_team_run(scan)
