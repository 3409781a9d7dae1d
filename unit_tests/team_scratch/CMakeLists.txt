# SPDX-License-Identifier: Apache-2.0
stiva_add_test(team_scratch test_team_scratch.cpp)
target_compile_options(test_team_scratch PRIVATE $<$<CONFIG:Release>:-O1> ${stiva_strict_math})
stiva_add_test_run(team_scratch_checked COMMAND test_team_scratch --gtest_filter=-*Death*:*Warm ENVIRONMENT STIVA_CHECK=1)
