#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Runs clang-tidy on what a host's build leaves out: the library for CUDA, HIP and SYCL, and the tests that have
# code for CUDA alone. It reads the host's pass of each source. Installs its tools.
set -euo pipefail
# shellcheck source=scripts/lib/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/build.sh"
# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/gpu.sh
source "$root/scripts/lib/gpu.sh"
cd "$root"

install_packages clang-tidy-22
library='/stiva\.dir/|/src/exact/device'
status=0

# tidy LANE PATTERN ARGUMENT...: the arguments turn the lane's command lines into Clang's.
tidy() {
  run-clang-tidy-22 -quiet -p "build/gpu/$1" -j "$CMAKE_BUILD_PARALLEL_LEVEL" "${@:3}" \
    -extra-arg=-Wno-unused-command-line-argument "$2" || status=1
}

configure_gpu cuda
# The nvcc on the PATH may be a link or a script.
toolkit=$(nvcc --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^#\$ TOP=//p')
tests=$(grep -rl KOKKOS_ENABLE_CUDA unit_tests | cut -d/ -f1,2 | sort -u | paste -sd'|')
tidy cuda "$library|/($tests)/" -removed-arg={-extended-lambda,-arch=sm_90} \
  -extra-arg-before={-xcuda,--cuda-host-only,--cuda-path="$toolkit",-Wno-unknown-cuda-version} \
  -extra-arg=-isystem"$toolkit/include/cccl"

# ROCm 6 reads a macro that Clang 22 no longer defines.
configure_gpu hip
tidy hip "$library" -extra-arg={--cuda-host-only,-D__AMDGCN_WAVEFRONT_SIZE=64}

# DPC++'s headers are plain C++ on the host.
configure_gpu sycl
tidy sycl "$library" -removed-arg={-fsycl,-fsycl-unnamed-lambda,-fno-sycl-id-queries-fit-in-int} \
  -extra-arg={-isystem"$deps/dpcpp/include",-DSYCL_LANGUAGE_VERSION=202012L,-Wno-deprecated-declarations}

exit $status
