#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds and runs the tests and examples.
#
#   scripts/test.sh [PRESET] [CMAKE_ARGUMENT...]
#
# Without a preset it uses your own Kokkos if there is one, and Debian's otherwise.
set -euo pipefail
# shellcheck source=scripts/lib/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/build.sh"

case ${1:--D} in
  -h | --help) usage && exit ;;
  -*) preset=$(default_preset) ;;
  *) preset=$1 && shift ;;
esac

mpi=OFF
if command -v mpicxx >/dev/null && command -v mpiexec >/dev/null; then mpi=ON; fi

configure "$preset" -DSTIVA_ENABLE_TESTS=ON -DSTIVA_ENABLE_MPI=$mpi "$@"
cmake --build "$root/build/$preset"
ctest --test-dir "$root/build/$preset" --output-on-failure --no-tests=error --parallel 2
