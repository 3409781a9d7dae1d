# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Choosing a Kokkos, and configuring with it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

has_own_kokkos() {
  [[ -z ${Kokkos_ROOT:-} ]] || return 0
  rm -rf "$root/build/find_kokkos"
  cmake -S "$root/scripts/cmake/find_kokkos" -B "$root/build/find_kokkos" >/dev/null 2>&1
}

default_preset() {
  if has_own_kokkos; then echo own-kokkos; else echo kokkos5; fi
}

# configure PRESET [CMAKE_ARGUMENT...]: makes build/PRESET, and installs what is missing.
configure() {
  local command=(cmake -S "$root" --log-level=WARNING --preset "$@")
  case $1 in
    own-kokkos | cuda*)
      # Kokkos_ROOT may have changed since the last run.
      command+=(-UKokkos_DIR)
      "${command[@]}" >/dev/null 2>&1 && return
      "$root/scripts/setup.sh" --tools || true
      ;;
    icpx) "$root/scripts/setup.sh" --icpx ;;
    *) "$root/scripts/setup.sh" ;;
  esac
  "${command[@]}" >/dev/null
}
