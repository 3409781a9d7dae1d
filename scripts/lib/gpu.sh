# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# The GPU compilers: installing each, and configuring scripts/gpu with it. Source build.sh and packages.sh first.

: "${root:?}" "${deps:?}"

# Each use_ function installs a compiler and adds to the caller's array `options`.

use_cuda() {
  if ! command -v nvcc >/dev/null; then
    # Clang, as the linter, includes one header of cuRAND.
    install_conda cuda cuda-nvcc-impl libcurand-dev cuda-version=13
    PATH=$deps/cuda/bin:$PATH
  fi
  options+=(-DBACKEND=CUDA "-DARCH_MACROS=HOPPER;HOPPER90" "-DKOKKOS_FLAGS=-extended-lambda;-arch=sm_90"
    -DCMAKE_CXX_COMPILER="$root/scripts/gpu/launch_nvcc.sh")
}

use_oldest_cuda() {
  # Unity builds of CUDA sources need CMake 3.31.
  install_conda cuda-oldest cuda-nvcc-impl cuda-version=12.2 'cmake>=3.31'
  PATH=$deps/cuda-oldest/bin:$PATH
  options+=(-DBACKEND=CUDA "-DARCH_MACROS=VOLTA;VOLTA70" -DKOKKOS_FLAGS=-extended-lambda
    -DKokkos_COMPILE_LANGUAGE=CUDA -DKokkos_CUDA_ARCHITECTURES=70-real -DCMAKE_CUDA_ARCHITECTURES=70-real
    -DCMAKE_CUDA_HOST_COMPILER=g++ -DCMAKE_CUDA_COMPILER_LAUNCHER="${CMAKE_CXX_COMPILER_LAUNCHER:-}"
    -DKOKKOS_HEADERS="$root/build/deps/kokkos4/usr/include/kokkos"
    -DSTIVA_ENABLE_KOKKOS_KERNELS=ON -DKERNELS_HEADERS="$root/build/deps/kokkos4/usr/include/trilinos")
}

# use_hip ARCHITECTURE MACRO
use_hip() {
  install_conda clang clang-21 clang-tools=21 lld=21 rocm-device-libs=6
  if [[ ! -d $deps/hip ]]; then
    open_unstable
    unpack_unstable hip libamdhip64-dev
    close_unstable
  fi
  # Some faults of the code generator show only when it optimises.
  local flags="-xhip;--offload-arch=$1;-Xarch_device;-O1"
  flags+=";--rocm-path=$root/build/deps/hip/usr;--rocm-device-lib-path=$root/build/deps/clang/lib/amdgcn/bitcode"
  # With this target, Clang uses the system's C++ library.
  options+=(-DBACKEND=HIP "-DARCH_MACROS=AMD_GPU;$2" -DKOKKOS_FLAGS="$flags"
    -DCMAKE_CXX_COMPILER="$deps/clang/bin/clang++-21" -DCMAKE_CXX_COMPILER_TARGET="$(g++ -dumpmachine)")
}

use_sycl() {
  install_dpcpp
  options+=(-DBACKEND=SYCL "-DARCH_MACROS=INTEL_GPU;INTEL_GEN" -DCMAKE_CXX_COMPILER="$deps/dpcpp/bin/icpx"
    "-DKOKKOS_FLAGS=-fsycl;-fsycl-unnamed-lambda;-fno-sycl-id-queries-fit-in-int;-O0")
}

# configure_gpu LANE: makes build/gpu/LANE. It may extend the PATH, which the build then needs.
configure_gpu() {
  "$root/scripts/setup.sh"
  install_packages libopenmpi-dev
  local options=(-G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=None -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DKOKKOS_HEADERS="$root/build/deps/kokkos5/usr/include/kokkos"
    -DSTIVA_ENABLE_TESTS=ON -DSTIVA_ENABLE_MPI=ON -DSTIVA_ENABLE_WERROR=ON)
  case $1 in
    cuda) use_cuda ;;
    cuda-oldest) use_oldest_cuda ;;
    hip) use_hip gfx90a AMD_GFX90A ;;
    hip-apu) use_hip gfx942 AMD_GFX942_APU ;;
    sycl) use_sycl ;;
  esac
  cmake -S "$root/scripts/gpu" -B "$root/build/gpu/$1" "${options[@]}" >/dev/null
}
