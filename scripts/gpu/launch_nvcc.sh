#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# A C++ compiler that hands the users of Kokkos to nvcc and the rest to g++, as Kokkos' own launcher does.
# Debian's packages leave that out.
[[ " $* " == *" -DKOKKOS_DEPENDENCE "* ]] || exec g++ "$@"

arguments=()
for argument; do
  case $argument in
    -Werror) arguments+=(-Werror=all-warnings) ;;
    *) arguments+=("$argument") ;;
  esac
done
exec nvcc -ccbin g++ --forward-unknown-to-host-compiler -x cu "${arguments[@]}"
