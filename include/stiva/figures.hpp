// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <cstddef>
#include <limits>
#include <string>
#include <vector>

namespace stiva {

/// Given to set_limit, it lifts the limit.
inline constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

/// A pool's figures for one memory space.
struct Usage {
  std::size_t in_use = 0;                 ///< bytes as requested, scratch and buffers together
  std::size_t peak = 0;                   ///< the most that in_use has been
  std::size_t reserved = 0;               ///< bytes held from Kokkos, or from the driver's pool
  std::size_t upstream_allocations = 0;   ///< blocks that Kokkos has given
  std::size_t out_of_order_releases = 0;  ///< locks released before a newer View on their stream

  friend bool operator==(const Usage&, const Usage&) = default;
};

/// The loans with one label.
struct LabelUsage {
  std::string label;      ///< as it was given
  std::size_t count = 0;  ///< that are live
  std::size_t bytes = 0;  ///< as requested, in all

  friend bool operator==(const LabelUsage&, const LabelUsage&) = default;
};

/// What report_peak_usage prints for one memory space on one device.
struct PeakReport {
  std::string space;                     ///< Kokkos' name of it
  int device = 0;                        ///< the runtime's number for it
  Usage usage;                           ///< on that device
  std::size_t size_to_reserve = 0;       ///< the most that one thread has needed on one stream, with padding
  std::vector<LabelUsage> live_at_peak;  ///< largest first
};

/// The TeamScratch objects with one label. Both sizes are bytes for each team.
struct TeamScratchUsage {
  std::string label;      ///< as it was given
  std::size_t given = 0;  ///< the most that one was made with
  std::size_t peak = 0;   ///< the most that a team has held, and so the size to ask for

  friend bool operator==(const TeamScratchUsage&, const TeamScratchUsage&) = default;
};

/// The copies in one direction.
struct CopyCount {
  std::size_t calls = 0;  ///< how many
  std::size_t bytes = 0;  ///< their sum

  friend bool operator==(const CopyCount&, const CopyCount&) = default;
};

/// The copies that Stiva has made, by direction.
struct CopyCounts {
  ///@{
  /// Pinned memory counts as the host.
  CopyCount to_device, to_host, on_device, on_host;
  ///@}

  friend bool operator==(const CopyCounts&, const CopyCounts&) = default;
};

}  // namespace stiva
