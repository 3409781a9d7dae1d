// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "profiler/format/profile.hpp"

// Which Views are temporaries, when the main loop runs, and how much scratch would replace them.
namespace stiva::profiler {

inline bool has_kokkos_prefix(std::string_view label) { return label.starts_with("Kokkos::"); }

/// A ScatterView's copies for each thread.
inline bool is_scatter_copy(std::string_view label) { return label.starts_with("duplicated_"); }

/// Whether Kokkos allocates it for itself, as in a sort, where the program cannot hand it a loan.
inline bool is_inside_kokkos(std::string_view label) {
  return has_kokkos_prefix(label) || is_scatter_copy(label) || label == "DualView::modified_flags";
}

/// The longest time over which one call stack keeps allocating, borrowing, reducing or copying.
struct MainLoop {
  std::optional<Nanoseconds> begin_ns;  ///< none if nothing repeats
  Nanoseconds end_ns = 0;

  bool overlaps(Nanoseconds first_ns, Nanoseconds last_ns) const {
    return !begin_ns || (last_ns >= *begin_ns && first_ns <= end_ns);
  }
};

/// Views that one call stack allocates again after it has freed one. They point into their profile.
struct Temporary {
  const Label* label;
  const Tally* tally;  ///< of its one site; of the whole label where the profile has no tallies of sites
  std::span<const Site> sites;
  bool recurs;  ///< in the main loop
};

struct Temporaries {
  MainLoop loop;
  std::vector<Temporary> list;
};

Temporaries find_temporaries(const Profile& profile);

/// What ranks temporaries that were not timed. It is their bytes, plus 64 KiB for each allocation.
double cost_of(Count count, Bytes bytes);

/// How large a scratch stack the space would need if the temporaries that recur were scratch too.
Bytes estimate_pooled_scratch(const Profile& profile, Index space, const Temporaries& temporaries);

}  // namespace stiva::profiler
