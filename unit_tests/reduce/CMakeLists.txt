# SPDX-License-Identifier: Apache-2.0
stiva_add_test(reduce parallel_reduce.cpp edges.cpp named.cpp property.cpp)
# One unity file instantiates each kernel once.
set_target_properties(test_reduce PROPERTIES UNITY_BUILD ON)
target_compile_options(test_reduce PRIVATE $<$<CONFIG:Release>:-O1>)

stiva_add_test_run(reduce_traced COMMAND test_reduce --gtest_filter=FunctorTrace* ENVIRONMENT STIVA_TRACE=1)
stiva_add_test_run(reduce_checked COMMAND test_reduce --gtest_filter=*Checked* ENVIRONMENT STIVA_CHECK=1)

stiva_add_test(reduce_differential differential.cpp)
target_compile_options(test_reduce_differential PRIVATE $<$<CONFIG:Release>:-O1>)
stiva_add_test(reduce_axes axes.cpp)
stiva_add_test(reduce_arithmetic arithmetic.cpp)

stiva_add_test(segments segments.cpp)
target_compile_options(test_segments PRIVATE $<$<CONFIG:Release>:-O1>)
stiva_add_test_run(segments_checked COMMAND test_segments --gtest_filter=*OutOfRange* ENVIRONMENT STIVA_CHECK=1)
stiva_add_team_run(segments)

stiva_add_test(many_results many_results.cpp positions.cpp teams.cpp)
target_compile_options(test_many_results PRIVATE $<$<CONFIG:Release>:-O1> ${stiva_strict_math})
stiva_add_team_run(many_results)
