# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# What the scripts need of a machine, checked before they change anything. macOS' bash 3.2 must get this far.

# shellcheck disable=SC2034 # for the scripts that source this
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Prints the comment that opens the running script, after its licence line.
usage() { sed -n '3,${/^#/!q;s/^# \{0,1\}//p;}' "$0"; }

complain() {
  echo "setup: $*" >&2
  return 1
}

require_linux() {
  [[ $(uname -s) == Linux ]] || complain "Stiva's scripts, autopool and the profiler need Linux.
The library alone may build here, with a Kokkos of your own, but has not been tried:
  cmake -S . -B build/release -DKokkos_ROOT=/path/to/kokkos && cmake --build build/release"
}

# Prints nothing if there is no CMake.
cmake_version() { cmake --version 2>/dev/null | awk 'NR == 1 { print $3 }' || true; }

# require_cmake VERSION
require_cmake() {
  [[ -n $1 && $(printf '3.23\n%s\n' "$1" | sort -V | sed -n 1p) == 3.23 ]] ||
    complain "Stiva needs CMake 3.23 or later, and this system has ${1:-none}.
Put a newer one on the PATH: load a module, or run 'pip install cmake' or 'conda install -c conda-forge cmake'."
}
