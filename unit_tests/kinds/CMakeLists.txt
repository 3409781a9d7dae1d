# SPDX-License-Identifier: Apache-2.0
stiva_add_test(kinds test_kinds.cpp)
target_compile_options(test_kinds PRIVATE $<$<CONFIG:Release>:-O0>)
stiva_add_test_run(kinds_checked COMMAND test_kinds ENVIRONMENT STIVA_CHECK=1)

stiva_add_compile_failure(scratch_offset_view does_not_compile.cpp SCRATCH "make the OffsetView or DynRankView from it")
stiva_add_compile_failure(copy_from_text does_not_compile.cpp TEXT "or a value that converts")
