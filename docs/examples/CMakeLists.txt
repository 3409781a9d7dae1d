# SPDX-License-Identifier: Apache-2.0

# stiva_add_example(NAME SOURCE... [ARGUMENTS ...]): the program NAME, which checks its own result. With the
# tests enabled it is run as one, with these arguments.
function(stiva_add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" ARGUMENTS)
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE Stiva::stiva)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  stiva_set_warnings(${name})
  if(STIVA_ENABLE_TESTS)
    stiva_add_test_run(example_${name} COMMAND ${name} ${arg_ARGUMENTS})
  endif()
endfunction()

stiva_add_subdirectories()
