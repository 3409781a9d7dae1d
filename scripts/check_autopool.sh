#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# The checks of autopool that need other people's headers, compilers or MPIs. It installs them, on Debian.
#
#   scripts/check_autopool.sh headers    the signatures and status codes, against NVIDIA's and AMD's headers
#   scripts/check_autopool.sh aarch64    the library, cross-compiled and run under qemu
#   scripts/check_autopool.sh mpi        two ranks on this machine, with Open MPI, UCX and MPICH; after scripts/test.sh
set -euo pipefail
# shellcheck source=scripts/lib/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/packages.sh"
# shellcheck source=scripts/lib/gpu.sh
source "$root/scripts/lib/gpu.sh"

tests=$root/unit_tests/autopool
work=$root/build/autopool
flags=(-std=c++20 -I "$root/include" -I "$root/src")

check_headers() {
  local options=()
  use_cuda
  nvcc "${flags[@]}" -c "$tests/outside/cuda_header.cpp" -o "$work/cuda_header.o"
  [[ -d $deps/hip ]] || use_hip gfx90a AMD_GFX90A
  g++ "${flags[@]}" -isystem "$deps/hip/usr/include" -fsyntax-only "$tests/outside/hip_header.cpp"
}

check_aarch64() {
  install_packages g++-aarch64-linux-gnu qemu-user
  local compiler=aarch64-linux-gnu-g++ build=$work/aarch64
  cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_CXX_COMPILER=$compiler -DCMAKE_CXX_FLAGS=-mbranch-protection=standard -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DSTIVA_ENABLE_LIBRARY=OFF -DSTIVA_ENABLE_PROFILER=OFF -DSTIVA_ENABLE_WERROR=ON >/dev/null
  cmake --build "$build" --target stiva_autopool
  $compiler "${flags[@]}" -shared -fPIC -Wl,-Bsymbolic "$tests/stand_in/cuda.cpp" -o "$build/libcuda.so"
  echo '#define STAND_IN_CUDA "./libcuda.so"' >"$build/stand_in_path.hpp"
  $compiler "${flags[@]}" -I "$build" "$tests/outside/trampoline.cpp" -o "$build/trampoline"
  (cd "$build" && qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_PRELOAD=lib/stiva/libstiva_autopool.so ./trampoline)
}

# exchange PROGRAM LAUNCHER...: both ranks get the right data, watched and pooled, and reuse their blocks.
exchange() {
  local stiva=$root/build/kokkos5/bin/stiva output
  timeout 120 "${@:2}" -n 2 "$stiva" run -o "$work/profile.json" -- "$1"
  output=$(STIVA_REPORT=1 timeout 120 "${@:2}" -n 2 "$stiva" autopool -- "$1" 2>&1) || complain "$output"
  [[ $(grep -cE 'Host +80 +56 ' <<<"$output") == 2 ]] || complain "too few blocks were reused: $output"
}

check_mpi() {
  install_packages libopenmpi-dev openmpi-bin libslurm38
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 UCX_TLS=self,sm
  local launcher=(mpiexec.openmpi --oversubscribe --mca plm_rsh_agent false --mca oob_tcp_if_include lo --mca btl "self,vader")
  mpicxx.openmpi "${flags[@]}" -DOMPI_SKIP_MPICXX "$tests/outside/exchange.cpp" -o "$work/exchange_openmpi"
  exchange "$work/exchange_openmpi" "${launcher[@]}" --mca pml ob1
  exchange "$work/exchange_openmpi" "${launcher[@]}" --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any

  # Unpacked, because an installed MPICH could change what mpicxx and mpiexec name.
  local mpich=$deps/mpich/usr archive triplet
  if [[ ! -d $mpich ]]; then
    (cd "$work" && apt-get download -qq mpich libmpich12 libmpich-dev)
    for archive in "$work"/*.deb; do dpkg -x "$archive" "$work/mpich"; done
    mv "$work/mpich" "$deps/mpich"
  fi
  triplet=$(g++ -dumpmachine)
  g++ "${flags[@]}" -DMPICH_SKIP_MPICXX -I "$mpich/include/$triplet/mpich" "$tests/outside/exchange.cpp" \
    "$mpich/lib/$triplet/libmpich.so" -Wl,-rpath,"$mpich/lib/$triplet" -o "$work/exchange_mpich"
  exchange "$work/exchange_mpich" "$mpich/bin/mpiexec.hydra" -launcher fork -localhost 127.0.0.1
}

case $#:${1:-} in
  1:-h | 1:--help) usage && exit ;;
  1:headers | 1:aarch64 | 1:mpi) ;;
  *) usage >&2 && exit 2 ;;
esac
mkdir -p "$work"
"check_$1"
echo "check_autopool: $1 passed"
