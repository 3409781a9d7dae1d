// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <iostream>
#include <vector>

#include <stiva/detail/memory/copy_ledger.hpp>
#include <stiva/detail/memory/team_ledger.hpp>
#include <stiva/figures.hpp>
#include <stiva/pool.hpp>

// The global pool's figures. These calls are thread-safe, wait for no instance, and work after finalize too.
namespace stiva {

/// Pool::usage of the global pool.
template <class MemorySpace = detail::DeviceSpace>
Usage usage() {
  return global_pool().usage<MemorySpace>();
}

/// Pool::reset_peak on the global pool.
inline void reset_peak() { global_pool().reset_peak(); }

/// Pool::peak_reports of the global pool.
inline std::vector<PeakReport> peak_reports() { return global_pool().peak_reports(); }

/// A table for each memory space, with the labels that were live at its peak; then team scratch and the
/// copies.
inline void report_peak_usage(std::ostream& out = std::cout) { global_pool().report_peak_usage(out); }

/// The figures of each TeamScratch label, from the kernels that have finished. reset_peak does not lower
/// them.
inline std::vector<TeamScratchUsage> team_scratch_usage() { return detail::team_peaks(); }

/// The copies that Stiva has made since the start, or since reset_copy_counts.
inline CopyCounts copy_counts() { return detail::counted_copies(); }

/// Sets copy_counts() to zero.
inline void reset_copy_counts() { detail::forget_copies(); }

}  // namespace stiva
