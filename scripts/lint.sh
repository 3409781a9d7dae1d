#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Checks the format and lints of every source, the manual's code and links, and the API reference.
# Installs its tools.
set -euo pipefail
# shellcheck source=scripts/lib/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/build.sh"
# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"
cd "$root"

install_packages clang-format-22 clang-tidy-22 libomp-22-dev libopenmpi-dev shellcheck flake8 mypy python3-selenium doxygen

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

sources '*.cpp' '*.hpp' | xargs -0 clang-format-22 --dry-run --Werror
sources '*.sh' .ci/run | xargs -0 shellcheck --external-sources
sources '*.py' | xargs -0 flake8
# The Spack recipe imports Spack, which is not installed.
sources '*.py' ':!scripts/spack' | xargs -0 mypy --strict --cache-dir build/mypy
scripts/check_docs.py
doxygen docs/Doxyfile
scripts/test_check_layers.py --quiet
scripts/check_layers.py

# This lane has every component. Its unity files let clang-tidy parse Kokkos once a target, not once a source.
configure kokkos4 -B build/lint -DSTIVA_ENABLE_MPI=ON -DSTIVA_ENABLE_BENCHMARKS=ON \
  -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
run-clang-tidy-22 -quiet -p build/lint -j "$CMAKE_BUILD_PARALLEL_LEVEL"
