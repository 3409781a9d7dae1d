#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Prepares a Debian machine: installs the build tools that are missing, unpacks two builds of Kokkos
# under build/deps, and writes a CMake toolchain file for each.
#
#   scripts/setup.sh            tools and Kokkos
#   scripts/setup.sh --tools    tools only, for use with a Kokkos of your own; on Ubuntu too
#   scripts/setup.sh --icpx     also Intel's compiler, from conda-forge
#
# Unless you are root it asks before it uses sudo. STIVA_SUDO=1 agrees in advance.
set -euo pipefail
# shellcheck source=scripts/lib/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/packages.sh"

no_kokkos() {
  cat >&2 <<EOF
setup: cannot get Kokkos.
Install Kokkos 4.5 or later yourself, and run the command again with Kokkos_ROOT set:
  spack install kokkos +openmp cxxstd=20 && export Kokkos_ROOT=\$(spack location -i kokkos)
  conda install -c conda-forge kokkos    && export Kokkos_ROOT=\$CONDA_PREFIX
EOF
  exit 1
}

# unpack_kokkos DIRECTORY PACKAGE...: the packages, and those that they depend on directly and that carry Kokkos' name.
unpack_kokkos() {
  local libraries
  mapfile -t libraries < <(unstable apt-cache depends "${@:2}" | awk '$1 == "Depends:" && $2 ~ /kokkos/ { print $2 }')
  unpack_unstable "$@" "${libraries[@]}" || no_kokkos
}

# Debian's CMake files name /usr, and archives that the package leaves out because they are empty.
relocate() {
  local prefix=$deps/$1/usr archive
  find "$prefix" -name '*.cmake' -exec sed -i -E "s#([\";])/usr/include/(kokkos|trilinos)#\\1$prefix/include/\\2#g" {} +
  while read -r archive; do
    [[ -e $prefix/$archive ]] || printf '!<arch>\n' >"$prefix/$archive"
  done < <(grep -rhoE --include='Kokkos*.cmake' 'lib/[^"]*/libkokkos[a-z]*\.a' "$prefix" | sort -u)
}

write_toolchain() {
  local lane=$1 runtime loader config flags
  loader=$(find "$deps/runtime" -name 'ld-linux*' -type f | sed -n 1p)
  runtime=$(dirname "$loader")
  # Unstable's libraries need a newer C runtime than the system may have, so programs start with its loader.
  flags="-Wl,--allow-shlib-undefined -Wl,--disable-new-dtags"
  {
    echo "# Written by scripts/setup.sh. Use: cmake --toolchain $deps/$lane.cmake"
    echo "list(APPEND CMAKE_PREFIX_PATH \"$deps/$lane/usr\")"
    while read -r config; do
      echo "set($(basename "$config" Config.cmake)_DIR \"$(dirname "$config")\" CACHE PATH \"\")"
    done < <(find "$deps/$lane" -name KokkosConfig.cmake -o -name KokkosKernelsConfig.cmake | sort -r)
    echo "set(CMAKE_SHARED_LINKER_FLAGS_INIT \"$flags\")"
    echo "set(CMAKE_EXE_LINKER_FLAGS_INIT \"$flags \\\"-Wl,--dynamic-linker=$loader\\\" \\"
    echo "\\\"-Wl,-rpath,$runtime:$deps/$lane/usr/lib/$(basename "$runtime"):/usr/lib/$(basename "$runtime")\\\"\")"
  } >"$deps/$lane.cmake"
}

case ${1:-} in
  "" | --tools | --icpx) ;;
  -h | --help) usage && exit ;;
  *) usage >&2 && exit 2 ;;
esac

packages=(g++ cmake ninja-build python3 libgtest-dev libgmock-dev libbenchmark-dev libmpfr-dev
  libblas-dev liblapack-dev nlohmann-json3-dev libcli11-dev libfmt-dev libdw-dev)

# The files hold absolute paths, so a checkout that was moved needs them again.
needs_kokkos() { [[ $1 != --tools ]] && ! grep -qsF "$deps/kokkos4.cmake" "$deps/kokkos4.cmake"; }

# First, all that could stop it.
require_linux
version=$(cmake_version)
[[ -n $version ]] || ! has_apt || version=$(LC_ALL=C apt-cache policy cmake | awk '/Candidate: [0-9]/ { print $2 }')
[[ -z $version ]] || require_cmake "$version"
! needs_kokkos "${1:-}" || require_debian_mirror || no_kokkos
[[ ${1:-} != --tools ]] || has_apt || complain "this system has no apt. Install its counterparts of: ${packages[*]}"

install_packages "${packages[@]}"
[[ ${1:-} != --icpx ]] || install_dpcpp
needs_kokkos "${1:-}" || exit 0

echo "setup: unpacking Kokkos under $deps"
open_unstable || no_kokkos
unpack_unstable runtime libc6 libstdc++6 libgcc-s1 libgomp1 || no_kokkos
unpack_kokkos kokkos5 libkokkos-dev
unpack_kokkos kokkos4 libtrilinos-kokkos-dev libtrilinos-kokkos-kernels-dev trilinos-dev
for lane in kokkos5 kokkos4; do
  relocate $lane
  write_toolchain $lane
done
close_unstable
