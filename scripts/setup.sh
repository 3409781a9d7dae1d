#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Prepares a Debian machine: installs the build tools that are missing, unpacks two builds of Kokkos
# under build/deps, and writes a CMake toolchain file for each.
#
#   scripts/setup.sh            tools and Kokkos
#   scripts/setup.sh --tools    tools only, for use with a Kokkos of your own
set -euo pipefail
# shellcheck source=scripts/lib/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/packages.sh"

deps=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build/deps

no_kokkos() {
  cat >&2 <<EOF
setup: cannot get Kokkos: $1.
Install Kokkos 4.5 or later yourself, and run the command again with Kokkos_ROOT set:
  spack install kokkos +openmp cxxstd=20 && export Kokkos_ROOT=\$(spack location -i kokkos)
  conda install -c conda-forge kokkos    && export Kokkos_ROOT=\$CONDA_PREFIX
EOF
  exit 1
}

# Runs an apt command on Debian unstable, whose lists stay apart from the system's.
unstable() {
  "$1" -o Dir::Etc::SourceList="$deps/apt/sources.list" -o Dir::Etc::SourceParts=- \
    -o Dir::State::Lists="$deps/apt/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$deps/apt/cache" \
    -o APT::Sandbox::User="$(id -un)" "${@:2}"
}

debian_mirror() {
  # shellcheck disable=SC2016 # apt expands the field
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

open_unstable() {
  command -v apt-get >/dev/null || no_kokkos "this system has no apt"
  [[ -n $(debian_mirror) ]] || as_root apt-get update -qq || true
  local mirror
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || no_kokkos "apt knows no Debian mirror"
  mkdir -p "$deps/apt/lists/partial" "$deps/apt/cache"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror unstable main" >"$deps/apt/sources.list"
  unstable apt-get update -qq -o APT::Update::Error-Mode=any || no_kokkos "Debian unstable cannot be reached"
}

# unpack DIRECTORY PACKAGE...: the packages, and those that they depend on directly and that carry Kokkos' name.
unpack() {
  local target=$deps/$1 downloads=$deps/apt/downloads libraries archive
  shift
  mapfile -t libraries < <(unstable apt-cache depends "$@" | awk '$1 == "Depends:" && $2 ~ /kokkos/ { print $2 }')
  rm -rf "$target" "$downloads"
  mkdir -p "$target" "$downloads"
  (cd "$downloads" && unstable apt-get download -qq "$@" "${libraries[@]}") || no_kokkos "apt cannot download $*"
  for archive in "$downloads"/*.deb; do dpkg -x "$archive" "$target"; done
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
  "" | --tools) ;;
  *) echo "usage: scripts/setup.sh [--tools]" >&2 && exit 2 ;;
esac

install_packages g++ cmake ninja-build python3 libgtest-dev libgmock-dev libbenchmark-dev libmpfr-dev \
  libblas-dev liblapack-dev nlohmann-json3-dev libcli11-dev libfmt-dev
[[ ${1:-} != --tools ]] || exit 0

# The files hold absolute paths, so a checkout that was moved needs them again.
grep -qsF "$deps/kokkos4.cmake" "$deps/kokkos4.cmake" && exit 0

echo "setup: unpacking Kokkos under $deps"
open_unstable
unpack runtime libc6 libstdc++6 libgcc-s1 libgomp1
unpack kokkos5 libkokkos-dev
unpack kokkos4 libtrilinos-kokkos-dev libtrilinos-kokkos-kernels-dev trilinos-dev
for lane in kokkos5 kokkos4; do
  relocate $lane
  write_toolchain $lane
done
rm -rf "$deps/apt"
