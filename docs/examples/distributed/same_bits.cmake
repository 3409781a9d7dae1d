# SPDX-License-Identifier: Apache-2.0
# Runs PROGRAM on several numbers of ranks and threads, and fails unless each run prints the same totals.
cmake_minimum_required(VERSION 3.23)

set(rank_counts 1 1 2 3 4)
set(thread_counts 1 5 3 2 1)
foreach(ranks threads IN ZIP_LISTS rank_counts thread_counts)
  set(ENV{OMP_NUM_THREADS} ${threads})
  execute_process(COMMAND ${MPIEXEC} ${NUMPROC_FLAG} ${ranks} ${PROGRAM}
    OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "total [^\n]+" totals "${output}")
  message(STATUS "${ranks} ranks of ${threads} threads: ${totals}")
  if(NOT DEFINED first_totals)
    set(first_totals "${totals}")
  endif()
  if(NOT totals OR NOT totals STREQUAL first_totals)
    message(FATAL_ERROR "Expected \"${first_totals}\" in:\n${output}")
  endif()
endforeach()
