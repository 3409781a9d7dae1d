#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds the mini-application, runs it with plain Kokkos and with Stiva, and profiles it.
#
#   scripts/demo.sh [--cells N] [--steps N]
#
# It uses your own Kokkos if there is one, and Debian's otherwise.
set -euo pipefail
# shellcheck source=scripts/lib/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/build.sh"

preset=$(default_preset)
build=$root/build/$preset
configure "$preset" -DSTIVA_ENABLE_TESTS=OFF
cmake --build "$build" --target finite_volume stiva_command

export OMP_PROC_BIND=${OMP_PROC_BIND:-spread} OMP_PLACES=${OMP_PLACES:-threads}
echo
"$build/examples/finite_volume" "$@"

printf '\n--- What the profiler says of both runs ---\n\n'
rm -f "$build/finite_volume.json"
"$build/bin/stiva" run -o "$build/finite_volume.json" -- "$build/examples/finite_volume" "$@" >/dev/null
"$build/bin/stiva" report "$build/finite_volume.json" --html "$build/finite_volume.html"
printf '\nOpen %s in a browser to see memory over time.\n' "$build/finite_volume.html"
