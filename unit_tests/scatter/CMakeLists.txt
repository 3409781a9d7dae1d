# SPDX-License-Identifier: Apache-2.0
stiva_add_test(scatter test_accuracy.cpp test_by_key.cpp test_reproducible.cpp test_scatter_add.cpp)
target_compile_options(test_scatter PRIVATE $<$<CONFIG:Release>:-O1>)
stiva_add_team_run(scatter)
