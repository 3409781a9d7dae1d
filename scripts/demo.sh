#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds the mini-application, times it plain, under autopool, with the drop-in, with Views made once and with
# Stiva, and profiles it.
#
#   scripts/demo.sh [--cells N] [--steps N]
#
# It uses your own Kokkos if there is one, and Debian's otherwise.
set -euo pipefail
# shellcheck source=scripts/lib/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/build.sh"

case ${1:-} in
  -h | --help) usage && exit ;;
esac

preset=$(default_preset)
build=$root/build/$preset
configure "$preset" -DSTIVA_ENABLE_TESTS=OFF
cmake --build "$build" --target finite_volume finite_volume_drop_in stiva_command

export OMP_PROC_BIND=${OMP_PROC_BIND:-spread} OMP_PLACES=${OMP_PLACES:-threads}
application=$build/examples/finite_volume

# row NAME COMMAND...: one run, which checks its own result, as a row of the table. The first is the baseline.
row() {
  local output time error
  output=$("${@:2}") || { echo "$output"; exit 1; }
  read -r time error < <(awk '$NF == "right" { print $(NF - 3), $(NF - 1) }' <<<"$output")
  if [[ -z ${baseline_time:-} ]]; then
    baseline_time=$time
    printf '\n%s\n\n%-36s %12s %10s %12s\n' "${output%%$'\n'*}" "" "us per step" "speed-up" "error"
  fi
  LC_ALL=C awk -v name="$1" -v time="$time" -v baseline="$baseline_time" -v error="$error" \
    'BEGIN { printf "%-36s %12s %10.2f %12s\n", name, time, baseline / time, error }'
}

row "Plain Kokkos" "$application" "$@" --variant plain
row "The same under stiva autopool" "$build/bin/stiva" autopool -- "$application" "$@" --variant plain
row "The same, built with the drop-in" "${application}_drop_in" "$@" --variant plain
row "Views made once, by hand" "$application" "$@" --variant once
row "Stiva's scratch and reductions" "$application" "$@" --variant stiva

printf '\n--- What the profiler says of the plain run and the port ---\n\n'
rm -f "$build/finite_volume.json"
"$build/bin/stiva" run -o "$build/finite_volume.json" -- "$application" "$@" >/dev/null
"$build/bin/stiva" report "$build/finite_volume.json" --html "$build/finite_volume.html"
printf '\nOpen %s in a browser to see memory over time.\n' "$build/finite_volume.html"
