# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Installing Debian packages.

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
