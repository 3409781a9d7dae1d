#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Gives the drop-in to a project that knows nothing of Stiva, by its one option, from a temporary directory.
set -euo pipefail
# shellcheck source=scripts/lib/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/build.sh"
# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/projects.sh
source "$root/scripts/lib/projects.sh"

"$root/scripts/setup.sh"
install_packages gfortran
project=$projects/unaware
from_checkout=-DCMAKE_PROJECT_INCLUDE=$root/scripts/cmake/DropIn.cmake

# build DIRECTORY LANE CMAKE_ARGUMENT...: leaves what CMake said in DIRECTORY.log.
build() {
  local toolchain=(--toolchain "$root/build/deps/$2.cmake")
  quietly cmake -S "$project/prebuilt" -B "prebuilt_$2" "${toolchain[@]}"
  quietly cmake --build "prebuilt_$2"
  quietly cmake -S "$project" -B "$1" "${toolchain[@]}" -DPREBUILT="$work/prebuilt_$2/libprebuilt.a" "${@:3}"
  cp log "$1.log"
  quietly cmake --build "$1"
}

# expect_drop_in PROGRAM
expect_drop_in() {
  quietly env STIVA_REPORT=1 OMP_NUM_THREADS=2 "$1"
  expect_output "C++20: right"
  expect_output "stiva: autopool in"
  for label in "in numerics" "in a wrapper" unqualified; do expect_output "parallel_reduce \"$label\" 1 Stiva"; done
  expect_output 'parallel_scan "in a member" 1 Kokkos'
}

step "an installed Kokkos and static libraries, from the checkout"
build static kokkos5 "$from_checkout"
expect_drop_in static/solver

step "the same binary on Kokkos' own code"
quietly env STIVA_REPORT=1 STIVA_DROP_IN=0 static/solver
[[ $(<log) == "C++20: right" ]] || fail "the drop-in was at work"

step "a port that has Stiva through the option alone"
quietly cmake --build static --target ported
quietly env OMP_NUM_THREADS=2 static/ported
expect_output "ported: 200"

step "what the project installs and exports"
quietly cmake --install static --prefix "$work/installed"
! grep -ril stiva installed/lib/cmake static/numerics/NumericsTargets.cmake >log || fail "these name Stiva"
rm -rf static
expect_drop_in installed/bin/solver
quietly cmake -S "$project/downstream" -B downstream --toolchain "$root/build/deps/kokkos5.cmake" -DINSTALLED="$work/installed"
quietly cmake --build downstream
quietly env STIVA_REPORT=1 OMP_NUM_THREADS=2 downstream/downstream
expect_output 'parallel_reduce "in numerics" 1 Stiva'

step "Kokkos in the project's tree, shared libraries and Makefiles, from an installation"
quietly cmake -S "$root" -B tools -DCMAKE_BUILD_TYPE=None -DSTIVA_ENABLE_LIBRARY=OFF -DSTIVA_ENABLE_PROFILER=OFF
quietly cmake --build tools
quietly cmake --install tools --prefix "$work/stiva prefix"
build in_tree kokkos5 -G "Unix Makefiles" -DIN_TREE=5.0.0 -DBUILD_SHARED_LIBS=ON \
  -DCMAKE_PROJECT_INCLUDE="$work/stiva prefix/share/stiva/scripts/cmake/DropIn.cmake"
expect_drop_in in_tree/solver

step "Kokkos 4.5 under C++17, and then under C++20"
build old kokkos4 "$from_checkout" -DCMAKE_CXX_STANDARD=17
cp old.log log
expect_output "cached allocation alone: wrappers, solver, ported, numerics"
quietly env STIVA_REPORT=1 old/solver
expect_output "C++17: right"
expect_output "stiva: autopool in"
build old kokkos4 "$from_checkout" -DCMAKE_CXX_STANDARD=20
expect_drop_in old/solver
step "passed"
