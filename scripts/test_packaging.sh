#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Uses Stiva by every CMake route, from a temporary directory. The library is built twice:
#
#   shared, Kokkos 5                       the manual's recipe; with the profiler, a prefix that was moved and
#                                          CPack's archive; the same objects as the tools alone, with no Kokkos
#   static, Kokkos 4.5, MPI and Kernels    FetchContent; add_subdirectory; a moved prefix; each header alone
set -euo pipefail
# shellcheck source=scripts/lib/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/build.sh"
# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"

clang=${CLANG:-clang++-22}
"$root/scripts/setup.sh"
install_packages git libopenmpi-dev openmpi-bin
[[ -n ${CLANG:-} ]] || install_packages clang-22

# shellcheck source=scripts/lib/projects.sh
source "$root/scripts/lib/projects.sh"
# Each consumer is one process, which needs no daemon and no network.
export OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_btl=self
unity=(-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
no_kokkos=-DCMAKE_DISABLE_FIND_PACKAGE_Kokkos=ON
kokkos4=(--toolchain "$root/build/deps/kokkos4.cmake")
kokkos5=(--toolchain "$root/build/deps/kokkos5.cmake")

# refused TEXT COMMAND...
refused() {
  ! "${@:2}" >log 2>&1 || fail "succeeded: ${*:2}"
  expect_output "$1"
}

build_and_run() {
  quietly cmake --build "$1"
  quietly ctest --test-dir "$1" --output-on-failure --no-tests=error
}

# find_stiva BUILD PREFIX CMAKE_ARGUMENT...
find_stiva() { cmake -S "$projects/consumer" -B "$1" -UStiva_DIR -DStiva_ROOT="$work/$2" -DNEEDS= -DWANTS= "${@:3}"; }

# install_and_move BUILD PREFIX
install_and_move() {
  quietly cmake --install "$1" --prefix "$work/first"
  mv first "$2"
  ! grep -rlF "$work" "$2"/lib*/cmake >log || fail "these files name the build tree or the first prefix"
}

step "the manual's recipe, with shared libraries, Kokkos 5 and no other package"
# The one build that is not of unity files, which hide a missing include.
shared=(cmake -S "$root" -B shared "${kokkos5[@]}" -DCMAKE_BUILD_TYPE=None -DBUILD_SHARED_LIBS=ON)
quietly "${shared[@]}" -DCMAKE_DISABLE_FIND_PACKAGE_{nlohmann_json,CLI11,fmt}=ON
quietly cmake --build shared
install_and_move shared plain
refused "run needs the profiler; build Stiva with -DSTIVA_ENABLE_PROFILER=ON" plain/bin/stiva run -- true

step "autopool, in a project with no Kokkos"
quietly cmake -S "$projects/autopool" -B uses_autopool -DStiva_ROOT="$work/plain" "$no_kokkos"
build_and_run uses_autopool
quietly env STIVA_REPORT=1 plain/bin/stiva autopool -- uses_autopool/unlinked
expect_output "stiva: autopool in"

step "the profiler"
refused "nlohmann-json3-dev) CLI11 2 (Debian: libcli11-dev) fmt" "${shared[@]}" -DSTIVA_ENABLE_PROFILER=ON
quietly "${shared[@]}" "-UCMAKE_DISABLE_FIND_PACKAGE_*"
quietly cmake --build shared
quietly cpack --config shared/CPackConfig.cmake -B binary_archive
quietly cpack --config shared/CPackSourceConfig.cmake -B source_archive
install_and_move shared "moved prefix"

step "the tools alone"
rm -r shared/{CMakeCache.txt,bin,lib}
quietly "${shared[@]}" -DSTIVA_ENABLE_LIBRARY=OFF "$no_kokkos"
quietly cmake --build shared
install_and_move shared tools
rm -rf shared
[[ ! -e tools/include/stiva/stiva.hpp ]] || fail "the tools alone have installed the library"

step "a prefix that was moved"
quietly find_stiva uses_shared "moved prefix" "${kokkos5[@]}" "-DNEEDS=Profiler;Autopool" -DWANTS=MPI
expect_output "MPI found: FALSE"
build_and_run uses_shared
quietly readelf --dynamic "moved prefix"/lib*/libstiva.so
expect_output "[\$ORIGIN]"

step "the tools alone, on that project's program"
quietly tools/bin/stiva run --autopool -o profile.json -- uses_shared/consumer
quietly tools/bin/stiva report profile.json
expect_output "consumer's ones"
quietly cmake uses_autopool -UStiva_DIR -DStiva_ROOT="$work/tools"
build_and_run uses_autopool
refused "Build Stiva with -DSTIVA_ENABLE_LIBRARY=ON" find_stiva needs_library tools -DNEEDS=Core
refused "This installation has only the tools" find_stiva needs_library tools

step "CPack's archive"
rm -rf "moved prefix"
mkdir unpacked
tar -xf binary_archive/stiva-*.tar.gz -C unpacked --strip-components=1
quietly find_stiva uses_shared unpacked -DNEEDS=Profiler
build_and_run uses_shared

step "what an installation lacks"
refused "component MPI is not in this installation. Build Stiva with -DSTIVA_ENABLE_MPI=ON" \
  find_stiva uses_shared unpacked -DNEEDS=MPI
refused "Build Stiva with -DSTIVA_ENABLE_KOKKOS_KERNELS=ON" find_stiva uses_shared unpacked -DNEEDS=KokkosKernels
refused "component Fortran does not exist. The components are Core, MPI, KokkosKernels, Profiler and Autopool" \
  find_stiva uses_shared unpacked -DNEEDS=Fortran
refused "This Stiva was built with Kokkos 5." find_stiva mismatched unpacked "${kokkos4[@]}"
# With no toolchain file to name it, the Kokkos that Stiva was built with is found.
quietly find_stiva unaided unpacked
refused "Stiva needs Kokkos 4.5 or later, and CMake finds none" \
  cmake -S "$root" -B no_kokkos -DCMAKE_FIND_ROOT_PATH="$work/nothing" -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY

step "FetchContent, static libraries, with Kokkos 4.5"
mkdir repository
tar -xf source_archive/stiva-*.tar.gz -C repository --strip-components=1
[[ ! -e repository/build && ! -d repository/.git ]] || fail "the source archive has build/ or .git/"
quietly git -C repository init --initial-branch=release
quietly git -C repository add .
quietly git -C repository -c user.name=test -c user.email= -c commit.gpgsign=false commit -m Release
quietly cmake -S "$projects/parent" -B parent "${kokkos4[@]}" "${unity[@]}" -DGIT_URL="file://$work/repository"
quietly diff parent/kokkos_only.flags parent/consumer.flags
build_and_run parent

step "add_subdirectory"
rm parent/CMakeCache.txt parent/consumer
quietly cmake -S "$projects/parent" -B parent "${kokkos4[@]}" "${unity[@]}" -DSOURCES="$work/parent/_deps/stiva-src"
build_and_run parent

step "autopool as a subdirectory"
quietly cmake -S "$projects/autopool" -B builds_autopool "${unity[@]}" -DSOURCES="$root" "$no_kokkos" \
  -DSTIVA_ENABLE_LIBRARY=OFF
build_and_run builds_autopool

step "MPI and Kokkos Kernels, installed by the parent project"
quietly cmake parent -DSTIVA_ENABLE_MPI=ON -DSTIVA_ENABLE_KOKKOS_KERNELS=ON -DSTIVA_ENABLE_AUTOPOOL=OFF
quietly cmake --build parent
install_and_move parent static
rm -rf parent
quietly ls static/lib/libstiva.a
quietly find_stiva uses_static static "${kokkos4[@]}" "-DNEEDS=MPI;KokkosKernels"
build_and_run uses_static

step "the names of components"
quietly find_stiva uses_static static \
  "-DNEEDS=mpi;Stiva::mpi;kokkos_kernels;KOKKOS_KERNELS;kokkos-kernels;kokkoskernels;Kernels;stiva;core"
refused "Build Stiva with -DSTIVA_ENABLE_PROFILER=ON" find_stiva uses_static static -DNEEDS=profiler
refused "Build Stiva with -DSTIVA_ENABLE_AUTOPOOL=ON" find_stiva uses_static static -DNEEDS=Autopool
without=(-DCMAKE_DISABLE_FIND_PACKAGE_{MPI,KokkosKernels}"=ON")
quietly find_stiva uses_static static "${without[@]}"
refused "needs MPI, which CMake cannot find" find_stiva uses_static static "${without[@]}" -DNEEDS=MPI
refused "needs Kokkos Kernels, which" find_stiva uses_static static "${without[@]}" -DNEEDS=KokkosKernels

for compiler in g++ "$clang"; do
  step "each header alone, with $compiler"
  rm -rf headers
  quietly cmake -S "$projects/headers" -B headers "${kokkos4[@]}" -DCMAKE_CXX_COMPILER="$compiler" \
    -DStiva_ROOT="$work/static"
  quietly cmake --build headers
  for header in static/include/stiva/*.hpp; do
    refused "Stiva needs C++20" "$compiler" -std=c++17 -fsyntax-only -Istatic/include -include "$header" -xc++ /dev/null
    [[ $(grep -c 'error:' log) == 1 ]] || fail "$header gives more than one error under C++17"
  done
done
step "passed"
