# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Installing packages: Debian's into the system, and Debian unstable's and conda-forge's under build/deps.

# Checkouts can share the directory through a link.
deps=$(realpath -m "$(dirname "${BASH_SOURCE[0]}")/../../build/deps")

complain() {
  echo "setup: $*" >&2
  return 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the packages that are missing. Without apt, CMake names whatever it cannot find.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "setup: installing ${missing[*]}"
  if ! { as_root apt-get update -qq || true; } ||
    ! as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null; then
    echo "setup: could not install them. Ask an administrator to run: apt-get install ${missing[*]}" >&2
    return 1
  fi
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
  command -v apt-get >/dev/null || complain "this system has no apt" || return
  [[ -n $(debian_mirror) ]] || as_root apt-get update -qq || true
  local mirror
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || complain "apt knows no Debian mirror" || return
  mkdir -p "$deps/apt/lists/partial" "$deps/apt/cache"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror unstable main" >"$deps/apt/sources.list"
  unstable apt-get update -qq -o APT::Update::Error-Mode=any || complain "Debian unstable cannot be reached"
}

close_unstable() { rm -rf "$deps/apt"; }

# unpack_unstable DIRECTORY PACKAGE...: the directory appears only when all of them are unpacked.
unpack_unstable() {
  local target=$deps/$1 downloads=$deps/apt/downloads archive
  shift
  rm -rf "$target" "$downloads"
  mkdir -p "$downloads"
  (cd "$downloads" && unstable apt-get download -qq "$@") || complain "apt cannot download $*" || return
  for archive in "$downloads"/*.deb; do dpkg -x "$archive" "$downloads/files" || return; done
  mv "$downloads/files" "$target"
}

# install_conda DIRECTORY PACKAGE...: an environment from conda-forge, unless that one is already there.
install_conda() {
  local target=$deps/$1
  shift
  # An environment holds absolute paths, so a checkout that was moved needs it again.
  ! grep -qsxF "$target $*" "$target/installed" || return 0
  command -v micromamba >/dev/null ||
    complain "micromamba is needed to install $* from conda-forge. Install it, and put it on the PATH." || return
  echo "setup: installing $* under $target"
  rm -rf "$target"
  micromamba create --quiet --yes --prefix "$target" --override-channels --channel conda-forge "$@" >/dev/null ||
    complain "micromamba cannot install $*" || return
  echo "$target $*" >"$target/installed"
}

install_dpcpp() { install_conda dpcpp dpcpp_impl_linux-64=2025.3; }
