#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Compiles the library, each public header and the tests for a GPU, to objects and with warnings as errors.
# It needs no GPU, links nothing, and installs its compilers. The second word selects objects by their paths.
#
#   scripts/compile_gpu.sh LANE [PATTERN]
#
#   cuda          Kokkos 5 for an H100, with the nvcc on the PATH or else conda-forge's; checks kernels' registers
#   cuda-oldest   Kokkos 4.5 and Kokkos Kernels for a V100, with CUDA 12.2 as a language of CMake; no lone headers
#   hip           Kokkos 5 for an MI250
#   hip-apu       Kokkos 5 for an MI300A, whose memory the host shares; the library and the device tests
#   sycl          Kokkos 5 for any Intel GPU, with DPC++
set -euo pipefail
# shellcheck source=scripts/lib/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/build.sh"
# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/gpu.sh
source "$root/scripts/lib/gpu.sh"

case $#:${1:-} in
  1:-h | 1:--help) usage && exit ;;
  [12]:cuda | [12]:cuda-oldest | [12]:hip | [12]:hip-apu | [12]:sycl) ;;
  *) usage >&2 && exit 2 ;;
esac

pattern=.
[[ $1 != hip-apu ]] || pattern='/(src|unit_tests/device)/'

configure_gpu "$1"
build=$root/build/gpu/$1
# Left out: the tests that know no Kokkos, and those that build other tests' sources again.
mapfile -t objects < <(ninja -C "$build" -t inputs all | grep '\.o$' | grep -E -- "${2:-$pattern}" |
  grep -vE '/unit_tests/(pool|backend|autopool)/|/(hidden_second|test_exact_fast_math)\.dir/')
if ((${#objects[@]} == 0)); then
  echo "compile_gpu: no object matches ${2:-}" >&2
  exit 2
fi
ninja -C "$build" -j "$CMAKE_BUILD_PARALLEL_LEVEL" -k 0 "${objects[@]}"
echo "compile_gpu: ${#objects[@]} objects compile for $1"
